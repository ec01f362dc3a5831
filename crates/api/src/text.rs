//! Text that is safe to write to a terminal.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

const ESCAPE: char = '\x1b';

/// `text` without escape sequences, control characters (line feeds and tabs stay) and the marks that reorder
/// a line. A sequence that is cut in two, as by a stream's chunks, leaves only harmless characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut rest = text.chars().peekable();
    while let Some(next) = rest.next() {
        match next {
            ESCAPE => skip_sequence(&mut rest),
            _ if is_control(next) => {}
            _ => kept.push(next),
        }
    }
    Cow::Owned(kept)
}

fn is_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Skips what follows an escape character. No sequence passes the end of its line, so one that is never
/// closed cannot hide the text after it.
fn skip_sequence(rest: &mut Peekable<Chars<'_>>) {
    while rest.next_if(|c| (' '..='/').contains(c)).is_some() {}
    match rest.next_if(char::is_ascii_graphic) {
        Some('[') => {
            while rest.next_if(|c| (' '..='?').contains(c)).is_some() {}
            rest.next_if(char::is_ascii_graphic);
        }
        Some(']' | 'P' | 'X' | '^' | '_') => while rest.next_if(|c| !c.is_control()).is_some() {},
        _ => {}
    }
}
