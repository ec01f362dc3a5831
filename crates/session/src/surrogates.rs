//! JSON that a JavaScript program wrote.

/// JavaScript writes half of a surrogate pair, as left by cutting text inside an emoji, as an escape that no
/// Rust string can hold. Each such escape becomes U+FFFD.
pub fn without_lone_surrogates(json: &str) -> String {
    let half = |text: &str| {
        let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
        (0xd800..0xe000).contains(&unit).then_some(unit >= 0xdc00)
    };
    let (mut clean, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (length, replacement) = match half(escape) {
            Some(false) if half(&escape[6..]) == Some(true) => (12, None),
            Some(_) => (6, Some("\u{fffd}")),
            None => (if escape.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        clean.extend([before, replacement.unwrap_or(&escape[..length])]);
        rest = &escape[length..];
    }
    clean + rest
}
