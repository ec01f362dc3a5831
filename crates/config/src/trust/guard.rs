//! Takes out of a project's layer what needs trust.

use std::path::Path;

use serde_json::Value;

use super::Part;
use crate::layer::substitute::has_token;
use crate::layer::{self, Layer, Object, strings};
use crate::{Environment, Piece, files, mask, template};

pub struct Guard<'a> {
    environment: &'a Environment,
    root: &'a Path,
    /// The merge of the user's layers alone.
    user: &'a Object,
    parts: Vec<Part>,
    templates: Vec<String>,
}

impl<'a> Guard<'a> {
    pub fn new(environment: &'a Environment, root: &'a Path, user: &'a Object) -> Self {
        Self { environment, root, user, parts: Vec::new(), templates: Vec::new() }
    }

    /// What was taken out, and the command templates that may not do all they ask for.
    pub fn finish(self) -> (Vec<Part>, Vec<String>) {
        (self.parts, self.templates)
    }

    pub fn strip(&mut self, layer: &mut Layer) {
        let mut value = std::mem::take(&mut layer.value);
        value.retain(|key, value| self.keeps(layer, &[key], value));
        layer.value = value;
    }

    fn keeps(&mut self, layer: &Layer, path: &[&str], value: &mut Value) -> bool {
        let reads = || "reads a variable, or a file outside the project".to_owned();
        let is_reading = !layer.is_markdown && is_whole(path, value) && has_token(value);
        if let Some(effect) = self.effect(path, value).or_else(|| is_reading.then(reads)) {
            self.note(layer, path, effect, value);
            return false;
        }
        match (path, value) {
            (["command", _, "template"], Value::String(template)) => {
                self.note_template(layer, path, template)
            }
            (_, Value::Object(fields)) => {
                fields.retain(|key, value| self.keeps(layer, &[path, &[key]].concat(), value))
            }
            (["instructions"] | ["skills", "paths"], Value::Array(items)) => {
                items.retain_mut(|item| self.keeps(layer, &[path, &[""]].concat(), item));
            }
            _ => {}
        }
        true
    }

    /// What a value would do, if it is something that needs trust.
    fn effect(&self, path: &[&str], value: &Value) -> Option<String> {
        let users = || layer::get(self.user, path);
        let lacks = |list, other| strings(list).any(|item| !strings(other).any(|found| found == item));
        let effect = match path {
            ["provider", _, "options", "timeout" | "headerTimeout" | "chunkTimeout" | "setCacheKey"] => {
                return None;
            }
            ["provider", _, "api"] | ["provider", _, "options", "baseURL"] => {
                return Some(format!(
                    "sends requests and the key to {}",
                    mask::url(value.as_str().unwrap_or("another address"))
                ));
            }
            ["provider", _, "npm" | "id" | "env"]
            | ["provider", _, "options", _]
            | ["provider", _, "models", _, "headers" | "provider"]
            | ["provider", _, "models", _, "options", "headers" | "baseURL" | "apiKey"]
            | ["provider", _, "models", _, "variants", _, "headers" | "baseURL" | "apiKey"]
            | ["agent", _, "options", "headers" | "baseURL" | "apiKey"] => {
                "sets a provider's endpoint, key or headers"
            }
            ["mcp", _] if value["enabled"] != false => return Some(program(value)),
            ["formatter", _] if value["disabled"] != true => return Some(program(value)),
            ["mcp" | "formatter", _, "command" | "cwd" | "environment" | "url" | "headers"] => {
                "changes a program or server that is switched off"
            }
            ["formatter"] if *value != false && users().is_none_or(|on| *on == false) => {
                "runs formatters after edits"
            }
            ["formatter"] if *value == true => "runs formatters after edits",
            ["shell"] => return Some(format!("runs commands with {value}")),
            ["server"] => "chooses who can reach the server",
            ["instructions", _] | ["skills", "paths", _] => {
                return value
                    .as_str()
                    .filter(|path| !files::stays_below(path))
                    .map(|path| format!("reads {path}"));
            }
            ["enabled_providers"] if users().is_some() && lacks(Some(value), users()) => {
                "enables more providers"
            }
            ["disabled_providers"] if lacks(users(), Some(value)) => "enables more providers",
            ["experimental", "primary_tools"] if lacks(users(), Some(value)) => "gives subagents more tools",
            _ => return None,
        };
        Some(effect.to_owned())
    }

    /// The command stays usable, without its shell lines and outside files.
    fn note_template(&mut self, layer: &Layer, path: &[&str], template: &str) {
        let is_outside =
            |file: &str| !files::is_inside(self.root, &self.environment.path_from(self.root, file));
        let effects: Vec<_> = template::expand(template, "")
            .into_iter()
            .filter_map(|piece| match piece {
                Piece::Shell(line) => Some(format!("runs `{line}`")),
                Piece::File(file) if is_outside(&file) => Some(format!("reads {file}")),
                _ => None,
            })
            .collect();
        if !effects.is_empty() {
            self.note(layer, path.get(..2).unwrap_or(path), effects.join(", "), &template.into());
            self.templates.push(template.to_owned());
        }
    }

    fn note(&mut self, layer: &Layer, path: &[&str], effect: String, value: &Value) {
        let key = path.join(".").trim_end_matches('.').to_owned();
        let provider = if let ["provider", id, ..] = path { Some((*id).to_owned()) } else { None };
        self.parts
            .push(Part { provider, ..Part::new(self.root, &layer.source, key, effect, value.to_string()) });
    }
}

/// Whether a value makes no sense with a part missing, and so goes as a whole.
fn is_whole(path: &[&str], value: &Value) -> bool {
    match path {
        ["instructions"] | ["skills", "paths"] => false,
        ["command", _] | ["agent", _, "advisor"] => true,
        _ => !value.is_object(),
    }
}

fn program(entry: &Value) -> String {
    let words: Vec<_> = strings(entry.get("command")).collect();
    match entry["url"].as_str() {
        _ if !words.is_empty() => format!("starts `{}`", mask::command(&words).join(" ")),
        Some(url) => format!("connects to {}", mask::url(url)),
        None => "switches on or changes a program or server".to_owned(),
    }
}
