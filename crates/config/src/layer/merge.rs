//! Layers into one object: objects merge deeply and keep first-seen key order, and other values are replaced.

use serde_json::{Value, json};

use super::rules::fold_tools;
use super::{Layer, Object};

pub fn merge<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Object {
    let mut merged = Object::new();
    for layer in layers {
        add_layer(&mut merged, layer.value.clone());
    }
    fold_tools(&mut merged);
    merged
}

pub fn merge_into(base: &mut Value, later: Value) {
    match (base, later) {
        (Value::Object(base), Value::Object(later)) => merge_objects(base, later),
        (base, later) => *base = later,
    }
}

fn merge_objects(base: &mut Object, later: Object) {
    for (key, value) in later {
        merge_into(base.entry(key).or_insert(Value::Null), value);
    }
}

fn add_layer(merged: &mut Object, mut layer: Object) {
    if let Some(Value::Array(added)) = layer.shift_remove("instructions") {
        append(merged, "instructions", added);
    }
    if let Some(Value::Object(agents)) = layer.shift_remove("agent")
        && let Value::Object(all) = merged.entry("agent").or_insert_with(|| json!({}))
    {
        for (name, agent) in agents {
            if let (Value::Object(base), Value::Object(agent)) =
                (all.entry(name).or_insert_with(|| json!({})), agent)
            {
                add_with_rules(base, agent);
            }
        }
    }
    add_with_rules(merged, layer);
}

/// An ordered `permissions` list outranks all rules so far and none of a later layer. So the rules so far
/// join the list ahead of it, and `permission` starts afresh.
fn add_with_rules(owner: &mut Object, mut layer: Object) {
    let ordered = layer.shift_remove("permissions");
    merge_objects(owner, layer);
    let Some(Value::Array(ordered)) = ordered else { return };
    fold_tools(owner);
    let mut earlier = Vec::new();
    if let Some(Value::Object(rules)) = owner.shift_remove("permission") {
        for (name, rule) in rules {
            let patterns =
                rule.as_object().cloned().unwrap_or_else(|| Object::from_iter([("*".into(), rule)]));
            let entry = |(pattern, effect)| json!({ "action": name, "resource": pattern, "effect": effect });
            earlier.extend(patterns.into_iter().map(entry));
        }
    }
    append(owner, "permissions", earlier.into_iter().chain(ordered));
}

fn append(object: &mut Object, key: &str, items: impl IntoIterator<Item = Value>) {
    if let Value::Array(list) = object.entry(key).or_insert_with(|| json!([])) {
        list.extend(items);
    }
}
