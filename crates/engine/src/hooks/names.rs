//! Tools and their inputs under Claude Code's names, and back.

use std::path::{Component, Path, PathBuf};

use counsel_config::Config;
use counsel_tools::mcp::{name_prefix, plain_name};
use counsel_tools::patched_files;
use serde_json::{Map, Value, json};

const PATCH: &str = "apply_patch";

/// Our name, the one in a payload, and others that a matcher may use.
const TOOLS: [(&str, &str, &[&str]); 12] = [
    ("bash", "Bash", &[]),
    ("read", "Read", &[]),
    ("write", "Write", &[]),
    ("edit", "Edit", &[]),
    (PATCH, "Edit", &["edit", "Write", "write"]),
    ("glob", "Glob", &[]),
    ("grep", "Grep", &[]),
    ("webfetch", "WebFetch", &[]),
    ("task", "Agent", &["Task"]),
    ("todowrite", "TodoWrite", &[]),
    ("question", "AskUserQuestion", &[]),
    ("skill", "Skill", &[]),
];

/// A tool, our name of a field, and Claude Code's.
const FIELDS: [(&str, &str, &str); 9] = [
    ("bash", "background", "run_in_background"),
    ("read", "filePath", "file_path"),
    ("write", "filePath", "file_path"),
    ("edit", "filePath", "file_path"),
    ("edit", "oldString", "old_string"),
    ("edit", "newString", "new_string"),
    ("edit", "replaceAll", "replace_all"),
    ("grep", "include", "glob"),
    ("skill", "name", "skill"),
];

/// The name for a payload comes first.
pub fn of_tool(config: &Config, tool: &str) -> Vec<String> {
    if let Some((ours, theirs, others)) = TOOLS.iter().find(|(ours, ..)| *ours == tool) {
        return [theirs, ours].into_iter().chain(*others).map(|name| (*name).to_owned()).collect();
    }
    let mut servers: Vec<&String> = config.mcp.keys().collect();
    servers.sort_by_key(|server| std::cmp::Reverse(name_prefix(server).len()));
    for server in servers {
        if let Some(own) = tool.strip_prefix(&name_prefix(server)) {
            return vec![format!("mcp__{}__{own}", plain_name(server)), tool.to_owned()];
        }
    }
    vec![tool.to_owned()]
}

/// One input, or for a patch one for each of its files.
pub fn their_inputs(config: &Config, tool: &str, input: &Value) -> Vec<Value> {
    if tool == PATCH {
        let patch = input["patchText"].as_str().unwrap_or_default();
        let of_file = |file| json!({ "file_path": absolute(config, file), "patch_text": patch });
        return patched_files(patch).map(of_file).collect();
    }
    let mut input = renamed(input, |key| {
        FIELDS.iter().find(|field| (field.0, field.1) == (tool, key)).map(|field| field.2)
    });
    if let Some(Value::String(path)) =
        input.get_mut("file_path").filter(|_| matches!(tool, "read" | "write" | "edit"))
    {
        *path = absolute(config, path);
    }
    vec![input]
}

/// There is none for a patch, of which a hook sees one file at a time.
pub fn our_input(tool: &str, input: &Value) -> Option<Value> {
    if tool == PATCH {
        return None;
    }
    Some(renamed(input, |key| {
        FIELDS.iter().find(|field| (field.0, field.2) == (tool, key)).map(|field| field.1)
    }))
}

fn renamed(input: &Value, other_name: impl Fn(&str) -> Option<&'static str>) -> Value {
    let mut fields = Map::new();
    for (key, value) in input.as_object().into_iter().flatten() {
        // The field that the tool reads wins over a stray one that already has the other name.
        match other_name(key) {
            Some(name) => {
                fields.insert(name.to_owned(), value.clone());
            }
            None => {
                fields.entry(key).or_insert_with(|| value.clone());
            }
        }
    }
    fields.into()
}

/// Without `.` and `..`, so that a script can compare it.
fn absolute(config: &Config, path: &str) -> String {
    let mut plain = PathBuf::new();
    for part in Path::new(&config.environment.path_from(&config.directory, path)).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain.to_string_lossy().into_owned()
}
