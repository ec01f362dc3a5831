//! Writes a set of files, each atomically, and either all of them or none.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempPath;

use super::load_existing;
use crate::lock::lock;
use crate::paths::resolve;
use crate::{ToolError, temporary};

/// Keeps two sessions of one process from both passing the check and then both writing.
static WRITING: Mutex<()> = Mutex::new(());

/// One file's content before and after; `None` where it is absent.
pub struct Change {
    pub path: PathBuf,
    /// The file whose mode and owner it gets: itself, or the one that was moved here.
    pub like: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl Change {
    pub fn kind(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "add",
            (_, None) => "delete",
            _ => "update",
        }
    }

    fn verify(&self) -> io::Result<()> {
        if resolve(&self.path) != self.path || load_existing(&self.path)? != self.before {
            return Err(io::Error::other("it changed while the call waited. Read it again"));
        }
        // A rename would succeed all the same.
        if fs::metadata(&self.path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::other("it is read-only"));
        }
        Ok(())
    }
}

/// A change whose new content is on disk beside its file.
struct Staged<'a> {
    change: &'a Change,
    content: Option<TempPath>,
    /// What the file was like, in case it has to be put back.
    metadata: Option<fs::Metadata>,
}

pub fn cannot_change(path: &Path, cause: impl std::fmt::Display) -> ToolError {
    ToolError::failed(format!("Cannot change {}: {cause}. Nothing was written.", path.display()))
}

/// Returns how many other hard links each file had. They are not written through, because they may lie outside the
/// project, as in a package manager's shared store.
pub fn commit(changes: &[Change]) -> Result<Vec<u64>, ToolError> {
    let _writing = lock(&WRITING);
    let mut other_links = Vec::new();
    let mut new_folders = BTreeSet::new();
    for change in changes {
        change.verify().map_err(|error| cannot_change(&change.path, error))?;
        other_links.push(fs::metadata(&change.like).map_or(0, |file| file.nlink().saturating_sub(1)));
        new_folders.extend(change.path.ancestors().skip(1).take_while(|folder| !folder.exists()));
    }
    let staged: Result<Vec<Staged<'_>>, ToolError> = changes
        .iter()
        .map(|change| stage(change).map_err(|error| cannot_change(&change.path, error)))
        .collect();
    if let Err(error) = staged.and_then(swap_in) {
        for folder in new_folders.iter().rev() {
            fs::remove_dir(folder).ok();
        }
        return Err(error);
    }
    Ok(other_links)
}

fn stage(change: &Change) -> io::Result<Staged<'_>> {
    let content = match &change.after {
        Some(content) => Some(write_beside(&change.path, content, fs::metadata(&change.like).ok().as_ref())?),
        None => None,
    };
    Ok(Staged { change, content, metadata: fs::metadata(&change.path).ok() })
}

fn write_beside(path: &Path, content: &[u8], like: Option<&fs::Metadata>) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    temporary::sweep(folder);
    let mode = Permissions::from_mode(if like.is_some() { 0o600 } else { 0o666 });
    let mut file = temporary::builder().permissions(mode).tempfile_in(folder)?;
    file.write_all(content)?;
    if let Some(like) = like {
        // Only root may give a file away, and others lose nothing by trying.
        fchown(file.as_file(), Some(like.uid()), Some(like.gid())).ok();
        file.as_file().set_permissions(like.permissions())?;
    }
    file.as_file().sync_data()?;
    Ok(file.into_temp_path())
}

fn swap_in(mut staged: Vec<Staged<'_>>) -> Result<(), ToolError> {
    // Removals come last, so that a crash in the middle of a move leaves both files, not neither.
    staged.sort_by_key(|staged| staged.content.is_none());
    for index in 0..staged.len() {
        let path = &staged[index].change.path;
        let Err(error) = put(path, staged[index].content.take()) else { continue };
        let stuck = staged[..index].iter().filter(|done| done.undo().is_err());
        let stuck: Vec<_> = stuck.map(|done| done.change.path.to_string_lossy()).collect();
        if stuck.is_empty() {
            return Err(cannot_change(path, error));
        }
        let (path, stuck) = (path.display(), stuck.join(", "));
        return Err(ToolError::failed(format!("Cannot change {path}: {error}. These stay changed: {stuck}")));
    }
    Ok(())
}

fn put(path: &Path, content: Option<TempPath>) -> io::Result<()> {
    match content {
        Some(content) => Ok(content.persist(path)?),
        None => fs::remove_file(path),
    }
}

impl Staged<'_> {
    fn undo(&self) -> io::Result<()> {
        let Change { path, before, .. } = self.change;
        match before {
            Some(content) => put(path, Some(write_beside(path, content, self.metadata.as_ref())?)),
            None => put(path, None),
        }
    }
}
