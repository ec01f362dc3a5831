//! A fresh copy of a task's project: a new repository whose only commit holds the parent's files.

mod ledger;
mod mirror;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use counsel_api::Result;
use tempfile::TempDir;

use self::ledger::Ledger;
use self::mirror::Mirror;
use crate::confine::{Confinement, Network, Ran};
use crate::data::Workshop;
use crate::files::{self, At};
use crate::git::Change;
use crate::launchers::BROKEN_TEST;
use crate::origin::Origin;
use crate::task::Task;
use crate::test_command::mentions;

const PROJECT: &str = "project";
const SETUP_TIME: Duration = Duration::from_secs(30 * 60);
/// A set-up command with one of these words brings its own dependencies.
const INSTALLS: [&str; 8] = ["install", "i", "ci", "add", "sync", "venv", "virtualenv", "yarn"];

/// Where copies are made, and how their commands run.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub workshop: &'a Workshop,
    pub confinement: &'a Confinement,
    pub origin: &'a Origin,
}

/// Makes one copy after another. Each takes over the files of the last that nothing touched, since writing and
/// deleting thousands of files would take longer than all else that counsel does for a trial.
pub struct Copier {
    mirror: Mirror,
    ledger: Ledger,
    /// Holds the last copy, and beside it what a trial must not reach.
    scratch: TempDir,
    /// The folder that the last copy was made from.
    source: PathBuf,
}

pub struct WorkCopy<'a> {
    confinement: &'a Confinement,
    copier: &'a Copier,
    task: &'a Task,
}

/// The files of a copy as they were before a trial.
pub struct Baseline(String);

impl Copier {
    pub fn new(workshop: &Workshop) -> Result<Self> {
        let (ledger, scratch) = (Ledger::new(workshop.scratch()?)?, workshop.scratch()?);
        Ok(Self { mirror: Mirror::default(), ledger, scratch, source: PathBuf::new() })
    }

    /// The inner error is the run of a set-up command that failed.
    pub fn prepare<'a>(
        &'a mut self,
        site: Site<'a>,
        task: &'a Task,
    ) -> Result<std::result::Result<WorkCopy<'a>, Ran>> {
        // In a new folder, the files are out of reach of a process that outlived its sandbox, and of what a tool
        // remembers by path.
        let last = std::mem::replace(&mut self.scratch, site.workshop.scratch()?);
        let root = self.scratch.path().join(PROJECT);
        // With no sandbox, a process could go on writing in a folder that was moved, so nothing is taken over.
        if site.confinement.is_sandboxed() {
            self.mirror.relocate(&last.path().join(PROJECT), &root)?;
        }
        // Such a process may also keep the last copy from being deleted, which harms no other.
        _ = files::remove(last.path());

        let written = self.mirror.reset(&task.project(), &root)?;
        if self.source != task.project() {
            self.ledger.commit(&root, &written, &site.origin.dependencies)?;
            self.source = task.project();
        }
        self.ledger.hand_out(&root)?;
        if let Some(setup) = &task.recipe.setup_command {
            if !mentions(setup, &INSTALLS) {
                site.origin.lend_to(&root)?;
            }
            let ran = site.confinement.run(setup, &root, Network::Open, SETUP_TIME)?;
            if !ran.passed() {
                return Ok(Err(ran));
            }
        }
        site.origin.lend_to(&root)?;
        Ok(Ok(WorkCopy { confinement: site.confinement, copier: self, task }))
    }
}

impl WorkCopy<'_> {
    pub fn root(&self) -> PathBuf {
        self.beside(PROJECT)
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.copier.scratch.path().join(name)
    }

    pub fn run(&self, command: &str, limit: Duration) -> Result<Ran> {
        self.confinement.run(command, &self.root(), Network::Closed, limit)
    }

    pub fn add_tests(&self) -> Result<()> {
        files::overlay(&self.root(), &self.task.tests(), &self.task.recipe.deleted_tests, |_| true)
    }

    pub fn add_solution(&self) -> Result<()> {
        files::overlay(&self.root(), &self.task.solution(), &self.task.recipe.deleted_code, |_| true)
    }

    /// Puts the commit's tests on top, and runs them as they are graded.
    pub fn grade(&self) -> Result<Ran> {
        self.add_tests()?;
        self.run(&self.task.grading_command(), self.task.time_limit())
    }

    /// Whether the command passes although these of the commit's test files cannot be loaded.
    pub fn passes_with_broken(&self, tests: &[String], limit: Duration) -> Result<bool> {
        self.add_tests()?;
        // A build tool that counts in seconds must take them for newer than what it has just built.
        let soon = SystemTime::now() + Duration::from_secs(1);
        for test in tests.iter().filter(|test| files::is_inside(Path::new(test))) {
            let path = self.root().join(test);
            files::write_script(&path, BROKEN_TEST)?;
            File::open(&path).and_then(|file| file.set_modified(soon)).at(&path)?;
        }
        Ok(self.run(&self.task.grading_command(), limit)?.passed())
    }

    /// Call it before the trial, so that what the set-up command made is no change of the trial's.
    pub fn baseline(&self) -> Result<Baseline> {
        let ledger = &self.copier.ledger;
        let is_set_up = self.task.recipe.setup_command.is_some();
        Ok(Baseline(if is_set_up { ledger.record(&self.root())? } else { ledger.start.clone() }))
    }

    /// The files that differ from the baseline. Their diff goes to the file `diff`.
    pub fn changes(&self, baseline: &Baseline, diff: &Path) -> Result<Vec<Change>> {
        fs::create_dir_all(self.root()).at(&self.root())?;
        self.copier.ledger.changes(&self.root(), &baseline.0, diff)
    }
}
