//! Lists what a snapshot of the whole project holds, and what it leaves out.
//!
//! Nearly all of the time goes to asking the system about each file, so the folders of one depth are shared out
//! among threads.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;

use super::error::Error;
use super::git::Git;
use super::ignored::{Rules, Tracked};
use super::latest::{Folder, Found};
use super::layout::{Kind, RESERVED, Reason, hash, permissions_note, stamp};
use crate::{parallel, temporary};

const MAX_FILES: usize = 300_000;
const MAX_TOTAL_BYTES: u64 = 2 << 30;
const MAX_DEPTH: usize = 100;

/// What all threads share.
struct Walk<'a> {
    root: &'a Path,
    /// counsel's own data, which an undo must never roll back.
    data: &'a Path,
    tracked: Tracked<'a>,
    started_nanos: i128,
    files: AtomicUsize,
    bytes: AtomicU64,
}

/// A folder that is yet to be read.
struct Pending {
    path: PathBuf,
    metadata: Metadata,
    /// Those of the folders above it.
    rules: Rules,
    /// It is read all the same, because git tracks something in it.
    is_ignored: bool,
}

/// The reading of one folder.
struct Visit<'a> {
    walk: &'a Walk<'a>,
    found: Vec<Found>,
    below: Vec<Pending>,
    files: usize,
    bytes: u64,
}

type Entries = Vec<(OsString, DirEntry)>;

pub fn walk(git: &Git, root: &Path, data: &Path) -> Result<Vec<Folder>, Error> {
    let entries = match list(root) {
        // A command has removed the project's folder itself.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        listed => listed?,
    };
    let walk = Walk {
        root,
        data,
        tracked: Tracked::new(git, root),
        started_nanos: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().cast_signed(),
        files: AtomicUsize::new(0),
        bytes: AtomicU64::new(0),
    };
    let mut visit = Visit::new(&walk);
    visit.entries(Path::new(""), entries, Rules::of_repository(root), false);
    let (top, mut level) = visit.finish()?;
    let mut folders = vec![top];
    while !level.is_empty() {
        for (folder, below) in parallel::try_map(&std::mem::take(&mut level), |pending| walk.read(pending))? {
            folders.push(folder);
            level.extend(below);
        }
    }
    Ok(folders)
}

impl Walk<'_> {
    fn read(&self, pending: &Pending) -> Result<(Folder, Vec<Pending>), Error> {
        let Pending { path, metadata, rules, is_ignored } = pending;
        let mut visit = Visit::new(self);
        match list(&self.root.join(path)) {
            Ok(entries) => {
                visit.note_permissions(path, metadata);
                visit.entries(path, entries, rules.clone(), *is_ignored);
            }
            Err(_) => visit.leave_out(path.clone(), Kind::of(metadata)),
        }
        visit.finish()
    }

    fn is_fresh(&self, file: &Metadata) -> bool {
        let changed = i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec());
        let tick = if file.ctime_nsec() == 0 { 2_000_000_000 } else { 50_000_000 };
        changed + tick >= self.started_nanos
    }
}

impl<'a> Visit<'a> {
    fn new(walk: &'a Walk<'a>) -> Self {
        Self { walk, found: Vec::new(), below: Vec::new(), files: 0, bytes: 0 }
    }

    fn entries(&mut self, folder: &Path, entries: Entries, mut rules: Rules, in_ignored: bool) {
        let absolute_folder = self.walk.root.join(folder);
        if entries.iter().any(|(name, _)| name == ".gitignore") {
            rules.add_those_of(&absolute_folder);
        }
        self.found.reserve(entries.len());
        for (name, entry) in entries {
            let (path, absolute) = (joined(folder, &name), joined(&absolute_folder, &name));
            if temporary::is_temporary(&name) {
                temporary::remove_if_abandoned(&absolute);
                continue;
            }
            if name.eq_ignore_ascii_case(".git") || name == RESERVED {
                continue;
            }
            let Ok(metadata) = entry.metadata() else {
                self.leave_out(path, Kind::LeftOut(Reason::Ignored, 0));
                continue;
            };
            let is_ignored = in_ignored || rules.ignore(&absolute, metadata.is_dir());
            let is_data = metadata.is_dir() && absolute == self.walk.data;
            if is_data || is_ignored && !self.walk.tracked.holds(&path) {
                self.leave_out(path, Kind::left_out(Reason::Ignored, &metadata));
            } else if metadata.is_dir() && path.components().count() < MAX_DEPTH {
                self.below.push(Pending { path, metadata, rules: rules.clone(), is_ignored });
            } else {
                self.file(path, &metadata);
            }
        }
    }

    fn file(&mut self, path: PathBuf, metadata: &Metadata) {
        let kind = Kind::of(metadata);
        if matches!(kind, Kind::LeftOut(..)) {
            return self.leave_out(path, kind);
        }
        self.note_permissions(&path, metadata);
        let is_fresh = self.walk.is_fresh(metadata);
        self.found.push(Found { path, kind, stamp: stamp(metadata), is_fresh });
        self.files += 1;
        self.bytes += metadata.len();
    }

    fn leave_out(&mut self, path: PathBuf, note: Kind) {
        self.note(path, note);
        self.files += 1;
    }

    fn note_permissions(&mut self, path: &Path, metadata: &Metadata) {
        if let Some((path, note)) = permissions_note(path, metadata) {
            self.note(path, note);
        }
    }

    fn note(&mut self, path: PathBuf, kind: Kind) {
        self.found.push(Found { path, kind, stamp: hash(kind), is_fresh: false });
    }

    fn finish(self) -> Result<(Folder, Vec<Pending>), Error> {
        if self.walk.files.fetch_add(self.files, Relaxed) + self.files > MAX_FILES {
            return Err(Error::TooLarge("300,000 files"));
        }
        if self.walk.bytes.fetch_add(self.bytes, Relaxed) + self.bytes > MAX_TOTAL_BYTES {
            return Err(Error::TooLarge("2 GB of files"));
        }
        Ok((Folder::new(self.found), self.below))
    }
}

/// [`Path::join`], with one allocation.
fn joined(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.push(folder);
    path.push(name);
    path
}

/// Sorted, so that a folder which has not changed is listed as it was the last time.
fn list(folder: &Path) -> io::Result<Entries> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.file_name(), entry));
    }
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(entries)
}
