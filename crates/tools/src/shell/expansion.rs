//! Reads a word as the shell would: removes its quotes, and fills in the values that are known.

use tree_sitter::Node;

use super::scope::Scope;
use super::syntax::{children, source};
use super::word::Word;

pub fn word(node: Node<'_>, script: &str, scope: &Scope) -> Word {
    let mut word = Word { source: source(node, script).to_owned(), ..Word::default() };
    append(&mut word, node, script, scope, false);
    if word.source == "~" || word.source.starts_with("~/") {
        word.text.replace_range(..word.text.len().min(1), scope.variable("HOME").unwrap_or("~"));
    }
    word.dynamic |= word.source.starts_with('~') && word.text.starts_with('~');
    word.wild &= !matches!(word.text.as_str(), "{}" | "[" | "{");
    word
}

fn append(word: &mut Word, node: Node<'_>, script: &str, scope: &Scope, quoted: bool) {
    let text = source(node, script);
    let inside = |start: usize| text.get(start..text.len().saturating_sub(1)).unwrap_or_default();
    match node.kind() {
        "command_name" | "concatenation" | "translated_string" => {
            for part in children(node) {
                if part.is_named() || node.kind() != "translated_string" {
                    append(word, part, script, scope, quoted);
                }
            }
        }
        "string" => append_string(word, node, script, scope),
        "raw_string" => word.text += inside(1),
        "ansi_c_string" => {
            let text = inside(2).replace("\\n", "\n").replace("\\t", "\t");
            word.dynamic |= text.contains('\\');
            word.text += &text;
        }
        "simple_expansion"
        | "expansion"
        | "command_substitution"
        | "process_substitution"
        | "arithmetic_expansion" => match known_value(text.trim_start(), scope) {
            Some(value) if quoted || !value.contains([' ', '\t', '\n', '*', '?', '[']) => word.text += &value,
            _ => {
                word.dynamic = true;
                word.text += text.trim_start();
            }
        },
        _ => {
            word.wild |= text.contains(['*', '?', '[', '{']);
            word.dynamic |= text.contains('$') && !text.contains("\\$");
            word.text += &unescape(text, false);
        }
    }
}

/// A string in double quotes.
fn append_string(word: &mut Word, node: Node<'_>, script: &str, scope: &Scope) {
    let between = |start: usize, end: usize| unescape(script.get(start..end).unwrap_or_default(), true);
    let mut at = node.start_byte() + 1;
    for part in children(node) {
        if !part.is_named() || part.kind() == "string_content" {
            continue;
        }
        // The grammar counts blanks before an expansion as part of it.
        let start = part.end_byte() - source(part, script).trim_start().len();
        word.text += &between(at, start);
        append(word, part, script, scope, true);
        at = part.end_byte();
    }
    word.text += &between(at, node.end_byte().saturating_sub(1));
}

fn unescape(text: &str, quoted: bool) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match characters.next_if(|next| character == '\\' && (!quoted || "$`\"\\\n".contains(*next))) {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(character),
        }
    }
    plain
}

fn known_value(expansion: &str, scope: &Scope) -> Option<String> {
    if let Some(command) = enclosed(expansion, "$(", ")").or(enclosed(expansion, "`", "`")) {
        return known_output(command, scope);
    }
    let name = enclosed(expansion, "${", "}").or(expansion.strip_prefix('$'))?;
    if let Some((name, default)) = name.split_once(":-") {
        return match scope.variable(name)? {
            "" if !is_plain(default) => None,
            "" => Some(default.to_owned()),
            value => Some(value.to_owned()),
        };
    }
    scope.variable(name.strip_suffix(":?").unwrap_or(name)).map(str::to_owned)
}

/// What `pwd` prints, or a path like the one that `mktemp` prints.
fn known_output(command: &str, scope: &Scope) -> Option<String> {
    let mut words = command.split_whitespace();
    match words.next()? {
        "pwd" if words.next().is_none() => scope.variable("PWD").map(str::to_owned),
        "mktemp" if !scope.remote => {
            let mut template = "tmp.XXXXXXXXXX";
            let mut is_in_temporary_folder = true;
            for word in words {
                match word {
                    "-d" | "-q" | "--directory" => {}
                    "-t" | "-dt" => break,
                    _ if is_plain(word) && word.contains("XXX") && !word.starts_with('-') => {
                        template = word;
                        is_in_temporary_folder = false;
                    }
                    _ => return None,
                }
            }
            if !is_in_temporary_folder {
                return Some(template.to_owned());
            }
            let is_one_command = !command.contains([';', '&', '|', '\n']);
            match scope.variable("TMPDIR")? {
                _ if !is_one_command => None,
                "" => Some(format!("/tmp/{template}")),
                folder => Some(format!("{}/{template}", folder.trim_end_matches('/'))),
            }
        }
        _ => None,
    }
}

fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character))
}
