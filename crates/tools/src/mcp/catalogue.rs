//! Gives servers' tools names and schemas that every provider accepts. One that is refused would fail every
//! request, whether or not the tool is used.

use std::collections::HashSet;
use std::sync::Arc;

use counsel_session::ToolSpec;
use rmcp::model::Tool;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::server::Server;
use crate::limits::clip;

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 8 << 10;
/// What lies deeper in a schema is left open.
const MAX_SCHEMA_DEPTH: usize = 16;

pub struct Listed<'a> {
    /// What the model calls it.
    pub name: String,
    pub server: &'a Server,
    pub tool: Arc<Tool>,
}

impl Listed<'_> {
    pub fn is_read_only(&self) -> bool {
        self.tool.annotations.as_ref().is_some_and(|annotations| annotations.read_only_hint == Some(true))
    }

    pub fn spec(&self) -> ToolSpec {
        let description = self.tool.description.as_deref().filter(|text| !text.trim().is_empty());
        let description = clip(description.unwrap_or(&self.tool.name), MAX_DESCRIPTION_BYTES).to_owned();
        ToolSpec { name: self.name.clone(), description, parameters: parameters(&self.tool.input_schema) }
    }
}

pub fn list<'a>(servers: &'a [Arc<Server>], taken: &[String]) -> Vec<Listed<'a>> {
    let mut taken: HashSet<String> = taken.iter().cloned().collect();
    let tools = servers.iter().flat_map(|server| server.tools().into_iter().map(move |tool| (server, tool)));
    tools
        .map(|(server, tool)| Listed {
            name: name(&server.config.name, &tool.name, &mut taken),
            server,
            tool,
        })
        .collect()
}

/// `SERVER_TOOL`, or if that is too long or taken, its start and a hash.
fn name(server: &str, tool: &str, taken: &mut HashSet<String>) -> String {
    let mut name = format!("{server}_{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        name.insert(0, '_');
    }
    while name.len() > MAX_NAME || !taken.insert(name.clone()) {
        let hash = Sha256::digest(format!("{server}\0{tool}\0{name}"));
        name = format!("{}_{hash:.8x}", clip(&name, MAX_NAME - 9));
    }
    name
}

/// An object at the root, with the properties of all its alternatives. The server still checks the input.
fn parameters(schema: &Map<String, Value>) -> Value {
    let mut root = Map::from_iter([("type".to_owned(), json!("object"))]);
    let (mut properties, mut required) = (Map::new(), Vec::new());
    gather(schema, schema, &mut properties, Some(&mut required), 0);
    required.retain(|name| name.as_str().is_some_and(|name| properties.contains_key(name)));
    root.insert("properties".to_owned(), properties.into());
    if !required.is_empty() {
        root.insert("required".to_owned(), required.into());
    }
    for key in ["additionalProperties", "patternProperties", "$defs", "definitions"] {
        root.extend(schema.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    let mut root = Value::Object(root);
    repair(&mut root, 0);
    root
}

/// `required` is absent inside an alternative, where nothing is needed in every case.
fn gather(
    root: &Map<String, Value>,
    schema: &Map<String, Value>,
    properties: &mut Map<String, Value>,
    mut required: Option<&mut Vec<Value>>,
    depth: usize,
) {
    for (name, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let known = properties.entry(name).or_insert_with(|| property.clone());
        if known != property {
            *known = either(known.take(), property);
        }
    }
    let list = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
    for name in list("required") {
        required
            .iter_mut()
            .filter(|required| !required.contains(name))
            .for_each(|required| required.push(name.clone()));
    }
    if depth == 4 {
        return;
    }
    let referred = schema.get("$ref").and_then(Value::as_str).and_then(|pointer| {
        let (section, name) = pointer.strip_prefix("#/")?.split_once('/')?;
        root.get(section)?.get(name)
    });
    for part in list("allOf").chain(referred).filter_map(Value::as_object) {
        gather(root, part, properties, required.as_deref_mut(), depth + 1);
    }
    for part in list("anyOf").chain(list("oneOf")).filter_map(Value::as_object) {
        gather(root, part, properties, None, depth + 1);
    }
}

fn either(mut known: Value, other: &Value) -> Value {
    match known.get_mut("anyOf").and_then(Value::as_array_mut) {
        Some(alternatives) if alternatives.contains(other) => {}
        Some(alternatives) => alternatives.push(other.clone()),
        None => return json!({ "anyOf": [known, other] }),
    }
    known
}

/// Mends what servers often send and providers refuse: an array with no `items`, and older drafts' forms.
fn repair(schema: &mut Value, depth: usize) {
    if depth > MAX_SCHEMA_DEPTH || !(schema.is_object() || schema.is_boolean()) {
        *schema = json!({});
    }
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, value| match key.as_str() {
        "required" => value.is_array(),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        _ => true,
    });
    let is_array = |kind: &Value| {
        kind == "array" || kind.as_array().is_some_and(|kinds| kinds.contains(&json!("array")))
    };
    if schema.get("type").is_some_and(is_array) {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    for (key, value) in schema {
        let inner: Vec<&mut Value> = match (key.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().collect()
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(parts)) => parts.iter_mut().collect(),
            ("items" | "additionalProperties" | "not", part) => vec![part],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|part| repair(part, depth + 1));
    }
}
