//! Command templates: `$ARGUMENTS`, `$1`, `` !`shell line` `` and `@file`.

mod markdown;
mod placeholders;

use std::collections::BTreeSet;

use crate::shell;
use markdown::{Kind, Segment};
use placeholders::{Mark, Placeholder};

/// A stretch of an expanded template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// A shell line whose output goes here. Arguments in it are quoted.
    Shell(String),
    /// What followed an `@`: a file to attach, if there is one of that name. The prompt keeps `@PATH` here.
    File(String),
}

struct Arguments<'a> {
    raw: &'a str,
    words: Vec<String>,
    /// The placeholder that takes the remaining words.
    highest: usize,
}

pub fn expand(template: &str, arguments: &str) -> Vec<Piece> {
    // The template is cut up before any argument goes in, so no argument can start or end a shell line.
    let segments = markdown::segments(template);
    let marks = placeholders::marks(&segments);
    let used = used(&marks);
    let raw = arguments.trim();
    let highest = used.iter().filter(|used| **used != Placeholder::All).count();
    let arguments = Arguments { raw, words: split_words(raw), highest };
    let mut pieces = Vec::new();
    for (segment, marks) in segments.iter().zip(&marks) {
        let filled = arguments.fill(segment, marks);
        match segment.kind {
            Kind::Shell => pieces.push(Piece::Shell(filled)),
            Kind::Span => push_text(&mut pieces, &filled),
            Kind::Prose | Kind::Block { .. } => push_with_mentions(&mut pieces, &filled),
        }
    }
    if used.is_empty() && !raw.is_empty() {
        push_with_mentions(&mut pieces, &format!("\n\n{raw}"));
    }
    if let Some(Piece::Text(last)) = pieces.pop_if(|last| matches!(last, Piece::Text(_))) {
        push_text(&mut pieces, last.trim_end());
    }
    pieces
}

pub fn hints(template: &str) -> Vec<String> {
    let written = |placeholder| match placeholder {
        Placeholder::Word(number) => format!("${number}"),
        Placeholder::All => "$ARGUMENTS".to_owned(),
    };
    used(&placeholders::marks(&markdown::segments(template))).into_iter().map(written).collect()
}

fn used(marks: &[Vec<Mark>]) -> BTreeSet<Placeholder> {
    let mut used = BTreeSet::new();
    for mark in marks.iter().flatten() {
        if let Mark::Fill(_, placeholder) = mark {
            used.insert(*placeholder);
        }
    }
    used
}

impl Arguments<'_> {
    fn fill(&self, segment: &Segment<'_>, marks: &[Mark]) -> String {
        let mut filled = String::new();
        let mut done = 0;
        for mark in marks {
            match mark {
                Mark::Escape(backslash) => {
                    filled.push_str(&segment.text[done..*backslash]);
                    done = backslash + 1;
                }
                Mark::Fill(range, placeholder) => {
                    filled.push_str(&segment.text[done..range.start]);
                    done = range.end;
                    if segment.kind == Kind::Shell {
                        shell::push_words(&mut filled, self.words_for(*placeholder));
                    } else if *placeholder == Placeholder::All {
                        filled.push_str(self.raw);
                    } else {
                        filled.push_str(&self.words_for(*placeholder).join(" "));
                    }
                }
            }
        }
        filled + &segment.text[done..]
    }

    fn words_for(&self, placeholder: Placeholder) -> &[String] {
        let words = match placeholder {
            Placeholder::All => self.words.get(..),
            Placeholder::Word(number) if number == self.highest => self.words.get(number - 1..),
            Placeholder::Word(number) => self.words.get(number - 1..number),
        };
        words.unwrap_or_default()
    }
}

/// Splits at white space. A quote at the start of a word holds it together; any other, as in `don't`, is text.
pub fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let in_quotes = ['"', '\''].into_iter().find_map(|quote| rest.strip_prefix(quote)?.split_once(quote));
        let (word, after) = in_quotes.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    words
}

/// An `@` starts a mention unless it follows a letter, as in an address, or a backtick.
fn push_with_mentions(pieces: &mut Vec<Piece>, text: &str) {
    let mut done = 0;
    for (at, _) in text.match_indices('@') {
        // An `@` inside the previous mention's path is part of it.
        let Some(before) = text.get(done..at) else { continue };
        if before.ends_with(|character: char| character.is_alphanumeric() || "_`".contains(character)) {
            continue;
        }
        let ends_path = |character: char| character.is_whitespace() || "`,".contains(character);
        let path = text[at + 1..].split(ends_path).next().unwrap_or_default();
        let path = path.trim_end_matches(['.', ':', ';', '!', '?', ')', '"', '\'']);
        if !path.is_empty() {
            push_text(pieces, before);
            pieces.push(Piece::File(path.to_owned()));
            done = at + 1 + path.len();
        }
    }
    push_text(pieces, &text[done..]);
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    if let Some(Piece::Text(last)) = pieces.last_mut() {
        last.push_str(text);
    } else if !text.is_empty() {
        pieces.push(Piece::Text(text.to_owned()));
    }
}
