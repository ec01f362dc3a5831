//! Config as it may be shown.

use std::fmt;

use serde_json::Value;

use crate::json::{Object, objects_in};

const MASK: &str = "***";

/// The merged config, which leaves this type only masked.
#[derive(Clone)]
pub struct Merged {
    pub value: Object,
    /// What `{env:}` and `{file:}` put in.
    pub inserted: Vec<String>,
}

impl fmt::Debug for Merged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.masked().fmt(f)
    }
}

impl Merged {
    pub fn masked(&self) -> Value {
        let mut config = self.value.clone();
        for section in ["provider", "mcp", "formatter", "agent"] {
            for entry in objects_in(&mut config, section) {
                fields(entry, &self.inserted);
            }
        }
        if let Some(Value::Object(verify)) = config.get_mut("verify")
            && let Some(Value::String(check)) = verify.get_mut("check")
        {
            *check = without_inserted(check, &self.inserted);
        }
        if let Some(hooks) = config.get_mut("hooks") {
            lines(hooks, &self.inserted);
        }
        config.into()
    }
}

/// Masks the secrets in `object`, at any depth, and the `inserted` values in its commands and URLs.
pub(crate) fn fields(object: &mut Object, inserted: &[String]) {
    for (key, value) in object {
        match (key.as_str(), value) {
            ("headers" | "environment", Value::Object(entries)) => {
                for entry in entries.values_mut() {
                    *entry = MASK.into();
                }
            }
            ("command", Value::Array(words)) => {
                let texts = words.iter().filter_map(Value::as_str);
                let plain: Vec<_> = texts.map(|word| without_inserted(word, inserted)).collect();
                *words = command(&plain).into_iter().map(Value::from).collect();
            }
            ("url", Value::String(text)) => *text = url(&without_inserted(text, inserted)),
            ("baseURL" | "api", Value::String(text)) => *text = url(text),
            (key, Value::String(text)) if names_a_secret(key) => *text = MASK.into(),
            (_, Value::Object(inner)) => fields(inner, inserted),
            _ => {}
        }
    }
}

/// Masks every string in `value` as a shell line.
fn lines(value: &mut Value, inserted: &[String]) {
    match value {
        Value::String(line) => *line = command_word(&without_inserted(line, inserted)),
        Value::Array(items) => items.iter_mut().for_each(|item| lines(item, inserted)),
        Value::Object(fields) => fields.values_mut().for_each(|field| lines(field, inserted)),
        _ => {}
    }
}

fn without_inserted(text: &str, inserted: &[String]) -> String {
    let mut text = text.to_owned();
    for value in inserted {
        // A short value is no key, and would be found by chance.
        if value.len() >= 6 {
            text = text.replace(value, MASK);
        }
    }
    text
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["key", "token", "secret", "password", "credential", "authorization"]
        .iter()
        .any(|word| name.contains(word))
}

/// Masks the values of flags such as `--api-key`, and the secrets of URLs.
pub fn command(words: &[impl AsRef<str>]) -> Vec<String> {
    let mut masked = Vec::new();
    let mut follows_secret_flag = false;
    for word in words {
        let word = word.as_ref();
        masked.push(if follows_secret_flag { MASK.to_owned() } else { command_word(word) });
        let is_flag = word.starts_with('-') && !word.contains(['=', ' ']);
        follows_secret_flag = (is_flag && names_a_secret(word)) || word == "Bearer";
    }
    masked
}

fn command_word(word: &str) -> String {
    if let Some(at) = word.find(['=', ':']) {
        let name = &word[..=at];
        if names_a_secret(name) && !name.contains(' ') {
            return format!("{name}{MASK}");
        }
    }
    // A whole shell line, as after `sh -c`.
    if word.contains(' ') {
        return command(&Vec::from_iter(word.split_whitespace())).join(" ");
    }
    url(word)
}

/// Masks the user, the password and the query.
pub fn url(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let mut shown = match rest.split_once('?') {
        Some((address, _)) => format!("{address}?{MASK}"),
        None => rest.to_owned(),
    };
    let authority = shown.split('/').next().unwrap_or_default();
    if let Some(at) = authority.rfind('@') {
        shown.replace_range(..at, MASK);
    }
    format!("{scheme}://{shown}")
}
