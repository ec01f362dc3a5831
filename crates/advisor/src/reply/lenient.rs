//! What the readers of the three answers share.

use counsel_session::{Citation, Reply, ToolCall};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// More citations than this are not checked, so the reply is malformed.
const MOST_CITATIONS: usize = 20;

#[derive(Deserialize)]
pub struct GivenCitation {
    #[serde(alias = "file", alias = "filePath", alias = "file_path")]
    path: String,
    #[serde(alias = "text", alias = "snippet", alias = "excerpt")]
    quote: String,
}

pub fn read<T: DeserializeOwned>(call: &ToolCall, check: impl FnOnce(T) -> Result<Reply, String>) -> Reply {
    if let Some(text) = &call.malformed {
        return Reply::Malformed {
            text: text.clone(),
            why: "its arguments are not a JSON object".to_owned(),
        };
    }
    let given = T::deserialize(with_lower_case_keys(&call.input)).map_err(|error| error.to_string());
    given.and_then(check).unwrap_or_else(|why| Reply::Malformed { text: call.input.to_string(), why })
}

fn with_lower_case_keys(input: &Value) -> Value {
    let Some(fields) = input.as_object() else { return input.clone() };
    fields.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect()
}

/// A list, also when it comes as null, as its only item, or as JSON in a string.
pub fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let value = match Value::deserialize(deserializer)? {
        Value::String(text) if text.trim_start().starts_with('[') => {
            serde_json::from_str(&text).map_err(D::Error::custom)?
        }
        Value::Null => Value::Array(Vec::new()),
        item @ Value::Object(_) => Value::Array(vec![item]),
        other => other,
    };
    serde_json::from_value(value).map_err(D::Error::custom)
}

/// The one of `all` that `text` names, in any letter case and with `_` for a space.
pub fn named<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str, field: &str) -> Result<T, String> {
    let wanted = text.trim().replace('_', " ");
    if let Some(&found) = all.iter().find(|&&one| name(one).eq_ignore_ascii_case(&wanted)) {
        return Ok(found);
    }
    let names: Vec<&str> = all.iter().map(|&one| name(one)).collect();
    Err(format!("`{field}` is none of {}", names.join(", ")))
}

pub fn checked(
    cited: Vec<GivenCitation>,
    is_in_file: &impl Fn(&str, &str) -> bool,
) -> Result<Vec<Citation>, String> {
    if cited.len() > MOST_CITATIONS {
        return Err(format!("it cites more than {MOST_CITATIONS} quotes"));
    }
    let check = |GivenCitation { path, quote }| Citation { verified: is_in_file(&path, &quote), path, quote };
    Ok(cited.into_iter().map(check).collect())
}
