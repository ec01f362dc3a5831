//! Where a path really leads, and the permissions that going there takes.

use std::env;
use std::path::{Component, Path, PathBuf};

use serde_json::json;

use crate::{Need, Toolbox};

/// As many as the kernel follows; a longer chain fails when it is opened.
const MAX_LINKS: u32 = 40;

/// A path that a call names.
#[derive(Clone, Debug)]
pub struct Place {
    /// With every symlink and `..` resolved.
    pub real: PathBuf,
    /// The same, except that a symlink at the very end is not followed.
    pub named: PathBuf,
}

impl Place {
    /// `path` is absolute, and need not exist.
    pub fn of(path: &Path) -> Self {
        let named = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => resolve(parent).join(name),
            _ => resolve(path),
        };
        Self { real: if named.is_symlink() { resolve(&named) } else { named.clone() }, named }
    }

    pub fn is_secret(&self) -> bool {
        is_secret(&self.real) || is_secret(&self.named)
    }
}

/// Follows symlinks and `..` as the system would, also where the end of the path does not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    follow(&mut resolved, path, &mut 0);
    resolved
}

fn follow(resolved: &mut PathBuf, path: &Path, links: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => {
                resolved.push(component);
                if *links <= MAX_LINKS
                    && let Ok(target) = resolved.read_link()
                {
                    *links += 1;
                    resolved.pop();
                    follow(resolved, &target, links);
                }
            }
        }
    }
}

/// Whether the file's name says that it holds environment secrets.
pub fn is_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    (name.ends_with(".env") || name.contains(".env.")) && !name.ends_with(".env.example")
}

/// The first file named `program` in `first` or on the `PATH`.
pub fn find_program(program: &str, first: &[PathBuf]) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = first.iter().cloned().chain(env::split_paths(&path).filter(|folder| folder.is_absolute()));
    folders.map(|folder| folder.join(program)).find(|candidate| candidate.is_file())
}

impl Toolbox {
    pub(crate) fn place(&self, path: &str) -> Place {
        let in_home = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let in_home = in_home.and_then(|rest| Some(env::home_dir()?.join(rest.trim_start_matches('/'))));
        Place::of(&in_home.unwrap_or_else(|| self.directory.join(path)))
    }

    /// Relative to the root for a path inside it, else absolute.
    pub(crate) fn label(&self, path: &Path) -> String {
        let label = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        if label.is_empty() { ".".to_owned() } else { label.into_owned() }
    }

    /// `permission` for each place. A symlink inside the project is judged by its own name too.
    pub(crate) fn need<'a>(
        &self,
        permission: &str,
        places: impl IntoIterator<Item = &'a Place>,
    ) -> Option<Need> {
        let paths = places.into_iter().flat_map(|place| {
            [Some(&place.real), Some(&place.named).filter(|named| named.starts_with(&self.root))]
        });
        let patterns = distinct(paths.flatten().map(|path| self.label(path)));
        (!patterns.is_empty()).then(|| Need::new(permission, patterns))
    }

    /// `external_directory` for the places outside the project and the saved output.
    pub(crate) fn external<'a>(&self, places: impl IntoIterator<Item = &'a Place>) -> Option<Need> {
        let outside = places.into_iter().map(|place| place.real.as_path());
        let outside = outside.filter(|path| !path.starts_with(&self.root));
        let outside: Vec<&Path> = outside.filter(|path| !path.starts_with(resolve(&self.spill))).collect();
        let is_folder = |path: &Path| path.is_dir() || self.scratch.as_deref() == Some(path);
        let folder = |path: &Path| path.parent().filter(|_| !is_folder(path)).unwrap_or(path).to_owned();
        let first = outside.first()?;
        let metadata =
            json!({ "filepath": first.to_string_lossy(), "parentDir": folder(first).to_string_lossy() });
        let patterns =
            distinct(outside.iter().map(|path| folder(path).join("*").to_string_lossy().into_owned()));
        Some(Need { always: patterns.clone(), metadata, ..Need::new("external_directory", patterns) })
    }
}

/// The items in order, each once.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut met = std::collections::HashSet::new();
    items.into_iter().filter(|item| met.insert(item.clone())).collect()
}
