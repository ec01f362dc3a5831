//! JSON with comments and trailing commas: reading it, and finding a key's line.

use std::path::Path;

use jsonc_parser::ast::{self, Object, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::{Map, Value};

use crate::error::ConfigError;
use crate::files;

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
pub(crate) fn parse<'a>(text: &'a str, name: &str) -> Result<Option<Object<'a>>, ConfigError> {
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

/// The object in a file. A missing file holds an empty one.
pub(crate) fn read(path: &Path) -> Result<Map<String, Value>, ConfigError> {
    object(&files::read(path)?.unwrap_or_default(), &path.display().to_string())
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

pub(crate) fn last_named<'a, 'b>(object: &'a Object<'b>, key: &str) -> Option<&'a ObjectProp<'b>> {
    object.properties.iter().rfind(|property| property.name.as_str().eq_ignore_ascii_case(key))
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
