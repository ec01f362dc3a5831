//! Text that comes from files and goes into messages.

/// Text from a file, made safe for one line of a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A name without what people vary in it: `max_uses`, `max-uses` and `MaxUses` all give `maxuses`.
pub(crate) fn squeezed(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

/// The known name that `typed` is a slip or the start of.
pub fn nearest<'a>(typed: &str, known: &[&'a str]) -> Option<&'a str> {
    let typed = squeezed(typed.get(..64).unwrap_or(typed));
    let distances = known.iter().map(|name| (strsim::osa_distance(&typed, &squeezed(name)), *name));
    let (distance, name) = distances.min()?;
    if distance <= (typed.len() / 4).clamp(1, 2) {
        return Some(name);
    }
    if typed.len() < 3 {
        return None;
    }
    known.iter().copied().find(|name| squeezed(name).starts_with(&typed))
}

pub(crate) fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

/// `provider/model#variant` as its model and its variant.
pub fn split_variant(model: &str) -> (&str, Option<&str>) {
    match model.rsplit_once('#') {
        Some((model, variant)) if !variant.is_empty() => (model, Some(variant)),
        Some((model, _)) => (model, None),
        None => (model, None),
    }
}
