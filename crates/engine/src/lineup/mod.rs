//! Who answers a prompt, under which rules. Whatever is wrong with that is found before anything is sent.

mod advisors;
mod bounds;
mod ceiling;
mod choose;
pub mod naming;
mod rules;
pub mod sandbox;
mod source;
pub mod system;
#[cfg(test)]
mod tests;
mod toolbox;

use std::sync::Arc;

use counsel_advisor::transport::ChosenTransport;
use counsel_api::Selection;
use counsel_config::{Agent, Config, Mode, SandboxSettings};
use counsel_session::{Body, Header, Log, LoggedLineup, ModelRef, Summary, VerifyChoice};

use self::advisors::AdvisorInputs;
pub use self::advisors::{AdvisorChoice, Advisors, Guidance};
pub use self::bounds::{Caps, Verify, chosen_settings};
use self::rules::PLAN;
pub use self::rules::{ReadFilter, Rules};
pub use self::source::ConfigSource;
pub use self::toolbox::toolbox;
use crate::error::{Error, Result};
use crate::models::Target;

pub struct Lineup {
    pub config: Arc<Config>,
    pub agent: Agent,
    pub executor: Target,
    pub variant: Option<String>,
    pub rules: Arc<Rules>,
    pub advisors: Arc<Advisors>,
    /// How guidance reaches this executor, if there is any.
    pub transport: Option<ChosenTransport>,
    /// Absent when the sandbox is off.
    pub sandbox: Option<SandboxSettings>,
    /// The agent is `plan`, or works for it. In the sandbox the project is then read-only, whatever the rules allow.
    pub only_plans: bool,
    pub mission: Mission,
    /// A subagent's work is verified as part of its root's.
    pub verify: Option<Verify>,
    pub caps: Caps,
}

/// What a turn is for, where that changes its lineup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mission {
    #[default]
    Usual,
    /// Its work is reviewed, whatever the settings say.
    Goal,
    /// The advisor's model does the work, with no advisor of its own, and is paid from the budget.
    Takeover,
}

/// All that a lineup depends on besides the config.
pub struct LineupInputs<'a> {
    pub selection: &'a Selection,
    /// The tools that a client's prompt switches on or off.
    pub tools: &'a [(String, bool)],
    pub header: &'a Header,
    pub summary: &'a Summary,
    pub log: &'a Log,
    pub advisor: AdvisorChoice,
    pub mode: Mode,
    /// Whether the user has turned the sandbox on or off.
    pub sandbox: Option<bool>,
    pub mission: Mission,
    pub verify: VerifyChoice,
    /// Whether a round starts even if nothing changed.
    pub always_verifies: bool,
    /// In place of the configured ones.
    pub caps: Caps,
    /// The agents that have run the root session, whose budgets stay with it.
    pub earlier_agents: Vec<String>,
    /// The lineup of the turn that delegated to this session.
    pub parent: Option<&'a Lineup>,
}

pub fn resolve(config: &Arc<Config>, inputs: &LineupInputs<'_>) -> Result<Lineup> {
    let LineupInputs { selection, header, summary, parent, .. } = *inputs;
    let agent = choose::agent(config, selection, summary, header.parent.is_some())?;
    let executor = choose::executor(config, agent, selection, summary, inputs.log)?;
    let variant = choose::variant(config, agent, selection, summary, &executor.model.reference);
    let above = parent.map(|parent| (&parent.agent, &*parent.rules));
    let rules = Rules::new(config, agent, header, inputs.tools, above);

    let named = |error: Error| Error {
        message: format!("The advisor of agent \"{}\": {}", agent.name, error.message),
        ..error
    };
    let advisor_inputs = AdvisorInputs {
        agent,
        rules: &rules,
        choice: &inputs.advisor,
        mode: inputs.mode,
        earlier_agents: &inputs.earlier_agents,
        parent: parent.map(|parent| &*parent.advisors),
    };
    let advisors = Advisors::resolve(config, &advisor_inputs).map_err(named)?;
    let transport = advisors.transport_to(&executor).map_err(named)?;
    advisors.check_usable(config).map_err(named)?;
    let verify = match header.parent {
        Some(_) => None,
        None => Verify::resolve(config, &inputs.verify, inputs.always_verifies, &advisors)?,
    };
    let lineup = Lineup {
        only_plans: agent.name == PLAN || rules.planning || parent.is_some_and(|parent| parent.only_plans),
        config: config.clone(),
        agent: agent.clone(),
        executor,
        variant,
        rules: Arc::new(rules),
        advisors: Arc::new(advisors),
        transport,
        sandbox: match parent {
            Some(parent) => parent.sandbox.clone(),
            None => sandbox::settings(config, inputs.sandbox),
        },
        mission: inputs.mission,
        verify,
        caps: parent.map_or(inputs.caps.or_configured(config), |parent| parent.caps),
    };
    for model in lineup.models() {
        lineup.caps.check_priced(config, model)?;
    }
    Ok(lineup)
}

impl Lineup {
    pub fn model(&self) -> &ModelRef {
        &self.executor.model.reference
    }

    /// Who answers as `@advisor`. Without an advisor, the executor's model stands in.
    pub fn advisors_model(&self) -> &ModelRef {
        self.advisors.decisions.as_ref().unwrap_or(self.model())
    }

    /// The models that its turn may pay, apart from those of subagents.
    fn models(&self) -> Vec<&ModelRef> {
        let mut models = vec![self.model()];
        models.extend(self.advisors.guidance.as_ref().map(|guidance| &guidance.model.reference));
        if self.advisors.consults || self.verify.as_ref().is_some_and(Verify::needs_the_advisor) {
            models.extend(&self.advisors.decisions);
        }
        models
    }

    /// The agent's limit on model requests in one turn.
    pub fn most_steps(&self) -> Option<usize> {
        self.agent.steps.map(|steps| steps as usize)
    }

    /// The advisor that the provider runs inside the executor's responses.
    pub fn native_advisor(&self) -> Option<&Guidance> {
        match self.transport {
            Some(ChosenTransport::Native) => self.advisors.guidance.as_ref(),
            _ => None,
        }
    }

    pub fn has_portable_advisor(&self) -> bool {
        matches!(self.transport, Some(ChosenTransport::Portable { .. }))
    }

    /// The entry that records this lineup, unless `log` has it already.
    pub fn entry_for(&self, log: &Log) -> Option<Body> {
        let logged = LoggedLineup {
            agent: self.agent.name.clone(),
            executor: self.model().clone(),
            variant: self.variant.clone(),
            guidance: self.advisors.guidance.as_ref().map(|guidance| guidance.model.reference.clone()),
            native: self.native_advisor().is_some(),
            decisions: self.advisors.decisions.clone(),
            mode: self.advisors.mode.to_string(),
            budget: self.advisors.budget,
            takeover: self.mission == Mission::Takeover,
            goal: self.mission == Mission::Goal,
        };
        if log.lineup() == Some(&logged) { None } else { Some(Body::Lineup(logged)) }
    }
}
