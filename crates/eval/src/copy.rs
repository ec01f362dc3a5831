//! A fresh copy of a task's project: a new repository whose only commit holds the parent's files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use counsel_api::Result;
use tempfile::TempDir;

use crate::confine::{Confinement, Network, Ran};
use crate::data::Workshop;
use crate::files::{self, At};
use crate::git::{self, Change};
use crate::origin::Origin;
use crate::task::Task;
use crate::test_command::mentions;

/// The age of every copied file. Git and Python tell a changed file by its size and the second in which it was
/// written, so they could miss a quick edit to a new one.
const LONG_AGO: Duration = Duration::from_secs(1_000_000_000);
const SETUP_TIME: Duration = Duration::from_secs(30 * 60);
/// A set-up command with one of these words brings its own dependencies.
const INSTALLS: [&str; 8] = ["install", "i", "ci", "add", "sync", "venv", "virtualenv", "yarn"];
const AS_IT_IS: &str = "* -text -filter -ident -working-tree-encoding !diff\n";
const NEVER_A_CHANGE: &str = "__pycache__/\n*.pyc\n.pytest_cache/\nnode_modules\n.venv\n";

/// Where copies are made, and how their commands run.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub workshop: &'a Workshop,
    pub confinement: &'a Confinement,
    pub origin: &'a Origin,
}

pub struct WorkCopy<'a> {
    site: Site<'a>,
    /// Holds the project, and beside it what a trial must not reach.
    scratch: TempDir,
}

/// The files of a copy as they were before a trial, in a repository that the trial cannot change.
pub struct Baseline {
    repository: PathBuf,
    tree: String,
}

impl<'a> WorkCopy<'a> {
    /// The inner error is the run of a set-up command that failed.
    pub fn prepare(site: Site<'a>, task: &Task) -> Result<std::result::Result<Self, Ran>> {
        let copy = Self { site, scratch: site.workshop.scratch()? };
        files::copy_folder(&task.project(), &copy.root(), SystemTime::UNIX_EPOCH + LONG_AGO)?;
        copy.commit()?;
        files::copy_folder(&copy.root().join(".git"), &copy.beside("baseline"), SystemTime::now())?;
        if let Some(setup) = &task.recipe.setup_command {
            if !mentions(setup, &INSTALLS) {
                site.origin.lend_to(&copy.root())?;
            }
            let ran = site.confinement.run(setup, &copy.root(), Network::Open, SETUP_TIME)?;
            if !ran.passed() {
                return Ok(Err(ran));
            }
        }
        site.origin.lend_to(&copy.root())?;
        Ok(Ok(copy))
    }

    pub fn root(&self) -> PathBuf {
        self.beside("project")
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn run(&self, command: &str, limit: Duration) -> Result<Ran> {
        self.site.confinement.run(command, &self.root(), Network::Closed, limit)
    }

    pub fn add_tests(&self, task: &Task) -> Result<()> {
        files::overlay(&self.root(), &task.tests(), &task.recipe.deleted_tests)
    }

    /// Call it before the trial, so that what the set-up command made is no change of the trial's.
    pub fn baseline(&self) -> Result<Baseline> {
        let repository = self.beside("baseline");
        self.stage(&repository)?;
        let tree = git::output(&mut self.git(&repository, &["write-tree"]))?;
        Ok(Baseline { repository, tree: String::from_utf8_lossy(&tree).trim().to_owned() })
    }

    /// The files that differ from the baseline. Their diff goes to the file `diff`.
    pub fn changes(&self, baseline: &Baseline, diff: &Path) -> Result<Vec<Change>> {
        fs::create_dir_all(self.root()).at(&self.root())?;
        self.stage(&baseline.repository)?;
        let compare = |options: &[&str]| {
            let mut git =
                self.git(&baseline.repository, &["-c", "core.quotePath=false", "diff-index", "--cached"]);
            git.args(options).arg(&baseline.tree);
            git
        };
        git::output(compare(&["--patch"]).stdout(File::create(diff).at(diff)?))?;
        Ok(Change::parse(&git::output(&mut compare(&Change::FORMAT))?))
    }

    fn stage(&self, repository: &Path) -> Result<()> {
        let mut add = self.git(repository, &["add", "--all", "--ignore-errors"]);
        // Status 1 means that something could not be added, such as a repository with no commit.
        if add.output().map_err(git::cannot_start)?.status.code() > Some(1) {
            git::output(&mut add)?;
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let repository = self.root().join(".git");
        git::output(
            &mut self.git(&repository, &["-c", "init.defaultBranch=main", "init", "-q", "--template="]),
        )?;
        files::write(&repository.join("info/attributes"), AS_IT_IS)?;
        let mut ignored = NEVER_A_CHANGE.to_owned();
        for folder in &self.site.origin.dependencies {
            ignored += &format!("/{}\n", folder.display());
        }
        files::write(&repository.join("info/exclude"), ignored)?;
        // With every file counted as big, all go into one pack, which is much faster than a file for each.
        let add = ["-c", "core.bigFileThreshold=0", "-c", "core.compression=0", "add", "--all", "--force"];
        git::output(&mut self.git(&repository, &add))?;
        let mut commit =
            self.git(&repository, &["-c", "user.name=counsel", "-c", "user.email=counsel@localhost"]);
        git::output(commit.args([
            "-c",
            "maintenance.auto=false",
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            "Start",
        ]))?;
        Ok(())
    }

    /// Without the user's settings, whose hooks, filters and signing have no place here.
    fn git(&self, repository: &Path, arguments: &[&str]) -> Command {
        let mut git =
            git::command(&self.root(), &["-c", "core.excludesFile=/dev/null", "-c", "core.fsync=none"]);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_DIR", repository).env("GIT_WORK_TREE", self.root()).args(arguments);
        git
    }
}
