//! Git worktrees that counsel makes, so that several agents can work on one repository.

mod error;
mod git;
mod work;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use error::Error;
pub use work::Work;

const MAX_NAME: usize = 64;

/// One project's worktrees.
#[derive(Clone, Debug)]
pub struct Worktrees {
    /// The root of the project's own checkout.
    pub project: PathBuf,
    /// The folder that holds them, each under its name.
    pub home: PathBuf,
}

#[derive(Debug)]
pub struct Worktree {
    pub name: String,
    pub folder: PathBuf,
    pub branch: String,
    all: Worktrees,
}

/// A worktree that this process works in. No counsel removes it meanwhile.
#[derive(Debug)]
pub struct Visit {
    pub worktree: Worktree,
    presence: File,
}

impl Worktrees {
    /// The one of this name, whether or not it exists.
    pub fn named(&self, name: &str) -> Result<Worktree, Error> {
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
        let suits_git = !name.contains("..") && !name.ends_with('.') && !name.ends_with(".lock");
        if !is_plain || !suits_git || !name.starts_with(char::is_alphanumeric) || name.len() > MAX_NAME {
            let hint = format!("use up to {MAX_NAME} letters, digits, `-`, `_` and `.`, as in `fix-login`");
            return Err(Error::new(format!("{name:?} cannot name a worktree"), hint));
        }
        let (folder, branch) = (self.home.join(name), format!("counsel/{name}"));
        Ok(Worktree { name: name.to_owned(), folder, branch, all: self.clone() })
    }

    pub fn list(&self) -> Vec<Worktree> {
        let Ok(entries) = fs::read_dir(&self.home) else { return Vec::new() };
        let mut all: Vec<Worktree> =
            entries.flatten().filter_map(|entry| self.named(entry.file_name().to_str()?).ok()).collect();
        all.retain(|worktree| worktree.folder.is_dir());
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }

    /// Held while one is made or removed, which git cannot do twice at once.
    fn lock(&self) -> Result<File, Error> {
        let lock = self.lock_file("")?;
        lock.lock()?;
        Ok(lock)
    }

    fn lock_file(&self, name: &str) -> Result<File, Error> {
        Ok(File::options().create(true).append(true).open(self.home.join(format!(".{name}.lock")))?)
    }
}

impl Worktree {
    /// Goes back to it, or makes it from the `HEAD` of the checkout at `from`.
    pub fn enter(self, from: &Path) -> Result<Visit, Error> {
        let _lock = self.all.lock()?;
        if !self.folder.join(".git").exists() {
            self.make(from)?;
        }
        let presence = self.all.lock_file(&self.name)?;
        presence.lock_shared()?;
        Ok(Visit { worktree: self, presence })
    }

    fn make(&self, from: &Path) -> Result<(), Error> {
        // git still knows of a folder that was deleted by hand.
        self.remove_folder(&[]).ok();
        let mut args = ["worktree", "add", "--quiet"].map(OsStr::new).to_vec();
        if self.has_branch() {
            args.extend([self.folder.as_os_str(), self.branch.as_ref()]);
        } else if git::exists(from, "HEAD") {
            args.extend(["-b".as_ref(), self.branch.as_ref(), self.folder.as_os_str(), "HEAD".as_ref()]);
        } else {
            return Err(Error::new(
                "a worktree starts from a commit, and this repository has none",
                "commit first",
            ));
        }
        git::ask(from, args).map(drop)
    }

    pub fn exists(&self) -> bool {
        self.folder.is_dir() || self.has_branch()
    }

    fn has_branch(&self) -> bool {
        git::exists(&self.all.project, &format!("refs/heads/{}", self.branch))
    }

    pub fn work(&self) -> Result<Work, Error> {
        Work::of(&self.all.project, &self.folder, &self.branch)
    }

    /// Removes the folder and the branch. Without `force`, it refuses if that would lose anything.
    pub fn remove(&self, force: bool) -> Result<(), Error> {
        let name = &self.name;
        let _lock = self.all.lock()?;
        if self.all.lock_file(name)?.try_lock().is_err() {
            return Err(Error::new(format!("a counsel is working in the worktree {name}"), "end it first"));
        }
        if !force {
            let work = self.work()?;
            if !work.is_empty() {
                let hint =
                    format!("merge what you want to keep from {}, or discard it with --force", work.tip);
                return Err(Error::new(format!("the worktree {name} holds {}", work.describe()), hint));
            }
        }
        let removed = self.remove_folder(if force { &["--force"] } else { &[] });
        if self.folder.exists() {
            removed?;
        }
        if self.has_branch() {
            git::ask(&self.all.project, ["branch", "--quiet", "-D", &self.branch])?;
        }
        Ok(())
    }

    fn remove_folder(&self, options: &[&str]) -> Result<String, Error> {
        let words = ["worktree", "remove"].into_iter().chain(options.iter().copied());
        git::ask(&self.all.project, words.map(OsStr::new).chain([self.folder.as_os_str()]))
    }
}

impl Visit {
    /// Removes the worktree if it holds nothing and nobody else is in it. Gives the work of one that stays.
    pub fn leave(&self) -> Result<Option<Work>, Error> {
        self.presence.unlock()?;
        let work = self.worktree.work()?;
        if work.is_empty() && self.worktree.remove(false).is_ok() {
            return Ok(None);
        }
        Ok(Some(work))
    }
}
