//! Text from elsewhere, as a model is shown it.

use std::borrow::Cow;

use counsel_session::{estimate_tokens, without_middle};

/// Wraps text from elsewhere, which cannot close the wrapper or open another.
pub fn quote(from: &str, text: &str) -> String {
    let mut quoted = format!("<entry from=\"{from}\">\n");
    let mut follows_bracket = false;
    for piece in text.trim_end().split_inclusive('<') {
        let name = piece.trim_start_matches(['/', ' ']).get(.."entry".len());
        if follows_bracket && name.is_some_and(|name| name.eq_ignore_ascii_case("entry")) {
            quoted.push('\\');
        }
        quoted.push_str(piece);
        follows_bracket = true;
    }
    quoted + "\n</entry>\n"
}

/// Keeps the start and the end of a text that is longer than about `tokens`.
pub fn clip(text: &str, tokens: u64) -> Cow<'_, str> {
    let size = estimate_tokens(text);
    if size <= tokens {
        return text.into();
    }
    let bytes = usize::try_from(text.len() as u64 * tokens / size).unwrap_or(0);
    without_middle(text, bytes).into()
}
