//! Which parts of the draft were pasted. They are sent marked, and are never a command or a mention.

use std::ops::Range;

use counsel_api::format::counted;
use counsel_api::pasted;

/// A paste beyond either limit is shown as one short token.
const MOST_LINES: usize = 10;
const MOST_BYTES: usize = 2000;

/// The editor's text, and the byte at which its cursor stands.
pub struct Draft {
    pub text: String,
    pub cursor: usize,
}

#[derive(Default)]
pub struct Pastes {
    /// Bytes of the draft, in order, and never touching each other.
    ranges: Vec<Range<usize>>,
    /// Each token, with the text that it stands for.
    tokens: Vec<(String, String)>,
    /// The editor's undo and yank can bring back a paste that was deleted.
    pub any_so_far: bool,
}

impl Pastes {
    /// What stands for `text` in the draft.
    pub fn shorten(&mut self, text: &str) -> String {
        let lines = text.lines().count();
        if lines <= MOST_LINES && text.len() <= MOST_BYTES {
            return text.to_owned();
        }
        let token = format!("[paste {}: {}]", self.tokens.len() + 1, counted(lines, "line"));
        self.tokens.push((token.clone(), text.to_owned()));
        token
    }

    pub fn token_ending(&self, text: &str) -> Option<&str> {
        self.tokens.iter().map(|(token, _)| token.as_str()).find(|token| text.ends_with(token))
    }

    pub fn covers(&self, byte: usize) -> bool {
        self.ranges.iter().any(|range| range.contains(&byte))
    }

    /// Moves the ranges with one edit, and returns the bytes that this inserted. What is typed in the middle
    /// of a paste becomes part of it.
    pub fn follow(&mut self, before: &Draft, after: &Draft) -> Range<usize> {
        if before.text == after.text {
            return 0..0;
        }
        let alike = |(old, new): &(char, char)| old == new;
        let same_start = before.text.chars().zip(after.text.chars()).take_while(alike);
        let start = same_start.map(|(c, _)| c.len_utf8()).sum::<usize>().min(before.cursor).min(after.cursor);
        let (old_rest, new_rest) = (&before.text[start..], &after.text[start..]);
        let same_end = old_rest.chars().rev().zip(new_rest.chars().rev()).take_while(alike);
        let kept: usize = same_end.map(|(c, _)| c.len_utf8()).sum();
        let old_end = before.text.len() - kept;
        let new_end = after.text.len() - kept;
        for range in &mut self.ranges {
            if range.start >= start {
                range.start = range.start.max(old_end) - old_end + new_end;
            }
            range.end =
                if range.end > old_end { range.end - old_end + new_end } else { range.end.min(start) };
        }
        self.tidy();
        start..new_end
    }

    pub fn add(&mut self, range: Range<usize>) {
        self.any_so_far = true;
        self.ranges.push(range);
        self.tidy();
    }

    fn tidy(&mut self) {
        let mut ranges = std::mem::take(&mut self.ranges);
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        for range in ranges {
            match self.ranges.last_mut() {
                Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                _ => self.ranges.push(range),
            }
        }
    }

    /// The draft with its pastes in full and marked.
    pub fn marked(&self, draft: &str) -> String {
        let mut text = String::new();
        let mut taken = 0;
        for range in &self.ranges {
            text += &self.expand(&draft[taken..range.start]);
            text += &pasted::mark(&self.expand(&draft[range.clone()]));
            taken = range.end;
        }
        text + &self.expand(&draft[taken..])
    }

    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (token, whole) in self.tokens.iter().rev() {
            text = text.replace(token, whole);
        }
        text
    }
}
