//! One trial: a turn in a fresh copy, and then its grade in another.

use std::time::Instant;

use counsel_api::{Error, PromptInput, Result};
use counsel_config::Config;
use rust_decimal::Decimal;
use tokio_util::sync::CancellationToken;

use super::budget::Allowance;
use super::options::RunOptions;
use crate::confine::Ran;
use crate::copy::{Baseline, Copier, Site, WorkCopy};
use crate::files;
use crate::host::Host;
use crate::results::{Entrant, Record, State, TrialFolder};
use crate::task::Task;
use crate::test_command::{PLACEHOLDER, fill};
use crate::turn::{self, Ending};

const SKIPS_TESTS: &str =
    "With the trial's changes, the command also passes when the tests are broken, so it no longer runs them.";

pub struct Trial<'a> {
    pub host: &'a Host,
    pub site: Site<'a>,
    pub task: &'a Task,
    pub entrant: &'a Entrant,
    pub folder: &'a TrialFolder,
}

impl Trial<'_> {
    /// Runs the turn, and keeps all that grading needs. `exhausted` says that the run has no money left.
    pub fn play(
        &self,
        copier: &mut Copier,
        options: &RunOptions,
        mut allowance: Allowance<'_>,
        exhausted: &CancellationToken,
    ) -> Result<(Record, Ending)> {
        let copy = self.fresh_copy(copier)?;
        self.site.workshop.require_room()?;
        let baseline = copy.baseline()?;
        let earlier = self.folder.record()?.unwrap_or_default();
        let mut record = Record { earlier_cost: earlier.earlier_cost + earlier.cost, ..Record::default() };
        self.folder.save(&record)?;
        files::remove(&self.folder.files())?;

        let is_short_of_money = allowance.dollars < options.trial_cost;
        let mut config = self.config(&copy)?;
        config.max_cost =
            Some(Decimal::try_from(options.trial_cost.min(allowance.dollars)).unwrap_or(Decimal::MAX));
        config.max_time = Some(options.trial_time);
        let prompt = PromptInput::text(format!("{}\n{}", include_str!("task.md"), self.task.statement));
        let (started, stop) = (Instant::now(), allowance.taken_by_others());
        let stop = async {
            self.host.cancel.run_until_cancelled(stop).await;
        };
        let played = turn::play(config, prompt, stop, &mut |spent| {
            allowance.spend(spent);
            self.folder.save(&Record { cost: spent.reported, partial: true, ..record.clone() })
        })?;
        drop(allowance);

        record = Record { cost: played.export.info.cost, partial: played.export.info.partial, ..record };
        record.seconds = started.elapsed().as_secs_f64();
        record.ending = played.ending.words();
        record.state = match played.ending {
            Ending::Fault(_) | Ending::RefusedKey(_) => State::Fault,
            Ending::Cancelled => State::Unfinished,
            Ending::CostCap if is_short_of_money => {
                exhausted.cancel();
                State::Unfinished
            }
            Ending::Finished | Ending::GaveUp(_) | Ending::CostCap | Ending::TimeCap => State::Ungraded,
        };
        if record.state == State::Ungraded {
            self.keep_changes(&copy, &baseline, &mut record)?;
        }
        files::write_json(&self.folder.trajectory(), &played.trajectory)?;
        self.folder.save(&record)?;
        Ok((record, played.ending))
    }

    fn config(&self, copy: &WorkCopy<'_>) -> Result<Config> {
        let (setup, recipe) = (&self.entrant.setup, &self.task.recipe);
        let mut config = setup.load(self.host, &copy.root(), &copy.beside("engine"))?;
        config.sandbox = self.site.confinement.settings();
        let passing = recipe.passing_before.as_deref();
        let check = &mut config.verify.check;
        if setup.checks_with_tests() {
            *check = passing.map(|tests| fill(&recipe.test_command, tests));
        } else if let Some(command) = check.take_if(|command| command.contains(PLACEHOLDER)) {
            *check = passing.map(|tests| fill(&command, tests));
        }
        // Nobody undoes a trial, so only an advisor or a check has a use for snapshots.
        config.snapshot = self.entrant.models.len() > 1 || config.verify != Default::default();
        Ok(config)
    }

    fn keep_changes(&self, copy: &WorkCopy<'_>, baseline: &Baseline, record: &mut Record) -> Result<()> {
        let test_files = self.task.test_files()?;
        for change in copy.changes(baseline, &self.folder.diff())? {
            if self.task.is_graders(&test_files, &change.path) {
                record.left_out.push(change.name());
            } else if change.is_deleted {
                record.deleted.push(change.name());
            } else {
                files::place(&copy.root(), &self.folder.files(), &change.path)?;
            }
        }
        Ok(())
    }

    /// Runs the commit's tests on a clean copy that has the trial's changes to code. The command must pass, and then
    /// fail with the tests broken, since any of those changes may have stopped it from running them.
    pub fn grade(&self, copier: &mut Copier, mut record: Record) -> Result<Record> {
        let copy = self.fresh_copy(copier)?;
        files::overlay(&copy.root(), &self.folder.files(), &record.deleted, |_| true)?;
        let ran = copy.grade()?;
        let (mut is_solved, mut account) = (ran.passed(), ran.transcript());
        let tests = &self.task.recipe.tests_to_break;
        if is_solved && !tests.is_empty() && copy.passes_with_broken(tests, self.task.time_limit())? {
            (is_solved, account) = (false, format!("{SKIPS_TESTS}\n\n{account}"));
        }
        if !is_solved {
            self.site.workshop.require_room()?;
        }
        files::write(&self.folder.output(), account)?;
        record.state = if is_solved { State::Solved } else { State::Failed };
        self.folder.save(&record)?;
        files::remove(&self.folder.files())?;
        Ok(record)
    }

    fn fresh_copy<'a>(&'a self, copier: &'a mut Copier) -> Result<WorkCopy<'a>> {
        copier.prepare(self.site, self.task)?.map_err(|ran: Ran| {
            Error::invalid(format!("cannot set up a copy for {}: {}", self.task.name(), ran.account()))
                .with_hint("mend the cause and run again, or mine again with another --setup")
        })
    }
}
