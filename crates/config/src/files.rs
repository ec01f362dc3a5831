//! Reading text files, and replacing them in one step.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use crate::ConfigError;

/// The most that a config, Markdown or instruction file may hold.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The file as it is, or nothing if there is none.
pub fn read_exact(path: &Path) -> Result<Option<String>, ConfigError> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(ConfigError::unreadable(path, error)),
    };
    if !metadata.is_file() {
        return Err(ConfigError::unreadable(path, "it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(ConfigError::unreadable(path, "it is larger than the limit of 1 MiB"));
    }
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(ConfigError::new(path.display(), "is not UTF-8 text", "save it with the UTF-8 encoding"))
        }
        Err(error) => Err(ConfigError::unreadable(path, error)),
    }
}

/// The file with no BOM and with LF line endings, or nothing if there is none.
pub fn read(path: &Path) -> Result<Option<String>, ConfigError> {
    let Some(text) = read_exact(path)? else { return Ok(None) };
    Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")))
}

/// Where a path leads, through links. A part that does not exist is taken as written.
pub fn resolved(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, start)));
    let Some((mut real, start)) = existing else { return path.to_owned() };
    for component in path.components().skip(start.components().count()) {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
        }
    }
    real
}

/// `root` must hold no links.
pub fn is_inside(root: &Path, path: &Path) -> bool {
    resolved(path).starts_with(root)
}

/// Replaces a file in one step, through links and keeping its mode. A new file gets `new_mode`.
pub fn replace(path: &Path, text: &str, new_mode: u32) -> Result<(), ConfigError> {
    let write = || -> io::Result<()> {
        let target = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let permissions = match fs::metadata(&target) {
            Ok(metadata) => metadata.permissions(),
            Err(_) => fs::Permissions::from_mode(new_mode),
        };
        // A rename would get round the file's own protection.
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    };
    write().map_err(|error| ConfigError::unwritable(path, error))
}

/// Replaces a file's text with what `edit` makes of it, and says whether that differs. A missing file counts as empty.
pub fn rewrite(
    path: &Path,
    new_mode: u32,
    edit: impl FnOnce(&str) -> Result<String, ConfigError>,
) -> Result<bool, ConfigError> {
    let text = read_exact(path)?.unwrap_or_default();
    let edited = edit(&text)?;
    if edited == text {
        return Ok(false);
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(|error| ConfigError::unwritable(folder, error))?;
    }
    replace(path, &edited, new_mode)?;
    Ok(true)
}

pub fn create_private_folder(folder: &Path) -> Result<(), ConfigError> {
    let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.map_err(|error| ConfigError::unwritable(folder, error))
}

/// As [`replace`], for a file that only the user may read, in a folder that may not exist yet.
pub fn replace_private(path: &Path, text: &str) -> Result<(), ConfigError> {
    create_private_folder(path.parent().unwrap_or(path))?;
    replace(path, text, 0o600)
}

/// What is the same for every path to one file.
pub fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// Whether a path as config writes it stays under the folder that it starts at, links aside.
pub fn stays_below(path: &str) -> bool {
    !path.starts_with('~')
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
