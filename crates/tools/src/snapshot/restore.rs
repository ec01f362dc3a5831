//! Moves files from their state in one snapshot to that in another, and loses no edit made since.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::Error;
use super::git::{Difference, Git, Mode, Object, Reader};
use super::walk::{content_of, mode_of};

/// Paths are relative to the project's root, and sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Restored {
    pub restored: Vec<String>,
    pub kept: Vec<Kept>,
}

/// A path that was left as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kept {
    pub path: String,
    /// Such as "it has changed since".
    pub reason: String,
}

#[derive(PartialEq)]
struct File {
    mode: Mode,
    content: Vec<u8>,
}

pub fn restore(git: &Git, root: &Path, from: &str, to: &str) -> Result<Restored, Error> {
    let mut differences = git.differences(from, to)?;
    // Removals come first, since a file may take the place of a folder or the reverse.
    differences.files.sort_by_key(|file| file.to.is_some());
    let name = |path: &Path| path.to_string_lossy().into_owned();
    let mut reader = git.reader();
    let mut outcome = Restored::default();
    for file in &differences.files {
        let path = name(&file.path);
        match restore_file(git, &mut reader, root, file) {
            Ok(true) => outcome.restored.push(path),
            Ok(false) => outcome.kept.push(Kept { path, reason: "it has changed since".to_owned() }),
            Err(Error::Io(error)) => outcome.kept.push(Kept { path, reason: error.to_string() }),
            Err(error) => outcome.kept.push(Kept { path, reason: error.to_string() }),
        }
    }
    let reason = "ignored, very large and unreadable files are not recorded";
    outcome
        .kept
        .extend(differences.skipped.iter().map(|path| Kept { path: name(path), reason: reason.to_owned() }));
    outcome.restored.sort();
    outcome.kept.sort();
    Ok(outcome)
}

/// False if the file was left alone for the sake of a later change.
fn restore_file(git: &Git, reader: &mut Reader<'_>, root: &Path, file: &Difference) -> Result<bool, Error> {
    let mut read = |side: &Option<Object>| {
        side.as_ref()
            .map(|object| reader.read(object).map(|content| File { mode: object.mode, content }))
            .transpose()
    };
    let (from, to) = (read(&file.from)?, read(&file.to)?);
    let folders = || file.path.ancestors().skip(1).filter(|path| *path != "").map(|path| root.join(path));
    // Through a symlink, the path would lead to some other file, perhaps outside the project.
    if folders().any(|folder| folder.symlink_metadata().is_ok_and(|found| !found.is_dir())) {
        return Ok(to.is_none());
    }
    let path = root.join(&file.path);
    let now = look(&path)?;
    let wanted = match (now, from, to) {
        (now, _, to) if now == to => return Ok(true),
        (now, from, to) if now == from => to,
        (Some(now), Some(from), Some(to)) => match merge(git, &now, &from, &to)? {
            None => return Ok(false),
            merged => merged,
        },
        _ => return Ok(false),
    };
    match wanted {
        Some(wanted) => write(&path, &wanted)?,
        None => {
            fs::remove_file(&path)?;
            // Ends at the first folder that still holds something.
            folders().try_for_each(fs::remove_dir).ok();
        }
    }
    Ok(true)
}

/// An empty folder counts as nothing, as it does in a snapshot.
fn look(path: &Path) -> io::Result<Option<File>> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(found) if found.is_dir() && fs::read_dir(path)?.next().is_none() => Ok(None),
        found => {
            let mode = mode_of(&found?);
            Ok(Some(File { mode, content: content_of(path, mode)? }))
        }
    }
}

fn merge(git: &Git, now: &File, from: &File, to: &File) -> Result<Option<File>, Error> {
    if ![now, from, to].iter().all(|file| matches!(file.mode, Mode::File | Mode::Executable)) {
        return Ok(None);
    }
    let mode = if now.mode == from.mode { to.mode } else { now.mode };
    let content = if now.content == from.content {
        Some(to.content.clone())
    } else {
        git.merge(&now.content, &from.content, &to.content)?
    };
    Ok(content.map(|content| File { mode, content }))
}

/// Replaces whatever is at `path` in one step. A file that is there keeps its permissions, but for `x`.
fn write(path: &Path, file: &File) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let existing = path.symlink_metadata().ok();
    if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
        fs::remove_dir(path)?;
    }
    let mut builder = tempfile::Builder::new();
    if file.mode == Mode::Symlink {
        builder.make_in(folder, |link| symlink(OsStr::from_bytes(&file.content), link))?.persist(path)?;
        return Ok(());
    }
    let executable = file.mode == Mode::Executable;
    let mut new = builder
        .permissions(Permissions::from_mode(if executable { 0o777 } else { 0o666 }))
        .tempfile_in(folder)?;
    if let Some(existing) = existing.filter(fs::Metadata::is_file) {
        let bits = existing.permissions().mode();
        let bits = match (executable, bits & 0o100 != 0) {
            (true, false) => bits | (bits & 0o444) >> 2,
            (false, true) => bits & !0o111,
            _ => bits,
        };
        new.as_file().set_permissions(Permissions::from_mode(bits))?;
    }
    new.write_all(&file.content)?;
    new.persist(path)?;
    Ok(())
}
