//! Asks git what it has no copy of. Each answer is `None` if git cannot tell.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::finding::{Commit, Stake};
use super::inquiry::Inquiry;
use crate::process;

pub struct Repository<'a> {
    inquiry: &'a Inquiry<'a>,
    pub top: PathBuf,
    /// Where git runs, and relative paths start.
    pub folder: PathBuf,
}

/// Which of the work in a checkout is meant.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Changes that are only in the index.
    pub staged: bool,
    /// Changes to tracked files that are not in the index.
    pub unstaged: bool,
    pub untracked: bool,
    /// Files in the middle of a merge.
    pub conflicted: bool,
}

impl Work {
    pub const UNSTAGED: Self = Self { staged: false, unstaged: true, untracked: false, conflicted: false };
    pub const TRACKED: Self = Self { staged: true, conflicted: true, ..Self::UNSTAGED };
    pub const ALL: Self = Self { untracked: true, ..Self::TRACKED };
    /// What goes with the files themselves, while the index stays.
    pub const IN_FILES: Self = Self { staged: false, ..Self::ALL };
}

impl<'a> Repository<'a> {
    /// The nearest repository that holds `folder`.
    pub fn around(inquiry: &'a Inquiry<'a>, folder: &Path) -> Option<Self> {
        let top = folder.ancestors().find(|ancestor| ancestor.join(".git").exists())?;
        Some(Self { inquiry, top: top.to_owned(), folder: folder.to_owned() })
    }

    fn bytes(&self, args: &[impl AsRef<OsStr>]) -> Option<Vec<u8>> {
        let mut git = process::plain_git();
        git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]);
        git.args(["-c", "log.showSignature=false"]).args(args).current_dir(&self.folder);
        self.inquiry.ask(git)
    }

    /// What git prints for `args`, if it succeeds.
    pub fn ask(&self, args: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(args)?).trim_end().to_owned())
    }

    /// The uncommitted `work` that matches `pathspecs`; all of it if there are none.
    pub fn uncommitted(&self, work: Work, pathspecs: &[impl AsRef<OsStr>]) -> Option<Vec<Stake>> {
        let untracked = if work.untracked { "--untracked-files=all" } else { "--untracked-files=no" };
        let mut args =
            ["status", "--porcelain", "-z", "--no-renames", untracked, "--"].map(OsStr::new).to_vec();
        args.extend(pathspecs.iter().map(AsRef::as_ref));
        let mut stakes = Vec::new();
        for entry in self.bytes(&args)?.split(|&byte| byte == 0) {
            let [index, file, b' ', name @ ..] = entry else { continue };
            let path = self.top.join(OsStr::from_bytes(name));
            let is_changed = |state: &u8| b"MAT".contains(state);
            let is_meant = match (index, file) {
                (b'?', _) => {
                    stakes.push(Stake::Untracked(path));
                    continue;
                }
                (b'U', _) | (_, b'U') | (b'A', b'A') => work.conflicted,
                _ => (work.staged && is_changed(index)) || (work.unstaged && is_changed(file)),
            };
            if is_meant {
                stakes.push(Stake::Changed(path));
            }
        }
        Some(stakes)
    }

    /// The files that git ignores among `pathspecs`, without those in a folder that is ignored as a whole.
    pub fn ignored_files(&self, pathspecs: &[impl AsRef<OsStr>]) -> Option<Vec<PathBuf>> {
        let mut args = ["status", "--porcelain", "-z", "--no-renames"].map(OsStr::new).to_vec();
        args.extend(["--ignored=matching", "--untracked-files=all", "--"].map(OsStr::new));
        args.extend(pathspecs.iter().map(AsRef::as_ref));
        let listing = self.bytes(&args)?;
        let names = listing.split(|&byte| byte == 0).filter_map(|entry| entry.strip_prefix(b"!! "));
        Some(names.map(|name| self.top.join(OsStr::from_bytes(name))).filter(|path| path.is_file()).collect())
    }

    /// The files that the commit `id` has and the index lacks.
    pub fn missing_from_index(&self, id: &str) -> Option<Vec<PathBuf>> {
        let listing =
            self.bytes(&["diff-index", "--cached", "--name-only", "-z", "--diff-filter=D", id, "--"])?;
        let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Some(names.map(|name| self.top.join(OsStr::from_bytes(name))).collect())
    }

    /// Whether git is known to track a file that matches `pathspec`.
    pub fn tracks(&self, pathspec: &OsStr) -> bool {
        self.bytes(&[OsStr::new("ls-files"), OsStr::new("--"), pathspec])
            .is_some_and(|names| !names.is_empty())
    }

    /// The id of the commit that `name` stands for.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
    }

    /// The commits that `git log` lists for `selection`.
    pub fn log(&self, selection: &[&str]) -> Option<Vec<Commit>> {
        let listing = self.ask(&[&["log", "--format=%h %s"], selection, &["--"]].concat())?;
        let mut commits = Vec::new();
        for line in listing.lines() {
            let (id, subject) = line.split_once(' ').unwrap_or((line, ""));
            commits.push(Commit {
                repository: self.top.clone(),
                id: id.to_owned(),
                subject: subject.to_owned(),
            });
        }
        Some(commits)
    }
}
