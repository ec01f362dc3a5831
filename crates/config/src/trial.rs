//! The config of an evaluation's trial: the user's providers, instructions and rules, with a set-up in place of
//! their own models and advisor.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::config::Config;
use crate::environment::Environment;
use crate::error::ConfigError;
use crate::json::{self, Object};
use crate::layer::Layer;
use crate::load::gather;
use crate::mode::{self, Mode};
use crate::project::Project;
use crate::reader::{Owner, Reader};
use crate::stack::Stack;
use crate::types::agent::ADVISOR;
use crate::{resolve, sources};

/// The keys of the user's and the project's config that hold in a trial.
const KEPT: [&str; 14] = [
    "provider",
    "enabled_providers",
    "disabled_providers",
    "policies",
    "instructions",
    "agent",
    "permission",
    "permissions",
    "tools",
    "subagent_depth",
    "shell",
    "sandbox",
    "compaction",
    "tool_output",
];
/// The keys of an agent that choose who answers.
const AGENTS_MODELS: [&str; 4] = ["model", "variant", "fallback", "advisor"];
/// What these start runs outside the sandbox, so a set-up cannot have them either.
const UNCONFINED: [&str; 2] = ["mcp", "hooks"];

pub struct Trial<'a> {
    /// The copy of the project that it works in. No config is read from there.
    pub root: &'a Path,
    /// Stands in for counsel's data folder and for the temporary one.
    pub scratch: &'a Path,
    /// The set-up's file or name, and its text.
    pub source: &'a Path,
    pub text: &'a str,
}

/// `directory` is the user's own, as for [`load`](crate::load::load). The result never goes stale.
pub fn load(
    environment: &Environment,
    directory: &Path,
    trust_for_this_run: bool,
    trial: &Trial<'_>,
) -> Result<Config, ConfigError> {
    let users_project = Project::find(directory)?;
    let mut users_reader = Reader::new(environment, &users_project);
    let mut gathered = gather(&mut users_reader, trust_for_this_run)?;
    let mut layers = gathered.stack.layers;
    for layer in &mut layers {
        keep_what_applies(&mut layer.value);
    }

    let (environment, project) = (environment.apart(trial.scratch), Project::find(trial.root)?);
    let mut reader = Reader::new(&environment, &project);
    reader.inserted = users_reader.inserted;
    reader.named_files = users_reader.named_files;
    let mut setup = Layer::from_json(trial.source, trial.text, false)?;
    let mode = take_mode(&mut setup)?;
    setup.value.retain(|key, _| !UNCONFINED.iter().any(|name| key.eq_ignore_ascii_case(name)));
    layers.push(reader.finish(setup, Owner::User)?);
    gathered.stack = Stack::new(layers);
    gathered.skills = sources::user_skills(&mut reader, &gathered.stack.merged);
    gathered.trusted_links.clear();

    let config = resolve::config(reader, gathered)?;
    // A trial always has a cap on its cost.
    let config = config.under_cap().unwrap_or(config);
    Ok(Config { fixed_mode: Some(mode), watched: Default::default(), ..config })
}

fn keep_what_applies(config: &mut Object) {
    config.retain(|key, _| KEPT.contains(&key.as_str()));
    drop_advisor_rules(config);
    if let Some(Value::Object(agents)) = config.get_mut("agent") {
        agents.shift_remove(ADVISOR);
    }
    for agent in json::objects_in(config, "agent") {
        agent.retain(|key, _| !AGENTS_MODELS.contains(&key.as_str()));
        drop_advisor_rules(agent);
    }
}

fn drop_advisor_rules(owner: &mut Object) {
    for key in ["permission", "permissions", "tools"] {
        match owner.get_mut(key) {
            Some(Value::Object(rules)) => drop(rules.shift_remove(ADVISOR)),
            Some(Value::Array(rules)) => rules.retain(|rule| rule["action"] != ADVISOR),
            _ => {}
        }
    }
}

fn take_mode(setup: &mut Layer) -> Result<Mode, ConfigError> {
    let Some(value) = json::take(&mut setup.value, mode::KEY) else { return Ok(Mode::Off) };
    Mode::deserialize(value).map_err(|cause| {
        ConfigError::new(setup.place(&[mode::KEY]), format!("{}: {cause}", mode::KEY), "correct the value")
    })
}
