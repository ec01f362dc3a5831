//! The repository that no trial can reach. It gives each copy a new one, and tells what a trial changed.
//!
//! It outlasts a copy, so that git reads only the files in which one task differs from the last.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use counsel_api::Result;
use tempfile::TempDir;

use super::mirror::Mirror;
use crate::files::{self, At};
use crate::git::{self, Change};

const AS_IT_IS: &str = "* -text -filter -ident -working-tree-encoding !diff\n";
const NEVER_A_CHANGE: &str = "__pycache__/\n*.pyc\n.pytest_cache/\nnode_modules\n.venv\n";
const SETTINGS: [&str; 8] = [
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "core.fsync=none",
    "core.compression=0",
    "core.quotePath=false",
    "init.defaultBranch=main",
    "user.name=counsel",
    "user.email=counsel@localhost",
];

pub struct Ledger {
    /// Holds the ledger itself, and the repository that copies start from.
    folder: TempDir,
    /// The tree of the only commit in that repository.
    pub start: String,
}

impl Ledger {
    pub fn new(folder: TempDir) -> Result<Self> {
        let ledger = Self { folder, start: String::new() };
        init(&ledger.own())?;
        Ok(ledger)
    }

    /// Makes the files in `root` the commit that copies start from. `written` are those that are new since the last
    /// one, and `ignored` are folders whose content is never a change.
    pub fn commit(&mut self, root: &Path, written: &[PathBuf], ignored: &[PathBuf]) -> Result<()> {
        if !self.start.is_empty() {
            // All files have one age, so git could take a new file for the old one.
            self.forget_trial()?;
            let list = git::path_list(self.folder.path(), written)?;
            git::output(self.git(root, &["update-index", "--force-remove", "-z", "--stdin"]).stdin(list))?;
        }
        // With every file counted as big, all go into one pack, which is much faster than a file for each.
        git::output(&mut self.git(root, &["-c", "core.bigFileThreshold=0", "add", "--all", "--force"]))?;
        self.start = git::line(&mut self.git(root, &["write-tree"]))?;
        let commit = git::line(&mut self.git(root, &["commit-tree", "-m", "Start", &self.start]))?;

        let template = self.template();
        files::remove(&template)?;
        init(&template)?;
        // The ledger also has other tasks' files, so only what this commit holds goes into the pack.
        let wanted = git::input(self.folder.path(), format!("{commit}\n").as_bytes())?;
        let mut pack = self.git(root, &["pack-objects", "-q", "--revs", "--window=0"]);
        git::output(pack.arg(template.join("objects/pack/pack")).stdin(wanted))?;
        git::output(&mut plain_git(&template, &["update-ref", "HEAD", &commit]))?;
        fs::copy(self.own().join("index"), template.join("index")).at(&template)?;

        let mut exclude = NEVER_A_CHANGE.to_owned();
        for folder in ignored {
            exclude += &format!("/{}\n", folder.display());
        }
        files::write(&template.join("info/exclude"), &exclude)?;
        files::write(&self.own().join("info/exclude"), &exclude)
    }

    /// Gives the copy in `root` a repository of its own.
    pub fn hand_out(&self, root: &Path) -> Result<()> {
        self.forget_trial()?;
        Mirror::default().reset(&self.template(), &root.join(".git")).map(drop)
    }

    /// The tree of the files in `root` as they are now.
    pub fn record(&self, root: &Path) -> Result<String> {
        self.stage(root)?;
        git::line(&mut self.git(root, &["write-tree"]))
    }

    /// The files in `root` that differ from `tree`. Their diff goes to the file `diff`.
    pub fn changes(&self, root: &Path, tree: &str, diff: &Path) -> Result<Vec<Change>> {
        self.stage(root)?;
        let compare =
            |options: &[&str]| self.git(root, &[&["diff-index", "--cached"], options, &[tree]].concat());
        git::output(compare(&["--patch"]).stdout(File::create(diff).at(diff)?))?;
        Ok(Change::parse(&git::output(&mut compare(&Change::FORMAT))?))
    }

    fn stage(&self, root: &Path) -> Result<()> {
        let mut add = self.git(root, &["add", "--all", "--ignore-errors"]);
        // Status 1 means that something could not be added, such as a repository with no commit.
        if add.output().map_err(git::cannot_start)?.status.code() > Some(1) {
            git::output(&mut add)?;
        }
        Ok(())
    }

    fn forget_trial(&self) -> Result<()> {
        let index = self.own().join("index");
        files::remove(&index)?;
        fs::copy(self.template().join("index"), &index).map(drop).at(&index)
    }

    fn own(&self) -> PathBuf {
        self.folder.path().join("ledger/.git")
    }

    fn template(&self) -> PathBuf {
        self.folder.path().join("start/.git")
    }

    fn git(&self, root: &Path, arguments: &[&str]) -> Command {
        let mut git = plain_git(&self.own(), arguments);
        git.current_dir(root).env("GIT_WORK_TREE", root);
        git
    }
}

fn init(repository: &Path) -> Result<()> {
    files::write(&repository.join("info/attributes"), AS_IT_IS)?;
    git::output(&mut plain_git(repository, &["init", "-q", "--template="])).map(drop)
}

/// Without the user's settings, whose hooks, filters and signing have no place here.
fn plain_git(repository: &Path, arguments: &[&str]) -> Command {
    let mut git = git::command(repository.parent().unwrap_or(repository), &[]);
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_DIR", repository);
    // Without room to spare, glibc returns zlib's buffers to the kernel after each file, which is slow.
    git.env("MALLOC_TOP_PAD_", "4194304");
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    git
}
