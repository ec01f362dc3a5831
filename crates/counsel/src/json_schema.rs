//! The part of JSON Schema that describes a model's answer. A schema that needs more is refused, and never
//! half applied.

use regex::Regex;
use serde_json::{Map, Value};

const TYPES: [&str; 7] = ["null", "boolean", "object", "array", "number", "integer", "string"];
/// These say nothing about what fits.
const ANNOTATIONS: [&str; 12] = [
    "$schema",
    "$id",
    "$comment",
    "title",
    "description",
    "default",
    "examples",
    "format",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
];
/// More references in a row than this, with no step into the value, go in a circle.
const LONGEST_CHAIN: usize = 8;

/// Fails on a keyword that is unknown or has the wrong kind of value.
pub fn check(root: &Value) -> Result<(), String> {
    check_part(root, root)
}

fn check_part(root: &Value, schema: &Value) -> Result<(), String> {
    let keywords = match schema {
        Value::Bool(_) => return Ok(()),
        Value::Object(keywords) => keywords,
        other => return Err(format!("{other} is no schema")),
    };
    for (keyword, value) in keywords {
        let mut parts = Vec::new();
        let is_right = match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                parts.extend(named.values());
                true
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(listed)) => {
                parts.extend(listed);
                true
            }
            ("items" | "additionalProperties" | "not", _) => {
                parts.push(value);
                true
            }
            ("type", _) => one_or_more(value).iter().all(|name| TYPES.iter().any(|known| name == known)),
            ("required", Value::Array(names)) => names.iter().all(Value::is_string),
            ("$ref", _) => target(root, value).is_some(),
            ("pattern", Value::String(pattern)) => Regex::new(pattern).is_ok(),
            ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", _) => value.is_number(),
            ("minLength" | "maxLength" | "minItems" | "maxItems", _) => value.is_u64(),
            ("enum", Value::Array(_)) | ("uniqueItems", Value::Bool(_)) | ("const", _) => true,
            (other, _) => ANNOTATIONS.contains(&other) || other.starts_with("x-"),
        };
        if !is_right {
            return Err(format!("counsel cannot apply \"{keyword}\": {value}"));
        }
        for part in parts {
            check_part(root, part)?;
        }
    }
    Ok(())
}

/// Each way in which `value` does not fit, after the place in it.
pub fn mismatches(root: &Value, value: &Value) -> Vec<String> {
    Place { root, value, pointer: String::new(), chain: 0 }.against(root)
}

#[derive(Clone)]
struct Place<'a> {
    root: &'a Value,
    value: &'a Value,
    pointer: String,
    /// The references that were followed at this place.
    chain: usize,
}

impl<'a> Place<'a> {
    fn against(&self, schema: &Value) -> Vec<String> {
        let Value::Object(keywords) = schema else {
            return if *schema == false { vec![self.wrong("is not allowed")] } else { Vec::new() };
        };
        let mut found = Vec::new();
        for (keyword, wanted) in keywords {
            if !self.meets(keyword, wanted) {
                found.push(self.wrong(&format!("does not meet \"{keyword}\": {wanted}")));
            }
        }
        if let Some(target) = keywords.get("$ref").and_then(|reference| target(self.root, reference)) {
            if self.chain == LONGEST_CHAIN {
                return vec![self.wrong("meets references that go in a circle")];
            }
            found.extend(Self { chain: self.chain + 1, ..self.clone() }.against(target));
        }
        for part in keywords.get("allOf").map(one_or_more).unwrap_or_default() {
            found.extend(self.against(part));
        }
        found.extend(self.members_against(keywords));
        found
    }

    /// A keyword about another type of value is met.
    fn meets(&self, keyword: &str, wanted: &Value) -> bool {
        let listed = one_or_more(wanted);
        let fitting = || listed.iter().filter(|schema| self.against(schema).is_empty()).count();
        let limit = wanted.as_f64().unwrap_or_default();
        match (keyword, self.value) {
            ("type", value) => listed.iter().any(|name| is_of_type(value, name)),
            ("enum", value) => listed.iter().any(|option| is_same(option, value)),
            ("const", value) => is_same(wanted, value),
            ("anyOf", _) => fitting() > 0,
            ("oneOf", _) => fitting() == 1,
            ("not", _) => fitting() == 0,
            ("required", Value::Object(fields)) => {
                listed.iter().filter_map(Value::as_str).all(|name| fields.contains_key(name))
            }
            ("minimum", Value::Number(number)) => number.as_f64() >= Some(limit),
            ("maximum", Value::Number(number)) => number.as_f64() <= Some(limit),
            ("exclusiveMinimum", Value::Number(number)) => number.as_f64() > Some(limit),
            ("exclusiveMaximum", Value::Number(number)) => number.as_f64() < Some(limit),
            ("minLength", Value::String(text)) => text.chars().count() as f64 >= limit,
            ("maxLength", Value::String(text)) => text.chars().count() as f64 <= limit,
            ("pattern", Value::String(text)) => {
                Regex::new(wanted.as_str().unwrap_or_default()).is_ok_and(|pattern| pattern.is_match(text))
            }
            ("minItems", Value::Array(items)) => items.len() as f64 >= limit,
            ("maxItems", Value::Array(items)) => items.len() as f64 <= limit,
            ("uniqueItems", Value::Array(items)) if *wanted == true => {
                (0..items.len()).all(|at| !items[..at].iter().any(|earlier| is_same(earlier, &items[at])))
            }
            _ => true,
        }
    }

    fn members_against(&self, keywords: &Map<String, Value>) -> Vec<String> {
        let mut found = Vec::new();
        for (name, field) in self.value.as_object().into_iter().flatten() {
            let named = keywords.get("properties").and_then(|properties| properties.get(name));
            if let Some(schema) = named.or(keywords.get("additionalProperties")) {
                found.extend(self.member(name, field).against(schema));
            }
        }
        for (index, item) in self.value.as_array().into_iter().flatten().enumerate() {
            let placed = keywords.get("prefixItems").and_then(|schemas| schemas.get(index));
            if let Some(schema) = placed.or(keywords.get("items")) {
                found.extend(self.member(&index.to_string(), item).against(schema));
            }
        }
        found
    }

    fn member(&self, name: &str, value: &'a Value) -> Self {
        Self { root: self.root, value, pointer: format!("{}/{name}", self.pointer), chain: 0 }
    }

    fn wrong(&self, how: &str) -> String {
        format!("{} {how}", if self.pointer.is_empty() { "The answer" } else { &self.pointer })
    }
}

/// Only a place in the same file, such as `#/$defs/item`.
fn target<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

fn one_or_more(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

/// 1 and 1.0 are the same number.
fn is_same(one: &Value, other: &Value) -> bool {
    one == other || ((one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64())
}

fn is_of_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
        Value::Number(number) => {
            name == "number"
                || (name == "integer" && number.as_f64().is_some_and(|number| number.fract() == 0.0))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_keyword_takes_what_fits_and_refuses_what_does_not() {
        let tree = json!({ "type": "array", "items": { "$ref": "#" } });
        let closed = json!({ "properties": { "a": { "const": 1 } }, "additionalProperties": false });
        for (schema, fits, does_not) in [
            (json!({ "type": ["integer", "null"] }), json!(2.0), json!(2.5)),
            (json!({ "enum": ["a", 1] }), json!(1.0), json!("b")),
            (json!({ "required": ["a"] }), json!({ "a": null }), json!({})),
            (closed, json!({ "a": 1 }), json!({ "a": 1, "b": 1 })),
            (json!({ "minimum": 1, "exclusiveMaximum": 3 }), json!(1), json!(3)),
            (json!({ "maxLength": 2, "pattern": "^é" }), json!("éé"), json!("aé")),
            (json!({ "minItems": 2, "uniqueItems": true }), json!([1, 2]), json!([1, 1])),
            (json!({ "prefixItems": [true], "items": { "type": "string" } }), json!([1, "a"]), json!([1, 1])),
            (json!({ "oneOf": [{ "minimum": 1 }, { "maximum": 2 }] }), json!(3), json!(2)),
            (json!({ "anyOf": [{ "type": "null" }, { "not": { "maximum": 2 } }] }), json!(3), json!(2)),
            (json!({ "allOf": [{ "minimum": 1 }, { "maximum": 2 }] }), json!(2), json!(3)),
            (tree, json!([[], [[]]]), json!([[1]])),
        ] {
            assert_eq!(check(&schema), Ok(()));
            assert_eq!(mismatches(&schema, &fits), [""; 0], "{schema}");
            assert_eq!(mismatches(&schema, &does_not).len(), 1, "{schema}");
        }
    }

    #[test]
    fn what_cannot_be_applied_is_refused_and_a_circle_ends() {
        for schema in [
            json!({ "properties": { "a": { "if": true } } }),
            json!({ "$ref": "other.json" }),
            json!({ "pattern": "(?=a)" }),
            json!({ "items": [true] }),
        ] {
            assert!(check(&schema).is_err(), "{schema}");
        }
        assert!(mismatches(&json!({ "$ref": "#" }), &json!(1))[0].contains("circle"));
    }
}
