//! JSON with comments and trailing commas: reading it, finding a key's line, and setting one value.

use std::ops::Range;

use jsonc_parser::ast::{self, Object, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::{Map, Value};

use crate::ConfigError;

/// No more than OpenCode accepts, so that a file works in both.
pub const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The top-level object, or nothing for a file of comments and space alone.
fn parse<'a>(text: &'a str, name: &str) -> Result<Option<Object<'a>>, ConfigError> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &SYNTAX).map_err(|error| {
        let hint = "fix the syntax: the file is JSON, with comments and trailing commas allowed";
        let message = format!("{} (column {})", error.kind(), error.column_display());
        ConfigError::new(format!("{name}:{}", error.line_display()), message, hint)
    })?;
    match parsed.value {
        None => Ok(None),
        Some(ast::Value::Object(object)) => Ok(Some(object)),
        Some(other) => {
            let place = format!("{name}:{}", line_at(text, other.start()));
            Err(ConfigError::new(place, "expected an object", "put the settings between { and }"))
        }
    }
}

/// Of a repeated key, the first place and the last value count.
pub fn object(text: &str, name: &str) -> Result<Map<String, Value>, ConfigError> {
    Ok(parse(text, name)?.map(to_map).unwrap_or_default())
}

fn to_map(object: Object<'_>) -> Map<String, Value> {
    object
        .properties
        .into_iter()
        .map(|property| (property.name.into_string(), to_value(property.value)))
        .collect()
}

fn to_value(value: ast::Value<'_>) -> Value {
    match value {
        ast::Value::StringLit(string) => string.value.into(),
        ast::Value::NumberLit(number) => to_number(number.value),
        ast::Value::BooleanLit(boolean) => boolean.value.into(),
        ast::Value::Object(object) => to_map(object).into(),
        ast::Value::Array(array) => array.elements.into_iter().map(to_value).collect(),
        ast::Value::NullKeyword(_) => Value::Null,
    }
}

/// `200000.0` is a whole number, as in JavaScript. One beyond any float stays text, for its check to report.
fn to_number(text: &str) -> Value {
    let whole = text.trim_end_matches('0').strip_suffix('.').unwrap_or(text);
    match whole.parse() {
        Ok(number) => Value::Number(number),
        Err(_) => text.into(),
    }
}

/// The deepest part of a path that a text has.
pub struct Found {
    pub depth: usize,
    pub line: usize,
}

pub fn locate(text: &str, path: &[&str]) -> Found {
    let Ok(Some(object)) = parse(text, "") else { return Found { depth: 0, line: 1 } };
    let root = ast::Value::Object(object);
    let mut value = &root;
    let mut start = root.start();
    let mut depth = 0;
    for step in path {
        match value {
            ast::Value::Object(object) => {
                let Some(property) = last_named(object, step) else { break };
                start = property.start();
                value = &property.value;
            }
            ast::Value::Array(array) => {
                let Ok(index) = step.parse::<usize>() else { break };
                let Some(item) = array.elements.get(index) else { break };
                start = item.start();
                value = item;
            }
            _ => break,
        }
        depth += 1;
    }
    Found { depth, line: line_at(text, start) }
}

fn last_named<'a, 'b>(object: &'a Object<'b>, key: &str) -> Option<&'a ObjectProp<'b>> {
    object.properties.iter().rfind(|property| property.name.as_str().eq_ignore_ascii_case(key))
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The text with the key at `path` set to a JSON literal. Every byte that it had outside that value stays.
pub fn set(whole: &str, name: &str, path: &[&str], literal: &str) -> Result<String, ConfigError> {
    let text = whole.trim_start_matches('\u{feff}');
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (range, new) = match parse(text, name)? {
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
pub fn remove(whole: &str, name: &str, path: &[&str]) -> Result<String, ConfigError> {
    let text = whole.trim_start_matches('\u{feff}');
    let (Some(root), Some((key, parents))) = (parse(text, name)?, path.split_last()) else {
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
    remove(&format!("{}{edited}", &whole[..whole.len() - text.len()]), name, path)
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
