//! Reads the trials that `counsel eval run` left.

use counsel_api::{Error, Result};

use super::evidence::{Attempt, Contender, Evidence, Problem};
use crate::data::Data;
use crate::files;
use crate::results::{self, Entrant, Record, Roster, State, TrialFolder};
use crate::task::Task;
use crate::test_command::fill;

impl Evidence {
    /// The latest run's set-ups, on the tasks as they are now.
    pub fn from_data(data: &Data) -> Result<Self> {
        let roster = Roster::load(data)?;
        if roster.entrants.is_empty() {
            let error = Error::invalid(format!("there are no results in {}", data.folder().display()));
            return Err(error.with_hint("run trials with `counsel eval run`, or start with `counsel eval`"));
        }
        let mut evidence = Self::default();
        let mut test_commands = Vec::new();
        for folder in data.task_folders() {
            let task = Task::load(&folder)?;
            let version = task.version()?;
            for (setup, entrant) in roster.entrants.iter().enumerate() {
                let mut folders = files::entries(&results::attempts(data, entrant, &task.name(), &version));
                folders.sort_by_key(|folder| folder.as_os_str().len());
                for folder in folders.into_iter().filter(|folder| folder.is_dir()).map(TrialFolder) {
                    let Some(record) = folder.record()? else { continue };
                    evidence.replaced_cost += record.earlier_cost;
                    evidence.trials.push(attempt(setup, evidence.tasks.len(), &folder, record));
                }
            }
            evidence.tasks.push(Problem { name: task.name(), statement: task.statement });
            test_commands.push(task.recipe.test_command);
        }
        test_commands.dedup();
        evidence.setups = roster.entrants.iter().map(|entrant| contender(entrant, &test_commands)).collect();
        if roster.entrants.iter().any(|entrant| !entrant.sandboxed) {
            let caveat =
                "Trials ran with no sandbox, so a model could have read the answers or used the network.";
            evidence.caveats.push(caveat.to_owned());
        }
        Ok(evidence)
    }
}

fn contender(entrant: &Entrant, test_commands: &[String]) -> Contender {
    let mut config = entrant.setup.config.clone();
    if let Some(verify) = config.get_mut("verify").and_then(|verify| verify.as_object_mut()) {
        if let (true, [command]) = (entrant.setup.checks_with_tests(), test_commands) {
            verify.insert("check".into(), command.as_str().into());
        }
        if let Some(serde_json::Value::String(check)) = verify.get_mut("check") {
            *check = fill(check, &[]);
        }
    }
    Contender { name: entrant.setup.name.clone(), models: entrant.models.clone(), config: Some(config) }
}

fn attempt(setup: usize, task: usize, folder: &TrialFolder, record: Record) -> Attempt {
    Attempt {
        setup,
        task,
        solved: if record.state.is_graded() { Some(record.state == State::Solved) } else { None },
        cost: Some(record.cost),
        partial: record.partial,
        seconds: Some(record.seconds),
        ending: record.ending,
        left_out: record.left_out,
        trajectory: folder.trajectory(),
        diff: folder.diff(),
        output: folder.output(),
    }
}
