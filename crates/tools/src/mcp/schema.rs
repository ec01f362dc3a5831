//! Gives a tool a schema that every provider accepts. One that is refused would fail every request, whether or not
//! the tool is used.

use serde_json::{Map, Value, json};

/// What lies deeper in a schema is left open.
const MAX_DEPTH: usize = 16;
/// How far alternatives and references at the root are followed.
const MAX_ROOT_DEPTH: usize = 4;
const MAX_PROPERTY_NAME: usize = 64;

type Object = Map<String, Value>;

pub struct Schema {
    pub parameters: Value,
    /// The server's own name for each property that the model knows by another.
    pub own_names: Vec<(String, String)>,
}

impl Schema {
    /// An object at the root, with the properties of all its alternatives. The server still checks the input.
    pub fn of(schema: &Object) -> Self {
        let mut gathered = Gathered { root: schema, properties: Map::new(), required: Vec::new() };
        gathered.add(schema, true, 0);
        let own_names = gathered.rename();
        let Gathered { properties, mut required, .. } = gathered;
        required.retain(|name| properties.contains_key(name));
        let mut parameters = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            parameters["required"] = required.into();
        }
        for key in ["additionalProperties", "patternProperties", "$defs", "definitions"] {
            if let Some(value) = schema.get(key) {
                parameters[key] = value.clone();
            }
        }
        repair(&mut parameters, 0);
        Self { parameters, own_names }
    }
}

struct Gathered<'a> {
    root: &'a Object,
    properties: Object,
    required: Vec<String>,
}

impl Gathered<'_> {
    /// What an alternative requires is not needed in every case, so it is not `always_applies`.
    fn add(&mut self, schema: &Object, always_applies: bool, depth: usize) {
        for (name, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let known = self.properties.entry(name).or_insert_with(|| property.clone());
            if known != property {
                *known = either(known.take(), property);
            }
        }
        let list = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
        for name in list("required").filter_map(Value::as_str) {
            if always_applies && !self.required.iter().any(|known| known == name) {
                self.required.push(name.to_owned());
            }
        }
        if depth == MAX_ROOT_DEPTH {
            return;
        }
        for part in list("allOf").chain(referred(self.root, schema)).filter_map(Value::as_object) {
            self.add(part, always_applies, depth + 1);
        }
        for part in list("anyOf").chain(list("oneOf")).filter_map(Value::as_object) {
            self.add(part, false, depth + 1);
        }
    }

    /// Anthropic takes only names of 1 to 64 letters, digits, `_`, `.` and `-`. Returns each new name with the old.
    fn rename(&mut self) -> Vec<(String, String)> {
        let mut renamed = Vec::new();
        let mut taken: Vec<String> = self.properties.keys().cloned().collect();
        for (own, property) in std::mem::take(&mut self.properties) {
            let mut name = own.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_");
            if name != own || name.is_empty() || name.len() > MAX_PROPERTY_NAME {
                name.truncate(MAX_PROPERTY_NAME - 8);
                let stem = name.clone();
                let mut number = 1;
                while name.is_empty() || taken.contains(&name) {
                    number += 1;
                    name = format!("{stem}_{number}");
                }
                if let Some(required) = self.required.iter_mut().find(|required| **required == own) {
                    required.clone_from(&name);
                }
                taken.push(name.clone());
                renamed.push((name.clone(), own));
            }
            self.properties.insert(name, property);
        }
        renamed
    }
}

fn referred<'a>(root: &'a Object, schema: &Object) -> Option<&'a Value> {
    let (section, name) = schema.get("$ref")?.as_str()?.strip_prefix("#/")?.split_once('/')?;
    root.get(section)?.get(name)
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
    if depth > MAX_DEPTH || !(schema.is_object() || schema.is_boolean()) {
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
        for part in inner {
            repair(part, depth + 1);
        }
    }
}
