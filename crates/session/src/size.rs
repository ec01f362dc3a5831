//! The size of text that no provider has measured yet, and cutting it to size.

/// A high guess: prose takes about four bytes to a token, digits and punctuation far fewer.
pub fn estimate_tokens(text: &str) -> u64 {
    let twelfths = |byte: u8| match byte {
        b' ' | b'a'..=b'z' | b'A'..=b'Z' => 3,
        0x80.. => 4,
        _ => 8,
    };
    text.bytes().map(twelfths).sum::<u64>().div_ceil(12)
}

/// Keeps the start and the end of a text that is longer than `bytes`.
pub fn without_middle(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - bytes / 2);
    format!("{}\n[{} bytes are left out here.]\n{}", &text[..head], tail - head, &text[tail..])
}
