//! The agent, the executor and its variant: what the prompt asks for, else the agent's, else the session's last.

use counsel_api::{ErrorKind, Selection};
use counsel_config::{ADVISOR, Agent, AgentMode, Config};
use counsel_session::{Log, ModelRef, Summary};

use crate::error::{Error, Result};
use crate::models::{self, Target};

pub fn agent<'a>(
    config: &'a Config,
    selection: &Selection,
    last: &Summary,
    is_child: bool,
) -> Result<&'a Agent> {
    let fits =
        |agent: &Agent| if is_child { agent.name != ADVISOR } else { agent.mode != AgentMode::Subagent };
    let last = last.agent.as_ref().filter(|name| config.agent(name).is_some_and(fits));
    let name = selection.agent.as_ref().or(last).unwrap_or(&config.default_agent);
    let fault = match config.agent(name) {
        Some(agent) if fits(agent) => return Ok(agent),
        Some(_) => "is a subagent, and cannot run a session",
        None => "is unknown",
    };
    let selectable = config.agents.values().filter(|agent| agent.is_selectable());
    let known: Vec<&str> = selectable.map(|agent| agent.name.as_str()).collect();
    Err(Error::invalid(format!("The agent \"{name}\" {fault}. Choose from: {}.", known.join(", "))))
}

pub fn executor(
    config: &Config,
    agent: &Agent,
    selection: &Selection,
    last: &Summary,
    log: &Log,
) -> Result<Target> {
    if let Some(name) = selection.model.as_ref().or(agent.model.as_ref()) {
        return Ok(models::resolve(config, &models::parse(name)?)?);
    }
    if let Some(last) = &last.model {
        match models::resolve(config, last) {
            // An imported session may name a provider that only OpenCode has.
            Err(_) if is_imported(log) => {}
            found => return Ok(found?),
        }
    }
    let default =
        models::default_model(config).map_err(|error| Error { kind: ErrorKind::NoModel, ..error.into() })?;
    Ok(models::resolve(config, &default)?)
}

pub fn variant(agent: &Agent, selection: &Selection, last: &Summary, executor: &ModelRef) -> Option<String> {
    if let Some(variant) = selection.variant.as_ref().or(agent.variant.as_ref()) {
        return Some(variant.clone());
    }
    let keeps_model = selection.model.is_none() && last.model.as_ref() == Some(executor);
    if keeps_model { last.variant.clone() } else { None }
}

fn is_imported(log: &Log) -> bool {
    log.steps_from(0).iter().all(|step| step.start.protocol.is_none())
}
