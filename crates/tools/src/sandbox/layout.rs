//! A policy as one list of real paths. The file tools and every level of the sandbox work from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::git::Repository;
use super::policy::Policy;
use crate::paths::resolve;

/// From the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Write,
    /// Settings in a writable folder, which can only be read.
    Guarded,
    Read,
    Hidden,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// A folder comes before what it holds, and the deepest entry decides. What no entry holds can be read.
    pub layers: BTreeMap<PathBuf, Access>,
    /// The guarded paths, both as they are named and where they lead, and others that are only compared.
    pub watched: Vec<PathBuf>,
}

impl Layout {
    pub fn of(policy: &Policy, temporary: Option<&Path>) -> Self {
        let mut layout = Self::default();
        let project = resolve(&policy.project);
        let repository = Repository::of(&project);
        let work = if policy.read_only { Access::Read } else { Access::Write };
        layout.add(project.clone(), work);
        if repository.common.is_dir() {
            layout.add(resolve(&repository.common), work);
        }
        for path in &policy.hide {
            layout.add(resolve(path), Access::Hidden);
        }
        layout.add_writable(policy, &project);
        if let Some(folder) = temporary {
            layout.add(folder.to_owned(), Access::Write);
        }
        for path in &policy.places.credentials {
            // Naming one under `write` is how a user lets commands use it.
            if !policy.write.contains(path) {
                layout.hide(path);
            }
        }
        for path in policy.read.iter().chain(&policy.places.still_readable) {
            let path = resolve(path);
            if layout.access(&path) == Access::Hidden && !layout.layers.contains_key(&path) {
                layout.add(path, Access::Read);
            }
        }
        for path in repository.settings().iter().chain(&policy.guard).chain(&policy.places.start_up_files) {
            layout.guard(path);
        }
        for path in repository.inner_settings() {
            if layout.access(&path) == Access::Write {
                layout.watched.push(path);
            }
        }
        layout
    }

    /// The settings that a command may have given a meaning, by adding a submodule or a worktree.
    pub fn newly_watched(policy: &Policy) -> Vec<PathBuf> {
        if policy.read_only { Vec::new() } else { Repository::of(&resolve(&policy.project)).inner_settings() }
    }

    fn add_writable(&mut self, policy: &Policy, project: &Path) {
        let mut named: Vec<&PathBuf> = policy.write.iter().collect();
        if !policy.own_caches {
            let caches = policy.places.caches.iter().map(|(_, path)| path).chain(&policy.places.cache_locks);
            named.extend(caches.filter(|path| path.exists() && self.access(&resolve(path)) == Access::Read));
        }
        for path in &named {
            let real = resolve(path);
            let mut holders = named.iter().map(|other| other.as_path()).chain([project]);
            // A command could have made this link itself, to lead anywhere.
            let may_be_planted = holders.any(|holder| match path.strip_prefix(holder) {
                Ok(rest) => resolve(holder).join(rest) != real,
                Err(_) => false,
            });
            if !may_be_planted {
                self.add(real, Access::Write);
            }
        }
    }

    /// Hides a well-known place, unless it is named by the policy itself.
    pub fn hide(&mut self, path: &Path) {
        self.layers.entry(resolve(path)).or_insert(Access::Hidden);
    }

    fn guard(&mut self, path: &Path) {
        let real = resolve(path);
        if real != path && self.access(path) == Access::Write {
            self.watched.push(path.to_owned());
        }
        // A missing `.git` may become a folder, whose settings are guarded one by one.
        let is_new_repository = real.ends_with(".git") && !real.is_file();
        if self.access(&real) == Access::Write {
            self.watched.push(real.clone());
            if !is_new_repository {
                self.add(real, Access::Guarded);
            }
        }
    }

    /// Of two entries for one path, the stricter stays.
    fn add(&mut self, path: PathBuf, access: Access) {
        let entry = self.layers.entry(path).or_insert(access);
        *entry = access.max(*entry);
    }

    /// `path` has its links resolved.
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|folder| self.layers.get(folder)).copied().unwrap_or(Access::Read)
    }

    pub fn paths(&self, wanted: Access) -> impl Iterator<Item = &Path> {
        self.layers.iter().filter(move |(_, access)| **access == wanted).map(|(path, _)| path.as_path())
    }

    /// The writable folders above a hidden path. Renaming one would bring that path to light.
    pub fn pinned(&self) -> Vec<&Path> {
        let mut pinned = Vec::new();
        for hidden in self.paths(Access::Hidden).filter(|path| path.exists()) {
            pinned.extend(hidden.ancestors().skip(1).filter(|folder| self.access(folder) == Access::Write));
        }
        pinned
    }
}
