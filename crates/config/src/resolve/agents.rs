//! Agents from their built-in parts and their config.

use indexmap::IndexMap;

use super::gathered::Gathered;
use crate::error::ConfigError;
use crate::files;
use crate::permission::Rule;
use crate::reader::Reader;
use crate::remembered::Remembered;
use crate::rules::agent::{
    Site, agent_rules, built_in, declared_agents, own_folders, standing, starting_agent,
};
use crate::skill::Skill;
use crate::types::advisor::Caching;
use crate::types::advisor::{AdvisorSettings, qualified};
use crate::types::agent::{ADVISOR, Agent, AgentMode};
use crate::types::raw::{RawAdvisor, RawAgent, RawConfig};

/// If that agent's file is broken, this fails: no session starts under other rules than the user wrote.
pub fn default_agent(
    reader: &Reader<'_>,
    gathered: &Gathered,
    config: &RawConfig,
) -> Result<String, ConfigError> {
    let found = gathered.restraints.ceiling.start.as_deref().or(starting_agent(config));
    if let Some(error) = found.or(config.default_agent.as_deref()).and_then(|name| fault_of(reader, name)) {
        return Err(error.clone());
    }
    match (found, &config.default_agent) {
        (Some(name), _) => Ok(name.to_owned()),
        (None, Some(name)) => {
            let message = format!("{name:?} is not an enabled agent that can run a session");
            Err(gathered.stack.error(
                &["default_agent"],
                &message,
                "name an agent whose mode is `primary` or `all`",
            ))
        }
        (None, None) => {
            let hint = "enable one whose mode is `primary` or `all`";
            Err(gathered.stack.error(&["agent"], "no agent can run a session", hint))
        }
    }
}

fn fault_of<'a>(reader: &'a Reader<'_>, name: &str) -> Option<&'a ConfigError> {
    reader.broken_agents.iter().find(|(broken, _)| broken == name).map(|(_, error)| error)
}

pub fn resolve(
    reader: &mut Reader<'_>,
    gathered: &Gathered,
    config: &RawConfig,
    skills: &IndexMap<String, Skill>,
    remembered: &Remembered,
) -> Result<IndexMap<String, Agent>, ConfigError> {
    if config.agent.get(ADVISOR).is_some_and(|advisor| advisor.disable) {
        let message =
            r#"agent.advisor.disable is ignored: "permission": {"advisor": "deny"} stops consultations"#;
        reader.notices.add(&gathered.stack.place(&["agent", ADVISOR, "disable"]), message.into());
    }
    let root = &reader.project.root;
    let folders = gathered.skills.iter().filter_map(|skill| skill.path.parent()).map(files::resolved);
    let mut open_folders = own_folders(reader.environment);
    open_folders.extend(folders.filter(|folder| !folder.starts_with(root)));
    let site = Site { environment: reader.environment, root, open_folders: &open_folders };
    let resolver = Resolver { site, gathered, config, skills, remembered };

    let mut agents = IndexMap::new();
    for name in declared_agents(config) {
        let mut agent = resolver.agent(name)?;
        // Its broken file may hold denials, so it gets no tools. Only those that counsel itself needs remain.
        if fault_of(reader, name).is_some() {
            if !matches!(name, ADVISOR | "compaction" | "title" | "summary") {
                continue;
            }
            agent.rules.push(Rule::firm("*", "*", Vec::new()));
        }
        agents.insert(name.to_owned(), agent);
    }
    if let Some(start) = &gathered.restraints.ceiling.start {
        agents.insert(
            start.clone(),
            Agent { mode: AgentMode::Primary, hidden: false, ..resolver.agent(start)? },
        );
    }
    Ok(agents)
}

struct Resolver<'a> {
    site: Site<'a>,
    gathered: &'a Gathered,
    config: &'a RawConfig,
    skills: &'a IndexMap<String, Skill>,
    remembered: &'a Remembered,
}

impl Resolver<'_> {
    fn agent(&self, name: &str) -> Result<Agent, ConfigError> {
        let restraints = &self.gathered.restraints;
        let unset = RawAgent::default();
        let raw = self.config.agent.get(name).unwrap_or(&unset);
        let mut agent = described(self.config, name, raw);
        agent.rules = restraints.ceiling.apply(self.site, name, agent_rules(self.site, self.config, name));
        for skill in self.skills.values().filter(|skill| !skill.for_model) {
            agent.rules.push(Rule::firm("skill", &skill.name, Vec::new()));
        }
        let own_budget = raw.advisor().and_then(|advisor| advisor.budget);
        agent.budget = own_budget.into_iter().chain(restraints.budgets.get(name).copied()).min();
        agent.advisor = self.advisor(&agent, raw)?;
        if let Some(advisor) = &mut agent.advisor {
            advisor.budget = agent.budget;
        }
        Ok(agent)
    }

    fn advisor(&self, agent: &Agent, raw: &RawAgent) -> Result<Option<AdvisorSettings>, ConfigError> {
        if let Some(advisor) = raw.advisor() {
            let Some(model) = advisor.model.as_deref().or(self.remembered.advisor.as_deref()) else {
                let hint = r#"add "model": "provider/model" to it, or set "advisor": false"#;
                return Err(self.gathered.stack.error(
                    &["agent", &agent.name, "advisor"],
                    "`model` is missing",
                    hint,
                ));
            };
            return Ok(Some(settings(advisor, model)));
        }
        let config_names_one = self.config.agent.values().any(|agent| agent.advisor.is_some());
        if config_names_one || !agent.is_selectable() {
            return Ok(None);
        }
        let Remembered { advisor: Some(model), repair, caching, .. } = self.remembered else {
            return Ok(None);
        };
        let caching = if *caching { Some(Caching::FiveMinutes) } else { None };
        Ok(Some(AdvisorSettings { repair: *repair, caching, ..AdvisorSettings::with_model(model) }))
    }
}

fn described(config: &RawConfig, name: &str, raw: &RawAgent) -> Agent {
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
        fallback: raw.fallback.clone(),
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

fn settings(raw: &RawAdvisor, model: &str) -> AdvisorSettings {
    let defaults = AdvisorSettings::with_model(model);
    let mut checkpoints = raw.checkpoints.clone();
    checkpoints.sort();
    checkpoints.dedup();
    AdvisorSettings {
        max_uses: raw.max_uses.unwrap_or(defaults.max_uses),
        max_tokens: raw.max_tokens.unwrap_or(defaults.max_tokens),
        caching: raw.caching,
        transport: raw.transport.unwrap_or(defaults.transport),
        checkpoints,
        repair: raw.repair,
        fallback: raw.fallback.iter().map(|model| qualified(model)).collect(),
        ..defaults
    }
}
