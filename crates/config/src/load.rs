//! The order of the layers, and the decision on trust.

use std::path::{Path, PathBuf};

use crate::layer::merge::merge;
use crate::layer::{self, Layer, Object};
use crate::project::{dot_folders, folders_down, late_user_folders};
use crate::reader::{Owner, Reader};
use crate::resolve::{self, Gathered};
use crate::trust::guard::Guard;
use crate::trust::rules::Ceiling;
use crate::trust::{LINK, Part, Untrusted};
use crate::{Config, ConfigError, Environment, Project, Skill, files, instructions, jsonc};

/// Reads and merges every layer that applies in `directory`. It writes nothing and starts nothing.
pub fn load(
    environment: &Environment,
    directory: &Path,
    trust_for_this_run: bool,
) -> Result<Config, ConfigError> {
    let project = Project::find(directory)?;
    let mut reader = Reader::new(environment, &project);
    let user = UserLayers { early: early_layers(&mut reader)?, late: late_layers(&mut reader)? };
    let mut gathered = gather_untrusted(&mut reader, &user)?;
    let links = std::mem::take(&mut reader.links);
    let record =
        (!gathered.untrusted.is_empty()).then(|| gathered.untrusted.record(environment, &project.root));
    if record.is_some_and(|record| trust_for_this_run || reader.watched.look(&record).is_some()) {
        let layers = user.around(project_layers(&mut reader, Owner::TrustedProject)?);
        gathered = Gathered::new(layers);
        gathered.skills = project_skills(&mut reader, &gathered.merged, Owner::TrustedProject);
        gathered.trusted_links = links;
    }
    gathered.skills.splice(..0, user_skills(&mut reader, &gathered.merged));
    let mut config = resolve::config(reader, gathered)?;
    let unreadable = instructions::unreadable(&config);
    config.notices.splice(..0, unreadable);
    Ok(config)
}

/// The user's layers below and above the project's.
struct UserLayers {
    early: Vec<Layer>,
    late: Vec<Layer>,
}

impl UserLayers {
    fn around(&self, project: Vec<Layer>) -> Vec<Layer> {
        self.early.iter().cloned().chain(project).chain(self.late.iter().cloned()).collect()
    }
}

/// Every load starts as if the project were not trusted, since trust is given to what that leaves out.
fn gather_untrusted(reader: &mut Reader<'_>, user: &UserLayers) -> Result<Gathered, ConfigError> {
    let (environment, project) = (reader.environment, reader.project);
    let mut layers = project_layers(reader, Owner::UntrustedProject)?;
    let users_own =
        if layers.is_empty() { Object::new() } else { merge(user.early.iter().chain(&user.late)) };
    let mut guard = Guard::new(environment, &project.root, &users_own);
    for layer in &mut layers {
        guard.strip(layer);
        layer.check()?;
    }
    let mut gathered = Gathered::new(user.around(layers));
    let (mut parts, templates) = guard.finish();
    gathered.untrusted_templates = templates;
    gathered.ceiling = Ceiling::find(environment, &project.root, &users_own, &gathered, &mut parts);
    gathered.skills = project_skills(reader, &gathered.merged, Owner::UntrustedProject);
    for path in instructions::starting_points(project, layer::strings(gathered.merged.get("instructions"))) {
        if path.exists() {
            reader.may_follow(&path, Owner::UntrustedProject);
        }
    }
    parts.extend(reader.links.iter().map(|link| {
        let target = files::resolved(link).display().to_string();
        Part::new(&project.root, link, LINK.into(), format!("leads out of the project, to {target}"), target)
    }));
    gathered.untrusted = Untrusted { parts };
    Ok(gathered)
}

fn early_layers(reader: &mut Reader<'_>) -> Result<Vec<Layer>, ConfigError> {
    let (environment, folder) = (reader.environment, reader.environment.config_dir());
    let mut layers = Vec::from_iter(reader.file(&folder.join("config.json"), Owner::User)?);
    layers.extend(reader.folder(&folder, Owner::User)?);
    // Among the global files a later `instructions` replaces an earlier one.
    let mut with_instructions = layers.iter_mut().filter(|layer| layer.value.contains_key("instructions"));
    with_instructions.next_back();
    with_instructions.for_each(|layer| drop(layer.value.shift_remove("instructions")));
    if let Some(named) = environment.var("OPENCODE_CONFIG") {
        let path = environment.path_from(&reader.project.directory, named);
        let layer = reader.file(&path, Owner::User)?;
        if layer.is_none() {
            reader.notices.add("OPENCODE_CONFIG", format!("{} does not exist", path.display()));
        }
        layers.extend(layer);
    }
    Ok(layers)
}

fn late_layers(reader: &mut Reader<'_>) -> Result<Vec<Layer>, ConfigError> {
    let (environment, mut layers) = (reader.environment, Vec::new());
    for folder in late_user_folders(environment, &reader.project.directory) {
        layers.extend(reader.folder(&folder, Owner::User)?);
    }
    let (content, permission) = ("OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION");
    if let Some(text) = environment.var(content) {
        layers.push(reader.finish(Layer::from_json(Path::new(content), text, false)?, Owner::User)?);
    }
    layers.extend(reader.files_in(&environment.managed_dir(), Owner::User)?);
    if let Some(rules) = environment.var(permission) {
        let mut layer = Layer::from_json(Path::new(permission), "", false)?;
        let rules =
            serde_json::from_str(rules).or_else(|_| jsonc::object(rules, permission).map(Into::into))?;
        layer.value.insert("permission".into(), rules);
        layers.push(reader.finish(layer, Owner::User)?);
    }
    Ok(layers)
}

fn project_layers(reader: &mut Reader<'_>, owner: Owner) -> Result<Vec<Layer>, ConfigError> {
    let Project { root, directory, .. } = reader.project;
    let mut layers = Vec::new();
    for folder in projects_own(reader, folders_down(root, directory)) {
        layers.extend(reader.files_in(&folder, owner)?);
    }
    for folder in projects_own(reader, dot_folders(root, directory)) {
        layers.extend(reader.folder(&folder, owner)?);
    }
    Ok(layers)
}

/// Leaves out the user's own folders, which lie in the project when it is the home or a repository of dotfiles.
fn projects_own(reader: &Reader<'_>, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let environment = reader.environment;
    if environment.flag("OPENCODE_DISABLE_PROJECT_CONFIG") {
        return Vec::new();
    }
    let users: Vec<_> = user_folders(reader).iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    folders.retain(|folder| !users.contains(folder));
    folders
}

/// The folders that hold the user's config or skills, lowest precedence first.
fn user_folders(reader: &Reader<'_>) -> Vec<PathBuf> {
    let (environment, home) = (reader.environment, reader.environment.home());
    let shared = shared_skill_folders(environment).map(|name| home.join(name));
    shared
        .chain([environment.config_dir()])
        .chain(late_user_folders(environment, &reader.project.directory))
        .collect()
}

/// Folders whose skills other agents read too.
fn shared_skill_folders(environment: &Environment) -> impl Iterator<Item = &'static str> + Clone + use<> {
    let no_claude = environment.flag("OPENCODE_DISABLE_CLAUDE_CODE")
        || environment.flag("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS");
    [".claude", ".agents"].into_iter().skip(usize::from(no_claude))
}

fn user_skills(reader: &mut Reader<'_>, merged: &Object) -> Vec<Skill> {
    let named = skill_paths(merged).filter(|path| !files::stays_below(path));
    let named = named.map(|path| reader.environment.path_from(&reader.project.directory, path));
    let folders: Vec<_> =
        user_folders(reader).iter().flat_map(|folder| skill_folders(folder)).chain(named).collect();
    folders.iter().flat_map(|folder| reader.skills(folder, Owner::User)).collect()
}

fn project_skills(reader: &mut Reader<'_>, merged: &Object, owner: Owner) -> Vec<Skill> {
    let Project { root, directory, .. } = reader.project;
    let names = shared_skill_folders(reader.environment).chain([".opencode"]);
    let down = folders_down(root, directory);
    let holders = down.iter().flat_map(|folder| names.clone().map(|name| folder.join(name))).collect();
    let named = skill_paths(merged).filter(|path| files::stays_below(path));
    let named = named.flat_map(|path| down.iter().map(move |folder| folder.join(path)));
    let folders: Vec<_> =
        projects_own(reader, holders).iter().flat_map(|folder| skill_folders(folder)).chain(named).collect();
    folders.iter().flat_map(|folder| reader.skills(folder, owner)).collect()
}

fn skill_folders(holder: &Path) -> [PathBuf; 2] {
    ["skill", "skills"].map(|name| holder.join(name))
}

fn skill_paths(merged: &Object) -> impl Iterator<Item = &str> {
    layer::strings(layer::get(merged, &["skills", "paths"]))
}
