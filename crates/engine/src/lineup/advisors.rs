//! Who advises, and within which budget. None of it depends on the executor.

use counsel_advisor::transport::{self, ChosenTransport, Facts};
use counsel_config::{ADVISOR, Action, AdvisorSettings, Agent, Checkpoint, Config, Mode, Transport};
use counsel_provider::{Model, Pair, advisor_pair};
use counsel_session::ModelRef;
use rust_decimal::Decimal;

use super::naming;
use super::rules::Rules;
use crate::error::{Error, Result};
use crate::models::{self, Target};

/// What `--advisor` or `/advisor` says. Subagents do not inherit it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum AdvisorChoice {
    #[default]
    Configured,
    /// There is no guidance. Whoever is configured still answers as `@advisor`.
    Off,
    Model(String),
}

impl AdvisorChoice {
    pub fn parse(config: &Config, text: &str) -> Self {
        if text.eq_ignore_ascii_case("off") {
            Self::Off
        } else {
            Self::Model(naming::qualified(config, text))
        }
    }
}

pub struct Advisors {
    pub guidance: Option<Guidance>,
    /// Who answers as `@advisor`; absent when the executor's own model stands in.
    pub decisions: Option<ModelRef>,
    /// Whether an advisor is asked once more after a malformed reply.
    pub repair: bool,
    /// The models to ask when the one for decisions is unavailable.
    pub decisions_fallback: Vec<String>,
    pub mode: Mode,
    /// US dollars of advice for the root session and all its subagents.
    pub budget: Option<Decimal>,
    /// Whether decisions, red teams and the gate are on.
    pub consults: bool,
    /// The user has switched the advisor off, so one that cannot be reached stops no prompt.
    is_off: bool,
    permission: Action,
}

#[derive(Clone)]
pub struct Guidance {
    pub settings: AdvisorSettings,
    pub model: Model,
}

pub struct AdvisorInputs<'a> {
    pub agent: &'a Agent,
    pub rules: &'a Rules,
    pub choice: &'a AdvisorChoice,
    pub mode: Mode,
    pub earlier_agents: &'a [String],
    pub parent: Option<&'a Advisors>,
}

impl Advisors {
    pub fn resolve(config: &Config, inputs: &AdvisorInputs<'_>) -> Result<Self> {
        let AdvisorInputs { agent, rules, choice, mode, parent, .. } = *inputs;
        let settings = match (choice, &agent.advisor) {
            (AdvisorChoice::Model(model), Some(settings)) => Some(settings.for_model(model)),
            (AdvisorChoice::Model(model), None) => Some(AdvisorSettings::with_model(model)),
            (_, settings) => settings.clone(),
        };
        let named = config.agent(ADVISOR).and_then(|advisor| advisor.model.as_ref());
        let decisions = match named.or(settings.as_ref().map(|settings| &settings.model)) {
            Some(model) => Some(models::parse(model)?),
            None => parent.and_then(|parent| parent.decisions.clone()),
        };
        let repair =
            settings.as_ref().map_or(parent.is_some_and(|parent| parent.repair), |settings| settings.repair);
        let own_fallback =
            config.agent(ADVISOR).map(|advisor| &advisor.fallback).filter(|list| !list.is_empty());
        let decisions_fallback = own_fallback
            .or(settings.as_ref().map(|settings| &settings.fallback))
            .or(parent.map(|parent| &parent.decisions_fallback))
            .cloned()
            .unwrap_or_default();
        let is_off = *choice == AdvisorChoice::Off;
        let permission = rules.advisor_action();
        let guidance = match settings {
            Some(settings) if !is_off && permission != Action::Deny => {
                let model = models::describe(config, &models::parse(&settings.model)?);
                Some(Guidance { settings, model })
            }
            _ => None,
        };
        Ok(Self {
            guidance,
            decisions,
            decisions_fallback,
            repair,
            mode,
            budget: lowest_budget(config, inputs),
            consults: mode != Mode::Off && rules.root_advisor_action != Action::Deny,
            is_off: is_off || parent.is_some_and(|parent| parent.is_off),
            permission,
        })
    }

    pub fn checkpoints(&self) -> &[Checkpoint] {
        match &self.guidance {
            Some(guidance) => &guidance.settings.checkpoints,
            None => &[],
        }
    }

    /// How guidance reaches `executor`, if there is any.
    pub fn transport_to(&self, executor: &Target) -> Result<Option<ChosenTransport>> {
        let Some(Guidance { settings, model }) = &self.guidance else { return Ok(None) };
        let was_refused = settings.transport == Transport::Auto
            && executor.endpoint.accepts_advice_blocks().is_ok()
            && executor.endpoint.memory.refuses_advisor(&model.wire_id);
        let facts = Facts {
            route_refusal: executor.endpoint.accepts_advice_blocks().err().map(|why| why.to_string()),
            same_provider: model.reference.provider == executor.model.reference.provider,
            pair_is_invalid: was_refused
                || advisor_pair(&executor.model.wire_id, &model.wire_id) == Pair::Invalid,
            permission: self.permission,
        };
        let chosen = transport::choose(settings, &facts).map_err(Error::invalid)?;
        if chosen == Some(ChosenTransport::Native)
            && let Some(most) = model.limits.output
            && most < u64::from(settings.max_tokens)
        {
            let advisor = &model.reference;
            return Err(Error::invalid(format!(
                "`advisor.maxTokens` is above the {most} that {advisor} can write."
            )));
        }
        Ok(chosen)
    }

    /// Fails if an advisor that the turn may need has no key, or has a budget and no price.
    pub fn check_usable(&self, config: &Config) -> Result<()> {
        if let Some(guidance) = &self.guidance {
            self.check_model(config, &guidance.model.reference)?;
        }
        match &self.decisions {
            Some(model) if self.consults && !self.is_off => self.check_model(config, model),
            _ => Ok(()),
        }
    }

    pub fn check_model(&self, config: &Config, model: &ModelRef) -> Result<()> {
        let target = models::resolve(config, model)?;
        if self.budget.is_none() || target.model.prices.is_some() {
            return Ok(());
        }
        let ModelRef { provider, id } = model;
        Err(Error::invalid(format!(
            "`advisor.budget` is set, but {provider}/{id} has no price. Set provider.{provider}.models.{id}.cost, \
             or remove the budget."
        )))
    }
}

/// A budget stays with the session: a change of agent can lower it, and never lift it.
fn lowest_budget(config: &Config, inputs: &AdvisorInputs<'_>) -> Option<Decimal> {
    let earlier = inputs.earlier_agents.iter().filter_map(|name| config.agent(name));
    let of_agents = earlier.chain([inputs.agent]).filter_map(|agent| agent.budget);
    of_agents.chain(inputs.parent.and_then(|parent| parent.budget)).min()
}
