//! Layers into one object: objects merge deeply and keep first-seen key order, and other values are replaced.

use serde_json::{Value, json};

use super::rules::fold_tools;
use crate::json::{self, Object, append, merge_objects, object_at};

/// Later layers win. `from_project` tells whose each one is.
pub fn merge<'a>(layers: impl IntoIterator<Item = (&'a Object, bool)>) -> Object {
    let mut merged = Object::new();
    let mut users_policies = Vec::new();
    for (layer, from_project) in layers {
        let mut layer = layer.clone();
        match layer.shift_remove("policies") {
            Some(Value::Array(policies)) if from_project => append(&mut merged, "policies", policies),
            Some(Value::Array(policies)) => users_policies.extend(policies),
            _ => {}
        }
        add_layer(&mut merged, layer);
    }
    if !users_policies.is_empty() {
        append(&mut merged, "policies", users_policies);
    }
    fold_tools(&mut merged);
    merged
}

fn add_layer(merged: &mut Object, mut layer: Object) {
    add_up(merged, &mut layer, "instructions");
    add_up(merged, &mut layer, "hooksFrom");
    if let Some(Value::Object(events)) = layer.shift_remove("hooks")
        && let Some(all) = object_at(merged, "hooks")
    {
        for (event, groups) in events {
            if let Value::Array(groups) = groups {
                append(all, &event, groups);
            }
        }
    }
    keep_sandbox_settings(merged, &mut layer);
    if json::get(&layer, &["compaction", "reserved"]).is_some()
        && let Some(Value::Object(compaction)) = merged.get_mut("compaction")
    {
        compaction.shift_remove("reserved_percent");
    }
    if let Some(Value::Object(agents)) = layer.shift_remove("agent")
        && let Some(all) = object_at(merged, "agent")
    {
        for (name, agent) in agents {
            let base = all.entry(name).or_insert(json!({}));
            if let (Value::Object(base), Value::Object(mut agent)) = (base, agent) {
                add_up(base, &mut agent, "disallowedTools");
                add_with_rules(base, agent);
            }
        }
    }
    add_with_rules(merged, layer);
}

/// Moves a layer's list to the end of the list so far.
fn add_up(merged: &mut Object, layer: &mut Object, key: &str) {
    if let Some(Value::Array(added)) = layer.shift_remove(key) {
        append(merged, key, added);
    }
}

/// `true` turns the sandbox on as it is set, and what one layer hides stays hidden.
fn keep_sandbox_settings(merged: &mut Object, layer: &mut Object) {
    let Some(Value::Object(earlier)) = merged.get_mut("sandbox") else { return };
    match layer.get_mut("sandbox") {
        Some(Value::Object(later)) => add_up(earlier, later, "hide"),
        Some(later @ Value::Bool(true)) => *later = json!({}),
        _ => {}
    }
}

/// An ordered `permissions` list outranks all rules so far and none of a later layer. So the rules so far
/// join the list ahead of it, and `permission` starts afresh.
fn add_with_rules(owner: &mut Object, mut layer: Object) {
    let ordered = layer.shift_remove("permissions");
    merge_objects(owner, layer);
    let Some(Value::Array(ordered)) = ordered else { return };
    fold_tools(owner);
    if let Some(Value::Object(rules)) = owner.shift_remove("permission") {
        append(owner, "permissions", in_order(rules));
    }
    append(owner, "permissions", ordered);
}

fn in_order(rules: Object) -> Vec<Value> {
    let mut ordered = Vec::new();
    for (name, rule) in rules {
        let patterns = match rule {
            Value::Object(patterns) => patterns,
            action => Object::from_iter([("*".to_owned(), action)]),
        };
        for (pattern, effect) in patterns {
            ordered.push(json!({ "action": name, "resource": pattern, "effect": effect }));
        }
    }
    ordered
}
