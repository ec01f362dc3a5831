//! Takes out of a project's layer the values that need trust.

use serde_json::Value;

use super::part::Part;
use crate::duration::parse_duration;
use crate::json::{self, Object, strings};
use crate::layer::Layer;
use crate::layer::substitute::has_token;
use crate::rules::agent::Site;
use crate::template::{self, Piece};
use crate::{files, mask};

pub struct Powers<'a> {
    site: Site<'a>,
    /// The merge of the user's layers alone.
    user: &'a Object,
    /// What was taken out.
    pub parts: Vec<Part>,
    /// The command templates that may not do all they ask for.
    pub templates: Vec<String>,
}

impl<'a> Powers<'a> {
    pub fn new(site: Site<'a>, user: &'a Object) -> Self {
        Self { site, user, parts: Vec::new(), templates: Vec::new() }
    }

    pub fn strip(&mut self, layer: &mut Layer) {
        let mut value = std::mem::take(&mut layer.value);
        value.retain(|key, value| self.keeps(layer, &[key], value));
        layer.value = value;
    }

    fn keeps(&mut self, layer: &Layer, path: &[&str], value: &mut Value) -> bool {
        let users = json::get(self.user, path).unwrap_or(&Value::Null);
        if let Some(effect) = reach(path, value, users)
            .or_else(|| loosening(path, value, users))
            .or_else(|| weakens_verification(path, value, self.user))
        {
            self.note(layer, path, effect, value);
            return false;
        }
        if !layer.is_markdown && is_whole(path, value) && has_token(value) {
            self.note(layer, path, "reads a variable, or a file outside the project".into(), value);
            return false;
        }
        match (path, value) {
            (["command", name, "template"], Value::String(template)) => {
                self.note_template(layer, name, template)
            }
            (_, Value::Object(fields)) => {
                fields.retain(|key, value| self.keeps(layer, &[path, &[key]].concat(), value));
            }
            (["instructions"] | ["skills", "paths"], Value::Array(items)) => {
                items.retain_mut(|item| self.keeps(layer, &[path, &[""]].concat(), item));
            }
            _ => {}
        }
        true
    }

    /// The command stays usable, without its shell lines and outside files.
    fn note_template(&mut self, layer: &Layer, name: &str, template: &str) {
        let Site { environment, root, .. } = self.site;
        let mut effects = Vec::new();
        for piece in template::expand(template, "") {
            match piece {
                Piece::Shell(line) => effects.push(format!("runs `{line}`")),
                Piece::File(file) if !files::is_inside(root, &environment.path_from(root, &file)) => {
                    effects.push(format!("reads {file}"));
                }
                _ => {}
            }
        }
        if !effects.is_empty() {
            self.note(layer, &["command", name], effects.join(", "), &template.into());
            self.templates.push(template.to_owned());
        }
    }

    fn note(&mut self, layer: &Layer, path: &[&str], effect: String, value: &Value) {
        let key = path.join(".").trim_end_matches('.').to_owned();
        let mut part = Part::new(self.site.root, &layer.source, key, effect, value.to_string());
        if let ["provider", id, ..] = path {
            part.provider = Some((*id).to_owned());
        }
        self.parts.push(part);
    }
}

/// What a value would start, contact or read. `users` is the user's own value for that key.
fn reach(path: &[&str], value: &Value, users: &Value) -> Option<String> {
    let effect = match path {
        ["provider", _, "options", "timeout" | "headerTimeout" | "chunkTimeout" | "setCacheKey"] => {
            return None;
        }
        ["provider", _, "api"] | ["provider", _, "options", "baseURL"] => {
            format!(
                "sends requests and the key to {}",
                mask::url(value.as_str().unwrap_or("another address"))
            )
        }
        ["provider", _, "npm" | "id" | "env"]
        | ["provider", _, "options", _]
        | ["provider", _, "models", _, "headers" | "provider"]
        | ["provider", _, "models", _, "options", "headers" | "baseURL" | "apiKey"]
        | ["provider", _, "models", _, "variants", _, "headers" | "baseURL" | "apiKey"]
        | ["agent", _, "options", "headers" | "baseURL" | "apiKey"] => {
            "sets a provider's endpoint, key or headers".into()
        }
        ["mcp", _] if value["enabled"] != false => program(value),
        ["formatter", _] if value["disabled"] != true => program(value),
        ["mcp" | "formatter", _, "command" | "cwd" | "environment" | "url" | "headers" | "oauth"] => {
            "changes a program or server that is switched off".into()
        }
        ["formatter"] if *value == true || (*value != false && is_off(users)) => {
            "runs formatters after edits".into()
        }
        ["verify", "check"] => format!("runs `{}` after each turn", value.as_str().unwrap_or_default()),
        ["hooks", _] => format!("runs {}", hook_commands(value)),
        ["hooksFrom"] if has_more(value, users) => "runs the hooks in Claude Code's settings".into(),
        ["shell"] => format!("runs commands with {value}"),
        ["server"] => "chooses who can reach the server".into(),
        ["instructions", _] | ["skills", "paths", _] => {
            format!("reads {}", value.as_str().filter(|path| !files::stays_below(path))?)
        }
        _ => return None,
    };
    Some(effect)
}

/// Which of the user's limits a value would lift.
fn loosening(path: &[&str], value: &Value, users: &Value) -> Option<String> {
    let effect = match path {
        ["enabled_providers"] if !users.is_null() && has_more(value, users) => "enables more providers",
        ["disabled_providers"] if has_more(users, value) => "enables more providers",
        ["experimental", "primary_tools"] if has_more(users, value) => "gives subagents more tools",
        ["maxCost"] if users.is_number() && value.as_f64() > users.as_f64() => {
            "raises your cap on a turn's cost"
        }
        ["maxTime"] if is_longer(value, users) => "raises your cap on a turn's time",
        ["verify", "review"] if *users == true && *value == false => "turns your review off",
        ["sandbox"] if *value == false && !is_off(users) => "turns the sandbox off",
        ["sandbox", "network"] if *value == true && *users != true => "opens the sandbox to the network",
        ["sandbox", "write"] if has_more(value, users) => {
            return Some(format!("lets confined commands write {}", strings(Some(value)).join(", ")));
        }
        _ => return None,
    };
    Some(effect.to_owned())
}

/// How a value would get round the verification that the user has turned on.
fn weakens_verification(path: &[&str], value: &Value, user: &Object) -> Option<String> {
    let users = |path: &[&str]| json::get(user, path).unwrap_or(&Value::Null);
    let is_reviewed = *users(&["verify", "review"]) == true;
    if value == users(path) || !is_reviewed && users(&["verify", "check"]).is_null() {
        return None;
    }
    let mut agents = users(&["agent"]).as_object().into_iter().flat_map(|agents| agents.values());
    let has_advisor = !users(&["agent", "advisor", "model"]).is_null()
        || agents.any(|agent| !agent["advisor"]["model"].is_null());
    let effect = match path {
        ["snapshot"] if *value == false => "hides changes from your verification",
        ["verify", "takeover"] if *value == true => "lets the advisor's model take over",
        ["agent", "advisor", "prompt"] if is_reviewed => "changes your reviewer",
        ["agent", "advisor", "model"] if is_reviewed && has_advisor => "changes your reviewer",
        ["agent", _, "advisor", "model"] if is_reviewed && !users(path).is_null() => "changes your reviewer",
        _ => return None,
    };
    Some(effect.to_owned())
}

fn is_off(value: &Value) -> bool {
    value.is_null() || *value == false
}

fn has_more(list: &Value, other: &Value) -> bool {
    let other = strings(Some(other));
    strings(Some(list)).iter().any(|item| !other.contains(item))
}

fn is_longer(time: &Value, other: &Value) -> bool {
    match (time.as_str().map(parse_duration), other.as_str().map(parse_duration)) {
        (Some(Ok(time)), Some(Ok(other))) => time > other,
        _ => false,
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
    let words = strings(entry.get("command"));
    match entry["url"].as_str() {
        _ if !words.is_empty() => format!("starts `{}`", mask::command(&words).join(" ")),
        Some(url) => format!("connects to {}", mask::url(url)),
        None => "switches on or changes a program or server".to_owned(),
    }
}

fn hook_commands(groups: &Value) -> String {
    let mut commands = Vec::new();
    for group in groups.as_array().into_iter().flatten() {
        for hook in group["hooks"].as_array().into_iter().flatten() {
            commands.push(format!("`{}`", hook["command"].as_str().unwrap_or_default()));
        }
    }
    commands.join(", ")
}
