//! Adding and removing MCP servers, with the rest of each config file left as it is.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::Config;
use crate::error::ConfigError;
use crate::project::{CONFIG_NAMES, OWN_NAMES};
use crate::{files, jsonc, jsonc_edit};

/// Adds a server to the config file of `folder` that counts most, or to a new one, and returns that file.
pub fn add(folder: &Path, name: &str, server: &Value) -> Result<PathBuf, ConfigError> {
    let existing = CONFIG_NAMES.iter().rev().map(|name| folder.join(name)).find(|file| file.exists());
    let file = existing.unwrap_or_else(|| folder.join(OWN_NAMES[1]));
    let text = files::read(&file)?.unwrap_or_default();
    for path in spellings(name) {
        let found = jsonc::locate(&text, &path);
        if found.depth == path.len() {
            let place = format!("{}:{}", file.display(), found.line);
            let hint = "choose another name, or first run `counsel mcp remove`";
            return Err(ConfigError::new(
                place,
                format!("there is an MCP server named {name} already"),
                hint,
            ));
        }
    }
    // Headers and variables often hold keys.
    files::rewrite(&file, 0o600, |text| jsonc_edit::set(text, &file, &["mcp", name], server))?;
    Ok(file)
}

/// Takes a server out of every config file that names it, except an administrator's, and returns those files.
pub fn remove(config: &Config, name: &str) -> Result<Vec<PathBuf>, ConfigError> {
    let mut changed = Vec::new();
    for file in config.sources.iter().map(Path::new) {
        let is_json = file.extension().is_some_and(|extension| extension == "json" || extension == "jsonc");
        if !is_json || file.starts_with(config.environment.managed_dir()) {
            continue;
        }
        let without_it = |text: &str| {
            let [usual, of_version_2] = spellings(name);
            jsonc_edit::remove(&jsonc_edit::remove(text, file, &usual)?, file, &of_version_2)
        };
        if files::rewrite(file, 0o600, without_it)? {
            changed.push(file.to_owned());
        }
    }
    Ok(changed)
}

/// OpenCode 2 keeps servers one level further down.
fn spellings(name: &str) -> [Vec<&str>; 2] {
    [vec!["mcp", name], vec!["mcp", "servers", name]]
}
