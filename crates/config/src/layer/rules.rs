//! The ways to write permission rules in a layer, turned into one.

use serde_json::{Value, json};

use crate::json::{Object, move_key, objects_in};
use crate::rules::names::{EDITORS, PERMISSIONS, in_proper_case};
use crate::text::nearest;

/// The top-level `tools` stays until the merge, so that a `permission` of any layer beats it.
pub fn normalise(config: &mut Object, notices: &mut Vec<String>) {
    normalise_permission(config, notices);
    for agent in objects_in(config, "agent") {
        normalise_permission(agent, notices);
        fold_tools(agent);
    }
}

fn normalise_permission(owner: &mut Object, notices: &mut Vec<String>) {
    match owner.get_mut("permission") {
        Some(action @ Value::String(_)) => *action = json!({ "*": action.take() }),
        Some(Value::Object(rules)) => {
            for (name, rule) in std::mem::take(rules) {
                rules.insert(in_proper_case(&name).to_owned(), rule);
            }
            notices.extend(rules.keys().filter_map(|name| in_vain(name, rules)));
        }
        _ => {}
    }
}

/// The notice for a rule that no call is judged by, so that nobody relies on it.
fn in_vain(name: &str, rules: &Object) -> Option<String> {
    let rule = rules.get(name)?;
    if rule == "allow" {
        return None;
    }
    if EDITORS.contains(&name) && rules.get("edit") != Some(rule) {
        return Some(format!("permission.{name} has no effect: `edit` covers every tool that changes files"));
    }
    if EDITORS.contains(&name) || PERMISSIONS.contains(&name) || name.contains(['*', '?']) || name == "shell"
    {
        return None;
    }
    let near = nearest(name, &PERMISSIONS)?;
    Some(format!("permission.{name} names no built-in tool; did you mean `{near}`?"))
}

/// Turns `tools` into rules ahead of `permission`. One that is not all booleans stays, for the check to report.
pub fn fold_tools(owner: &mut Object) {
    let Some(Value::Object(tools)) = owner.get("tools") else { return };
    let mut rules = Object::new();
    for (tool, allowed) in tools {
        let Value::Bool(allowed) = allowed else { return };
        let name = in_proper_case(tool);
        let permission = if EDITORS.contains(&name) { "edit" } else { name };
        rules.insert(permission.to_owned(), if *allowed { "allow" } else { "deny" }.into());
    }
    owner.insert("tools".into(), rules.into());
    move_key(owner, "tools", "permission");
}
