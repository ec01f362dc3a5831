//! Lists what a snapshot of the whole project holds, and what it leaves out.

use std::ffi::OsString;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::error::Error;
use super::git::Git;
use super::ignored::Ignored;
use super::layout::{Kind, RESERVED, Reason, hash, permissions_note, stamp};
use crate::temporary;

const MAX_FILES: usize = 300_000;
const MAX_TOTAL_BYTES: u64 = 2 << 30;
const MAX_DEPTH: usize = 100;

pub struct Found {
    /// Its place in the tree.
    pub path: PathBuf,
    pub kind: Kind,
    pub stamp: u64,
    /// The file is so fresh that it could change again and keep its stamp.
    pub is_fresh: bool,
}

struct Walk<'a> {
    root: &'a Path,
    /// counsel's own data, which an undo must never roll back.
    data: &'a Path,
    ignored: Ignored<'a>,
    started_nanos: i128,
    found: Vec<Found>,
    files: usize,
    bytes: u64,
}

pub fn walk(git: &Git, root: &Path, data: &Path) -> Result<Vec<Found>, Error> {
    let entries = match list(root) {
        // A command has removed the project's folder itself.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        listed => listed?,
    };
    let mut walk = Walk {
        root,
        data,
        ignored: Ignored::new(git, root),
        started_nanos: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().cast_signed(),
        found: Vec::new(),
        files: 0,
        bytes: 0,
    };
    walk.folder(Path::new(""), entries, false)?;
    Ok(walk.found)
}

impl Walk<'_> {
    fn folder(
        &mut self,
        path: &Path,
        entries: Vec<(OsString, DirEntry)>,
        ignored: bool,
    ) -> Result<(), Error> {
        let has_rules = entries.iter().any(|(name, _)| name == ".gitignore");
        if has_rules {
            self.ignored.enter(&self.root.join(path));
        }
        for (name, entry) in entries {
            if temporary::is_temporary(&name) {
                temporary::remove_if_abandoned(&entry.path());
            } else if !name.eq_ignore_ascii_case(".git") && name != RESERVED {
                self.entry(path.join(name), &entry, ignored)?;
            }
        }
        if has_rules {
            self.ignored.leave();
        }
        Ok(())
    }

    fn entry(&mut self, path: PathBuf, entry: &DirEntry, in_ignored: bool) -> Result<(), Error> {
        let absolute = entry.path();
        let Ok(metadata) = entry.metadata() else {
            return self.leave_out(path, Kind::LeftOut(Reason::Ignored, 0));
        };
        let ignored = in_ignored || self.ignored.matches(&absolute, metadata.is_dir());
        let is_data = metadata.is_dir() && absolute == self.data;
        if is_data || ignored && !self.ignored.is_tracked(&path) {
            return self.leave_out(path, Kind::left_out(Reason::Ignored, &metadata));
        }
        if metadata.is_dir()
            && path.components().count() < MAX_DEPTH
            && let Ok(entries) = list(&absolute)
        {
            self.note_permissions(&path, &metadata);
            return self.folder(&path, entries, ignored);
        }
        let kind = Kind::of(&metadata);
        if matches!(kind, Kind::LeftOut(..)) {
            return self.leave_out(path, kind);
        }
        self.note_permissions(&path, &metadata);
        self.found.push(Found { path, kind, stamp: stamp(&metadata), is_fresh: self.is_fresh(&metadata) });
        self.count(metadata.len())
    }

    fn leave_out(&mut self, path: PathBuf, note: Kind) -> Result<(), Error> {
        self.note(path, note);
        self.count(0)
    }

    fn note_permissions(&mut self, path: &Path, metadata: &Metadata) {
        if let Some((path, note)) = permissions_note(path, metadata) {
            self.note(path, note);
        }
    }

    fn note(&mut self, path: PathBuf, kind: Kind) {
        self.found.push(Found { path, kind, stamp: hash(kind), is_fresh: false });
    }

    fn count(&mut self, bytes: u64) -> Result<(), Error> {
        self.files += 1;
        self.bytes += bytes;
        if self.files > MAX_FILES {
            return Err(Error::TooLarge("300,000 files"));
        }
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(Error::TooLarge("2 GB of files"));
        }
        Ok(())
    }

    fn is_fresh(&self, file: &Metadata) -> bool {
        let changed = i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec());
        let tick = if file.ctime_nsec() == 0 { 2_000_000_000 } else { 50_000_000 };
        changed + tick >= self.started_nanos
    }
}

/// Sorted, so that git adds each entry at the end of its tree.
fn list(folder: &Path) -> io::Result<Vec<(OsString, DirEntry)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.file_name(), entry));
    }
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(entries)
}
