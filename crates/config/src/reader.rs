//! Finding and reading the files of one load.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::error::ConfigError;
use crate::files;
use crate::json;
use crate::layer::Layer;
use crate::layer::keys::skipped_plugin;
use crate::layer::markdown::{self, Definition};
use crate::layer::substitute::Token;
use crate::notices::Notices;
use crate::project::{CONFIG_NAMES, Project};
use crate::skill::{Skill, folder_name};
use crate::watched::Watched;
use crate::worktree::{self, moved};

const DEFINITIONS: [(&str, Definition); 6] = [
    ("command", Definition::Command),
    ("commands", Definition::Command),
    ("agent", Definition::Agent),
    ("agents", Definition::Agent),
    ("mode", Definition::PrimaryAgent),
    ("modes", Definition::PrimaryAgent),
];

/// Whose files are being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    TrustedProject,
    /// Nothing outside the project is read on its word.
    UntrustedProject,
}

pub struct Reader<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    /// In a worktree, the project's own checkout, which has the config that git does not track.
    pub origin: Project,
    pub watched: Watched,
    pub notices: Notices,
    /// What `{env:}` and `{file:}` put in.
    pub inserted: Vec<String>,
    /// The variables that `{env:}` names.
    pub variables: Vec<String>,
    /// The files that `{file:}` names.
    pub named_files: Vec<PathBuf>,
    /// Paths that were not followed because they lead out of an untrusted project.
    pub links: Vec<PathBuf>,
    /// The agents whose Markdown file cannot be used, each with the cause.
    pub broken_agents: Vec<(String, ConfigError)>,
}

impl<'a> Reader<'a> {
    pub fn new(environment: &'a Environment, project: &'a Project) -> Self {
        Self {
            environment,
            project,
            origin: worktree::origin(environment, project),
            watched: Watched::default(),
            notices: Notices::default(),
            inserted: Vec::new(),
            variables: Vec::new(),
            named_files: Vec::new(),
            links: Vec::new(),
            broken_agents: Vec::new(),
        }
    }

    /// `path`, or its counterpart in the origin if only that exists.
    pub fn find(&mut self, path: &Path) -> PathBuf {
        let counterpart = moved(path, &self.project.root, &self.origin.root);
        if counterpart != path
            && self.watched.look(path).is_none()
            && self.watched.look(&counterpart).is_some()
        {
            return counterpart;
        }
        path.to_owned()
    }

    /// Where a file that was found in the origin would be in this checkout.
    fn in_checkout(&self, path: &Path) -> PathBuf {
        if path.starts_with(&self.project.root) {
            return path.to_owned();
        }
        moved(path, &self.origin.root, &self.project.root)
    }

    fn is_the_projects(&self, path: &Path) -> bool {
        files::is_inside(&self.project.root, path) || files::is_inside(&self.origin.root, path)
    }

    pub fn file(&mut self, path: &Path, owner: Owner) -> Result<Option<Layer>, ConfigError> {
        let Some(text) = self.watched.read(path)? else { return Ok(None) };
        self.finish(Layer::from_json(path, &text, owner != Owner::User)?, owner).map(Some)
    }

    /// The JSON files of a folder.
    pub fn files_in(&mut self, folder: &Path, owner: Owner) -> Result<Vec<Layer>, ConfigError> {
        let mut layers = Vec::new();
        for name in CONFIG_NAMES {
            let path = self.find(&folder.join(name));
            layers.extend(self.file(&path, owner)?);
        }
        Ok(layers)
    }

    /// A layer of an untrusted project is checked later, without the parts that it may not have.
    pub fn finish(&mut self, mut layer: Layer, owner: Owner) -> Result<Layer, ConfigError> {
        layer.normalise(&mut self.notices);
        let folder = self.project.directory.join(layer.source.parent().unwrap_or(Path::new("")));
        layer.substitute(&mut |token| self.look_up(token, &folder, owner))?;
        if owner != Owner::UntrustedProject {
            layer.check()?;
        }
        Ok(layer)
    }

    fn look_up(
        &mut self,
        token: Token<'_>,
        folder: &Path,
        owner: Owner,
    ) -> Result<Option<String>, ConfigError> {
        let text = match token {
            Token::Env(_) if owner == Owner::UntrustedProject => return Ok(None),
            Token::Env(name) => {
                self.variables.push(name.to_owned());
                self.environment.var(name).unwrap_or_default().to_owned()
            }
            Token::File(path) => {
                let path = self.find(&self.environment.path_from(folder, path));
                if owner == Owner::UntrustedProject && !self.is_the_projects(&path) {
                    return Ok(None);
                }
                self.named_files.push(path.clone());
                let hint = "create the file, or correct the path, which starts at the config file's folder";
                let missing = || ConfigError::new(path.display(), "does not exist", hint);
                self.watched.read(&path)?.ok_or_else(missing)?.trim().to_owned()
            }
        };
        self.inserted.push(text.clone());
        Ok(Some(text))
    }

    /// A config folder: its JSON files, then its Markdown commands and agents.
    pub fn folder(&mut self, folder: &Path, owner: Owner) -> Result<Vec<Layer>, ConfigError> {
        let found = self.find(folder);
        if !self.watched.look(&found).is_some_and(|found| found.is_dir()) {
            return Ok(Vec::new());
        }
        let mut layers = self.files_in(folder, owner)?;
        for (name, definition) in DEFINITIONS {
            let base = folder.join(name);
            for path in self.walk(&base, owner, &|path| has_extension(path, &["md"])) {
                let here = if path.starts_with(&base) { path.clone() } else { self.in_checkout(&path) };
                let name = here.strip_prefix(&base).unwrap_or(&here).with_extension("");
                let name = name.to_string_lossy();
                match self.definition(&path, definition, &name, owner) {
                    Ok(layer) => layers.push(layer),
                    Err(error) => self.skip_definition(definition, &name, error),
                }
            }
        }
        self.name_scripts(folder);
        Ok(layers)
    }

    fn definition(
        &mut self,
        path: &Path,
        definition: Definition,
        name: &str,
        owner: Owner,
    ) -> Result<Layer, ConfigError> {
        let text = self.watched.read(path)?.unwrap_or_default();
        let value = markdown::read(path, &text, definition, name, &mut self.notices)?;
        let mut layer = Layer::from_markdown(path, &text, owner != Owner::User, value);
        layer.normalise(&mut self.notices);
        if let Err(error) = layer.check() {
            // The front matter may give the agent another name than the file's.
            for (named, _) in json::entries(&layer.value, "agent") {
                self.broken_agents.push((named.clone(), error.clone()));
            }
            return Err(error);
        }
        Ok(layer)
    }

    /// One unusable file is no reason to stop.
    fn skip_definition(&mut self, definition: Definition, name: &str, error: ConfigError) {
        let kind = if definition == Definition::Command { "command" } else { "agent" };
        self.notices.add(&error.place, format!("the {kind} {name} is skipped: {}", error.message));
        if definition != Definition::Command {
            self.broken_agents.push((name.to_owned(), error));
        }
    }

    fn name_scripts(&mut self, folder: &Path) {
        let scripts =
            ["plugin", "plugins", "tool", "tools"].into_iter().flat_map(|name| entries(&folder.join(name)));
        for script in scripts.filter(|path| has_extension(path, &["js", "ts", "mjs"])) {
            let name = script.strip_prefix(folder).unwrap_or(&script).to_string_lossy();
            self.notices.add(&folder.display().to_string(), skipped_plugin(&name));
        }
    }

    /// The skills under a folder. A broken one is no reason to stop.
    pub fn skills(&mut self, folder: &Path, owner: Owner) -> Vec<Skill> {
        let mut skills = Vec::new();
        for path in self.walk(folder, owner, &is_skill_file) {
            match self.skill(&path) {
                Ok(skill) => skills.push(skill),
                Err(error) => {
                    let message = format!("the skill {} is skipped: {}", folder_name(&path), error.message);
                    self.notices.add(&error.place, message);
                }
            }
        }
        skills
    }

    fn skill(&mut self, path: &Path) -> Result<Skill, ConfigError> {
        let text = self.watched.read(path)?.unwrap_or_default();
        Skill::parse(path, &text, &mut self.notices)
    }

    /// Whether a path of the project may be read. If not, it is noted for the user to trust.
    pub fn may_follow(&mut self, path: &Path, owner: Owner) -> bool {
        if owner == Owner::UntrustedProject && !self.is_the_projects(path) {
            self.links.push(path.to_owned());
            return false;
        }
        true
    }

    /// The wanted files under a folder, in order, with those that only the origin has.
    fn walk(&mut self, top: &Path, owner: Owner, wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut found = self.walk_one(top, owner, wanted);
        let counterpart = moved(top, &self.project.root, &self.origin.root);
        if counterpart != top {
            let untracked = self.walk_one(&counterpart, owner, wanted);
            found.extend(untracked.into_iter().filter(|path| !moved(path, &counterpart, top).exists()));
            found.sort_by_cached_key(|path| {
                let here = self.in_checkout(path);
                (here.parent().map(Path::to_owned), here)
            });
        }
        found
    }

    /// Links are followed, each folder once.
    fn walk_one(&mut self, top: &Path, owner: Owner, wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting = vec![top.to_owned()];
        while let Some(folder) = waiting.pop() {
            let Some(metadata) = self.watched.look(&folder).filter(fs::Metadata::is_dir) else { continue };
            if !self.may_follow(&folder, owner) || !seen.insert(files::identity(&metadata)) {
                continue;
            }
            let (mut folders, mut files): (Vec<_>, Vec<_>) =
                entries(&folder).into_iter().partition(|path| path.is_dir());
            folders.retain(|path| !path.ends_with("node_modules") && !path.ends_with(".git"));
            files.retain(|path| wanted(path) && path.exists());
            // What lies below a skill is its own material.
            if folder == top || !files.iter().any(|path| is_skill_file(path)) {
                waiting.extend(folders.into_iter().rev());
            }
            files.retain(|path| !path.is_symlink() || self.may_follow(path, owner));
            found.extend(files);
        }
        found
    }
}

/// Sorted, without the `._` files that macOS leaves on other file systems.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listed
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"._"))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}
