//! Who answers a prompt, under which rules. Whatever is wrong with that is found before anything is sent.

use std::sync::{Arc, LazyLock};

use counsel_advisor::transport::{self, Carrier, Facts};
use counsel_api::{Error, Result, Selection};
use counsel_config::permission::{advisor_action, evaluate};
use counsel_config::{ADVISOR, Action, AdvisorSettings, Agent, AgentMode, Config, Mode, Rule};
use counsel_provider::{Model, Pair, advisor_pair};
use counsel_session::{Header, Log, Millis, ModelRef, Prompt, Summary};
use counsel_tools::Toolbox;
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::ceiling::Ceiling;
use crate::models::{self, Target};
use crate::project::Project;
use crate::toolbox::toolbox;
use crate::{now, refused};

/// When this process first resolved a lineup, which is before it could log a choice of advisor.
static BEGAN: LazyLock<Millis> = LazyLock::new(now);

pub struct Lineup {
    pub config: Arc<Config>,
    pub agent: Agent,
    pub target: Target,
    pub variant: Option<String>,
    /// The agent's, then the session's, then the prompt's.
    pub rules: Vec<Rule>,
    pub ceiling: Ceiling,
    /// The agent is `plan`, or works for it or for another that can change no file. It writes nothing without
    /// asking.
    pub planning: bool,
    /// The number of sessions above this one.
    pub depth: u32,
    pub guide: Option<Guide>,
    /// Who answers as `@advisor`; absent when the executor's own model stands in.
    pub consultant: Option<ModelRef>,
    /// The root session's. A subagent's own rules can deny it guidance, but cannot take it past the gate.
    pub advisor_permission: Action,
    pub mode: Mode,
    pub budget: Option<Decimal>,
    pub toolbox: Toolbox,
    /// What a client's prompt denies, to the subagents of its turn too.
    switched_off: Vec<Rule>,
}

/// Who gives guidance.
pub struct Guide {
    pub settings: AdvisorSettings,
    pub carrier: Carrier,
    pub model: Model,
}

/// The session that a prompt goes to.
#[derive(Clone, Copy)]
pub struct Seat<'a> {
    pub header: &'a Header,
    pub summary: &'a Summary,
    pub log: &'a Log,
    /// The lineup of the turn that delegated to it.
    pub parent: Option<&'a Lineup>,
}

pub fn model_ref(name: &str) -> Result<ModelRef> {
    models::parse(name).map_err(refused)
}

pub fn selection_of(prompt: &Prompt) -> Selection {
    let (agent, model) = (Some(prompt.agent.clone()), Some(prompt.model.to_string()));
    Selection { agent, model, variant: prompt.variant.clone() }
}

impl Lineup {
    /// Of `--advisor` and the session's `/advisor`, the later one holds.
    pub fn resolve(project: &Project, seat: Seat<'_>, selection: &Selection) -> Result<Self> {
        let (flag, began) = (project.options.advisor.as_deref(), *BEGAN);
        let chosen = seat.log.chosen_advisor().filter(|&(time, _)| flag.is_none() || time >= began);
        let chosen = chosen.map(|(_, model)| model.map_or("off".to_owned(), ToString::to_string));
        Self::with_advisor(project, seat, selection, chosen.as_deref().or(flag))
    }

    /// `advisor` is a model or `off`, in place of the configured one. Subagents do not inherit it.
    pub fn with_advisor(
        project: &Project,
        seat: Seat<'_>,
        selection: &Selection,
        advisor: Option<&str>,
    ) -> Result<Self> {
        let config = match seat.parent {
            Some(parent) => parent.config.clone(),
            None => project.fresh_config()?,
        };
        let agent = agent(&config, seat, selection)?.clone();
        let target = executor(&config, &agent, seat, selection)?;
        let same_model =
            seat.summary.model.as_ref() == Some(&target.model.reference) && selection.model.is_none();
        let variant = (selection.variant.clone().or_else(|| agent.variant.clone()))
            .or_else(|| seat.summary.variant.clone().filter(|_| same_model));
        let mut rules = agent.rules.clone();
        rules.extend(Vec::<Rule>::deserialize(&seat.header.permission).unwrap_or_default());
        let switched_off = seat.parent.map(|parent| parent.switched_off.clone()).unwrap_or_default();
        rules.extend(switched_off.iter().cloned());
        // The subagents of `plan` ask, where its own rules would deny.
        let binding = seat.parent.filter(|parent| parent.agent.name != "plan");
        let ceiling = binding.map(|parent| parent.ceiling.below(&parent.agent, &agent)).unwrap_or_default();
        let settings = match (advisor.filter(|_| seat.parent.is_none()), &agent.advisor) {
            (None, settings) => settings.clone(),
            (Some(off), _) if off.eq_ignore_ascii_case("off") => None,
            (Some(model), Some(settings)) => Some(settings.for_model(model)),
            (Some(model), None) => Some(AdvisorSettings::with_model(model)),
        };
        let consultant = config.agent(ADVISOR).and_then(|advisor| advisor.model.as_deref());
        let consultant = consultant.or(settings.as_ref().map(|settings| settings.model.as_str()));
        let own_budget = agent.advisor.as_ref().and_then(|settings| settings.budget);
        let mut lineup = Self {
            planning: seat.parent.is_some_and(|parent| parent.planning)
                || ceiling.is_read_only()
                || agent.name == "plan" && evaluate(&rules, "edit", "any/file") != Action::Allow,
            depth: seat.parent.map_or(u32::from(seat.header.parent.is_some()), |parent| parent.depth + 1),
            guide: None,
            consultant: consultant.map(model_ref).transpose()?.or_else(|| seat.parent?.consultant.clone()),
            advisor_permission: seat
                .parent
                .map_or_else(|| advisor_action(&rules), |parent| parent.advisor_permission),
            mode: match seat.parent {
                Some(parent) => parent.mode,
                None => counsel_config::mode::read(&config.root, &config.directory).map_err(refused)?.0,
            },
            budget: own_budget.into_iter().chain(seat.parent.and_then(|parent| parent.budget)).min(),
            toolbox: toolbox(&config),
            config,
            agent,
            target,
            variant,
            rules,
            ceiling,
            switched_off,
        };
        let named =
            |error: Error| refused(format!("The advisor of agent \"{}\": {error}", lineup.agent.name));
        let guide = settings.map(|settings| lineup.guide(settings)).transpose().map_err(named)?.flatten();
        if let Some(consultant) = lineup.consultant.as_ref().filter(|_| lineup.consults()) {
            lineup
                .check_price(&target_of(&lineup.config, consultant).map_err(named)?.model)
                .map_err(named)?;
        }
        lineup.guide = guide;
        Ok(lineup)
    }

    /// Denies the tools that a client's prompt has switched off.
    pub fn switch_off(&mut self, tools: &[(String, bool)]) {
        for (tool, _) in tools.iter().filter(|(_, on)| !on) {
            let rule = Rule::new(counsel_tools::permission_of(tool).unwrap_or(tool), "*", Action::Deny);
            self.rules.push(rule.clone());
            self.switched_off.push(rule);
        }
        if self.guidance_permission() == Action::Deny {
            self.guide = None;
        }
    }

    /// Whether decisions, red teams and the gate are on.
    pub fn consults(&self) -> bool {
        self.mode != Mode::Off && self.advisor_permission != Action::Deny
    }

    pub fn guidance_permission(&self) -> Action {
        match self.advisor_permission {
            Action::Deny => Action::Deny,
            _ => advisor_action(&self.rules),
        }
    }

    /// Which files a search may look into: those that `read` would show without asking. Rules that ask about
    /// or deny every read say nothing of one file, and leave searching to the `grep` permission.
    pub fn may_read(&self) -> impl Fn(&str) -> bool + Send + Sync + 'static {
        let rules: Vec<Rule> = self
            .rules
            .iter()
            .filter(|rule| rule.pattern != "*" || rule.action == Action::Allow)
            .cloned()
            .collect();
        move |path| evaluate(&rules, "read", path) == Action::Allow
    }

    pub fn executor(&self) -> &ModelRef {
        &self.target.model.reference
    }

    fn guide(&self, settings: AdvisorSettings) -> Result<Option<Guide>> {
        let reference = model_ref(&settings.model)?;
        let model = models::describe(&self.config, &reference);
        let facts = Facts {
            route_refusal: self.target.endpoint.accepts_advice_blocks().err().map(|why| why.to_string()),
            same_provider: reference.provider == self.executor().provider,
            pair_is_invalid: advisor_pair(&self.target.model.wire_id, &model.wire_id) == Pair::Invalid,
            permission: self.guidance_permission(),
        };
        let Some(carrier) = transport::choose(&settings, &facts).map_err(refused)? else { return Ok(None) };
        target_of(&self.config, &reference)?;
        self.check_price(&model)?;
        if let Some(most) = model.limits.output.filter(|&most| most < u64::from(settings.max_tokens))
            && carrier == Carrier::Native
        {
            return Err(refused(format!(
                "`advisor.maxTokens` is above the {most} that {reference} can write."
            )));
        }
        Ok(Some(Guide { settings, carrier, model }))
    }

    fn check_price(&self, model: &Model) -> Result<()> {
        if self.budget.is_none() || model.prices.is_some() {
            return Ok(());
        }
        let ModelRef { provider, id } = &model.reference;
        Err(refused(format!(
            "`advisor.budget` is set, but {provider}/{id} has no price. Set provider.{provider}.models.{id}.cost, \
             or remove the budget."
        )))
    }
}

pub fn target_of(config: &Config, model: &ModelRef) -> Result<Target> {
    models::resolve(config, model).map_err(refused)
}

fn agent<'a>(config: &'a Config, seat: Seat<'_>, selection: &Selection) -> Result<&'a Agent> {
    let fits = |agent: &&Agent| match seat.header.parent {
        Some(_) => agent.name != ADVISOR,
        None => agent.mode != AgentMode::Subagent,
    };
    let last = seat.summary.agent.as_ref().filter(|name| config.agent(name).filter(fits).is_some());
    let name = selection.agent.as_ref().or(last).unwrap_or(&config.default_agent);
    config.agent(name).filter(fits).ok_or_else(|| {
        let known =
            config.agents.values().filter(|agent| agent.is_selectable()).map(|agent| agent.name.as_str());
        let fault = if config.agent(name).is_some() {
            "is a subagent, and cannot run a session"
        } else {
            "is unknown"
        };
        refused(format!(
            "The agent \"{name}\" {fault}. Choose from: {}.",
            known.collect::<Vec<_>>().join(", ")
        ))
    })
}

fn executor(config: &Config, agent: &Agent, seat: Seat<'_>, selection: &Selection) -> Result<Target> {
    if let Some(name) = selection.model.as_ref().or(agent.model.as_ref()) {
        return target_of(config, &model_ref(name)?);
    }
    if let Some(last) = &seat.summary.model {
        let found = target_of(config, last);
        // An imported session may name a provider that only OpenCode has.
        let is_imported = || seat.log.steps_from(0).iter().all(|step| step.start.protocol.is_none());
        if found.is_ok() || !is_imported() {
            return found;
        }
    }
    let default =
        models::default_model(config).map_err(|error| Error::new(counsel_api::ErrorKind::NoModel, error))?;
    target_of(config, &default)
}

/// Each visible agent in a new session. A subagent is seated as if the default agent had delegated to it.
pub fn of_agents(project: &Project) -> Vec<Result<Lineup>> {
    let (root, summary, log) = Default::default();
    let child = Header { parent: Some(String::new()), ..Header::default() };
    let alone = Seat { header: &root, summary: &summary, log: &log, parent: None };
    let default = Lineup::resolve(project, alone, &Selection::default()).ok();
    let delegated = Seat { header: &child, parent: default.as_ref(), ..alone };
    let config = project.config();
    let visible = config.agents.values().filter(|agent| !agent.hidden && agent.name != ADVISOR);
    let seated = visible.map(|agent| {
        let seat = if agent.mode == AgentMode::Subagent { delegated } else { alone };
        Lineup::resolve(project, seat, &Selection { agent: Some(agent.name.clone()), ..Selection::default() })
    });
    seated.collect()
}

/// Who would answer the next prompt of a session, or the first of a new one.
pub fn of_session<T>(
    project: &Project,
    session: Option<&str>,
    selection: &Selection,
    take: impl FnOnce(Lineup, &Log) -> T,
) -> Result<T> {
    let resolve = |header: &Header, summary: &Summary, log: &Log| {
        Ok(take(Lineup::resolve(project, Seat { header, summary, log, parent: None }, selection)?, log))
    };
    let Some(id) = session else { return resolve(&Header::default(), &Summary::default(), &Log::default()) };
    let summary = crate::sessions::stored(project, id)?.summary;
    crate::sessions::read(project, id, |header, log| resolve(header, &summary, log))?
}
