//! Command templates: `$ARGUMENTS`, `$1`, `` !`shell line` `` and `@file`.

use std::collections::BTreeSet;

use crate::Piece;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Placeholder {
    /// From 1.
    Word(usize),
    All,
}

struct Arguments<'a> {
    raw: &'a str,
    words: Vec<String>,
    /// The placeholder that takes the remaining words.
    highest: usize,
}

pub fn expand(template: &str, arguments: &str) -> Vec<Piece> {
    let used = placeholders(template);
    let numbers =
        used.iter().filter_map(|used| if let Placeholder::Word(n) = used { Some(*n) } else { None });
    let raw = arguments.trim();
    let arguments = Arguments { raw, words: words(raw), highest: numbers.max().unwrap_or(0) };
    let mut pieces = Vec::new();
    let mut rest = template;
    // The template is cut up before any argument goes in, so no argument can start or end a shell line.
    while let Some((text, (line, after))) =
        rest.split_once("!`").and_then(|(text, tail)| Some((text, tail.split_once('`')?)))
    {
        push_text(&mut pieces, &arguments.fill_text(text));
        pieces.push(Piece::Shell(arguments.fill_shell(line)));
        rest = after;
    }
    let mut tail = arguments.fill_text(rest);
    if used.is_empty() && !raw.is_empty() {
        tail = format!("{tail}\n\n{raw}");
    }
    push_text(&mut pieces, tail.trim_end());
    pieces
}

pub fn hints(template: &str) -> Vec<String> {
    let written = |placeholder| match placeholder {
        Placeholder::Word(number) => format!("${number}"),
        Placeholder::All => "$ARGUMENTS".to_owned(),
    };
    placeholders(template).into_iter().map(written).collect()
}

fn placeholders(template: &str) -> BTreeSet<Placeholder> {
    stretches(template).filter_map(|(_, placeholder)| placeholder).collect()
}

/// Each stretch of literal text, with the placeholder that follows it.
fn stretches(text: &str) -> impl Iterator<Item = (&str, Option<Placeholder>)> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let mut dollars = text.match_indices('$').map(|(at, _)| at);
        let found = dollars.find_map(|at| Some((text.get(..at)?, placeholder(text.get(at + 1..)?)?)));
        rest = found.map(|(_, (_, after))| after);
        Some(found.map_or((text, None), |(before, (placeholder, _))| (before, Some(placeholder))))
    })
}

fn placeholder(text: &str) -> Option<(Placeholder, &str)> {
    if let Some(after) = text.strip_prefix("ARGUMENTS") {
        return Some((Placeholder::All, after));
    }
    let after = text.trim_start_matches(|character: char| character.is_ascii_digit());
    let number = text.get(..text.len() - after.len())?.parse().ok().filter(|number| *number > 0)?;
    Some((Placeholder::Word(number), after))
}

impl Arguments<'_> {
    fn words_for(&self, placeholder: Placeholder) -> &[String] {
        let words = match placeholder {
            Placeholder::All => self.words.get(..),
            Placeholder::Word(number) if number == self.highest => self.words.get(number - 1..),
            Placeholder::Word(number) => self.words.get(number - 1..number),
        };
        words.unwrap_or_default()
    }

    fn fill_text(&self, text: &str) -> String {
        let fill = |(literal, placeholder): (&str, _)| match placeholder {
            None => literal.to_owned(),
            Some(Placeholder::All) => format!("{literal}{}", self.raw),
            Some(word) => format!("{literal}{}", self.words_for(word).join(" ")),
        };
        stretches(text).map(fill).collect()
    }

    /// Arguments reach the program as they were typed, whatever quotes the placeholder stands in.
    fn fill_shell(&self, line: &str) -> String {
        let mut filled = String::new();
        for (literal, placeholder) in stretches(line) {
            filled.push_str(literal);
            let Some(words) = placeholder.map(|placeholder| self.words_for(placeholder)) else { break };
            let quoted = match open_quote(&filled) {
                Some(quote) => format!("{quote}{}{quote}", quoted(&words.join(" "))),
                None => words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "),
            };
            // A backslash in the template would take the meaning from the first quote.
            if filled.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
                && open_quote(&filled) != Some('\'')
            {
                filled.push('\\');
            }
            filled.push_str(&quoted);
        }
        filled
    }
}

/// A plain word stays bare, so that permission patterns still match the line.
fn quoted(word: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./:@%+,".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The quote that is open at the end of a shell line. `$(` starts afresh.
fn open_quote(line: &str) -> Option<char> {
    let (mut open, mut characters) = (Vec::new(), line.chars().peekable());
    while let Some(character) = characters.next() {
        match (open.last(), character) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '$') => open.extend(characters.next_if_eq(&'(')),
            (None | Some('('), '\'' | '"' | '(') => open.push(character),
            _ => {}
        }
    }
    open.pop().filter(|open| *open != '(')
}

/// Splits at white space. A quote at the start of a word holds it together; any other, as in `don't`, is text.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let in_quotes = ['"', '\''].into_iter().find_map(|quote| rest.strip_prefix(quote)?.split_once(quote));
        let (word, after) = in_quotes.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    words
}

/// An `@` starts a mention unless it follows a letter, as in an address, or a backtick.
fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    let mut done = 0;
    for (at, _) in text.match_indices('@') {
        let (Some(before), Some(after)) = (text.get(done..at), text.get(at + 1..)) else { continue };
        if before.ends_with(|character: char| character.is_alphanumeric() || "_`".contains(character)) {
            continue;
        }
        let path =
            after.split(|character: char| character.is_whitespace() || "`,".contains(character)).next();
        let path = path.unwrap_or_default().trim_end_matches(['.', ':', ';', '!', '?', ')', '"', '\'']);
        if !path.is_empty() {
            pieces.extend((!before.is_empty()).then(|| Piece::Text(before.to_owned())));
            pieces.push(Piece::File(path.to_owned()));
            done = at + 1 + path.len();
        }
    }
    pieces.extend(text.get(done..).filter(|rest| !rest.is_empty()).map(|rest| Piece::Text(rest.to_owned())));
}
