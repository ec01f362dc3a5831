//! Edits JSON settings, and keeps their comments and their layout.

use counsel_config::in_a_host::{SERVER, is_our_hook};
use counsel_config::jsonc::SYNTAX;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::addition::{Addition, is_our_server};
use super::document::{Document, name_is_taken};

pub struct Json {
    root: CstRootNode,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, String> {
        let root =
            CstRootNode::parse(text, &SYNTAX).map_err(|error| format!("it is not valid JSON: {error}"))?;
        if root.value().is_some() && root.object_value().is_none() {
            return Err("it is not a JSON object".to_owned());
        }
        Ok(Self { root })
    }

    fn property(&self, keys: &[&str]) -> Option<CstObjectProp> {
        let (last, outer) = keys.split_last()?;
        let mut object = self.root.object_value()?;
        for key in outer {
            object = object.object_value(key)?;
        }
        object.get(last)
    }

    fn server(&self, table: &str) -> Option<(CstObjectProp, Value)> {
        let property = self.property(&[table, SERVER])?;
        let entry = value_of(&property.value()?);
        Some((property, entry))
    }

    fn items(&self, addition: &Addition) -> Vec<CstNode> {
        let list = self.property(&addition.holder()).and_then(|property| property.array_value());
        list.map(|list| list.elements()).unwrap_or_default()
    }

    fn object(&self, key: &str) -> Result<CstObject, String> {
        self.root
            .object_value_or_set()
            .object_value_or_create(key)
            .ok_or_else(|| format!("`{key}` is not an object"))
    }

    fn list(&self, object: &str, key: &str) -> Result<CstArray, String> {
        self.object(object)?
            .array_value_or_create(key)
            .ok_or_else(|| format!("`{object}.{key}` is not a list"))
    }
}

impl Document for Json {
    fn has(&self, keys: &[&str]) -> bool {
        self.property(keys).is_some()
    }

    fn holds(&self, addition: &Addition) -> bool {
        match addition {
            Addition::Server { table, .. } => {
                self.server(table).is_some_and(|(_, entry)| is_our_server(&entry))
            }
            Addition::Hook { .. } => self.items(addition).iter().any(|group| !our_hooks(group).is_empty()),
            Addition::Allowed(tool) => self.items(addition).iter().any(|item| value_of(item) == *tool),
        }
    }

    fn add(&mut self, addition: &Addition) -> Result<(), String> {
        match addition {
            Addition::Server { table, entry } => match self.server(table) {
                None => {
                    self.object(table)?.append(SERVER, input(entry));
                }
                Some((_, old)) if !is_our_server(&old) => return Err(name_is_taken()),
                // What the user has added to the entry stays.
                Some((property, old)) => {
                    if old["command"] != entry["command"] {
                        set(&property.object_value_or_set(), "command", &entry["command"]);
                    }
                }
            },
            Addition::Hook { event, group } => {
                let command = &group["hooks"][0]["command"];
                let ours: Vec<CstNode> = self.items(addition).iter().flat_map(our_hooks).collect();
                if ours.is_empty() {
                    self.list("hooks", event)?.append(input(group));
                }
                for hook in ours.iter().filter(|hook| value_of(hook)["command"] != *command) {
                    if let Some(hook) = hook.as_object() {
                        set(&hook, "command", command);
                    }
                }
            }
            Addition::Allowed(tool) => {
                if !self.holds(addition) {
                    self.list("permissions", "allow")?.append(tool.as_str().into());
                }
            }
        }
        Ok(())
    }

    fn remove(&mut self, addition: &Addition) {
        match addition {
            Addition::Server { table, .. } => {
                if let Some((property, entry)) = self.server(table)
                    && is_our_server(&entry)
                {
                    property.remove();
                }
            }
            Addition::Hook { .. } => {
                for group in self.items(addition) {
                    let ours = our_hooks(&group);
                    if !ours.is_empty() && ours.len() == hooks_of(&group).len() {
                        group.remove();
                    } else {
                        ours.into_iter().for_each(CstNode::remove);
                    }
                }
            }
            Addition::Allowed(tool) => {
                self.items(addition)
                    .into_iter()
                    .filter(|item| value_of(item) == *tool)
                    .for_each(CstNode::remove);
            }
        }
    }

    fn prune(&mut self, keys: &[&str]) {
        let Some(property) = self.property(keys) else { return };
        let written = property.value().map(|value| value.to_string()).unwrap_or_default();
        if written.chars().all(|character| character.is_whitespace() || "[]{}".contains(character)) {
            property.remove();
        }
    }

    fn text(&self) -> String {
        self.root.to_string()
    }
}

fn hooks_of(group: &CstNode) -> Vec<CstNode> {
    let hooks = group.as_object().and_then(|group| group.array_value("hooks"));
    hooks.map(|hooks| hooks.elements()).unwrap_or_default()
}

fn our_hooks(group: &CstNode) -> Vec<CstNode> {
    hooks_of(group).into_iter().filter(|hook| is_our_hook(&value_of(hook))).collect()
}

fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(property) => property.set_value(input(value)),
        None => {
            object.append(key, input(value));
        }
    }
}

fn value_of(node: &CstNode) -> Value {
    jsonc_parser::parse_to_serde_value(&node.to_string(), &SYNTAX).unwrap_or_default()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
