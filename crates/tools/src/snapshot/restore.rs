//! Moves files from their state in one snapshot to that in another, and loses no edit made since.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::compare::{Difference, Object, PermissionChange, differences};
use super::error::Error;
use super::git::{Git, Reader};
use super::layout::{Kind, content_of, permissions_of};
use crate::temporary;

/// Paths are sorted, and relative to the project's root unless they are outside it.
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
    kind: Kind,
    content: Vec<u8>,
}

enum Outcome {
    Restored,
    ChangedSince,
    NotRecorded(&'static str),
}

struct Restore<'a> {
    git: &'a Git,
    reader: Reader<'a>,
    root: &'a Path,
}

pub fn restore(git: &Git, root: &Path, from: String, to: String) -> Result<Restored, Error> {
    let mut restored = Restored::default();
    let Some(mut span) = differences(git, &[(from, to)])?.pop() else { return Ok(restored) };
    let mut restore = Restore { git, reader: git.reader(), root };
    let folders = restore.folder_permissions(span.folder_permissions);
    // Removals come first, since a file may take the place of a folder or the reverse.
    span.files.sort_by_key(|file| file.to.is_some());
    for file in &span.files {
        let permissions = span.file_permissions.remove(&file.path);
        restored.add(&file.path, restore.file(file, permissions));
    }
    for (path, change) in span.file_permissions {
        restored.add(&path, restore.permissions(&path, change));
    }
    // The innermost first, since a folder may become one that cannot be entered.
    for (folder, bits) in folders.into_iter().rev() {
        if folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            fs::set_permissions(folder, Permissions::from_mode(bits)).ok();
        }
    }
    restored.restored.sort();
    restored.kept.sort();
    Ok(restored)
}

impl Restored {
    fn add(&mut self, path: &Path, outcome: Result<Outcome, Error>) {
        let path = path.to_string_lossy().into_owned();
        let reason = match outcome {
            Ok(Outcome::Restored) => return self.restored.push(path),
            Ok(Outcome::ChangedSince) => "it has changed since".to_owned(),
            Ok(Outcome::NotRecorded(reason)) => reason.to_owned(),
            Err(Error::Io(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        self.kept.push(Kept { path, reason });
    }
}

impl Restore<'_> {
    fn file(&mut self, file: &Difference, permissions: Option<PermissionChange>) -> Result<Outcome, Error> {
        if let Some(reason) = file.left_out() {
            return Ok(Outcome::NotRecorded(reason.explain()));
        }
        if self.is_diverted(&file.path) {
            return Ok(if file.to.is_none() { Outcome::Restored } else { Outcome::ChangedSince });
        }
        let from = self.read(&file.from)?;
        let to = self.read(&file.to)?;
        let path = self.root.join(&file.path);
        let now = look(&path)?;
        if now == to {
            return Ok(Outcome::Restored);
        }
        let wanted = if now == from {
            to
        } else if let (Some(now), Some(from), Some(to)) = (now, from, to)
            && let Some(merged) = self.merge(now, from, to)?
        {
            Some(merged)
        } else {
            return Ok(Outcome::ChangedSince);
        };
        match wanted {
            Some(wanted) => write(&path, &wanted, permissions)?,
            None => self.remove(&file.path)?,
        }
        Ok(Outcome::Restored)
    }

    /// For a file of which only the permissions differ.
    fn permissions(&self, path: &Path, change: PermissionChange) -> Result<Outcome, Error> {
        let file = self.root.join(path);
        let Ok(metadata) = file.symlink_metadata() else { return Ok(Outcome::ChangedSince) };
        let usual = Kind::of(&metadata).usual_permissions();
        let (from, to) = (change.from.unwrap_or(usual), change.to.unwrap_or(usual));
        if self.is_diverted(path) || !metadata.is_file() || ![from, to].contains(&permissions_of(&metadata)) {
            return Ok(Outcome::ChangedSince);
        }
        fs::set_permissions(file, Permissions::from_mode(to))?;
        Ok(Outcome::Restored)
    }

    /// The noted permissions that folders are to get: those that are gone, and those that nobody has changed since.
    fn folder_permissions(
        &self,
        changes: impl IntoIterator<Item = (PathBuf, PermissionChange)>,
    ) -> Vec<(PathBuf, u32)> {
        let mut wanted = Vec::new();
        for (path, change) in changes {
            let Some(bits) = change.to else { continue };
            let folder = self.root.join(&path);
            let is_untouched = match folder.symlink_metadata() {
                Ok(found) => !found.is_dir() || permissions_of(&found) == change.from.unwrap_or(0o755),
                Err(_) => true,
            };
            if is_untouched && !self.is_diverted(&path) {
                wanted.push((folder, bits));
            }
        }
        wanted
    }

    /// The folders that lead to `path`, the innermost first, without the root.
    fn folders(&self, path: &Path) -> Vec<PathBuf> {
        path.ancestors().skip(1).filter(|folder| *folder != "").map(|folder| self.root.join(folder)).collect()
    }

    /// Through a symlink, the path would lead to some other file, perhaps outside the project.
    fn is_diverted(&self, path: &Path) -> bool {
        self.folders(path).iter().any(|folder| folder.symlink_metadata().is_ok_and(|found| !found.is_dir()))
    }

    fn read(&mut self, side: &Option<Object>) -> Result<Option<File>, Error> {
        let Some(object) = side else { return Ok(None) };
        Ok(Some(File { kind: object.kind, content: self.reader.read(&object.id)? }))
    }

    fn merge(&self, now: File, from: File, to: File) -> Result<Option<File>, Error> {
        if ![&now, &from, &to].iter().all(|file| file.kind.is_regular()) {
            return Ok(None);
        }
        let kind = if now.kind == from.kind { to.kind } else { now.kind };
        if now.content == from.content {
            return Ok(Some(File { kind, content: to.content }));
        }
        let merged = self.git.merge(&now.content, &from.content, &to.content)?;
        Ok(merged.map(|content| File { kind, content }))
    }

    /// Removes the file, and the folders that this leaves empty.
    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(self.root.join(path))?;
        for folder in self.folders(path) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// An empty folder counts as nothing, as it does in a snapshot.
fn look(path: &Path) -> io::Result<Option<File>> {
    let metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        found => found?,
    };
    if metadata.is_dir() && fs::read_dir(path)?.next().is_none() {
        return Ok(None);
    }
    let kind = Kind::of(&metadata);
    Ok(Some(File { kind, content: content_of(path, kind)? }))
}

/// Replaces whatever is at `path` in one step.
fn write(path: &Path, file: &File, permissions: Option<PermissionChange>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let existing = path.symlink_metadata().ok();
    if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
        fs::remove_dir(path)?;
    }
    if file.kind == Kind::Symlink {
        let target = OsStr::from_bytes(&file.content);
        temporary::builder().make_in(folder, |link| symlink(target, link))?.persist(path)?;
        return Ok(());
    }
    let existing = existing.filter(fs::Metadata::is_file);
    let permissions = Permissions::from_mode(new_permissions(existing.as_ref(), file.kind, permissions));
    if existing.is_some_and(|existing| existing.nlink() > 1) {
        // The change was made in place, or the links would have parted, so all its names are to go back.
        fs::write(path, &file.content)?;
        return fs::set_permissions(path, permissions);
    }
    let mut new = temporary::builder().tempfile_in(folder)?;
    new.write_all(&file.content)?;
    new.as_file().set_permissions(permissions)?;
    new.persist(path)?;
    Ok(())
}

/// The recorded permissions. A file that has been given others since keeps those, but for `x`.
fn new_permissions(existing: Option<&fs::Metadata>, kind: Kind, change: Option<PermissionChange>) -> u32 {
    let recorded = change.and_then(|change| change.to).unwrap_or(kind.usual_permissions());
    let Some(existing) = existing else { return recorded };
    let (bits, old_kind) = (permissions_of(existing), Kind::of(existing));
    if let Some(change) = change
        && bits == change.from.unwrap_or(old_kind.usual_permissions())
    {
        return recorded;
    }
    match (old_kind, kind) {
        (Kind::File, Kind::Executable) => bits | (bits & 0o444) >> 2,
        (Kind::Executable, Kind::File) => bits & !0o111,
        _ => bits,
    }
}
