//! Runs the trials of a plan, several at once, until they are done or something stops them.

mod budget;
mod entry;
mod options;
mod plan;
mod rehearsal;
mod trial;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use counsel_api::{Error, Result};
use serde::Serialize;

use self::budget::Budget;
pub use self::options::RunOptions;
use self::plan::Job;
pub use self::plan::Plan;
use self::rehearsal::rehearse;
use self::trial::Trial;
use crate::copy::Copier;
use crate::results::{Record, State};
use crate::turn::Ending;

/// After this many faults in a row, the provider is taken to be down.
const FAULTS_IN_A_ROW: usize = 5;

/// Sent when a trial has ended.
pub struct RunProgress<'a> {
    pub task: &'a str,
    pub setup: &'a str,
    pub record: &'a Record,
    pub ended: usize,
    pub trials: usize,
    pub spent: f64,
    pub time_left: Duration,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    /// The trials that this run graded, and those that are still to run.
    pub finished: usize,
    pub left: usize,
    /// US dollars, with what went on trials that did not finish.
    pub cost: f64,
    pub partial: bool,
    pub reached_cap: bool,
    pub faults: Vec<Fault>,
    /// What stopped the whole run.
    #[serde(skip)]
    pub error: Option<Error>,
}

#[derive(Serialize)]
pub struct Fault {
    pub task: String,
    pub setup: String,
    pub message: String,
}

struct Run<'a> {
    plan: &'a Plan,
    budget: Budget,
    /// The index of the next job. A worker holds it while it waits for money, so jobs start in order.
    next: Mutex<usize>,
    tally: Mutex<Tally>,
    started: Instant,
    progress: &'a (dyn Fn(RunProgress<'_>) + Sync),
}

#[derive(Default)]
struct Tally {
    summary: RunSummary,
    ended: usize,
    faults_in_a_row: usize,
}

impl Plan {
    /// It first checks that the tasks still work, and tells `checking` the number of each, and of all.
    pub fn run(
        self,
        checking: &(dyn Fn(usize, usize) + Sync),
        progress: &(dyn Fn(RunProgress<'_>) + Sync),
    ) -> Result<RunSummary> {
        let workers = self.options.jobs.get().min(self.jobs.len());
        let copiers = || (0..workers).map(|_| Copier::new(&self.workshop)).collect::<Result<Vec<_>>>();
        // A trial's copy is never made from one that held the tests or the solution.
        let (players, mut graders) = (copiers()?, copiers()?);
        rehearse(&self, &mut graders, checking)?;
        self.roster.save(&self.host.data)?;
        let run = Run {
            plan: &self,
            budget: Budget::new(self.options.max_cost),
            next: Mutex::default(),
            tally: Mutex::default(),
            started: Instant::now(),
            progress,
        };
        std::thread::scope(|scope| {
            for (player, grader) in players.into_iter().zip(graders) {
                scope.spawn(|| run.work(player, grader));
            }
        });
        let mut summary = std::mem::take(&mut lock(&run.tally).summary);
        summary.left = self.jobs.len() - summary.finished;
        summary.cost = run.budget.spent();
        summary.reached_cap = run.budget.exhausted.is_cancelled() && summary.left > summary.faults.len();
        Ok(summary)
    }
}

impl Run<'_> {
    fn work(&self, mut player: Copier, mut grader: Copier) {
        while !self.plan.host.cancel.is_cancelled() {
            match self.next_trial(&mut player, &mut grader) {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => self.stop(error),
            }
        }
    }

    /// Returns whether there was one.
    fn next_trial(&self, player: &mut Copier, grader: &mut Copier) -> Result<bool> {
        let mut next = lock(&self.next);
        let Some(job) = self.plan.jobs.get(*next) else { return Ok(false) };
        *next += 1;
        let trial = self.trial(job);
        let mut record = if job.is_paid {
            drop(next);
            job.folder.record()?.unwrap_or_default()
        } else {
            // With no money left, a later job may still need only its grade.
            let Some(allowance) = self.budget.admit() else { return Ok(true) };
            drop(next);
            let (record, ending) =
                trial.play(player, &self.plan.options, allowance, &self.budget.exhausted)?;
            if let Ending::RefusedKey(message) = ending {
                let hint = "mend the key, and run again to continue";
                self.stop(Error::invalid(format!("a provider refused the key: {message}")).with_hint(hint));
            }
            record
        };
        if record.state == State::Ungraded {
            record = trial.grade(grader, record)?;
        }
        self.count(&trial, &record);
        Ok(true)
    }

    fn trial<'a>(&'a self, job: &'a Job) -> Trial<'a> {
        let plan = self.plan;
        let task = &plan.tasks[job.task];
        let site = plan.site(task);
        Trial { host: &plan.host, site, task, entrant: &plan.entrants[job.entrant], folder: &job.folder }
    }

    fn count(&self, trial: &Trial<'_>, record: &Record) {
        let (task, setup) = (trial.task.name(), &trial.entrant.setup.name);
        let mut tally = lock(&self.tally);
        tally.ended += 1;
        tally.summary.partial |= record.partial;
        if record.state.is_graded() {
            tally.summary.finished += 1;
            tally.faults_in_a_row = 0;
        } else if record.state == State::Fault {
            let message = record.ending.clone().unwrap_or_default();
            tally.summary.faults.push(Fault { task: task.clone(), setup: setup.clone(), message });
            tally.faults_in_a_row += 1;
        }
        let (ended, trials, spent) = (tally.ended, self.plan.jobs.len(), self.budget.spent());
        let time_left = self.started.elapsed().mul_f64((trials - ended) as f64 / ended as f64);
        (self.progress)(RunProgress { task: &task, setup, record, ended, trials, spent, time_left });
        let is_down = tally.faults_in_a_row >= FAULTS_IN_A_ROW;
        drop(tally);
        if is_down {
            let error =
                Error::internal(format!("a provider's fault ended {FAULTS_IN_A_ROW} trials in a row"));
            self.stop(error.with_hint("run again to continue when the provider is well"));
        }
    }

    /// Ends every trial. An error after that is only its consequence.
    fn stop(&self, error: Error) {
        let mut tally = lock(&self.tally);
        if !self.plan.host.cancel.is_cancelled() {
            tally.summary.error = Some(error);
            self.plan.host.cancel.cancel();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
