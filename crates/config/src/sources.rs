//! Which files and variables are config, and in which order.

use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::error::ConfigError;
use crate::json::{self, Object};
use crate::layer::Layer;
use crate::project::{Project, dot_folders, folders_down, late_user_folders};
use crate::reader::{Owner, Reader};
use crate::skill::Skill;
use crate::stack::Stack;
use crate::{claude, files, jsonc};

const NO_PROJECT: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";
const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
pub const PERMISSION: &str = "OPENCODE_PERMISSION";

/// The user's layers below and above the project's.
pub struct UserLayers {
    early: Vec<Layer>,
    late: Vec<Layer>,
}

impl UserLayers {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, ConfigError> {
        Ok(Self { early: early_layers(reader)?, late: late_layers(reader)? })
    }

    pub fn around(&self, project: Vec<Layer>) -> Stack {
        Stack::new([self.early.clone(), project, self.late.clone()].concat())
    }
}

fn early_layers(reader: &mut Reader<'_>) -> Result<Vec<Layer>, ConfigError> {
    let environment = reader.environment;
    let folder = environment.config_dir();
    let mut layers = Vec::from_iter(reader.file(&folder.join("config.json"), Owner::User)?);
    layers.extend(reader.folder(&folder, Owner::User)?);
    // Among the global files a later `instructions` replaces an earlier one.
    if let Some(last) = layers.iter().rposition(|layer| layer.value.contains_key("instructions")) {
        for layer in &mut layers[..last] {
            layer.value.shift_remove("instructions");
        }
    }
    if let Some(named) = environment.var("OPENCODE_CONFIG") {
        let path = environment.path_from(&reader.project.directory, named);
        match reader.file(&path, Owner::User)? {
            Some(layer) => layers.push(layer),
            None => reader.notices.add("OPENCODE_CONFIG", format!("{} does not exist", path.display())),
        }
    }
    Ok(layers)
}

fn late_layers(reader: &mut Reader<'_>) -> Result<Vec<Layer>, ConfigError> {
    let environment = reader.environment;
    let mut layers = Vec::new();
    for folder in late_user_folders(environment, &reader.project.directory) {
        layers.extend(reader.folder(&folder, Owner::User)?);
    }
    if let Some(text) = environment.var(CONTENT) {
        layers.push(reader.finish(Layer::from_json(Path::new(CONTENT), text, false)?, Owner::User)?);
    }
    layers.extend(reader.files_in(&environment.managed_dir(), Owner::User)?);
    if let Some(text) = environment.var(PERMISSION) {
        // It may be one action, which is JSON and no object.
        let rules = match serde_json::from_str(text) {
            Ok(rules) => rules,
            Err(_) => jsonc::object(text, PERMISSION)?.into(),
        };
        let mut layer = Layer::from_json(Path::new(PERMISSION), "", false)?;
        layer.value.insert("permission".into(), rules);
        layers.push(reader.finish(layer, Owner::User)?);
    }
    Ok(layers)
}

pub fn project_layers(
    reader: &mut Reader<'_>,
    user: &UserLayers,
    owner: Owner,
) -> Result<Vec<Layer>, ConfigError> {
    let Project { root, directory, .. } = reader.project;
    let mut layers = Vec::new();
    for folder in projects_own(reader, folders_down(root, directory)) {
        layers.extend(reader.files_in(&folder, owner)?);
    }
    for folder in projects_own(reader, dot_folders(root, directory)) {
        layers.extend(reader.folder(&folder, owner)?);
    }
    let mut all = user.early.iter().chain(&layers).chain(&user.late);
    if all.any(|layer| claude::is_wanted(&layer.value)) && !reader.environment.flag(NO_PROJECT) {
        layers.extend(claude::projects_layers(reader, owner));
    }
    Ok(layers)
}

/// Leaves out the user's own folders, which lie in the project when it is the home or a repository of dotfiles.
fn projects_own(reader: &Reader<'_>, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    if reader.environment.flag(NO_PROJECT) {
        return Vec::new();
    }
    let users: Vec<_> = user_folders(reader).iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    folders.retain(|folder| !users.contains(folder));
    folders
}

/// The folders that hold the user's config or skills, lowest precedence first.
fn user_folders(reader: &Reader<'_>) -> Vec<PathBuf> {
    let environment = reader.environment;
    let mut folders: Vec<_> =
        shared_skill_folders(environment).iter().map(|name| environment.home().join(name)).collect();
    folders.push(environment.config_dir());
    folders.extend(late_user_folders(environment, &reader.project.directory));
    folders
}

/// Folders whose skills other agents read too.
fn shared_skill_folders(environment: &Environment) -> &'static [&'static str] {
    if environment.flag("OPENCODE_DISABLE_CLAUDE_CODE")
        || environment.flag("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS")
    {
        &[".agents"]
    } else {
        &[".claude", ".agents"]
    }
}

pub fn user_skills(reader: &mut Reader<'_>, merged: &Object) -> Vec<Skill> {
    let mut folders = skill_folders(&user_folders(reader));
    for path in skill_paths(merged).into_iter().filter(|path| !files::stays_below(path)) {
        folders.push(reader.environment.path_from(&reader.project.directory, path));
    }
    folders.iter().flat_map(|folder| reader.skills(folder, Owner::User)).collect()
}

pub fn project_skills(reader: &mut Reader<'_>, merged: &Object, owner: Owner) -> Vec<Skill> {
    let Project { root, directory, .. } = reader.project;
    let down = folders_down(root, directory);
    let mut holders = Vec::new();
    for folder in &down {
        holders.extend(shared_skill_folders(reader.environment).iter().map(|name| folder.join(name)));
        holders.push(folder.join(".opencode"));
    }
    let mut folders = skill_folders(&projects_own(reader, holders));
    for path in skill_paths(merged).into_iter().filter(|path| files::stays_below(path)) {
        folders.extend(down.iter().map(|folder| folder.join(path)));
    }
    folders.iter().flat_map(|folder| reader.skills(folder, owner)).collect()
}

fn skill_folders(holders: &[PathBuf]) -> Vec<PathBuf> {
    holders.iter().flat_map(|holder| [holder.join("skill"), holder.join("skills")]).collect()
}

fn skill_paths(merged: &Object) -> Vec<&str> {
    json::strings(json::get(merged, &["skills", "paths"]))
}
