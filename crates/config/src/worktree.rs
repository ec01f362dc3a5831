//! Where counsel keeps a project's worktrees, and which project one belongs to.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::environment::Environment;
use crate::error::ConfigError;
use crate::files;
use crate::project::Project;

/// The file beside a project's worktrees that holds the project's root.
const ORIGIN: &str = ".origin";

/// The folder for the worktrees of the project at `root`.
pub fn home(environment: &Environment, root: &Path) -> PathBuf {
    let digest = format!("{:x}", Sha256::digest(root.as_os_str().as_bytes()));
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    all_homes(environment).join(format!("{name}-{}", &digest[..8]))
}

/// Makes that folder, and notes whose it is.
pub fn make_home(environment: &Environment, root: &Path) -> Result<(), ConfigError> {
    let home = home(environment, root);
    files::create_private_folder(&home)?;
    let note = home.join(ORIGIN);
    if note.exists() {
        return Ok(());
    }
    let write = || {
        let file = tempfile::NamedTempFile::new_in(&home)?;
        fs::write(&file, root.as_os_str().as_bytes())?;
        file.into_temp_path().persist(&note).map_err(|error| error.error)
    };
    write().map_err(|error| ConfigError::unwritable(&note, error))
}

/// The root of the project that the checkout at `root` belongs to: its own, unless it is one of counsel's worktrees.
pub fn origin_root(environment: &Environment, root: &Path) -> PathBuf {
    if let Some(home) = root.parent()
        && home
            .parent()
            .is_some_and(|folder| folder.ends_with("worktrees") && folder == all_homes(environment))
        && let Ok(origin) = fs::read(home.join(ORIGIN))
    {
        return OsString::from_vec(origin).into();
    }
    root.to_owned()
}

/// The same place in the project that `project` belongs to.
pub fn origin(environment: &Environment, project: &Project) -> Project {
    let root = origin_root(environment, &project.root);
    Project { directory: moved(&project.directory, &project.root, &root), root, is_git: project.is_git }
}

/// The path below `to` that stands where `path` does below `from`. Any other path stays.
pub fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    match path.strip_prefix(from) {
        Ok(rest) => to.components().chain(rest.components()).collect(),
        Err(_) => path.to_owned(),
    }
}

fn all_homes(environment: &Environment) -> PathBuf {
    files::resolved(&environment.data_dir().join("worktrees"))
}
