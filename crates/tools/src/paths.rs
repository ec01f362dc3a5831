//! Where a path really leads.

use std::env;
use std::path::{Component, Path, PathBuf};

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
            Component::ParentDir => {
                resolved.pop();
            }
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

/// The items in order, each once.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut met = std::collections::HashSet::new();
    items.into_iter().filter(|item| met.insert(item.clone())).collect()
}
