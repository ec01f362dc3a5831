//! One task: a folder that Harbor can run, whose `task.toml` also holds what counsel needs to run it.

mod recipe;
mod scripts;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use counsel_api::{Error, Result};
use serde::Deserialize;

pub use self::recipe::Recipe;
use crate::digest::Digest;
use crate::files::{self, At};
use crate::launchers::is_launcher;
use crate::test_command::fill;
use crate::test_files::{Kind, TestFiles};

const STATEMENT: &str = "instruction.md";
const SETTINGS: &str = "task.toml";

#[derive(Clone, Debug)]
pub struct Task {
    pub folder: PathBuf,
    pub statement: String,
    pub recipe: Recipe,
}

#[derive(Deserialize)]
struct Settings {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    counsel: Recipe,
}

impl Task {
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |name| {
            files::read_text(&folder.join(name)).map_err(|cause| damaged(folder, format!("{name}: {cause}")))
        };
        let settings: Settings = toml::from_str(&read(SETTINGS)?)
            .map_err(|cause| damaged(folder, format!("{SETTINGS}: {}", cause.to_string().trim())))?;
        let statement = read(STATEMENT)?.trim().to_owned();
        if statement.is_empty() {
            return Err(damaged(folder, format!("{STATEMENT} is empty")));
        }
        Ok(Self { folder: folder.to_owned(), statement, recipe: settings.metadata.counsel })
    }

    /// Fails if the folder has lost files, which would fail every trial.
    pub fn require_whole(&self) -> Result<()> {
        for (folder, expected) in [
            (self.project(), self.recipe.project_files),
            (self.tests(), self.recipe.test_files),
            (self.solution(), self.recipe.solution_files),
        ] {
            let found = files::list(&folder)?.len();
            if found < expected {
                let name = folder.strip_prefix(&self.folder).unwrap_or(&folder).display();
                return Err(damaged(&self.folder, format!("{name} has {found} of its {expected} files")));
            }
        }
        if !self.folder.join(scripts::TEST).is_file() {
            return Err(damaged(&self.folder, format!("{} is missing", scripts::TEST)));
        }
        self.test_files().map_err(|error| damaged(&self.folder, error.message))?;
        Ok(())
    }

    /// Writes all but the project's files, the tests and the solution, which are there already.
    pub fn save(&self, image: &str) -> Result<()> {
        self.save_statement()?;
        files::write(&self.folder.join(SETTINGS), scripts::settings(&self.recipe)?)?;
        scripts::write(&self.folder, &self.recipe, image, |path| self.keeps_launcher(path))
    }

    /// Copies the files with which Harbor's grader undoes an agent's changes to the tests and to what runs them.
    pub fn keep_graders_files(&self) -> Result<()> {
        let test_files = self.test_files()?;
        files::overlay(&self.earlier_tests(), &self.project(), &[], |path| self.is_graders(&test_files, path))
    }

    pub fn save_statement(&self) -> Result<()> {
        files::write(&self.folder.join(STATEMENT), format!("{}\n", self.statement))
    }

    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The parent's files.
    pub fn project(&self) -> PathBuf {
        self.folder.join("environment/app")
    }

    /// The test files that the commit added or changed.
    pub fn tests(&self) -> PathBuf {
        self.folder.join("tests/files")
    }

    /// The parent's test files, and its launchers that the commit left alone.
    pub fn earlier_tests(&self) -> PathBuf {
        self.folder.join("tests/earlier")
    }

    /// The other files that the commit added or changed.
    pub fn solution(&self) -> PathBuf {
        self.folder.join("solution/files")
    }

    pub fn test_files(&self) -> Result<TestFiles> {
        TestFiles::new(&self.recipe.test_command, &self.recipe.test_globs)
    }

    /// Whether grading leaves out a trial's change to this file.
    pub fn is_graders(&self, test_files: &TestFiles, path: &Path) -> bool {
        test_files.kind(&path.to_string_lossy()) != Kind::Code || self.keeps_launcher(path)
    }

    /// A launcher that the commit changed may hold a part of the fix, so that one is the trial's to change.
    fn keeps_launcher(&self, path: &Path) -> bool {
        is_launcher(&self.project(), path) && !self.fixes(path)
    }

    /// Whether the commit's solution changes this file.
    fn fixes(&self, path: &Path) -> bool {
        let is_deleted = self.recipe.deleted_code.iter().any(|deleted| Path::new(deleted) == path);
        is_deleted || self.solution().join(path).symlink_metadata().is_ok()
    }

    pub fn grading_command(&self) -> String {
        fill(&self.recipe.test_command, &self.recipe.tests)
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.recipe.time_limit_sec.into())
    }

    /// Changes when the statement, the tests or the commands are edited, so that old results no longer count.
    pub fn version(&self) -> Result<String> {
        let mut digest = Digest::default();
        digest.add(&self.statement);
        digest.add(self.grading_command());
        digest.add(self.recipe.setup_command.as_deref().unwrap_or_default());
        for path in files::list(&self.tests())? {
            digest.add(path.as_os_str().as_encoded_bytes());
            let file = self.tests().join(path);
            if !file.is_symlink() {
                digest.add(fs::read(&file).at(&file)?);
            }
        }
        Ok(digest.finish())
    }
}

fn damaged(folder: &Path, why: impl Display) -> Error {
    Error::invalid(format!("the task in {} is damaged: {why}", folder.display()))
        .with_hint("run `counsel eval mine` again to rebuild it, or delete that folder")
}
