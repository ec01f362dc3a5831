//! The hooks in Claude Code's settings, which `hooksFrom` brings in.

use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::error::ConfigError;
use crate::json::{self, Object};
use crate::layer::Layer;
use crate::notices::Notices;
use crate::reader::{Owner, Reader};
use crate::{files, jsonc};

pub fn is_wanted(config: &Object) -> bool {
    json::strings(config.get("hooksFrom")).iter().any(|source| source.trim().eq_ignore_ascii_case("claude"))
}

fn users_file(environment: &Environment) -> PathBuf {
    environment.claude_dir().join("settings.json")
}

/// In the home, the project's first file is the user's own.
fn projects_files(environment: &Environment, root: &Path) -> Vec<PathBuf> {
    let mut paths =
        Vec::from(["settings.json", "settings.local.json"].map(|name| root.join(".claude").join(name)));
    paths.retain(|path| *path != files::resolved(&users_file(environment)));
    paths
}

pub fn users_layer(reader: &mut Reader<'_>) -> Option<Layer> {
    layer(reader, &users_file(reader.environment), Owner::User)
}

pub fn projects_layers(reader: &mut Reader<'_>, owner: Owner) -> Vec<Layer> {
    let mut paths = projects_files(reader.environment, &reader.project.root);
    for path in &mut paths {
        *path = reader.find(path);
        reader.watched.look(path);
    }
    if are_projects_off(reader.environment, &paths) {
        return Vec::new();
    }
    paths.iter().filter_map(|path| layer(reader, path, owner)).collect()
}

/// `disableAllHooks` in any file stops the project's hooks. The user's own stop only by the user's file.
fn are_projects_off(environment: &Environment, projects: &[PathBuf]) -> bool {
    switches_hooks_off(&users_file(environment)) || projects.iter().any(|path| switches_hooks_off(path))
}

fn switches_hooks_off(path: &Path) -> bool {
    jsonc::read(path).is_ok_and(|settings| is_off(&settings))
}

fn is_off(settings: &Object) -> bool {
    settings.get("disableAllHooks").is_some_and(|off| *off == true)
}

/// The settings that hold hooks which counsel could run.
pub fn files_with_hooks(environment: &Environment, root: &Path) -> Vec<PathBuf> {
    let mut paths = projects_files(environment, root);
    if are_projects_off(environment, &paths) {
        paths.clear();
    }
    paths.insert(0, users_file(environment));
    paths.retain(|path| matches!(read(path, false, &mut Notices::default()), Ok(Some(_))));
    paths
}

/// Another program's file is no reason to stop.
fn layer(reader: &mut Reader<'_>, path: &Path, owner: Owner) -> Option<Layer> {
    reader.watched.look(path)?;
    read(path, owner != Owner::User, &mut reader.notices).unwrap_or_else(|error| {
        reader.notices.add(&error.place, format!("the hooks of this file are skipped: {}", error.message));
        None
    })
}

fn read(path: &Path, from_project: bool, notices: &mut Notices) -> Result<Option<Layer>, ConfigError> {
    let mut layer = Layer::from_json(path, &files::read(path)?.unwrap_or_default(), from_project)?;
    let is_off = is_off(&layer.value);
    layer.value.retain(|key, _| key == "hooks" && !is_off);
    layer.normalise(notices);
    layer.check()?;
    Ok(if json::entries(&layer.value, "hooks").is_empty() { None } else { Some(layer) })
}
