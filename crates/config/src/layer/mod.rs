//! One source of config, from its text to a checked JSON object in today's spelling.

pub mod keys;
mod legacy;
pub mod markdown;
pub mod merge;
mod rules;
pub mod substitute;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Map, Value, json};

use crate::notices::Notices;
use crate::types::raw::RawConfig;
use crate::{ConfigError, jsonc, mode};

pub type Object = Map<String, Value>;

#[derive(Clone, Debug)]
pub struct Layer {
    /// The file, or the name of a variable.
    pub source: PathBuf,
    pub from_project: bool,
    pub is_markdown: bool,
    pub value: Object,
    text: Rc<str>,
}

/// What a Markdown file defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Agent,
    PrimaryAgent,
    Command,
}

impl Layer {
    pub fn from_json(source: &Path, text: &str, from_project: bool) -> Result<Self, ConfigError> {
        let value = jsonc::object(text, &source.display().to_string())?;
        Ok(Self { source: source.to_owned(), from_project, is_markdown: false, value, text: text.into() })
    }

    /// `name` counts unless the front matter has one.
    pub fn from_markdown(
        source: &Path,
        text: &str,
        from_project: bool,
        definition: Definition,
        name: &str,
    ) -> Result<Self, ConfigError> {
        let (mut fields, body) = markdown::parse(source, text)?;
        let name = markdown::take_text(&mut fields, "name").unwrap_or_else(|| name.to_owned());
        if let Some(description) = markdown::take_text(&mut fields, "description") {
            fields.insert("description".into(), description.into());
        }
        let (section, body_key) = match definition {
            Definition::Agent => ("agent", "prompt"),
            Definition::PrimaryAgent => ("mode", "prompt"),
            Definition::Command => ("command", "template"),
        };
        if !body.is_empty() {
            fields.insert(body_key.into(), body.into());
        }
        let value = Object::from_iter([(section.to_owned(), json!({ name: fields }))]);
        Ok(Self { source: source.to_owned(), from_project, is_markdown: true, value, text: text.into() })
    }

    /// Brings keys to today's spelling, and takes out those that nothing acts on.
    pub fn normalise(&mut self, notices: &mut Notices) {
        let place = self.source.display().to_string();
        legacy::rename(&mut self.value);
        keys::sort_out(&mut self.value, &mut |message| notices.add(&place, message));
        rules::normalise(&mut self.value, &mut |message| notices.add(&place, message));
        if !self.from_project && self.value.shift_remove(mode::KEY).is_some() {
            let message = "is read only from a project's own config; `counsel advisor mode` sets it there";
            notices.add(&place, format!("{} {message}", mode::KEY));
        }
    }

    pub fn check(&self) -> Result<(), ConfigError> {
        typed(&self.value).map(drop).map_err(|(path, message)| self.invalid(&path, &message))
    }

    pub fn invalid(&self, path: &[String], message: &str) -> ConfigError {
        let hint = "correct the value; `counsel debug schema` describes every key";
        ConfigError::new(self.place(path), format!("{}: {message}", path.join(".")), hint)
    }

    /// `FILE:LINE` of a key, under whichever spelling of its section the file uses.
    pub fn place(&self, path: &[impl AsRef<str>]) -> String {
        let path: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
        let line = if self.is_markdown {
            markdown::line_of(&self.text, path.get(2..).unwrap_or_default())
        } else {
            let lines = legacy::spellings(&path).into_iter().map(|path| jsonc::locate(&self.text, &path));
            lines.max_by_key(|found| found.depth).map_or(1, |found| found.line)
        };
        format!("{}:{line}", self.source.display())
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        get(&self.value, path)
    }
}

pub fn get<'a>(object: &'a Object, path: &[&str]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(object.get(*first)?, |value, key| value.get(key))
}

/// The strings of a list, or the values of those that are strings.
pub fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// Fails with the path of the wrong value and what is wrong with it.
pub fn typed(object: &Object) -> Result<RawConfig, (Vec<String>, String)> {
    serde_path_to_error::deserialize(object).map_err(|error| {
        let steps = error.path().iter().map(|step| match step {
            serde_path_to_error::Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        });
        (steps.collect(), in_plain_words(&error.inner().to_string()))
    })
}

/// serde names Rust's types, and repeats the value, which may be a key.
fn in_plain_words(message: &str) -> String {
    let Some((_, expected)) = message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid "))
    else {
        return message.to_owned();
    };
    let expected = match expected {
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object",
        other => other,
    };
    format!("expected {expected}")
}
