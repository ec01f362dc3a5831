//! Where a project starts, and which of its files are config.

use std::path::{Path, PathBuf};

use crate::{ConfigError, Environment};

/// The files that OpenCode reads too.
pub(crate) const SHARED_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// The files for keys that only counsel knows.
pub(crate) const OWN_NAMES: [&str; 2] = ["counsel.json", "counsel.jsonc"];
/// The config files of a folder. The later name wins.
pub const CONFIG_NAMES: [&str; 4] = [SHARED_NAMES[0], SHARED_NAMES[1], OWN_NAMES[0], OWN_NAMES[1]];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The git worktree, or `directory` outside git.
    pub root: PathBuf,
    pub directory: PathBuf,
    pub is_git: bool,
}

impl Project {
    /// Reads no config, so it works where that is broken. Both paths come out absolute, with links resolved.
    pub fn find(directory: &Path) -> Result<Self, ConfigError> {
        let error = |cause: &dyn std::fmt::Display| {
            ConfigError::new(
                directory.display(),
                format!("cannot be opened: {cause}"),
                "name a folder that exists",
            )
        };
        let directory = directory.canonicalize().map_err(|cause| error(&cause))?;
        if !directory.is_dir() {
            return Err(error(&"it is not a folder"));
        }
        let root = directory.ancestors().find(|folder| folder.join(".git").exists());
        Ok(Self { root: root.unwrap_or(&directory).to_owned(), is_git: root.is_some(), directory })
    }
}

/// From `directory` up to `root`.
pub(crate) fn folders_up<'a>(root: &'a Path, directory: &'a Path) -> impl Iterator<Item = &'a Path> {
    directory.ancestors().take_while(move |folder| folder.starts_with(root))
}

/// The project's own folders from the root down, so that the inner one wins.
pub(crate) fn folders_down(root: &Path, directory: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = folders_up(root, directory).map(Path::to_owned).collect();
    folders.reverse();
    folders
}

/// The `.opencode` folders from the directory up, so that the outer one wins.
pub(crate) fn dot_folders(root: &Path, directory: &Path) -> Vec<PathBuf> {
    folders_up(root, directory).map(|folder| folder.join(".opencode")).collect()
}

/// The user's folders that outrank a project's.
pub(crate) fn late_user_folders(environment: &Environment, directory: &Path) -> Vec<PathBuf> {
    let mut folders = vec![environment.home().join(".opencode")];
    if let Some(named) = environment.var("OPENCODE_CONFIG_DIR") {
        folders.push(environment.path_from(directory, named));
    }
    folders
}
