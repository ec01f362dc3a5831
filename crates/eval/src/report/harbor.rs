//! Reads Harbor's jobs. A job's own `result.json` pools set-ups, so each trial's is read.

use std::path::{Path, PathBuf};

use counsel_api::format::counted;
use counsel_api::{Error, Object, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::evidence::{Attempt, Contender, Evidence, Problem};
use crate::files::{self, At};
use crate::setup::{Pair, Setup};

/// Options of the adapter that say how counsel is installed, and not how it works.
const INSTALL_OPTIONS: [&str; 3] = ["binary", "skip_install", "version"];

#[derive(Deserialize)]
struct TrialResult {
    task_name: String,
    #[serde(default)]
    task_checksum: String,
    config: TrialConfig,
    agent_info: Value,
    #[serde(default)]
    reward_valid: bool,
    #[serde(default)]
    verifier_result: Value,
    #[serde(default)]
    agent_result: Value,
    #[serde(default)]
    agent_execution: Value,
    #[serde(default)]
    exception_info: Value,
    started_at: Option<String>,
}

#[derive(Deserialize)]
struct TrialConfig {
    agent: AgentConfig,
}

#[derive(Deserialize)]
struct AgentConfig {
    model_name: Option<String>,
    #[serde(default)]
    kwargs: Object,
}

/// What tells one set-up from another.
#[derive(PartialEq)]
struct Identity {
    agent: String,
    model: String,
    options: Object,
}

impl Evidence {
    pub fn from_harbor(jobs: &[PathBuf]) -> Result<Self> {
        let mut results = Vec::new();
        for job in jobs {
            results.extend(read_job(job)?);
        }
        results.sort_by(|(a, first), (b, second)| (&first.started_at, a).cmp(&(&second.started_at, b)));
        results.dedup_by(|(a, _), (b, _)| a == b);

        let mut evidence = Self::default();
        let (mut identities, mut versions) = (Vec::new(), Vec::new());
        for (_, result) in &results {
            place_of(&mut identities, result.identity());
            versions.push((&result.task_name, &result.task_checksum));
        }
        identities.sort_by_key(|identity| (identity.rank(), identity.name(), identity.model.clone()));
        versions.sort();
        versions.dedup();
        for (folder, result) in &results {
            let setup = place_of(&mut identities, result.identity());
            let task = place_of(&mut versions, (&result.task_name, &result.task_checksum));
            evidence.trials.push(result.attempt(setup, task, folder));
        }
        evidence.setups = contenders(&identities);
        for &(name, _) in &versions {
            evidence.tasks.push(Problem { name: name.clone(), statement: String::new() });
        }
        let edited = versions.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        if edited > 0 {
            let times = counted(edited, "time");
            evidence
                .caveats
                .push(format!("A task was edited between trials {times}, and each version counts apart."));
        }
        evidence
            .caveats
            .push("Unless the job closed the network, a model could have fetched later code.".to_owned());
        evidence.caveats.push("Harbor keeps no cost for an attempt that it retried, and no diff.".to_owned());
        Ok(evidence)
    }
}

fn read_job(job: &Path) -> Result<Vec<(PathBuf, TrialResult)>> {
    let hint = "name a job's folder, such as jobs/NAME, in which each trial has a result.json";
    let mut results = Vec::new();
    for folder in files::entries(&job.canonicalize().at(job).map_err(|error| error.with_hint(hint))?) {
        let file = folder.join("result.json");
        if file.is_file() {
            let result = serde_json::from_str(&files::read_text(&file).at(&file)?).map_err(|cause| {
                Error::invalid(format!("{} is not a trial's result: {cause}", file.display())).with_hint(hint)
            })?;
            results.push((folder, result));
        }
    }
    if results.is_empty() {
        return Err(Error::invalid(format!("{} holds no trial of Harbor's", job.display())).with_hint(hint));
    }
    Ok(results)
}

/// The index of `item`, which is added if it is new.
fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    if let Some(index) = list.iter().position(|known| *known == item) {
        return index;
    }
    list.push(item);
    list.len() - 1
}

/// Set-ups that share a name get their models beside it, and then a number if that is not enough.
fn contenders(identities: &[Identity]) -> Vec<Contender> {
    let mut contenders: Vec<Contender> = Vec::new();
    for identity in identities {
        let (mut name, models) = (identity.name(), identity.models());
        if identities.iter().any(|other| other.name() == name && other.models() != models) {
            name = format!("{name} ({})", models.join(" with "));
        }
        if contenders.iter().any(|earlier| earlier.name == name) {
            name = format!("{name} #{}", contenders.len() + 1);
        }
        contenders.push(Contender { name, models, config: identity.setup().map(|setup| setup.config) });
    }
    contenders
}

impl Identity {
    fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name)?.as_str()
    }

    fn name(&self) -> String {
        match self.option("setup") {
            Some(setup) => setup.rsplit('/').next().unwrap_or(setup).to_owned(),
            None if self.agent == "counsel" => "alone".to_owned(),
            None => self.agent.clone(),
        }
    }

    /// Built-in set-ups come first, in their usual order.
    fn rank(&self) -> usize {
        crate::setup::BUILT_IN.iter().take_while(|&&name| name != self.name()).count()
    }

    fn models(&self) -> Vec<String> {
        let (executor, advisor) = (self.model.as_str(), self.option("advisor").unwrap_or_default());
        let models = match self.name().as_str() {
            "alone" => [executor, ""],
            "strong" => [advisor, ""],
            _ => [executor, advisor],
        };
        models.into_iter().filter(|model| !model.is_empty()).map(str::to_owned).collect()
    }

    fn setup(&self) -> Option<Setup> {
        let pair = Pair { executor: self.model.clone(), advisor: self.option("advisor").map(str::to_owned) };
        Setup::built_in(&self.name(), &pair)
    }
}

impl TrialResult {
    fn identity(&self) -> Identity {
        let mut options = self.config.agent.kwargs.clone();
        options.retain(|name, _| !INSTALL_OPTIONS.contains(&name.as_str()));
        Identity {
            agent: self.agent_info["name"].as_str().unwrap_or("agent").to_owned(),
            model: self.config.agent.model_name.clone().unwrap_or_default(),
            options,
        }
    }

    fn attempt(&self, setup: usize, task: usize, folder: &Path) -> Attempt {
        let reward = self.verifier_result["rewards"]["reward"].as_f64();
        let time = |name: &str| self.agent_execution[name].as_str()?.parse::<Timestamp>().ok();
        let span = time("started_at").zip(time("finished_at"));
        Attempt {
            setup,
            task,
            solved: if self.reward_valid { Some(reward == Some(1.0)) } else { None },
            cost: self.agent_result["cost_usd"].as_f64(),
            partial: self.agent_result["metadata"]["partial"] == true,
            seconds: span.map(|(start, end)| end.duration_since(start).as_secs_f64()),
            ending: self.exception_info["exception_type"].as_str().map(str::to_owned),
            trajectory: folder.join("agent/trajectory.json"),
            output: folder.join("verifier/test-stdout.txt"),
            ..Attempt::default()
        }
    }
}
