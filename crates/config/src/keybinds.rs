//! The user's `keybinds`, which OpenCode keeps in `tui.json`, and once kept in its main config.

use serde_json::Value;

use crate::environment::Environment;
use crate::error::ConfigError;
use crate::jsonc;
use crate::project::CONFIG_NAMES;

const OWN_FILES: [&str; 2] = ["tui.json", "tui.jsonc"];

/// Each action with its keys, joined by commas. A project's files are not read: a cloned one must not change
/// what a key does.
pub fn read(environment: &Environment) -> Result<Vec<(String, String)>, ConfigError> {
    let mut bindings = serde_json::Map::new();
    for name in CONFIG_NAMES.iter().chain(&OWN_FILES) {
        let path = environment.config_dir().join(name);
        if let Some(Value::Object(more)) = jsonc::read(&path)?.remove("keybinds") {
            bindings.extend(more);
        }
    }
    Ok(bindings.into_iter().map(|(action, keys)| (action, written(&keys))).collect())
}

fn written(keys: &Value) -> String {
    match keys {
        Value::String(keys) => keys.clone(),
        Value::Array(keys) => keys.iter().map(written).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
