//! `{env:NAME}` and `{file:PATH}` in values. What they insert is never parsed or searched again.

use serde_json::Value;

use super::Layer;
use crate::ConfigError;

#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    Env(&'a str),
    File(&'a str),
}

/// Gives a token's text, or nothing to leave the token as it is.
pub type Lookup<'a> = dyn FnMut(Token<'_>) -> Result<Option<String>, ConfigError> + 'a;

pub fn apply(layer: &mut Layer, lookup: &mut Lookup<'_>) -> Result<(), ConfigError> {
    let outcome = layer.value.iter_mut().try_for_each(|(key, value)| under(key, in_value(value, lookup)));
    outcome.map_err(|(path, cause)| {
        let message = format!("{}: {} {}", path.join("."), cause.place, cause.message);
        ConfigError::new(layer.place(&path), message, cause.hint)
    })
}

/// Whether any string in a value holds a token.
pub fn has_token(value: &Value) -> bool {
    match value {
        Value::String(text) => next_token(text).is_some(),
        Value::Array(items) => items.iter().any(has_token),
        Value::Object(fields) => fields.values().any(has_token),
        _ => false,
    }
}

type Outcome = Result<(), (Vec<String>, ConfigError)>;

fn under(key: &dyn ToString, outcome: Outcome) -> Outcome {
    outcome.map_err(|(path, cause)| ([vec![key.to_string()], path].concat(), cause))
}

fn in_value(value: &mut Value, lookup: &mut Lookup<'_>) -> Outcome {
    match value {
        Value::String(text) if next_token(text).is_some() => {
            *text = in_text(text, lookup).map_err(|cause| (Vec::new(), cause))?;
            Ok(())
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().try_for_each(|(at, item)| under(&at, in_value(item, lookup)))
        }
        Value::Object(fields) => {
            fields.iter_mut().try_for_each(|(key, item)| under(key, in_value(item, lookup)))
        }
        _ => Ok(()),
    }
}

fn in_text(mut rest: &str, lookup: &mut Lookup<'_>) -> Result<String, ConfigError> {
    let mut text = String::new();
    while let Some((before, token, written, after)) = next_token(rest) {
        text.push_str(before);
        text.push_str(lookup(token)?.as_deref().unwrap_or(written));
        rest = after;
    }
    Ok(text + rest)
}

/// The text before the first token, the token, how it is written, and the text after it.
fn next_token(text: &str) -> Option<(&str, Token<'_>, &str, &str)> {
    let mut starts = text.match_indices('{').filter_map(|(at, _)| text.split_at_checked(at));
    let (before, rest) = starts.find(|(_, rest)| rest.starts_with("{env:") || rest.starts_with("{file:"))?;
    let (written, after) = rest.split_at_checked(rest.find('}')? + 1)?;
    let (kind, name) = written.strip_suffix('}')?.split_once(':')?;
    let token = if kind == "{env" { Token::Env(name.trim()) } else { Token::File(name.trim()) };
    Some((before, token, written, after))
}
