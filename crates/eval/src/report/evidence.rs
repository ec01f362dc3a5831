//! The trials that a report is made from, whether counsel ran them or Harbor.

use std::path::PathBuf;

use counsel_api::{Error, Object, Result};

#[derive(Default)]
pub struct Evidence {
    /// The user's own words, which come before all else.
    pub label: Option<String>,
    pub(super) setups: Vec<Contender>,
    pub(super) tasks: Vec<Problem>,
    pub(super) trials: Vec<Attempt>,
    /// US dollars that went on attempts which a later one replaced.
    pub(super) replaced_cost: f64,
    /// What limits these results.
    pub(super) caveats: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Contender {
    pub name: String,
    pub models: Vec<String>,
    /// What selects it. Absent for an agent that is not counsel.
    pub config: Option<Object>,
}

pub struct Problem {
    pub name: String,
    /// Empty if it is not known.
    pub statement: String,
}

#[derive(Default)]
pub struct Attempt {
    pub setup: usize,
    pub task: usize,
    /// Absent if it did not finish, so that it counts neither way.
    pub solved: Option<bool>,
    /// US dollars, if known.
    pub cost: Option<f64>,
    pub partial: bool,
    pub seconds: Option<f64>,
    pub ending: Option<String>,
    pub left_out: Vec<String>,
    /// Files that it may have left.
    pub trajectory: PathBuf,
    pub diff: PathBuf,
    pub output: PathBuf,
}

impl Problem {
    pub fn title(&self) -> &str {
        self.statement.lines().next().unwrap_or(&self.name)
    }
}

impl Evidence {
    /// Keeps the set-ups of these names, or all if there is no name.
    pub fn only(mut self, names: &[String]) -> Result<Self> {
        if names.is_empty() {
            return Ok(self);
        }
        let mut kept = Vec::new();
        for name in names {
            let Some(index) = self.setups.iter().position(|it| it.name.eq_ignore_ascii_case(name.trim()))
            else {
                let known: Vec<&str> = self.setups.iter().map(|setup| setup.name.as_str()).collect();
                let error = Error::invalid(format!("there are no results for a set-up named `{name}`"));
                return Err(error.with_hint(format!("choose from {}", known.join(", "))));
            };
            if !kept.contains(&index) {
                kept.push(index);
            }
        }
        self.setups = kept.iter().map(|&index| self.setups[index].clone()).collect();
        for mut trial in std::mem::take(&mut self.trials) {
            if let Some(setup) = kept.iter().position(|&index| index == trial.setup) {
                trial.setup = setup;
                self.trials.push(trial);
            }
        }
        Ok(self)
    }

    /// For each task, the trials of each set-up.
    pub(super) fn grid(&self) -> Vec<Vec<Vec<&Attempt>>> {
        let mut grid = vec![vec![Vec::new(); self.setups.len()]; self.tasks.len()];
        for trial in &self.trials {
            grid[trial.task][trial.setup].push(trial);
        }
        grid
    }
}

/// How many trials of one task every set-up has finished.
pub fn shared_repeats(row: &[Vec<&Attempt>]) -> usize {
    row.iter().map(|trials| trials.iter().filter(|trial| trial.solved.is_some()).count()).min().unwrap_or(0)
}
