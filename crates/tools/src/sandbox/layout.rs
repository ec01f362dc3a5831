//! A policy as one list of real paths. The file tools and every level of the sandbox work from it.
//!
//! It is made anew for each command, from about a hundred paths, so it looks at no folder twice.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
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

/// The deepest entry that holds a path decides about it. What no entry holds can be read.
#[derive(Debug, Default)]
pub struct Layout {
    /// By plain text, which compares much faster than a path does.
    entries: BTreeMap<OsString, Access>,
    /// The guarded paths, both as they are named and where they lead, and others that are only compared.
    pub watched: Vec<PathBuf>,
    /// Where each folder that was looked at leads.
    folders: HashMap<OsString, PathBuf>,
}

impl Layout {
    pub fn of(policy: &Policy, temporary: Option<&Path>) -> Self {
        let mut layout = Self::default();
        let project = layout.real(&policy.project);
        let repository = Repository::of(&project);
        let work = if policy.read_only { Access::Read } else { Access::Write };
        layout.add(&project, work);
        if repository.common.is_dir() {
            layout.add(&repository.common, work);
        }
        for path in &policy.hide {
            let real = layout.real(path);
            layout.add(&real, Access::Hidden);
        }
        layout.add_writable(policy, &project);
        if let Some(folder) = temporary {
            layout.add(folder, Access::Write);
        }
        for path in &policy.places.credentials {
            // In a project that is the home, a missing one could be made.
            if path.exists() || policy.places.home.starts_with(&project) {
                layout.hide_unless_named(path);
            }
        }
        for path in policy.read.iter().chain(&policy.places.still_readable) {
            let real = layout.real(path);
            if layout.access(&real) == Access::Hidden {
                layout.entries.entry(real.into()).or_insert(Access::Read);
            }
        }
        for path in repository.settings().iter().chain(&policy.guard).chain(&policy.places.start_up_files) {
            layout.guard(path);
        }
        if work == Access::Write {
            layout.watched.extend(repository.inner_settings());
        }
        layout
    }

    /// The settings that a command may have given a meaning, by adding a submodule or a worktree.
    pub fn newly_watched(policy: &Policy) -> Vec<PathBuf> {
        if policy.read_only { Vec::new() } else { Repository::of(&resolve(&policy.project)).inner_settings() }
    }

    fn add_writable(&mut self, policy: &Policy, project: &Path) {
        let mut named: Vec<&Path> = policy.write.iter().map(PathBuf::as_path).collect();
        if !policy.own_caches {
            for path in policy.places.caches.iter().map(|(_, path)| path).chain(&policy.places.cache_locks) {
                if path.exists() {
                    let real = self.real(path);
                    if self.access(&real) == Access::Read {
                        named.push(path);
                    }
                }
            }
        }
        for path in &named {
            let real = self.real(path);
            // A link in a writable folder could be a command's own, made to lead anywhere.
            let may_be_planted = real != *path
                && named.iter().chain([&project]).any(|holder| match path.strip_prefix(holder) {
                    Ok(rest) => resolve(holder).join(rest) != real,
                    Err(_) => false,
                });
            if !may_be_planted {
                self.add(&real, Access::Write);
            }
        }
    }

    /// For a well-known place. Naming it under `write` is how a user lets commands use it.
    pub fn hide_unless_named(&mut self, path: &Path) {
        let real = self.real(path);
        self.entries.entry(real.into()).or_insert(Access::Hidden);
    }

    fn guard(&mut self, path: &Path) {
        let real = self.real(path);
        if real.as_os_str() != path.as_os_str() && self.access(path) == Access::Write {
            self.watched.push(path.to_owned());
        }
        if self.access(&real) != Access::Write {
            return;
        }
        // A missing `.git` may become a folder, whose settings are guarded one by one.
        if !real.ends_with(".git") || real.is_file() {
            self.add(&real, Access::Guarded);
        }
        self.watched.push(real);
    }

    /// As [`resolve`].
    fn real(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return resolve(path) };
        let real = match self.folders.get(folder.as_os_str()) {
            Some(real_folder) => real_folder.join(name),
            None => {
                let real_folder = self.real(folder);
                self.folders.entry(folder.into()).or_insert(real_folder).join(name)
            }
        };
        if real.is_symlink() { resolve(&real) } else { real }
    }

    /// Of two entries for one path, the stricter stays.
    pub fn add(&mut self, real: &Path, access: Access) {
        let entry = self.entries.entry(real.into()).or_insert(access);
        *entry = access.max(*entry);
    }

    pub fn access(&self, real: &Path) -> Access {
        real.ancestors()
            .find_map(|folder| self.entries.get(folder.as_os_str()))
            .copied()
            .unwrap_or(Access::Read)
    }

    /// A folder comes before what it holds.
    pub fn entries(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.entries.iter().map(|(path, access)| (Path::new(path), *access))
    }

    pub fn paths(&self, wanted: Access) -> impl Iterator<Item = &Path> {
        self.entries().filter(move |(_, access)| *access == wanted).map(|(path, _)| path)
    }

    /// The writable folders above a hidden path. Renaming one would bring that path to light.
    pub fn pinned(&self) -> Vec<&Path> {
        let mut pinned = Vec::new();
        for hidden in self.paths(Access::Hidden) {
            let above = hidden.ancestors().skip(1);
            pinned.extend(above.take_while(|folder| self.access(folder) == Access::Write && hidden.exists()));
        }
        pinned
    }
}
