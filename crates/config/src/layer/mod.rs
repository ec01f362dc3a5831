//! One source of config, from its text to a checked JSON object in today's spelling.

mod hooks;
pub mod keys;
mod legacy;
pub mod markdown;
pub mod merge;
mod opencode_2;
mod providers;
mod rules;
pub mod substitute;
pub mod typed;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::error::ConfigError;
use crate::json::{self, Object};
use crate::notices::Notices;
use crate::{front_matter, jsonc, mode};

#[derive(Clone, Debug)]
pub struct Layer {
    /// The file, or the name of a variable.
    pub source: PathBuf,
    pub from_project: bool,
    pub is_markdown: bool,
    pub value: Object,
    /// What OpenCode 2 reads otherwise in this source.
    pub differences: Vec<String>,
    text: Rc<str>,
}

impl Layer {
    pub fn from_json(source: &Path, text: &str, from_project: bool) -> Result<Self, ConfigError> {
        let value = jsonc::object(text, &source.display().to_string())?;
        Ok(Self::new(source, text, from_project, value))
    }

    /// `value` is what [`markdown::read`] made of the text.
    pub fn from_markdown(source: &Path, text: &str, from_project: bool, value: Object) -> Self {
        Self { is_markdown: true, ..Self::new(source, text, from_project, value) }
    }

    fn new(source: &Path, text: &str, from_project: bool, value: Object) -> Self {
        let source = source.to_owned();
        Self { source, from_project, is_markdown: false, value, differences: Vec::new(), text: text.into() }
    }

    /// Brings keys to today's spelling, and takes out those that nothing acts on.
    pub fn normalise(&mut self, notices: &mut Notices) {
        let mut messages = Vec::new();
        self.differences = opencode_2::convert(&mut self.value, self.is_markdown, &mut messages);
        legacy::rename(&mut self.value);
        keys::sort_out(&mut self.value, &mut messages);
        rules::normalise(&mut self.value, &mut messages);
        hooks::normalise(&mut self.value, &mut messages);
        let is_own_file = self.source.file_stem().is_some_and(|stem| stem == "counsel");
        if (!self.from_project || is_own_file) && self.value.shift_remove(mode::KEY).is_some() {
            messages.push(format!(
                "{} is read only from a project's own opencode.json[c]; `counsel advisor mode` sets it there",
                mode::KEY
            ));
        }
        for message in messages {
            notices.add(&self.source.display().to_string(), message);
        }
    }

    pub fn check(&self) -> Result<(), ConfigError> {
        match typed::read(&self.value) {
            Ok(_) => Ok(()),
            Err(fault) => {
                let hint = "correct the value; `counsel debug schema` describes every key";
                Err(self.error(&fault.path, &fault.message, hint))
            }
        }
    }

    /// Replaces `{env:}` and `{file:}` in every value.
    pub fn substitute(&mut self, lookup: &mut substitute::Lookup<'_>) -> Result<(), ConfigError> {
        let mut path = Vec::new();
        substitute::in_object(&mut self.value, &mut path, lookup)
            .map_err(|cause| self.error(&path, &format!("{} {}", cause.place, cause.message), &cause.hint))
    }

    fn error(&self, path: &[String], message: &str, hint: &str) -> ConfigError {
        ConfigError::new(self.place(path), format!("{}: {message}", path.join(".")), hint)
    }

    /// `FILE:LINE` of a key, under whichever spelling of its section the file uses.
    pub fn place(&self, path: &[impl AsRef<str>]) -> String {
        let path: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
        let line = if self.is_markdown {
            front_matter::line_of(&self.text, path.get(2..).unwrap_or_default())
        } else {
            let found = spellings(&path).into_iter().map(|path| jsonc::locate(&self.text, &path));
            found.max_by_key(|found| found.depth).map_or(1, |found| found.line)
        };
        format!("{}:{line}", self.source.display())
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        json::get(&self.value, path)
    }
}

/// The paths at which a file may hold what now is at `path`. Today's comes last.
fn spellings<'a>(path: &[&'a str]) -> Vec<Vec<&'a str>> {
    let Some((&section, rest)) = path.split_first() else { return Vec::new() };
    let mut spellings = Vec::new();
    for (other, todays) in opencode_2::SECTIONS.into_iter().chain([("mode", "agent")]) {
        if todays == section {
            spellings.push([&[other], rest].concat());
        }
    }
    if section == "mcp" {
        spellings.push([&["mcp", "servers"], rest].concat());
    }
    spellings.push(path.to_vec());
    spellings
}
