//! What a run will do. Making a plan finds every mistake that can be found without running anything.

use std::collections::BTreeMap;
use std::path::Path;

use counsel_api::format::{counted, dollars, duration};
use counsel_api::{Error, Result};

use super::entry::enter;
use super::options::RunOptions;
use crate::confine::Confinement;
use crate::copy::Site;
use crate::data::Workshop;
use crate::host::Host;
use crate::origin::Origin;
use crate::results::{self, Entrant, Roster, State, TrialFolder};
use crate::setup::{BUILT_IN, Setup};
use crate::task::Task;
use crate::{installs, statistics};

pub struct Plan {
    pub(super) host: Host,
    pub(super) options: RunOptions,
    pub(super) workshop: Workshop,
    pub(super) confinement: Confinement,
    /// By the project that a task names.
    pub(super) origins: BTreeMap<String, Origin>,
    pub(super) tasks: Vec<Task>,
    pub(super) entrants: Vec<Entrant>,
    pub(super) roster: Roster,
    /// Those that are not graded yet, task by task.
    pub(super) jobs: Vec<Job>,
    graded: usize,
    spent_before: f64,
    pub warnings: Vec<String>,
}

pub(super) struct Job {
    pub task: usize,
    pub entrant: usize,
    pub folder: TrialFolder,
    /// Its turn is over, and only its grade is missing.
    pub is_paid: bool,
}

impl Plan {
    pub fn new(host: &Host, options: RunOptions) -> Result<Self> {
        if host.data.task_count() == 0 {
            let error = Error::invalid(format!("there are no tasks in {}", host.data.tasks().display()));
            return Err(error.with_hint("make some with `counsel eval mine --test COMMAND`"));
        }
        let workshop = host.data.lock()?;
        let mut tasks = Vec::new();
        let mut origins = BTreeMap::new();
        for folder in host.data.task_folders() {
            let task = Task::load(&folder)?;
            task.require_whole()?;
            let project = &task.recipe.project;
            origins.entry(project.clone()).or_insert_with(|| Origin::find(Path::new(project)));
            tasks.push(task);
        }
        // In the order of commit ids, the tasks before a stop are a fair sample of all projects and ages.
        tasks.sort_by(|a, b| a.recipe.commit.cmp(&b.recipe.commit));
        let entrants = entrants(host, &workshop, &options)?;
        let roster = roster(host, &workshop, &options, &entrants)?;

        // The working directory may be another clone of a project that was mined elsewhere.
        let here = if host.project.is_git { Origin::find(&host.project.root) } else { Origin::default() };
        let hidden: Vec<&Origin> = origins.values().chain([&here]).collect();
        let confinement = Confinement::new(host, &workshop, &hidden)?;
        let warnings = warnings(&origins, &confinement);
        let mut plan = Self {
            host: host.clone(),
            options,
            workshop,
            confinement,
            origins,
            tasks,
            entrants,
            roster,
            jobs: Vec::new(),
            graded: 0,
            spent_before: 0.0,
            warnings,
        };
        for task in 0..plan.tasks.len() {
            plan.add_jobs(task)?;
        }
        Ok(plan)
    }

    fn add_jobs(&mut self, task: usize) -> Result<()> {
        let (name, version) = (self.tasks[task].name(), self.tasks[task].version()?);
        for number in 1..=self.options.repeat.get() {
            for (index, entrant) in self.entrants.iter().enumerate() {
                if self.entrants[..index].iter().any(|earlier| earlier.key == entrant.key) {
                    continue;
                }
                let attempts = results::attempts(&self.host.data, entrant, &name, &version);
                let folder = TrialFolder(attempts.join(number.to_string()));
                let record = folder.record()?.unwrap_or_default();
                self.spent_before += record.cost + record.earlier_cost;
                if record.state.is_graded() {
                    self.graded += 1;
                } else {
                    self.jobs.push(Job {
                        task,
                        entrant: index,
                        folder,
                        is_paid: record.state == State::Ungraded,
                    });
                }
            }
        }
        Ok(())
    }

    pub(super) fn site(&self, task: &Task) -> Site<'_> {
        let origin = &self.origins[&task.recipe.project];
        Site { workshop: &self.workshop, confinement: &self.confinement, origin }
    }

    pub fn trials_left(&self) -> usize {
        self.jobs.len()
    }

    /// What will run, what it may cost, and what it can show.
    pub fn outline(&self) -> String {
        let (options, tasks) = (&self.options, counted(self.tasks.len(), "task"));
        let mut lines = vec![format!("{} to run, on {tasks}:", counted(self.jobs.len(), "trial"))];
        let width = self.entrants.iter().map(|entrant| entrant.setup.name.chars().count()).max().unwrap_or(0);
        for entrant in &self.entrants {
            lines.push(format!("  {:width$}  {}", entrant.setup.name, entrant.models.join(" with ")));
        }
        if self.graded > 0 {
            let (graded, spent) = (counted(self.graded, "finished trial"), dollars(self.spent_before));
            lines.push(format!("Earlier runs left {graded}, and spent {spent}."));
        }
        let (cap, cost, time) =
            (dollars(options.max_cost), dollars(options.trial_cost), duration(options.trial_time));
        lines.push(format!("This run stops at {cap}, and each trial at {cost} or {time}."));
        lines.push(match statistics::detectable_points(self.tasks.len()) {
            Some(points) => format!(
                "With {tasks}, it can detect a difference of about {points} points in the share solved."
            ),
            None => format!(
                "With {tasks}, it cannot reliably detect a difference of any size in the share solved."
            ),
        });
        lines.join("\n")
    }
}

fn entrants(host: &Host, workshop: &Workshop, options: &RunOptions) -> Result<Vec<Entrant>> {
    let mut setups: Vec<Setup> = Vec::new();
    for name in options.setups.iter().filter(|name| !name.trim().is_empty()) {
        let setup = Setup::named(name, &options.pair)?;
        match setups.iter().find(|earlier| earlier.name == setup.name) {
            None => setups.push(setup),
            Some(earlier) if earlier.file == setup.file => {}
            Some(_) => {
                let error = Error::invalid(format!("two set-ups are named {}", setup.name));
                return Err(error.with_hint("give the files different names"));
            }
        }
    }
    if setups.is_empty() {
        setups.extend(BUILT_IN.iter().filter_map(|name| Setup::built_in(name, &options.pair)));
    }
    setups.into_iter().map(|setup| enter(host, workshop, options, setup)).collect()
}

/// This run's set-ups, after those of earlier runs that would be the same if they ran now.
fn roster(host: &Host, workshop: &Workshop, options: &RunOptions, entrants: &[Entrant]) -> Result<Roster> {
    let earlier = Roster::load(&host.data)?;
    let mut pair = options.pair.clone();
    if pair.executor == earlier.pair.executor && pair.advisor.is_none() {
        pair.advisor = earlier.pair.advisor;
    }
    let mut roster = Roster { pair, entrants: Vec::new() };
    for entrant in earlier.entrants {
        let name = entrant.setup.file.as_deref().and_then(Path::to_str).unwrap_or(&entrant.setup.name);
        let now = Setup::named(name, &roster.pair).and_then(|setup| enter(host, workshop, options, setup));
        if now.is_ok_and(|now| now.key == entrant.key) {
            roster.entrants.push(entrant);
        }
    }
    for entrant in entrants {
        match roster.entrants.iter_mut().find(|earlier| earlier.setup.name == entrant.setup.name) {
            Some(earlier) => *earlier = entrant.clone(),
            None => roster.entrants.push(entrant.clone()),
        }
    }
    Ok(roster)
}

fn warnings(origins: &BTreeMap<String, Origin>, confinement: &Confinement) -> Vec<String> {
    let mut warnings = Vec::from_iter(confinement.caveat());
    for release in origins.values().filter_map(installs::release) {
        warnings.push(format!(
            "the project is installed in {}, where a trial can read a release that may hold the answers",
            release.display()
        ));
    }
    warnings
}
