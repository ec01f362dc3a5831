//! Which paths git ignores: the rules, and the tracked files that no rule overrides.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::{self, Git};
use super::layout::{bytes, stamp};
use crate::process;

/// Holds the stamp of the user's index and then its paths, all ended by NUL.
pub const TRACKED: &str = "tracked";

/// The rules that apply in one folder, the innermost last.
#[derive(Clone)]
pub struct Rules(Vec<Arc<Gitignore>>);

/// The files in the user's index, which are listed when first needed.
pub struct Tracked<'a> {
    git: &'a Git,
    root: &'a Path,
    /// Sorted.
    paths: OnceLock<Vec<Vec<u8>>>,
}

impl Rules {
    /// Those that come before any `.gitignore`.
    pub fn of_repository(root: &Path) -> Self {
        let own = git_folder(root);
        let shared = follow(&own, "commondir").unwrap_or(own);
        let (global, _) = GitignoreBuilder::new(root).build_global();
        Self(vec![global.into(), read_rules(root, &shared.join("info/exclude")).into()])
    }

    pub fn add_those_of(&mut self, folder: &Path) {
        self.0.push(read_rules(folder, &folder.join(".gitignore")).into());
    }

    pub fn ignore(&self, absolute: &Path, is_dir: bool) -> bool {
        for rules in self.0.iter().rev() {
            let verdict = rules.matched(absolute, is_dir);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

impl<'a> Tracked<'a> {
    pub fn new(git: &'a Git, root: &'a Path) -> Self {
        Self { git, root, paths: OnceLock::new() }
    }

    /// Whether the user's repository tracks `path` or something below it.
    pub fn holds(&self, path: &Path) -> bool {
        let tracked = self.paths.get_or_init(|| self.list().unwrap_or_default());
        let first_from =
            |start: &[u8]| tracked.get(tracked.partition_point(|other| other.as_slice() < start));
        let folder = [bytes(path), b"/"].concat();
        first_from(bytes(path)).is_some_and(|first| first == bytes(path))
            || first_from(&folder).is_some_and(|first| first.starts_with(&folder))
    }

    /// git is asked only when the user's index has changed.
    fn list(&self) -> Option<Vec<Vec<u8>>> {
        let index = git_folder(self.root).join("index").metadata().ok()?;
        let heading = format!("{}\0", stamp(&index)).into_bytes();
        let mut saved = fs::read(self.git.folder.join(TRACKED)).unwrap_or_default();
        if !saved.starts_with(&heading) {
            let mut command = process::git();
            // The repository's config could name a program to run as its file monitor.
            command.current_dir(self.root).args(["-c", "core.fsmonitor=", "ls-files", "-z"]);
            saved = [heading, git::start(&mut command).and_then(git::finish).ok()?].concat();
            self.git.replace(TRACKED, &saved).ok();
        }
        let paths = saved.split(|&byte| byte == 0).skip(1).filter(|path| !path.is_empty());
        Some(paths.map(<[u8]>::to_vec).collect())
    }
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
fn git_folder(root: &Path) -> PathBuf {
    follow(root, ".git").unwrap_or_else(|| root.join(".git"))
}

fn follow(base: &Path, file: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(base.join(file)).ok()?;
    Some(base.join(text.trim_start_matches("gitdir:").trim()))
}
