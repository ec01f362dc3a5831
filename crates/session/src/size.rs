//! Token counts for text that no provider has measured yet.

/// A high guess: prose takes about four bytes to a token, digits and punctuation far fewer.
pub fn estimate_tokens(text: &str) -> u64 {
    let twelfths = |byte: u8| match byte {
        b' ' | b'a'..=b'z' | b'A'..=b'Z' => 3,
        0x80.. => 4,
        _ => 8,
    };
    text.bytes().map(twelfths).sum::<u64>().div_ceil(12)
}
