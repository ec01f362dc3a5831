//! The ways to write permission rules in a layer, turned into one.

use serde_json::{Value, json};

use super::Object;
use super::keys::nearest;
use super::legacy::{move_key, objects_in};

/// Built-in permissions, whose letter case is put right so that a `Bash: deny` does deny.
const PERMISSIONS: [&str; 17] = [
    "advisor",
    "bash",
    "doom_loop",
    "edit",
    "external_directory",
    "glob",
    "grep",
    "list",
    "lsp",
    "patch",
    "question",
    "read",
    "skill",
    "task",
    "todowrite",
    "webfetch",
    "write",
];

/// Tools that the permission `edit` governs.
const EDITORS: [&str; 4] = ["write", "patch", "apply_patch", "multiedit"];

/// The top-level `tools` stays until the merge, so that a `permission` of any layer beats it.
pub fn normalise(config: &mut Object, report: &mut dyn FnMut(String)) {
    normalise_permission(config, report);
    for agent in objects_in(config, "agent") {
        normalise_permission(agent, report);
        fold_tools(agent);
    }
}

fn normalise_permission(owner: &mut Object, report: &mut dyn FnMut(String)) {
    match owner.get_mut("permission") {
        Some(action @ Value::String(_)) => *action = json!({ "*": action.take() }),
        Some(Value::Object(rules)) => {
            *rules = std::mem::take(rules)
                .into_iter()
                .map(|(name, rule)| (permission_name(&name), rule))
                .collect();
            rules.keys().filter_map(|name| in_vain(name, rules)).for_each(report);
        }
        _ => {}
    }
}

/// The notice for a rule that no call is judged by, so that nobody relies on it.
fn in_vain(name: &str, rules: &Object) -> Option<String> {
    let rule = rules.get(name).filter(|rule| *rule != "allow")?;
    if EDITORS.contains(&name) {
        let notice = format!("permission.{name} has no effect: `edit` covers every tool that changes files");
        return (rules.get("edit") != Some(rule)).then_some(notice);
    }
    let is_known = PERMISSIONS.contains(&name) || name.contains(['*', '?']) || name == "shell";
    let near = nearest(name, Some(&PERMISSIONS)).filter(|_| !is_known)?;
    Some(format!("permission.{name} names no built-in tool; did you mean `{near}`?"))
}

fn permission_name(name: &str) -> String {
    PERMISSIONS.into_iter().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name).to_owned()
}

/// Turns `tools` into rules ahead of `permission`. One that is not all booleans stays, for the check to report.
pub fn fold_tools(owner: &mut Object) {
    let rule = |(tool, allowed): (&String, &Value)| {
        let name = match permission_name(tool).as_str() {
            name if EDITORS.contains(&name) => "edit".to_owned(),
            name => name.to_owned(),
        };
        Some((name, Value::from(if allowed.as_bool()? { "allow" } else { "deny" })))
    };
    let tools = owner.get("tools").and_then(Value::as_object);
    let Some(rules) = tools.and_then(|tools| tools.iter().map(rule).collect::<Option<Object>>()) else {
        return;
    };
    owner.insert("tools".into(), rules.into());
    move_key(owner, "tools", "permission");
}
