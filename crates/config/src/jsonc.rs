//! JSON with comments and trailing commas: reading it, finding a key's line, and setting one value.

use jsonc_parser::ast::{self, Object, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::{Map, Value};

use crate::ConfigError;

/// No more than OpenCode accepts, so that a file works in both.
const SYNTAX: ParseOptions = ParseOptions {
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
    whole.parse().map_or_else(|_| text.into(), Value::Number)
}

/// The deepest part of a path that a text has.
pub struct Found {
    pub depth: usize,
    pub line: usize,
}

pub fn locate(text: &str, path: &[&str]) -> Found {
    let Ok(Some(object)) = parse(text, "") else { return Found { depth: 0, line: 1 } };
    let root = ast::Value::Object(object);
    let (mut value, mut start, mut depth) = (&root, root.start(), 0);
    for step in path {
        let next = match value {
            ast::Value::Object(object) => last_named(object, step).map(|found| (&found.value, found.start())),
            ast::Value::Array(array) => step
                .parse()
                .ok()
                .and_then(|index: usize| array.elements.get(index))
                .map(|item| (item, item.start())),
            _ => None,
        };
        let Some(next) = next else { break };
        (value, start) = next;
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

/// The text with a top-level key set to a JSON literal. Every byte that it had outside that value stays.
pub fn set(whole: &str, name: &str, key: &str, literal: &str) -> Result<String, ConfigError> {
    let text = whole.trim_start_matches('\u{feff}');
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let entry = format!("\"{key}\": {literal}");
    let (range, new) = match parse(text, name)? {
        None => {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
            (text.len()..text.len(), format!("{gap}{{{newline}  {entry}{newline}}}{newline}"))
        }
        Some(object) => match last_named(&object, key) {
            Some(property) => (property.value.start()..property.value.end(), literal.to_owned()),
            None => {
                let (at, new) = insertion(text, &object, &entry, newline);
                (at..at, new)
            }
        },
    };
    let bom = whole.len() - text.len();
    let mut edited = whole.to_owned();
    edited.replace_range(range.start + bom..range.end + bom, &new);
    Ok(edited)
}

/// A new entry goes first, where it needs no change to any other.
fn insertion(text: &str, object: &Object<'_>, entry: &str, newline: &str) -> (usize, String) {
    let inside = object.start() + 1;
    let comma = if object.properties.is_empty() { "" } else { "," };
    let first = object.properties.first().map_or(object.end() - 1, Ranged::start);
    let gap = text.get(inside..first).unwrap_or_default();
    let Some((brace_line, _)) = gap.split_once('\n').filter(|(rest, _)| !rest.contains("/*")) else {
        return (inside, format!(" {entry}{comma}{}", if gap.starts_with(' ') { "" } else { " " }));
    };
    let indent = gap.rsplit('\n').next().filter(|indent| indent.trim().is_empty() && !comma.is_empty());
    (inside + brace_line.len() + 1, format!("{}{entry}{comma}{newline}", indent.unwrap_or("  ")))
}
