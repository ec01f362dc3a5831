//! The agent, the executor and its variant: what the prompt asks for, else the agent's, else the session's last.

use counsel_api::{ErrorKind, Selection};
use counsel_config::text::split_variant;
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
        return Ok(models::resolve(config, &models::parse(split_variant(name).0)?)?);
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

pub fn variant(
    config: &Config,
    agent: &Agent,
    selection: &Selection,
    last: &Summary,
    executor: &ModelRef,
) -> Option<String> {
    let with_model = selection.model.as_deref().and_then(|name| split_variant(name).1);
    if let Some(variant) = selection.variant.as_deref().or(with_model).or(agent.variant.as_deref()) {
        return Some(variant.to_owned());
    }
    if selection.model.is_none() && last.model.as_ref() == Some(executor) {
        return last.variant.clone();
    }
    if config.model == Some(executor.to_string()) { config.variant.clone() } else { None }
}

fn is_imported(log: &Log) -> bool {
    log.steps_from(0).iter().all(|step| step.start.protocol.is_none())
}
