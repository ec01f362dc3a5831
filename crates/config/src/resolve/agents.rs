//! Agents from their built-in parts and their config.

use std::path::Path;

use indexmap::IndexMap;

use super::Gathered;
use super::rules::{Site, agent_rules, built_in, declared_agents, standing};
use crate::types::advisor::qualified;
use crate::types::raw::{RawAdvisor, RawAgent, RawConfig};
use crate::types::scalar::ShortOr;
use crate::{ADVISOR, AdvisorSettings, Agent, AgentMode, ConfigError, Environment, files};

pub fn resolve(
    environment: &Environment,
    root: &Path,
    gathered: &Gathered,
    config: &RawConfig,
    remembered_advisor: Option<&str>,
) -> Result<IndexMap<String, Agent>, ConfigError> {
    let folders = gathered.skills.iter().filter_map(|skill| skill.path.parent()).map(files::resolved);
    let open_folders: Vec<_> = folders.filter(|folder| !folder.starts_with(root)).collect();
    let site = Site { environment, root, open_folders: &open_folders };
    let fallback = remembered_advisor.filter(|_| config.agent.values().all(|agent| agent.advisor.is_none()));
    let unset = RawAgent::default();
    let resolve = |name: &str| {
        let raw = config.agent.get(name).unwrap_or(&unset);
        let mut agent = agent(config, name, raw);
        agent.rules = gathered.ceiling.apply(site, name, agent_rules(site, config, name));
        agent.advisor = match &raw.advisor {
            Some(ShortOr::Object(advisor)) => {
                Some(settings(advisor, remembered_advisor).ok_or_else(|| {
                    let hint = r#"add "model": "provider/model" to it, or set "advisor": false"#;
                    gathered.error(&["agent", name, "advisor"], "`model` is missing", hint)
                })?)
            }
            Some(ShortOr::Short(_)) => None,
            None => fallback.filter(|_| agent.is_selectable()).map(AdvisorSettings::with_model),
        };
        Ok((name.to_owned(), agent))
    };
    let mut agents: IndexMap<_, _> = declared_agents(config).map(resolve).collect::<Result<_, _>>()?;
    if let Some(start) = &gathered.ceiling.start {
        let (name, mut agent) = resolve(start)?;
        (agent.mode, agent.hidden) = (AgentMode::Primary, false);
        agents.insert(name, agent);
    }
    Ok(agents)
}

fn agent(config: &RawConfig, name: &str, raw: &RawAgent) -> Agent {
    let (mode, hidden) = standing(config, name);
    let (description, prompt) = built_in_texts(name);
    Agent {
        name: name.to_owned(),
        description: raw.description.as_deref().or(description).map(str::to_owned),
        mode,
        model: raw
            .model
            .as_deref()
            .map(|model| if name == ADVISOR { qualified(model) } else { model.to_owned() }),
        variant: raw.variant.clone(),
        prompt: raw.prompt.as_deref().or(prompt).map(|prompt| prompt.trim().to_owned()),
        temperature: raw.temperature,
        top_p: raw.top_p,
        steps: raw.steps,
        hidden,
        color: raw.color.clone(),
        options: raw.options.clone(),
        native: built_in(name).is_some(),
        ..Agent::default()
    }
}

/// The description and the prompt.
fn built_in_texts(name: &str) -> (Option<&'static str>, Option<&'static str>) {
    match name {
        "build" => (Some("Reads, edits and runs commands to get the work done."), None),
        "plan" => (
            Some("Studies the code and writes a plan. It changes nothing."),
            Some(include_str!("../../prompts/plan.md")),
        ),
        "general" => (Some("Carries out a self-contained task of several steps, edits included."), None),
        "explore" => (
            Some("Finds files and code, and answers questions about them. Say how thorough it should be."),
            Some(include_str!("../../prompts/explore.md")),
        ),
        ADVISOR => (Some("A second opinion from a stronger model, which can read the project."), None),
        _ => (None, None),
    }
}

fn settings(raw: &RawAdvisor, remembered: Option<&str>) -> Option<AdvisorSettings> {
    let defaults = AdvisorSettings::with_model(raw.model.as_deref().or(remembered)?);
    let mut checkpoints = raw.checkpoints.clone();
    checkpoints.sort();
    checkpoints.dedup();
    Some(AdvisorSettings {
        max_uses: raw.max_uses.unwrap_or(defaults.max_uses),
        max_tokens: raw.max_tokens.unwrap_or(defaults.max_tokens),
        caching: raw.caching,
        transport: raw.transport.unwrap_or(defaults.transport),
        checkpoints,
        budget: raw.budget,
        ..defaults
    })
}
