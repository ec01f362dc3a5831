//! Draws a unified diff with line numbers, colours by grammar, and the changed words marked.

use std::ops::Range;
use std::time::Duration;

use counsel_api::format::reveal;
use counsel_api::patch;
use ratatui::style::Color;
use similar::{ChangeTag, TextDiff};
use unicode_segmentation::UnicodeSegmentation;

use crate::highlight::Highlighter;
use crate::layout::{Row, Span, chop, omitted, prefix, span, truncate};
use crate::theme::{ADDED, ADDED_WORD, BAD, BOLD, GOOD, MUTED, PLAIN, REMOVED, REMOVED_WORD};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    File,
    Gap,
    Same,
    Added,
    Removed,
}

struct DiffLine {
    kind: Kind,
    number: u32,
    text: String,
}

pub struct Diff(Vec<DiffLine>);

impl Diff {
    pub fn parse(patch: &str) -> Self {
        let mut lines = Vec::new();
        for row in patch::rows(patch) {
            let (kind, number, text) = match row {
                patch::Row::File(name) => (Kind::File, 0, name),
                patch::Row::Gap => (Kind::Gap, 0, ""),
                patch::Row::Kept(number, text) => (Kind::Same, number, text),
                patch::Row::Added(number, text) => (Kind::Added, number, text),
                patch::Row::Removed(number, text) => (Kind::Removed, number, text),
                patch::Row::Remark(_) => continue,
            };
            let text = reveal(text.trim_start_matches('\u{feff}')).replace('\t', "    ");
            lines.push(DiffLine { kind, number, text });
        }
        Self(lines)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|line| line.kind == Kind::File)
    }

    /// `+3 -1`.
    pub fn summary(&self) -> Vec<Span> {
        let count = |kind| self.0.iter().filter(|line| line.kind == kind).count();
        vec![span(format!("+{}", count(Kind::Added)), GOOD), span(format!(" -{}", count(Kind::Removed)), BAD)]
    }

    /// The first `limit` lines. Files are named only when there are several.
    pub fn rows(&self, width: usize, limit: usize) -> Vec<Row> {
        let shown = if self.0.len() > limit.saturating_add(2) { &self.0[..limit] } else { &self.0[..] };
        let digits = shown.iter().map(|line| line.number).max().unwrap_or_default().to_string().len();
        let several = self.0.iter().filter(|line| line.kind == Kind::File).count() > 1;
        let mut fresh = Highlighter::default();
        let mut old = Highlighter::default();
        let mut new = Highlighter::default();
        let mut rows = Vec::new();
        for (line, words) in shown.iter().zip(changed_words(shown)) {
            let code = match line.kind {
                Kind::File | Kind::Gap => {
                    if line.kind == Kind::File {
                        fresh = Highlighter::for_path(&line.text);
                        if several {
                            rows.push(truncate(vec![span(&line.text, BOLD)], width));
                        }
                    } else if !rows.is_empty() {
                        rows.push(Row::from(span(format!("{:>digits$}", "⋮"), MUTED)));
                    }
                    old = fresh.clone();
                    new = fresh.clone();
                    continue;
                }
                Kind::Removed => old.line(&line.text),
                Kind::Added => new.line(&line.text),
                Kind::Same => {
                    let code = new.line(&line.text);
                    old = new.clone();
                    code
                }
            };
            rows.extend(numbered(line, code, &words, digits, width));
        }
        if shown.len() < self.0.len() {
            rows.push(omitted(self.0.len() - shown.len(), width));
        }
        rows
    }
}

fn numbered(
    line: &DiffLine,
    code: Vec<Span>,
    words: &[Range<usize>],
    digits: usize,
    width: usize,
) -> Vec<Row> {
    let (sign, gutter, code) = match line.kind {
        Kind::Added => ('+', GOOD.bg(ADDED), paint(code, words, ADDED, ADDED_WORD)),
        Kind::Removed => ('-', BAD.bg(REMOVED), paint(code, words, REMOVED, REMOVED_WORD)),
        _ => (' ', MUTED, code),
    };
    let mut rows = chop(&code, width.saturating_sub(digits + 3));
    for row in &mut rows {
        row.style = gutter;
    }
    let first = span(format!("{:>digits$} {sign} ", line.number), gutter);
    prefix(rows, &first, &span(" ".repeat(digits + 3), gutter))
}

fn paint(code: Vec<Span>, words: &[Range<usize>], line: Color, word: Color) -> Vec<Span> {
    let mut painted: Vec<Span> = Vec::new();
    let mut at = 0;
    for piece in code {
        for c in piece.content.chars() {
            // Comments are dim, which is unreadable on the stronger background.
            let style = if words.iter().any(|range| range.contains(&at)) {
                PLAIN.bg(word)
            } else {
                piece.style.bg(line)
            };
            match painted.last_mut().filter(|last| last.style == style) {
                Some(last) => last.content.to_mut().push(c),
                None => painted.push(Span::styled(c.to_string(), style)),
            }
            at += c.len_utf8();
        }
    }
    painted
}

/// For each line, the bytes that differ from its counterpart on the other side.
fn changed_words(lines: &[DiffLine]) -> Vec<Vec<Range<usize>>> {
    let mut words = vec![Vec::new(); lines.len()];
    let run = |from: usize, kind| lines[from..].iter().take_while(|line| line.kind == kind).count();
    let mut at = 0;
    while at < lines.len() {
        let removed = run(at, Kind::Removed);
        let added = run(at + removed, Kind::Added);
        let mut unpaired = at + removed;
        for old in at..at + removed {
            let nearby = unpaired..(unpaired + 4).min(at + removed + added);
            let pair = |new: usize| Some((new, compare(&lines[old].text, &lines[new].text)?));
            if let Some((new, [gone, come])) = nearby.into_iter().find_map(pair) {
                words[old] = gone;
                words[new] = come;
                unpaired = new + 1;
            }
        }
        at += (removed + added).max(1);
    }
    words
}

/// Nothing when the lines have too little in common for marks to help.
fn compare(old: &str, new: &str) -> Option<[Vec<Range<usize>>; 2]> {
    let split = |line| -> Vec<&str> {
        str::split_word_bounds(line).flat_map(|word| word.split_inclusive(['.', ':'])).collect()
    };
    let (old_words, new_words) = (split(old), split(new));
    let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_slices(&old_words, &new_words);
    // Each pair is for the old side, then the new one.
    let mut ranges = [Vec::new(), Vec::new()];
    let mut at = [0, 0];
    let mut shared = 0;
    for change in diff.iter_all_changes() {
        let length = change.value().len();
        if change.tag() == ChangeTag::Equal {
            at = at.map(|at| at + length);
            shared += change.value().trim().len();
            continue;
        }
        let side = usize::from(change.tag() == ChangeTag::Insert);
        let start = match ranges[side].pop_if(|last: &mut Range<usize>| last.end + 1 >= at[side]) {
            Some(last) => last.start,
            None => at[side],
        };
        at[side] += length;
        ranges[side].push(start..at[side]);
    }
    let shorter = old.trim().len().min(new.trim().len());
    if shared > 0 && shared * 5 >= shorter * 2 { Some(ranges) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::to_text;

    const PATCH: &str = "Index: q.sql\n===\n--- a/q.sql\n+++ b/q.sql\n@@ -9,3 +9,2 @@\n select 1;\n--- note\n\
        -select name from users;\n+select email from users;\n@@ -40 +39,2 @@\n x\n+y\n\\ No newline at end of file\n";

    #[test]
    fn lines_are_numbered_and_a_removed_comment_is_not_a_header() {
        let diff = Diff::parse(PATCH);
        assert_eq!(to_text(&[Row::from(diff.summary())]), "+2 -2");
        insta::assert_snapshot!(to_text(&diff.rows(24, 100)), @r"
         9   select 1;
        10 - -- note
        11 - select name from us
             ers;
        10 + select email from u
             sers;
         ⋮
        39   x
        40 + y
        ");
    }

    #[test]
    fn only_the_changed_word_is_marked() {
        let rows = Diff::parse(PATCH).rows(80, 100);
        let spans = rows.iter().flat_map(|row| &row.spans);
        let marked = spans.filter(|span| matches!(span.style.bg, Some(ADDED_WORD | REMOVED_WORD)));
        assert_eq!(marked.map(|span| &*span.content).collect::<Vec<_>>(), ["name", "email"]);
    }
}
