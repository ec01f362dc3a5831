//! Config as it may be shown.

use std::fmt;

use serde_json::Value;

use crate::layer::Object;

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
        let mut config = Value::Object(self.value.clone());
        for section in ["provider", "mcp", "formatter", "agent"] {
            let entries = config.get_mut(section).and_then(Value::as_object_mut);
            for entry in
                entries.into_iter().flat_map(|entries| entries.values_mut()).filter_map(Value::as_object_mut)
            {
                fields(entry, &self.inserted);
            }
        }
        config
    }
}

/// Masks the secrets in `object`, at any depth, and the `inserted` values in its commands and URLs.
pub(crate) fn fields(object: &mut Object, inserted: &[String]) {
    // A short value is no key, and would be found by chance.
    let without_inserted = |text: &str| {
        let long = inserted.iter().filter(|inserted| inserted.len() >= 6);
        long.fold(text.to_owned(), |text, inserted| text.replace(inserted, MASK))
    };
    for (key, value) in object {
        match (key.as_str(), value) {
            ("headers" | "environment", Value::Object(all)) => {
                all.values_mut().for_each(|one| *one = MASK.into())
            }
            ("command", Value::Array(words)) => {
                let plain: Vec<_> = words.iter().filter_map(Value::as_str).map(without_inserted).collect();
                *words = command(&plain).into_iter().map(Value::from).collect();
            }
            ("url", Value::String(text)) => *text = url(&without_inserted(text)),
            ("baseURL" | "api", Value::String(text)) => *text = url(text),
            (key, Value::String(text)) if names_a_secret(key) => *text = MASK.into(),
            (_, Value::Object(inner)) => fields(inner, inserted),
            _ => {}
        }
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["key", "token", "secret", "password", "credential", "authorization"]
        .iter()
        .any(|word| name.contains(word))
}

/// Masks the values of flags such as `--api-key`, and the secrets of URLs.
pub fn command(words: &[impl AsRef<str>]) -> Vec<String> {
    let mut after_flag = false;
    let mask = |word: &str| {
        let is_value = after_flag;
        let is_flag = word.starts_with('-') && !word.contains(['=', ' ']);
        after_flag = (is_flag && names_a_secret(word)) || word == "Bearer";
        let named = word.find(['=', ':']).and_then(|at| word.get(..=at));
        match named.filter(|name| names_a_secret(name)) {
            _ if is_value => MASK.to_owned(),
            Some(name) if !name.contains(' ') => format!("{name}{MASK}"),
            // A whole shell line, as after `sh -c`.
            _ if word.contains(' ') => command(&Vec::from_iter(word.split_whitespace())).join(" "),
            _ => url(word),
        }
    };
    words.iter().map(AsRef::as_ref).map(mask).collect()
}

/// Masks the user, the password and the query.
pub fn url(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let (rest, query) =
        rest.split_once('?').map_or((rest, String::new()), |(rest, _)| (rest, format!("?{MASK}")));
    let host_end = rest.find('/').unwrap_or(rest.len());
    match rest.get(..host_end).and_then(|authority| rest.get(authority.rfind('@')?..)) {
        Some(from_host) => format!("{scheme}://{MASK}{from_host}{query}"),
        None => format!("{scheme}://{rest}{query}"),
    }
}
