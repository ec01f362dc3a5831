//! Older spellings and those of OpenCode 2, turned into today's.

use serde_json::{Value, json};

use super::Object;
use super::merge::merge_into;

const SECTIONS: [(&str, &str); 4] =
    [("agents", "agent"), ("commands", "command"), ("snapshots", "snapshot"), ("mode", "agent")];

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
pub fn move_key(object: &mut Object, old: &str, new: &str) {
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

pub fn objects_in<'a>(
    config: &'a mut Object,
    section: &str,
) -> impl Iterator<Item = &'a mut Object> + use<'a> {
    let entries = config.get_mut(section).and_then(Value::as_object_mut);
    entries.into_iter().flat_map(|entries| entries.values_mut()).filter_map(Value::as_object_mut)
}
