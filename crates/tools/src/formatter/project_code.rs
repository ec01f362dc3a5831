//! Whether a formatter would run code that the project brings, which only a trusted project may have it do.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::paths::Place;

/// They run the project's own programs, or have a config that is code.
const RUNNERS: [&str; 24] = [
    "bun",
    "bundle",
    "bunx",
    "cargo",
    "composer",
    "dprint",
    "eslint",
    "gradle",
    "just",
    "make",
    "mix",
    "mvn",
    "npm",
    "npx",
    "php-cs-fixer",
    "pipenv",
    "pnpm",
    "poetry",
    "pre-commit",
    "rubocop",
    "stylelint",
    "treefmt",
    "uv",
    "yarn",
];

/// `folders` are those of the project in which the formatter would look for its config.
pub fn is_run_by(command: &[String], folders: &[&Path]) -> bool {
    // The command may be a shell line, such as `sh -c "npx prettier $FILE"`.
    let mut names = command.iter().flat_map(|argument| argument.split([' ', '/', ';', '&', '|']));
    names.any(|name| match name {
        "prettier" => folders.iter().any(|folder| has_prettier_code(folder)),
        "rustfmt" => folders.iter().any(|folder| has_own_toolchain(folder)),
        _ => RUNNERS.contains(&name),
    })
}

pub fn is_inside(path: &Path, root: &Path) -> bool {
    let place = Place::of(path);
    place.named.starts_with(root) || place.real.starts_with(root)
}

/// The `PATH` without the folders that are the project's or depend on the working directory.
pub fn path_outside(root: &Path) -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<PathBuf> =
        env::split_paths(&path).filter(|folder| folder.is_absolute() && !is_inside(folder, root)).collect();
    env::join_paths(folders).unwrap_or_default()
}

/// Only a JSON object that names no module is known to be plain data.
fn has_prettier_code(folder: &Path) -> bool {
    let Ok(entries) = fs::read_dir(folder) else { return false };
    entries.flatten().any(|entry| {
        let json = || serde_json::from_slice::<Value>(&fs::read(entry.path()).ok()?).ok();
        let is_data = |config: &Value| config.is_object() && !names_a_module(config);
        match entry.file_name().to_string_lossy().as_ref() {
            ".prettierrc" | ".prettierrc.json" => !json().is_some_and(|config| is_data(&config)),
            "package.json" => !json().is_some_and(|package| package.get("prettier").is_none_or(is_data)),
            name => {
                name.starts_with(".prettierrc")
                    || name.starts_with("prettier.config")
                    || name == "package.yaml"
            }
        }
    })
}

fn names_a_module(config: &Value) -> bool {
    match config {
        Value::Object(keys) => keys
            .iter()
            .any(|(key, value)| key.starts_with("plugin") || key == "parser" || names_a_module(value)),
        Value::Array(items) => items.iter().any(names_a_module),
        _ => false,
    }
}

/// rustup takes its programs from any folder that such a file names, and a name can be escaped.
fn has_own_toolchain(folder: &Path) -> bool {
    ["rust-toolchain", "rust-toolchain.toml"].iter().any(|name| {
        let text = fs::read_to_string(folder.join(name)).unwrap_or_default();
        let mut settings = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        settings.any(|line| line.contains("path") || line.contains(['/', '\\']))
    })
}
