//! Tells the placeholders of a template from its prices and its code.

use std::collections::BTreeSet;
use std::ops::Range;

use super::markdown::{Kind, Segment};
use crate::shell::open_quote;

/// Programs that are given a script in single quotes, in which `$1` is theirs.
const SCRIPTED: [&str; 9] = ["awk", "gawk", "mawk", "nawk", "perl", "ruby", "sh", "bash", "zsh"];

/// What a price is per.
const UNITS: [&str; 14] = [
    "hour", "hr", "day", "week", "month", "mo", "year", "yr", "user", "seat", "request", "million",
    "billion", "gb",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placeholder {
    /// From 1.
    Word(usize),
    All,
}

/// A stretch of a segment that does not stay as it is.
pub enum Mark {
    Fill(Range<usize>, Placeholder),
    /// The backslash of `\$1`, which goes.
    Escape(usize),
}

/// The marks of each segment, in order.
///
/// A number counts only if every lower one is used too, so `$5` alone is a price. In code it counts only if the
/// template takes its arguments by number.
pub fn marks(segments: &[Segment<'_>]) -> Vec<Vec<Mark>> {
    let mut marks: Vec<Vec<Mark>> = segments.iter().map(candidates).collect();
    let mut outside_code = BTreeSet::new();
    let mut in_spans = BTreeSet::new();
    for (segment, marks) in segments.iter().zip(&marks) {
        for mark in marks {
            let Mark::Fill(range, placeholder) = mark else { continue };
            let is_whole_span = segment.text.trim_matches('`').len() == range.len();
            match segment.kind {
                Kind::Block { .. } if *placeholder != Placeholder::All => false,
                Kind::Span if *placeholder != Placeholder::All && !is_whole_span => {
                    in_spans.insert(*placeholder)
                }
                _ => outside_code.insert(*placeholder),
            };
        }
    }
    let mut used = outside_code;
    if !used.contains(&Placeholder::All) {
        used.append(&mut in_spans);
    }
    let mut highest = 0;
    while used.contains(&Placeholder::Word(highest + 1)) {
        highest += 1;
    }
    for (segment, marks) in segments.iter().zip(&mut marks) {
        let is_program = segment.kind == Kind::Block { is_program: true };
        marks.retain(|mark| match mark {
            Mark::Fill(_, Placeholder::Word(number)) => *number <= highest && !is_program,
            _ => true,
        });
    }
    marks
}

fn candidates(segment: &Segment<'_>) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (at, _) in segment.text.match_indices('$') {
        let before = &segment.text[..at];
        let Some((placeholder, length)) = placeholder(&segment.text[at + 1..]) else { continue };
        let end = at + 1 + length;
        let after = &segment.text[end..];
        let is_escaped = (before.len() - before.trim_end_matches('\\').len()) % 2 == 1;
        if is_escaped {
            // Outside single quotes, the shell takes the backslash away itself.
            if segment.kind != Kind::Shell || open_quote(before) == Some('\'') {
                marks.push(Mark::Escape(at - 1));
            }
        } else if placeholder == Placeholder::All
            || !(before.ends_with('$')
                || is_price(segment.kind, before, after)
                || is_in_script(before, after))
        {
            marks.push(Mark::Fill(at..end, placeholder));
        }
    }
    marks
}

/// What follows a `$`, with its length.
fn placeholder(text: &str) -> Option<(Placeholder, usize)> {
    if text.starts_with("ARGUMENTS") {
        return Some((Placeholder::All, "ARGUMENTS".len()));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if text.starts_with('0') {
        return None;
    }
    Some((Placeholder::Word(text[..digits].parse().ok()?), digits))
}

/// Whether the text after `$1` makes it an amount: `$1.50`, `$1,000`, `$1k`, `$1/month`, `$1 a day`.
fn is_price(kind: Kind, before: &str, after: &str) -> bool {
    let is_in_a_name = before.ends_with(|last: char| last.is_ascii_lowercase() || last == '/' || last == '_');
    if kind == Kind::Shell || is_in_a_name {
        return false;
    }
    if let Some(fraction) = after.strip_prefix(['.', ','])
        && fraction.starts_with(|first: char| first.is_ascii_digit())
    {
        return true;
    }
    let first_word = |text: &str| -> String {
        text.chars().take_while(|character| character.is_alphanumeric()).collect::<String>().to_lowercase()
    };
    if ["k", "m", "b", "bn"].contains(&first_word(after).as_str()) {
        return true;
    }
    if let Some(rest) = after.strip_prefix(' ')
        && ["million", "billion", "usd"].contains(&first_word(rest).as_str())
    {
        return true;
    }
    let mut per = ["/", " per ", " a ", " an "].iter().filter_map(|link| after.strip_prefix(link));
    per.any(|rest| UNITS.contains(&first_word(rest).as_str()))
}

/// Whether it stands in the quoted script of a program such as `awk`. `awk -v name='$1'` is not that.
fn is_in_script(before: &str, after: &str) -> bool {
    if before.ends_with('\'') && after.starts_with('\'') {
        return false;
    }
    let mut reach = before.len().saturating_sub(1000);
    while !before.is_char_boundary(reach) {
        reach += 1;
    }
    let mut rest = &before[reach..];
    while !rest.is_empty() {
        let (word, tail) =
            rest.split_once(|character: char| !character.is_alphanumeric()).unwrap_or((rest, ""));
        if SCRIPTED.contains(&word) && tail.starts_with(['-', '\'']) && open_quote(tail) == Some('\'') {
            // A quote that opens on a later line belongs to something else.
            let opening = tail.rfind('\'').unwrap_or_default();
            if !tail[..opening].contains('\n') {
                return true;
            }
        }
        rest = tail;
    }
    false
}
