//! Walks back from `HEAD`, and makes a task of each commit whose tests tell it from its parent.

mod history;
mod mined;
mod parted;
mod skip;
mod validate;
mod writer;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use counsel_api::{Error, Result};

use self::history::{Commit, History};
pub use self::mined::Mined;
use self::parted::Parted;
use self::skip::Skip;
use self::validate::{Sides, Validation, passing_before, validate};
use self::writer::Writer;
use crate::confine::Confinement;
use crate::copy::{Copier, Site};
use crate::digest::slug;
use crate::files::At;
use crate::git::Change;
use crate::host::Host;
use crate::origin::Origin;
use crate::task::{Recipe, Task};
use crate::test_command::{Runner, without_typescript};
use crate::test_files::TestFiles;

/// The most of a commit's diff that a model is shown: of one file, and of all.
const FILE_DIFF_BYTES: usize = 15_000;
const DIFF_BYTES: usize = 60_000;

pub struct MineOptions {
    pub test_command: String,
    pub setup_command: Option<String>,
    pub count: NonZeroUsize,
    pub test_globs: Vec<String>,
    /// The model that writes the statements.
    pub describe: Option<String>,
    pub image: Option<String>,
    pub time_limit: Option<Duration>,
}

impl MineOptions {
    pub const USUAL_COUNT: NonZeroUsize = NonZeroUsize::new(50).expect("it is not zero");

    pub fn new(test_command: String) -> Self {
        Self {
            test_command,
            setup_command: None,
            count: Self::USUAL_COUNT,
            test_globs: Vec::new(),
            describe: None,
            image: None,
            time_limit: None,
        }
    }
}

/// Sent before a commit's tests are run, and after each task.
pub struct MineProgress<'a> {
    pub commit: &'a str,
    pub subject: &'a str,
    pub is_task: bool,
    pub tasks: usize,
    pub cost: f64,
    pub time_left: Option<Duration>,
}

struct Miner<'a> {
    host: &'a Host,
    options: &'a MineOptions,
    history: History,
    test_files: TestFiles,
    site: Site<'a>,
    sides: Sides,
    writer: Option<Writer<'a>>,
    progress: &'a dyn Fn(MineProgress<'_>),
    started: Instant,
    /// How many commits there are to look at.
    length: usize,
    mined: Mined,
}

/// A cancel ends it early, with what it has found. A task that is there already is kept as the user left it.
pub fn mine(host: &Host, options: &MineOptions, progress: &dyn Fn(MineProgress<'_>)) -> Result<Mined> {
    if options.image.as_ref().is_some_and(|image| image.is_empty() || image.contains(char::is_whitespace)) {
        return Err(
            Error::invalid("--image is not the name of an image").with_hint("give one such as python:3.12")
        );
    }
    let history = History::open(&host.project.root)?;
    let test_files = TestFiles::new(&options.test_command, &options.test_globs)?;
    let workshop = host.data.lock()?;
    let origin = Origin::find(&host.project.root);
    let confinement = Confinement::new(host, &workshop, &[&origin])?;
    let site = Site { workshop: &workshop, confinement: &confinement, origin: &origin };
    let writer = options.describe.as_deref().map(|model| Writer::new(host, &workshop, model)).transpose()?;
    let sides = Sides { before: Copier::new(&workshop)?, after: Copier::new(&workshop)? };
    let commits = history.commits()?;
    let (started, length, mined) = (Instant::now(), commits.len(), Mined::default());
    let mut miner =
        Miner { host, options, history, test_files, site, sides, writer, progress, started, length, mined };

    let mut tasks = 0;
    for commit in &commits {
        let skip = miner.consider(commit);
        if host.cancel.is_cancelled() {
            return Ok(miner.mined);
        }
        let skip = skip?;
        miner.mined.commits.push((commit.id.clone(), skip));
        tasks += usize::from(skip.is_none());
        let has_failed = matches!(skip, Some(Skip::FailsAfter | Skip::SetupFails));
        if tasks >= options.count.get() || (has_failed && miner.mined.is_hopeless()) {
            break;
        }
    }
    miner.mined.is_cut_short = tasks < options.count.get() && miner.history.is_shallow()?;
    miner.mined.explain(&origin);
    Ok(miner.mined)
}

impl Miner<'_> {
    /// Makes the commit's task, or says why there is none.
    fn consider(&mut self, commit: &Commit) -> Result<Option<Skip>> {
        let parent = match commit.parents.as_slice() {
            [] => return Ok(Some(Skip::NoParent)),
            [parent] => parent,
            _ => return Ok(Some(Skip::Merge)),
        };
        let parted = Parted::new(self.history.changes(&commit.id)?, &self.test_files);
        if let Some(skip) = parted.obstacle(&self.options.test_command) {
            let is_inline = skip == Skip::NoTests && self.history.changes_inline_tests(&commit.id)?;
            return Ok(Some(if is_inline { Skip::InlineTests } else { skip }));
        }
        let message = self.history.message(&commit.id)?;
        if message.is_empty() && self.writer.is_none() {
            return Ok(Some(Skip::NoMessage));
        }
        let folder =
            self.host.data.tasks().join(format!("{}-{:.12}", slug(&self.site.origin.root), commit.id));
        let earlier = Task::load(&folder).ok();
        let scratch = self.site.workshop.scratch()?;
        let mut task = match &earlier {
            Some(earlier) if self.is_current(earlier) => earlier.clone(),
            _ => {
                self.tell(&commit.id, &message, false);
                let mut task = self.stage(scratch.path().join("task"), &commit.id, parent, &parted)?;
                if let Some(skip) = self.prove(&mut task)? {
                    return Ok(Some(skip));
                }
                task
            }
        };
        task.statement = match earlier {
            Some(earlier) if earlier.statement != message => earlier.statement,
            _ => self.statement(&commit.id, &message, &parted)?,
        };
        if task.folder == folder && self.options.image.is_none() {
            task.save_statement()?;
        } else {
            let usual = Runner::of(&self.options.test_command).image();
            task.save(self.options.image.as_deref().unwrap_or(usual))?;
        }
        if task.folder != folder {
            fs::create_dir_all(self.host.data.tasks()).at(&folder)?;
            if folder.exists() {
                fs::rename(&folder, scratch.path().join("replaced")).at(&folder)?;
            }
            fs::rename(&task.folder, &folder).at(&folder)?;
        }
        self.tell(&commit.id, &message, true);
        Ok(None)
    }

    fn is_current(&self, task: &Task) -> bool {
        let (recipe, options) = (&task.recipe, self.options);
        recipe.test_command == options.test_command
            && recipe.setup_command == options.setup_command
            && recipe.test_globs == options.test_globs
            && Path::new(&recipe.project) == self.site.origin.root
            && options.time_limit.is_none_or(|limit| whole_seconds(limit) == recipe.time_limit_sec)
            && task.require_whole().is_ok()
    }

    /// Writes the files of a task that is not yet proven.
    fn stage(&self, folder: PathBuf, commit: &str, parent: &str, parted: &Parted) -> Result<Task> {
        self.site.workshop.require_room()?;
        let recipe = Recipe {
            commit: commit.to_owned(),
            project: self.site.origin.root.to_string_lossy().into_owned(),
            test_command: self.options.test_command.clone(),
            tests: parted.runnable.clone(),
            setup_command: self.options.setup_command.clone(),
            test_globs: self.options.test_globs.clone(),
            deleted_tests: deleted(&parted.tests),
            deleted_code: deleted(&parted.code),
            ..Recipe::default()
        };
        let mut task = Task { folder, statement: String::new(), recipe };
        task.recipe.project_files = self.history.export(parent, &task.project(), None)?;
        task.recipe.test_files = self.history.export(commit, &task.tests(), Some(&parted.tests))?;
        task.recipe.solution_files = self.history.export(commit, &task.solution(), Some(&parted.code))?;
        Ok(task)
    }

    /// Runs the tests, and completes the recipe of a task that they prove.
    fn prove(&mut self, task: &mut Task) -> Result<Option<Skip>> {
        let mut validation = validate(self.site, &mut self.sides, task, self.options.time_limit)?;
        // A JavaScript project may have tests of its types, which are for another runner.
        if let Validation::Skipped(Skip::FailsAfter, _) = validation
            && let Some(tests) = without_typescript(&task.recipe.test_command, &task.recipe.tests)
        {
            task.recipe.tests = tests;
            validation = validate(self.site, &mut self.sides, task, self.options.time_limit)?;
        }
        match validation {
            Validation::Task { time_limit, tests_to_break } => {
                task.recipe.time_limit_sec = whole_seconds(time_limit);
                task.recipe.tests_to_break = tests_to_break;
            }
            Validation::Skipped(skip, ran) => {
                self.site.workshop.require_room()?;
                if let (None, Some(ran)) = (&self.mined.first_failure, ran) {
                    self.mined.first_failure = Some((task.recipe.commit.clone(), ran));
                }
                return Ok(Some(skip));
            }
        }
        task.keep_graders_files()?;
        task.recipe.passing_before = passing_before(self.site, &mut self.sides.before, task)?;
        Ok(None)
    }

    fn statement(&mut self, commit: &str, message: &str, parted: &Parted) -> Result<String> {
        let Some(writer) = &self.writer else { return Ok(message.to_owned()) };
        let mut prompt = format!("# The commit's message\n\n{message}\n");
        for (heading, changes) in [("tests", &parted.tests), ("fix", &parted.code)] {
            prompt += &format!("\n# The {heading}\n\n");
            let limit = prompt.len() + DIFF_BYTES / 2;
            for change in changes {
                if prompt.len() < limit && writer.may_read(&change.path) {
                    let diff = self.history.diff(commit, &change.path)?;
                    prompt += &diff[..diff.floor_char_boundary(FILE_DIFF_BYTES)];
                }
            }
        }
        let (statement, cost) = writer.write(&prompt)?;
        self.mined.cost += cost;
        Ok(statement)
    }

    fn tell(&self, commit: &str, message: &str, is_task: bool) {
        let tasks = self.mined.tasks() + usize::from(is_task);
        // It ends at enough tasks or at the first commit, whichever is nearer.
        let by_tasks = tasks as f64 / self.options.count.get() as f64;
        let done = by_tasks.max((self.mined.commits() + 1) as f64 / self.length as f64);
        let time_left = (tasks > 0).then(|| self.started.elapsed().mul_f64((1.0 - done).max(0.0) / done));
        let subject = message.lines().next().unwrap_or_default();
        (self.progress)(MineProgress { commit, subject, is_task, tasks, cost: self.mined.cost, time_left });
    }
}

fn deleted(changes: &[Change]) -> Vec<String> {
    changes.iter().filter(|change| change.is_deleted).map(Change::name).collect()
}

fn whole_seconds(time: Duration) -> u32 {
    time.as_secs_f64().ceil() as u32
}
