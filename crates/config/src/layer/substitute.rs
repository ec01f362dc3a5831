//! `{env:NAME}` and `{file:PATH}` in values. What they insert is never parsed or searched again.

use std::ops::Range;

use serde_json::Value;

use crate::error::ConfigError;
use crate::json::Object;

#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    Env(&'a str),
    File(&'a str),
}

/// Gives a token's text, or nothing to leave the token as it is.
pub type Lookup<'a> = dyn FnMut(Token<'_>) -> Result<Option<String>, ConfigError> + 'a;

/// Whether any string in a value holds a token.
pub fn has_token(value: &Value) -> bool {
    match value {
        Value::String(text) => next_token(text).is_some(),
        Value::Array(items) => items.iter().any(has_token),
        Value::Object(fields) => fields.values().any(has_token),
        _ => false,
    }
}

/// After a failure, `path` leads to the value that failed.
pub fn in_object(
    object: &mut Object,
    path: &mut Vec<String>,
    lookup: &mut Lookup<'_>,
) -> Result<(), ConfigError> {
    for (key, value) in object {
        path.push(key.clone());
        in_value(value, path, lookup)?;
        path.pop();
    }
    Ok(())
}

fn in_value(value: &mut Value, path: &mut Vec<String>, lookup: &mut Lookup<'_>) -> Result<(), ConfigError> {
    match value {
        Value::String(text) => *text = in_text(text, lookup)?,
        Value::Object(fields) => in_object(fields, path, lookup)?,
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                path.push(index.to_string());
                in_value(item, path, lookup)?;
                path.pop();
            }
        }
        _ => {}
    }
    Ok(())
}

fn in_text(mut rest: &str, lookup: &mut Lookup<'_>) -> Result<String, ConfigError> {
    let mut text = String::new();
    while let Some((range, token)) = next_token(rest) {
        text.push_str(&rest[..range.start]);
        text.push_str(lookup(token)?.as_deref().unwrap_or(&rest[range.clone()]));
        rest = &rest[range.end..];
    }
    Ok(text + rest)
}

/// The first token, and where it stands.
fn next_token(text: &str) -> Option<(Range<usize>, Token<'_>)> {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    let start = braces.find(|at| text[*at..].starts_with("{env:") || text[*at..].starts_with("{file:"))?;
    let end = start + text[start..].find('}')?;
    let (kind, name) = text[start + 1..end].split_once(':')?;
    let token = if kind == "env" { Token::Env(name.trim()) } else { Token::File(name.trim()) };
    Some((start..end + 1, token))
}
