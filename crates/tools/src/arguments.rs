//! Reads a call's arguments as the model plainly meant them, whatever JSON form it gave them.

use serde_json::{Map, Value};

use crate::limits::clip;

/// The largest whole number up to which floats have no gaps.
const MAX_EXACT_FLOAT: f64 = 9_007_199_254_740_992.0;

/// Gives `value` the form that `schema` asks for, wherever only its form is wrong. The rest stays as it is, to be
/// refused with its cause.
pub fn conform(value: &mut Value, schema: &Value) {
    let types = types_of(schema);
    if !types.iter().any(|wanted| has_type(value, wanted))
        && let Some(converted) = types.iter().find_map(|wanted| convert(value, wanted))
    {
        *value = converted;
    }
    match value {
        Value::Object(members) => conform_members(members, schema),
        Value::Array(items) => {
            for item in items {
                conform(item, &schema["items"]);
            }
        }
        Value::String(text) => {
            let choices: Vec<&str> = list(&schema["enum"]).iter().filter_map(Value::as_str).collect();
            if let Some(choice) = same_word(text, &choices) {
                *text = choice.to_owned();
            }
        }
        _ => {}
    }
}

/// A note for the model about the arguments that `schema` does not have, if it has given any.
pub fn name_ignored(input: &Value, schema: &Value) -> Option<String> {
    let known = schema["properties"].as_object()?;
    // Many models describe each call in a few words, and expect nothing of that.
    let is_ignored = |(name, value): &(&String, &Value)| {
        !known.contains_key(*name) && !value.is_null() && *name != "description"
    };
    let ignored: Vec<&str> =
        input.as_object()?.iter().filter(is_ignored).map(|(name, _)| name.as_str()).collect();
    if ignored.is_empty() {
        return None;
    }
    let known: Vec<&str> = known.keys().map(String::as_str).collect();
    Some(format!(
        "(Ignored: {}. This tool takes only: {}.)",
        clip(&ignored.join(", "), 200),
        known.join(", ")
    ))
}

fn conform_members(members: &mut Map<String, Value>, schema: &Value) {
    let Some(properties) = schema["properties"].as_object() else { return };
    let names: Vec<&str> = properties.keys().map(String::as_str).collect();
    for key in members.keys().cloned().collect::<Vec<_>>() {
        if let Some(name) = same_word(&key, &names)
            && !members.contains_key(name)
            && let Some(value) = members.shift_remove(&key)
        {
            members.insert(name.to_owned(), value);
        }
    }
    for (name, property) in properties {
        let Some(value) = members.get_mut(name) else { continue };
        conform(value, property);
        // Some models fill in every argument, and mean by these that they have none to give.
        let types = types_of(property);
        let is_blank = matches!(value.as_str(), Some("" | "null" | "None")) || value.is_null();
        let fits = types.is_empty() || types.iter().any(|wanted| has_type(value, wanted));
        if is_blank && !fits && !list(&schema["required"]).iter().any(|required| required == name) {
            members.shift_remove(name);
        }
    }
}

/// The types that a schema or its alternatives allow. None are listed if it allows any.
fn types_of(schema: &Value) -> Vec<&str> {
    if let Some(single) = schema["type"].as_str() {
        return vec![single];
    }
    let mut types: Vec<&str> = list(&schema["type"]).iter().filter_map(Value::as_str).collect();
    for alternative in list(&schema["anyOf"]).iter().chain(list(&schema["oneOf"])) {
        let allowed = types_of(alternative);
        if allowed.is_empty() {
            return allowed;
        }
        types.extend(allowed);
    }
    types
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn has_type(value: &Value, wanted: &str) -> bool {
    match value {
        Value::Null => wanted == "null",
        Value::Bool(_) => wanted == "boolean",
        Value::Number(number) => wanted == "number" || wanted == "integer" && !number.is_f64(),
        Value::String(_) => wanted == "string",
        Value::Array(_) => wanted == "array",
        Value::Object(_) => wanted == "object",
    }
}

fn convert(value: &Value, wanted: &str) -> Option<Value> {
    match (value, wanted) {
        (Value::String(text), "boolean") => text.trim().to_ascii_lowercase().parse().ok().map(Value::Bool),
        (Value::String(text), _) => {
            let inner: Value = serde_json::from_str(text).ok()?;
            if has_type(&inner, wanted) { Some(inner) } else { convert(&inner, wanted) }
        }
        (Value::Number(number), "integer") => {
            let number = number.as_f64()?;
            if number.fract() == 0.0 && number.abs() <= MAX_EXACT_FLOAT {
                Some((number as i64).into())
            } else {
                None
            }
        }
        (Value::Number(number), "boolean") => match number.as_u64()? {
            0 => Some(false.into()),
            1 => Some(true.into()),
            _ => None,
        },
        // Not a fraction, whose spelling is lost: `1.10` would become "1.1".
        (Value::Number(number), "string") if !number.is_f64() => Some(number.to_string().into()),
        (Value::Bool(flag), "string") => Some(flag.to_string().into()),
        (Value::Object(_), "array") => Some(vec![value.clone()].into()),
        _ => None,
    }
}

/// The one of `words` that differs from `word` only as `filePath` does from `file_path`.
fn same_word<'a>(word: &str, words: &[&'a str]) -> Option<&'a str> {
    let letters = |word: &str| word.replace(['_', '-', ' '], "").to_lowercase();
    let wanted = letters(word);
    let same: Vec<&str> = words.iter().copied().filter(|other| letters(other) == wanted).collect();
    match same[..] {
        [only] => Some(only),
        _ => None,
    }
}
