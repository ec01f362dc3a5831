//! Older spellings and those of OpenCode 2, turned into today's.

use serde_json::{Value, json};

use super::Object;
use super::merge::merge_into;

const SECTIONS: [(&str, &str); 4] =
    [("agents", "agent"), ("commands", "command"), ("snapshots", "snapshot"), ("mode", "agent")];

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

pub fn rename(config: &mut Object) {
    for agent in objects_in(config, "mode") {
        agent.insert("mode".into(), "primary".into());
    }
    for (old, new) in SECTIONS {
        move_key(config, old, new);
    }
    if config.shift_remove("autoshare").is_some_and(|on| on == true) {
        config.entry("share").or_insert("auto".into());
    }
    for agent in objects_in(config, "agent") {
        for (old, new) in [("system", "prompt"), ("maxSteps", "steps"), ("disabled", "disable")] {
            move_key(agent, old, new);
        }
    }
    rename_servers(config);
    if let Some(Value::Array(sources)) = config.get("skills") {
        let is_url = |source: &&Value| source.as_str().is_some_and(super::keys::is_url);
        let (urls, paths): (Vec<_>, Vec<_>) = sources.iter().partition(is_url);
        config.insert("skills".into(), json!({ "paths": paths, "urls": urls }));
    }
    if let Some(Value::Object(compaction)) = config.get_mut("compaction") {
        move_key(compaction, "buffer", "reserved");
        if let Some(tokens) = compaction.get("keep").and_then(|keep| keep.get("tokens")).cloned() {
            compaction.shift_remove("keep");
            compaction.entry("preserve_recent_tokens").or_insert(tokens);
        }
    }
}

fn rename_servers(config: &mut Object) {
    if let Some(Value::Object(mcp)) = config.get_mut("mcp") {
        // A server that is itself named `servers` has fields that are not objects.
        let nested =
            mcp.get("servers").and_then(Value::as_object).filter(|all| all.values().all(Value::is_object));
        if let Some(servers) = nested.cloned() {
            mcp.shift_remove("servers");
            for (name, server) in servers {
                mcp.entry(name).or_insert(server);
            }
        }
    }
    for server in objects_in(config, "mcp") {
        if let Some(disabled) = server.get("disabled").and_then(Value::as_bool) {
            server.shift_remove("disabled");
            server.entry("enabled").or_insert((!disabled).into());
        }
    }
}

/// Where both are written, today's spelling wins field by field.
fn move_key(object: &mut Object, old: &str, new: &str) {
    let Some(mut value) = object.shift_remove(old) else { return };
    if let Some(current) = object.get_mut(new) {
        merge_into(&mut value, current.take());
    }
    object.insert(new.into(), value);
}

/// The paths at which a file may hold what now is at `path`. Today's comes last.
pub fn spellings<'a>(path: &[&'a str]) -> Vec<Vec<&'a str>> {
    let Some((&first, rest)) = path.split_first() else { return Vec::new() };
    let older = SECTIONS.into_iter().filter(|(_, new)| *new == first).map(|(old, _)| old);
    older.chain([first]).map(|section| [&[section], rest].concat()).collect()
}

/// The top-level `tools` stays until the merge, so that a `permission` of any layer beats it.
pub fn normalise_rules(config: &mut Object) {
    normalise_permission(config);
    for agent in objects_in(config, "agent") {
        normalise_permission(agent);
        fold_tools(agent);
    }
}

fn normalise_permission(owner: &mut Object) {
    match owner.get_mut("permission") {
        Some(action @ Value::String(_)) => *action = json!({ "*": action.take() }),
        Some(Value::Object(rules)) => {
            *rules = std::mem::take(rules)
                .into_iter()
                .map(|(name, rule)| (permission_name(&name), rule))
                .collect();
        }
        _ => {}
    }
}

fn permission_name(name: &str) -> String {
    PERMISSIONS.into_iter().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name).to_owned()
}

/// Turns `tools` into rules ahead of `permission`. One that is not all booleans stays, for the check to report.
pub fn fold_tools(owner: &mut Object) {
    let rule = |(tool, allowed): (&String, &Value)| {
        let name = match permission_name(tool).as_str() {
            "write" | "patch" | "apply_patch" | "multiedit" => "edit".to_owned(),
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

fn objects_in<'a>(config: &'a mut Object, section: &str) -> impl Iterator<Item = &'a mut Object> + use<'a> {
    let entries = config.get_mut(section).and_then(Value::as_object_mut);
    entries.into_iter().flat_map(|entries| entries.values_mut()).filter_map(Value::as_object_mut)
}
