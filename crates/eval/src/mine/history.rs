//! Reads commits from the user's repository, and changes nothing in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use counsel_api::{Error, Result};

use crate::files::{self, At};
use crate::git::{self, Change};

/// A line that starts a test inside a source file: Rust's, Zig's, Vitest's, or a doctest.
const INLINE_TEST: &str = r#"#\[(tokio::)?test|^ *>>> |import\.meta\.vitest|^test ""#;

/// They make a checkout the same on every machine, and keep it from writing to the repository.
const CHECKOUT_SETTINGS: [&str; 10] = [
    "core.autocrlf=false",
    "core.eol=lf",
    "core.symlinks=true",
    "core.protectNTFS=false",
    "core.attributesFile=/dev/null",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
];

pub struct History {
    root: PathBuf,
    repository: PathBuf,
    /// The keys that define the user's filters, which could fetch or decrypt files.
    filters: Vec<String>,
}

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
}

impl History {
    pub fn open(root: &Path) -> Result<Self> {
        if !root.join(".git").exists() {
            let error = Error::invalid(format!("{} is not in a git repository", root.display()));
            return Err(error.with_hint("run it in a project whose commits can become tasks"));
        }
        let repository = git::output(&mut git::command(root, &["rev-parse", "--absolute-git-dir"]))?;
        let repository = git::path(repository.strip_suffix(b"\n").unwrap_or(&repository));
        if git::text(root, &["rev-parse", "--verify", "HEAD"]).is_err() {
            let error = Error::invalid("the project has no commit yet");
            return Err(error.with_hint("tasks are made from commits that change both tests and code"));
        }
        // git fails when no key matches.
        let filters =
            git::text(root, &["config", "--name-only", "--get-regexp", r"^filter\."]).unwrap_or_default();
        Ok(Self { root: root.to_owned(), repository, filters: filters.lines().map(str::to_owned).collect() })
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(git::text(&self.root, &["rev-parse", "--is-shallow-repository"])?.trim() == "true")
    }

    /// From `HEAD` back.
    pub fn commits(&self) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        for line in git::text(&self.root, &["rev-list", "--parents", "HEAD", "--"])?.lines() {
            let mut ids = line.split(' ').map(str::to_owned);
            commits.push(Commit { id: ids.next().unwrap_or_default(), parents: ids.collect() });
        }
        Ok(commits)
    }

    pub fn changes(&self, commit: &str) -> Result<Vec<Change>> {
        let mut diff = git::command(&self.root, &["diff-tree", "-r", "--no-commit-id"]);
        Ok(Change::parse(&git::output(diff.args(Change::FORMAT).arg(commit))?))
    }

    pub fn changes_inline_tests(&self, commit: &str) -> Result<bool> {
        let search = ["diff-tree", "-r", "--no-commit-id", "--name-only", "-G", INLINE_TEST, commit];
        Ok(!git::text(&self.root, &search)?.is_empty())
    }

    pub fn diff(&self, commit: &str, path: &Path) -> Result<String> {
        let mut diff = git::command(&self.root, &["diff-tree", "--patch", "--no-commit-id", commit, "--"]);
        Ok(String::from_utf8_lossy(&git::output(diff.arg(path))?).into_owned())
    }

    /// The commit's message without its trailers.
    pub fn message(&self, commit: &str) -> Result<String> {
        let show = ["rev-list", "-1", "--encoding=UTF-8", "--format=%x00%B%x00%(trailers)", commit, "--"];
        let shown = git::text(&self.root, &show)?.replace("\r\n", "\n");
        let mut fields = shown.split('\0').skip(1).map(str::trim);
        let (message, trailers) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        Ok(message.strip_suffix(trailers).unwrap_or(message).trim().to_owned())
    }

    /// Checks the commit's files out into a new folder, and counts them: all, or those that `changes` left. `git
    /// archive` would leave out what `export-ignore` names, which is often the tests.
    pub fn export(&self, commit: &str, folder: &Path, changes: Option<&[Change]>) -> Result<usize> {
        fs::create_dir_all(folder).at(folder)?;
        let index = folder.with_extension("index");
        git::output(self.git_in(folder, &index).args(["read-tree", commit]))?;
        let mut checkout = self.git_in(folder, &index);
        checkout.args(["checkout-index", "--force"]);
        if let Some(changes) = changes {
            let paths: Vec<PathBuf> =
                changes.iter().filter(|it| !it.is_deleted).map(|it| it.path.clone()).collect();
            checkout.args(["-z", "--stdin"]).stdin(git::path_list(folder, &paths)?);
        } else {
            checkout.arg("--all");
        }
        git::output(&mut checkout)?;
        files::remove(&index)?;
        Ok(files::list(folder)?.len())
    }

    /// git on the user's commits, with another work tree and index than theirs.
    fn git_in(&self, folder: &Path, index: &Path) -> Command {
        let mut git = git::command(folder, &[]);
        git.env("GIT_DIR", &self.repository).env("GIT_WORK_TREE", folder).env("GIT_INDEX_FILE", index);
        let no_filters = self.filters.iter().map(|key| format!("{key}="));
        for setting in CHECKOUT_SETTINGS.map(str::to_owned).into_iter().chain(no_filters) {
            git.arg("-c").arg(setting);
        }
        git
    }
}
