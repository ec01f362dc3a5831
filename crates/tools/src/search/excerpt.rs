//! What `grep` shows of one line.

use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;

/// A longer line is shown only around its matches.
const MAX_WHOLE_LINE: usize = 400;
const BYTES_BEFORE: usize = 100;
const MAX_EXCERPTS: usize = 5;

pub fn excerpt(line: &[u8], matcher: &RegexMatcher) -> String {
    let line = String::from_utf8_lossy(line.trim_ascii_end());
    if line.len() <= MAX_WHOLE_LINE {
        return line.into_owned();
    }
    let mut text = String::new();
    let mut shown = 0;
    for part in parts_to_show(&line, matcher) {
        if part.start > shown {
            let lead = if text.is_empty() { "" } else { "... " };
            text += &format!("{lead}({} bytes left out) ...", part.start - shown);
        }
        shown = part.end;
        text += &line[part];
    }
    if shown < line.len() {
        text += &format!("... ({} bytes left out)", line.len() - shown);
    }
    text
}

/// In order and apart. A line with no match has its start shown.
fn parts_to_show(line: &str, matcher: &RegexMatcher) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut shown = 0;
    while parts.len() < MAX_EXCERPTS && shown < line.len() {
        let found = match matcher.find_at(line.as_bytes(), shown) {
            Ok(Some(found)) => found.start()..found.end(),
            _ if parts.is_empty() => 0..0,
            _ => break,
        };
        let start = line.floor_char_boundary(found.start.saturating_sub(BYTES_BEFORE)).max(shown);
        shown = line.floor_char_boundary(start + MAX_WHOLE_LINE);
        parts.push(start..shown);
        // A match that runs on, such as that of `.*`, would be found again and again.
        if found.is_empty() || found.len() > MAX_WHOLE_LINE - BYTES_BEFORE {
            break;
        }
    }
    parts
}
