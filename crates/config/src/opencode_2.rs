//! Where OpenCode 2 reads a set-up otherwise than counsel, which keeps to version 1.

use crate::config::Config;
use crate::json;
use crate::project::{SHARED_NAMES, dot_folders};
use crate::sources::PERMISSION;
use crate::text::printable;

/// One printable line for each difference that this set-up meets.
pub fn differences(config: &Config) -> Vec<String> {
    let environment = &config.environment;
    let mut lines = config.differences.clone();
    let oldest = environment.config_dir().join("config.json");
    if oldest.is_file() {
        lines.push(format!("{} is read; OpenCode 2 does not read it", oldest.display()));
    }
    for folder in config.root.ancestors().skip(1) {
        for name in SHARED_NAMES {
            for path in [folder.join(name), folder.join(".opencode").join(name)] {
                if path.is_file() && !config.sources.contains(&path.display().to_string()) {
                    lines.push(format!(
                        "{} lies above the project, so only OpenCode 2 reads it",
                        path.display()
                    ));
                }
            }
        }
    }
    let mut nested = dot_folders(&config.root, &config.directory);
    nested.retain(|folder| folder.is_dir());
    if let [inner, .., outer] = nested.as_slice() {
        lines.push(format!(
            "{} beats {}; in OpenCode 2 the inner folder wins",
            outer.display(),
            inner.display()
        ));
    }
    if environment.var(PERMISSION).is_some() {
        lines.push(format!("{PERMISSION} is applied; OpenCode 2 ignores it"));
    }
    let has_new_rules = ["permissions", "policies"].iter().any(|key| config.merged.value.contains_key(*key));
    if has_new_rules && !names_external_directory(config) {
        lines.push("external_directory asks by default; OpenCode 2 allows it".to_owned());
    }
    lines.iter().map(|line| printable(line)).collect()
}

fn names_external_directory(config: &Config) -> bool {
    let merged = &config.merged.value;
    let ordered = merged.get("permissions").and_then(|rules| rules.as_array());
    json::get(merged, &["permission", "external_directory"]).is_some()
        || ordered.is_some_and(|rules| rules.iter().any(|rule| rule["action"] == "external_directory"))
}
