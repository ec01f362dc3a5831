//! Sets or removes one value in JSON with comments, and keeps the rest of the text.

use std::ops::Range;
use std::path::Path;

use jsonc_parser::ast::{self, Object};
use jsonc_parser::common::Ranged;
use serde_json::Value;

use crate::error::ConfigError;
use crate::jsonc::{last_named, parse};

/// The text with the key at `path` set to `value`. Every byte that it had outside that value stays.
pub fn set(whole: &str, file: &Path, path: &[&str], value: &Value) -> Result<String, ConfigError> {
    let literal = &value.to_string();
    let text = whole.trim_start_matches('\u{feff}');
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (range, new) = match parse(text, &file.display().to_string())? {
        Some(object) => change(text, &object, path, literal, newline),
        None => {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
            let entry = entry(path, literal);
            (text.len()..text.len(), format!("{gap}{{{newline}  {entry}{newline}}}{newline}"))
        }
    };
    let bom = whole.len() - text.len();
    let mut edited = whole.to_owned();
    edited.replace_range(range.start + bom..range.end + bom, &new);
    Ok(edited)
}

/// The text without the key at `path`, whose last step is matched in its letter case too. Every byte outside that entry
/// stays, but for its comma and a line that it leaves blank.
pub fn remove(whole: &str, file: &Path, path: &[&str]) -> Result<String, ConfigError> {
    let text = whole.trim_start_matches('\u{feff}');
    let (Some(root), Some((key, parents))) = (parse(text, &file.display().to_string())?, path.split_last())
    else {
        return Ok(whole.to_owned());
    };
    let mut object = &root;
    for step in parents {
        match last_named(object, step).map(|property| &property.value) {
            Some(ast::Value::Object(inner)) => object = inner,
            _ => return Ok(whole.to_owned()),
        }
    }
    let Some(index) = object.properties.iter().position(|property| property.name.as_str() == *key) else {
        return Ok(whole.to_owned());
    };
    let property = &object.properties[index];
    let mut edited = text.to_owned();
    let own_comma = comma_after(text, property.end());
    if let Some(comma) = own_comma {
        edited.remove(comma);
    }
    edited.replace_range(with_own_line(&edited, property.start()..property.end()), "");
    if own_comma.is_none()
        && let Some(previous) = object.properties[..index].last()
        && let Some(comma) = comma_after(text, previous.end())
    {
        edited.remove(comma);
    }
    // The key may be there twice.
    remove(&format!("{}{edited}", &whole[..whole.len() - text.len()]), file, path)
}

/// Where the comma is, if one follows past any space and comments.
fn comma_after(text: &str, from: usize) -> Option<usize> {
    let mut rest = text[from..].trim_start();
    loop {
        rest = match rest.get(..2) {
            Some("//") => rest.split_once('\n')?.1.trim_start(),
            Some("/*") => rest[2..].split_once("*/")?.1.trim_start(),
            _ if rest.starts_with(',') => return Some(text.len() - rest.len()),
            _ => return None,
        };
    }
}

/// `range`, with the rest of its lines if they hold nothing else.
fn with_own_line(text: &str, range: Range<usize>) -> Range<usize> {
    let before = text[..range.start].trim_end_matches([' ', '\t']);
    let after = text[range.end..].trim_start_matches([' ', '\t', '\r']);
    if before.ends_with('\n') && after.starts_with('\n') {
        before.len()..text.len() - after.len() + 1
    } else {
        range
    }
}

/// The stretch of `text` to replace, and what goes there.
fn change(
    text: &str,
    object: &Object<'_>,
    path: &[&str],
    literal: &str,
    newline: &str,
) -> (Range<usize>, String) {
    let Some((key, rest)) = path.split_first() else {
        return (object.start()..object.end(), literal.to_owned());
    };
    match last_named(object, key).map(|property| &property.value) {
        Some(ast::Value::Object(inner)) => change(text, inner, rest, literal, newline),
        Some(other) => (other.start()..other.end(), nested(rest, literal)),
        None => {
            let (at, new) = insertion(text, object, &entry(path, literal), newline);
            (at..at, new)
        }
    }
}

/// `"a": { "b": LITERAL }` for the path a, b.
fn entry(path: &[&str], literal: &str) -> String {
    match path.split_first() {
        Some((key, rest)) => format!("{}: {}", Value::from(*key), nested(rest, literal)),
        None => String::new(),
    }
}

fn nested(path: &[&str], literal: &str) -> String {
    if path.is_empty() { literal.to_owned() } else { format!("{{ {} }}", entry(path, literal)) }
}

/// A new entry goes first, where it needs no change to any other.
fn insertion(text: &str, object: &Object<'_>, entry: &str, newline: &str) -> (usize, String) {
    let inside = object.start() + 1;
    let (first, comma) = match object.properties.first() {
        Some(property) => (property.start(), ","),
        None => (object.end() - 1, ""),
    };
    let gap = text.get(inside..first).unwrap_or_default();
    match gap.split_once('\n') {
        Some((brace_line, _)) if !brace_line.contains("/*") => {
            let before_first = gap.rsplit('\n').next().unwrap_or_default();
            let is_indent = !object.properties.is_empty() && before_first.trim().is_empty();
            let indent = if is_indent { before_first } else { "  " };
            (inside + brace_line.len() + 1, format!("{indent}{entry}{comma}{newline}"))
        }
        _ => {
            let space = if gap.starts_with(' ') { "" } else { " " };
            (inside, format!(" {entry}{comma}{space}"))
        }
    }
}
