//! An agent or a command in a Markdown file, also as other agents write them.

use std::path::Path;

use serde_json::{Value, json};

use crate::error::ConfigError;
use crate::front_matter::{self, take_text};
use crate::json::{self, Object};
use crate::notices::Notices;
use crate::rules::names;
use crate::text::squeezed;
use crate::types::agent::ADVISOR;

/// What a Markdown file defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Agent,
    PrimaryAgent,
    Command,
}

/// The config that the file stands for. `name` counts unless the front matter has one.
pub fn read(
    path: &Path,
    text: &str,
    definition: Definition,
    name: &str,
    notices: &mut Notices,
) -> Result<Object, ConfigError> {
    let document = front_matter::parse(path, text)?;
    let mut fields = document.fields;
    let name = take_text(&mut fields, "name").unwrap_or_else(|| name.to_owned());
    if let Some(place) = &document.stray {
        notices.add(place, format!("in {name}, {}", front_matter::STRAY));
    }
    if let Some(description) = take_text(&mut fields, "description") {
        fields.insert("description".into(), description.into());
    }
    let mut messages = Vec::new();
    if name != ADVISOR {
        drop_model_alias(&mut fields, &mut messages);
    }
    let (section, body_key) = match definition {
        Definition::Agent => ("agent", "prompt"),
        Definition::PrimaryAgent => ("mode", "prompt"),
        Definition::Command => ("command", "template"),
    };
    if definition != Definition::Command {
        fields = in_our_words(fields, &mut messages);
    }
    for message in messages {
        notices.add(&path.display().to_string(), message);
    }
    if !document.body.is_empty() {
        fields.insert(body_key.into(), document.body.into());
    }
    Ok(Object::from_iter([(section.to_owned(), json!({ name: fields }))]))
}

/// Claude Code names a family of models, which says nothing about the provider.
fn drop_model_alias(fields: &mut Object, notices: &mut Vec<String>) {
    let Some(key) = json::key_of(fields, "model") else { return };
    let alias = fields[&key].as_str().unwrap_or_default().trim().to_lowercase();
    match alias.as_str() {
        "inherit" => {}
        "haiku" | "sonnet" | "opus" => {
            notices.push(format!("`model: {alias}` names no provider, so the session's model is used"));
        }
        _ => return,
    }
    fields.shift_remove(&key);
}

fn in_our_words(fields: Object, notices: &mut Vec<String>) -> Object {
    let mut ours = Object::new();
    let mut never = Vec::new();
    for (key, value) in fields {
        let (key, value) = match (squeezed(&key).as_str(), value) {
            ("tools" | "allowedtools", value @ (Value::String(_) | Value::Array(_))) => {
                ("allowedTools".to_owned(), tool_list(value).into())
            }
            ("disallowedtools", value) => {
                never.extend(tool_list(value));
                continue;
            }
            ("permissions", Value::Object(rules)) => ("permission".to_owned(), permission_map(rules).into()),
            ("maxturns", value) => ("steps".to_owned(), value),
            ("permissionmode", value) if value == "plan" => {
                never.push("edit".into());
                continue;
            }
            ("readonly", value) => {
                if value == true {
                    never.push("edit".into());
                }
                continue;
            }
            ("permissionmode" | "hooks" | "skills" | "mcpservers" | "memory" | "isolation", _) => {
                notices.push(format!("`{key}` in an agent is ignored: counsel does not have this feature"));
                continue;
            }
            (_, value) => (key, value),
        };
        json::merge_into(ours.entry(key).or_insert(Value::Null), value);
    }
    if !never.is_empty() {
        ours.insert("disallowedTools".into(), never.into());
    }
    ours
}

/// A YAML list, or text such as `Read, Bash(git log, git diff)`.
fn tool_list(value: Value) -> Vec<Value> {
    let texts = match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        other => vec![other],
    };
    let mut tools = Vec::new();
    for item in texts {
        match item {
            Value::String(text) => tools.extend(split_tools(&text).into_iter().map(Value::from)),
            // The check reports it.
            other => tools.push(other),
        }
    }
    tools
}

fn split_tools(text: &str) -> Vec<String> {
    let is_gap = |character: char| character == ',' || character.is_whitespace();
    let mut tools = Vec::new();
    let mut rest = text.trim_start_matches(is_gap);
    while !rest.is_empty() {
        let (tool, after) =
            rest.split_at(rest.find(|next| is_gap(next) || next == '(').unwrap_or(rest.len()));
        if let Some(open) = after.strip_prefix('(') {
            let (patterns, after) = open.split_once(')').unwrap_or((open, ""));
            tools.extend(patterns.split(',').map(|pattern| format!("{tool}({})", pattern.trim())));
            rest = after;
        } else {
            tools.push(tool.to_owned());
            rest = after;
        }
        rest = rest.trim_start_matches(is_gap);
    }
    tools
}

/// People name tools here, such as `write`, and give them `true` or `false`. A denial of one editor holds for all.
fn permission_map(written: Object) -> Object {
    let mut rules = Object::new();
    for (tool, rule) in written {
        let permission = names::of_tool(&tool);
        if rule == true || rules.get(&permission).is_some_and(|earlier| earlier == "deny" || rule == "allow")
        {
            continue;
        }
        rules.insert(permission, if rule == false { "deny".into() } else { rule });
    }
    rules
}
