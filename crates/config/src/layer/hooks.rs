//! Leaves of a layer's `hooks` those that counsel runs.

use serde_json::Value;

use crate::in_a_host::is_our_hook;
use crate::json::Object;
use crate::text::nearest;
use crate::types::hooks::HookEvent;

pub fn normalise(config: &mut Object, notices: &mut Vec<String>) {
    let Some(Value::Object(events)) = config.get_mut("hooks") else { return };
    for (name, mut groups) in std::mem::take(events) {
        if let Value::Array(list) = &mut groups {
            list.retain_mut(|group| has_commands(group, &name, notices));
        }
        if groups.is_null() || groups.as_array().is_some_and(Vec::is_empty) {
            continue;
        }
        match name.parse::<HookEvent>() {
            Ok(event) => {
                events.insert(event.name().to_owned(), groups);
            }
            Err(_) => notices.push(unknown_event(&name)),
        }
    }
}

/// A group of the wrong shape stays, for the check to report.
fn has_commands(group: &mut Value, event: &str, notices: &mut Vec<String>) -> bool {
    let Value::Object(group) = group else { return true };
    tidy(group);
    let Some(Value::Array(hooks)) = group.get_mut("hooks") else { return true };
    hooks.iter_mut().filter_map(Value::as_object_mut).for_each(tidy);
    hooks.retain(|hook| match hook["type"].as_str() {
        Some(kind) if !kind.eq_ignore_ascii_case("command") => {
            notices.push(format!(
                "hooks.{event}: a hook of the type {kind:?} is skipped; counsel runs commands only"
            ));
            false
        }
        _ => !is_our_hook(hook),
    });
    if hooks.iter().any(|hook| hook.get("if").is_some()) {
        notices.push(format!(
            "hooks.{event}: `if` is ignored, so that hook runs for every call that it matches, and cannot allow one"
        ));
    }
    !hooks.is_empty()
}

fn tidy(fields: &mut Object) {
    for (key, value) in std::mem::take(fields) {
        if !value.is_null() {
            fields.insert(key.to_lowercase(), value);
        }
    }
}

fn unknown_event(name: &str) -> String {
    let known: Vec<&str> = HookEvent::ALL.iter().map(|event| event.name()).collect();
    match nearest(name, &known) {
        Some(near) => format!("hooks.{name} is skipped: counsel has no such event; did you mean `{near}`?"),
        None => format!("hooks.{name} is skipped: counsel has no such event"),
    }
}
