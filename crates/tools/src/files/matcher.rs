//! Finds whole lines that a model quoted a little wrongly, and fits its new lines to the real ones.

use std::collections::HashMap;

use similar::DiffTag;

use super::document::{Splice, diff_lines};
use crate::lookalike::plain;

/// Bounds the search of a file whose lines are nearly all alike.
const MAX_COMPARISONS: usize = 5_000_000;

/// Ways for two lines to be the same, strictest first.
const LIKENESS: [fn(&str, &str) -> bool; 4] = [
    |a, b| a == b,
    |a, b| a.trim_end() == b.trim_end(),
    |a, b| a.trim() == b.trim(),
    |a, b| a.trim().chars().map(plain).eq(b.trim().chars().map(plain)),
];

pub struct Lines<'a> {
    text: &'a str,
    /// Without their endings.
    pub lines: Vec<&'a str>,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines: Vec<&str> = text.split_terminator('\n').collect();
        let mut starts = Vec::with_capacity(lines.len());
        let mut start = 0;
        for line in &lines {
            starts.push(start);
            start += line.len() + 1;
        }
        Self { text, lines, starts }
    }

    /// Each line from `from` on where `wanted` starts, by the strictest likeness that finds any.
    pub fn find(&self, wanted: &[&str], from: usize) -> Vec<usize> {
        let mut comparisons = 0;
        for alike in LIKENESS {
            let mut found = Vec::new();
            for (start, window) in self.lines.windows(wanted.len().max(1)).enumerate().skip(from) {
                let same = window.iter().zip(wanted).take_while(|(line, wanted)| alike(line, wanted)).count();
                comparisons += same;
                if same == wanted.len() {
                    found.push(start);
                }
                if comparisons > MAX_COMPARISONS {
                    return Vec::new();
                }
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// Puts `new` in place of `old`, which was found at line `start`. Lines in both stay as the file has them.
    /// `None` if the new lines' indentation would be a guess.
    pub fn replace(&self, start: usize, old: &[&str], new: &[&str]) -> Option<Splice> {
        let real = self.lines.get(start..start + old.len())?;
        let mut text = if real == old { joined(new) } else { fit(real, old, new)? };
        let offset = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        let range = offset(start)..offset(start + old.len());
        if range.end == self.text.len() && !self.text.is_empty() && !self.text.ends_with('\n') {
            // The file goes on having no final newline.
            text.pop();
        }
        Some(Splice { range, text })
    }
}

pub fn joined(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

fn fit(real: &[&str], old: &[&str], new: &[&str]) -> Option<String> {
    let mut indents = HashMap::new();
    for (quoted, real) in old.iter().zip(real).filter(|(quoted, _)| !quoted.trim().is_empty()) {
        if *indents.entry(indent(quoted)).or_insert(indent(real)) != indent(real) {
            return None;
        }
    }
    // The diff would take a carriage return for the end of a line.
    let [before, after] = [old, new].map(|lines| joined(lines).replace('\r', "\0"));
    let mut text = String::new();
    for (tag, kept, added) in diff_lines(&before, &after).ops().iter().map(|op| op.as_tag_tuple()) {
        if tag == DiffTag::Equal {
            text += &joined(real.get(kept)?);
            continue;
        }
        for line in new.get(added)? {
            let (quoted, rest) = line.split_at(indent(line).len());
            let indent = if rest.is_empty() { String::new() } else { reindent(quoted, &indents)? };
            text.extend([&indent, rest, "\n"]);
        }
    }
    Some(text)
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The file's form of an indentation, given the real ones of the quoted lines.
fn reindent(quoted: &str, known: &HashMap<&str, &str>) -> Option<String> {
    if let Some(real) = known.get(quoted) {
        return Some((*real).to_owned());
    }
    let Some((from, to)) = known.iter().max_by_key(|(from, _)| (from.len(), **from)) else {
        return Some(quoted.to_owned());
    };
    let shifted = |quoted: &str| match to.strip_suffix(from) {
        Some(missing) => Some(format!("{missing}{quoted}")),
        None => quoted.strip_prefix(from.strip_suffix(to)?).map(str::to_owned),
    };
    let scaled = |quoted: &str| {
        let width = (quoted.len() * to.len()).checked_div(from.len())?;
        if width * from.len() != quoted.len() * to.len() {
            return None;
        }
        Some(to.get(..1)?.repeat(width))
    };
    let explains = |rule: &dyn Fn(&str) -> Option<String>| {
        known.iter().all(|(from, to)| rule(from).as_deref() == Some(to))
    };
    if explains(&shifted) {
        shifted(quoted)
    } else if explains(&scaled) {
        scaled(quoted)
    } else {
        None
    }
}
