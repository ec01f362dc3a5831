//! Lists what a snapshot holds and what it leaves out.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::{self, Mode};
use super::{Error, MAX_FILE_BYTES};
use crate::process;

const MAX_FILES: usize = 300_000;
const MAX_TOTAL_BYTES: u64 = 2 << 30;
const MAX_DEPTH: usize = 100;

pub struct Found {
    /// Relative to the root.
    pub path: PathBuf,
    pub mode: Mode,
    /// Differs whenever the file has changed. Absent while the file is so fresh that it could change again
    /// within one tick of the file system's clock.
    pub stamp: Option<u64>,
}

struct Walk<'a> {
    root: &'a Path,
    /// counsel's own data, which an undo must never roll back.
    data: &'a Path,
    started_nanos: i128,
    /// The innermost last.
    rules: Vec<Gitignore>,
    tracked: OnceCell<BTreeSet<PathBuf>>,
    found: Vec<Found>,
    bytes: u64,
}

pub fn walk(root: &Path, data: &Path) -> Result<Vec<Found>, Error> {
    let started_nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().cast_signed();
    let rules = vec![GitignoreBuilder::new(root).build_global().0, read_rules(root, &exclude_file(root))];
    let mut walk =
        Walk { root, data, started_nanos, rules, tracked: OnceCell::new(), found: Vec::new(), bytes: 0 };
    walk.folder(root, list(root)?, false)?;
    Ok(walk.found)
}

pub fn mode_of(metadata: &Metadata) -> Mode {
    match metadata {
        _ if metadata.is_symlink() => Mode::Symlink,
        _ if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES => Mode::Skipped,
        _ if metadata.mode() & 0o100 != 0 => Mode::Executable,
        _ => Mode::File,
    }
}

/// A file's bytes, or the target of a symlink.
pub fn content_of(path: &Path, mode: Mode) -> io::Result<Vec<u8>> {
    match mode {
        Mode::Symlink => Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes()),
        Mode::File | Mode::Executable => fs::read(path),
        Mode::Skipped => Ok(Vec::new()),
    }
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, entries: Vec<DirEntry>, ignored: bool) -> Result<(), Error> {
        let outer_rules = self.rules.len();
        if entries.iter().any(|entry| entry.file_name() == ".gitignore") {
            self.rules.push(read_rules(folder, &folder.join(".gitignore")));
        }
        for entry in entries.into_iter().filter(|entry| !entry.file_name().eq_ignore_ascii_case(".git")) {
            self.entry(&entry, ignored)?;
        }
        self.rules.truncate(outer_rules);
        Ok(())
    }

    fn entry(&mut self, entry: &DirEntry, in_ignored: bool) -> Result<(), Error> {
        let absolute = entry.path();
        let path = absolute.strip_prefix(self.root).unwrap_or(&absolute).to_owned();
        let Ok(metadata) = entry.metadata() else { return self.skip(path) };
        let ignored = in_ignored || self.is_ignored(&absolute, metadata.is_dir());
        if absolute == self.data || ignored && !self.is_tracked(&path) {
            return self.skip(path);
        }
        if metadata.is_dir()
            && path.components().count() < MAX_DEPTH
            && let Ok(entries) = list(&absolute)
        {
            return self.folder(&absolute, entries, ignored);
        }
        match mode_of(&metadata) {
            Mode::Skipped => self.skip(path),
            mode => {
                self.bytes += metadata.len();
                self.add(Found { path, mode, stamp: self.stamp(&metadata) })
            }
        }
    }

    fn skip(&mut self, path: PathBuf) -> Result<(), Error> {
        self.add(Found { path, mode: Mode::Skipped, stamp: Some(0) })
    }

    fn add(&mut self, found: Found) -> Result<(), Error> {
        self.found.push(found);
        if self.found.len() > MAX_FILES {
            return Err(Error::TooLarge("300,000 files"));
        }
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(Error::TooLarge("2 GB of files"));
        }
        Ok(())
    }

    fn is_ignored(&self, path: &Path, is_dir: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(path, is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Whether the user's repository tracks `path` or something below it, which no ignore rule overrides.
    fn is_tracked(&self, path: &Path) -> bool {
        let tracked = self.tracked.get_or_init(|| tracked(self.root).unwrap_or_default());
        tracked.range(path.to_owned()..).next().is_some_and(|next| next.starts_with(path))
    }

    fn stamp(&self, file: &Metadata) -> Option<u64> {
        let changed = i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec());
        let tick = if file.ctime_nsec() == 0 { 2_000_000_000 } else { 50_000_000 };
        (changed + tick < self.started_nanos).then(|| {
            let mut hasher = DefaultHasher::new();
            (changed, file.mtime(), file.mtime_nsec(), file.len(), file.ino(), file.mode()).hash(&mut hasher);
            hasher.finish()
        })
    }
}

/// Sorted, so that git adds each entry at the end of its tree.
fn list(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

/// As in git, a line that makes no sense is passed over and the others apply.
fn read_rules(base: &Path, file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(base);
    if file.is_file() {
        builder.add(file);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// In a linked worktree `.git` is a file that points at a folder, which in turn points at the shared one.
fn exclude_file(root: &Path) -> PathBuf {
    let follow = |base: &Path, file: &str| {
        let text = fs::read_to_string(base.join(file)).ok()?;
        Some(base.join(text.trim_start_matches("gitdir:").trim()))
    };
    let own = follow(root, ".git").unwrap_or_else(|| root.join(".git"));
    follow(&own, "commondir").unwrap_or(own).join("info/exclude")
}

fn tracked(root: &Path) -> Option<BTreeSet<PathBuf>> {
    root.join(".git").metadata().ok()?;
    let mut command = process::git();
    // The repository's config could name a program to run as its file monitor.
    command.current_dir(root).args(["-c", "core.fsmonitor=", "ls-files", "-z"]);
    let paths = git::start(&mut command).and_then(git::finish).ok()?;
    Some(paths.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into()).collect())
}
