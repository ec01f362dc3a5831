//! The quotes of a shell line, so that words reach the program as they were typed.

/// Adds `words` to the line, whatever quotes are open at its end.
pub fn push_words(line: &mut String, words: &[String]) {
    let text = match open_quote(line) {
        Some(quote) => format!("{quote}{}{quote}", shell_word(&words.join(" "))),
        None => words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "),
    };
    line.push_str(&text);
}

/// `word` as one word of a shell line. A plain one stays bare, so that permission patterns still match the line.
pub fn shell_word(word: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./:@%+,".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The quote that is open at the end of a shell line. `$(` starts afresh.
pub fn open_quote(line: &str) -> Option<char> {
    let mut open = Vec::new();
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match (open.last(), character) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => {
                open.pop();
            }
            (Some('\''), _) => {}
            (_, '\\') => {
                characters.next();
            }
            (_, '$') => open.extend(characters.next_if_eq(&'(')),
            (None | Some('('), '\'' | '"' | '(') => open.push(character),
            _ => {}
        }
    }
    open.pop().filter(|open| *open != '(')
}

/// A line that was copied from a web page has no-break spaces, which a shell takes for letters. Quoted ones stay.
pub fn with_plain_spaces(line: &str) -> String {
    let mut plain = String::new();
    let mut open = None;
    for character in line.chars() {
        match (open, character) {
            (None, '\'' | '"') => open = Some(character),
            (Some(quote), _) if quote == character => open = None,
            _ => {}
        }
        plain.push(if open.is_none() && character == '\u{a0}' { ' ' } else { character });
    }
    plain
}
