//! Who would answer in a session: what its prompt, its settings and the command line choose, and which of them wins.

use std::sync::Arc;

use counsel_advisor::verify::goal_is_open;
use counsel_api::Selection;
use counsel_config::{Config, Mode};
use counsel_session::{Body, Header, Log, Setting, Summary, VerifyChoice};

use super::directory::Sessions;
use crate::error::{Result, of_config};
use crate::lineup::{self, AdvisorChoice, Lineup, LineupInputs, Mission};

/// What a prompt asks of the lineup.
#[derive(Clone, Default)]
pub struct LineupWish<'a> {
    pub selection: Selection,
    pub tools: &'a [(String, bool)],
    /// In place of the session's advisor, to see whether it would work.
    pub advisor: Option<AdvisorChoice>,
    /// On top of the session's settings.
    pub verify: VerifyChoice,
    pub mission: Mission,
    pub parent: Option<&'a Lineup>,
    /// Whether the session, if it does not exist yet, would be a subagent's.
    pub is_child: bool,
}

impl LineupWish<'_> {
    pub fn of(selection: &Selection) -> Self {
        Self { selection: selection.clone(), ..Self::default() }
    }
}

impl Sessions {
    /// Who would answer a prompt in `session`, or in a new one, under the config and the rules as they are now.
    pub fn lineup(&self, session: Option<&str>, log: &Log, wish: &LineupWish<'_>) -> Result<Lineup> {
        let lineage = match session {
            Some(id) => self.storage.lineage(id)?,
            None => Vec::new(),
        };
        let blank =
            (Header { parent: wish.is_child.then(String::new), ..Header::default() }, Summary::default());
        let (header, summary) = match lineage.first() {
            Some(stored) => (&stored.header, &stored.summary),
            None => (&blank.0, &blank.1),
        };
        let mut earlier_agents = agents_that_ran(log);
        earlier_agents.extend(lineage.iter().skip(1).filter_map(|above| above.summary.agent.clone()));
        let (config, mode) = match wish.parent {
            Some(parent) => (parent.config.clone(), parent.advisors.mode),
            None => self.config_and_mode()?,
        };
        let mission =
            if wish.mission == Mission::Usual && goal_is_open(log) { Mission::Goal } else { wish.mission };
        let advisor = match (&wish.advisor, wish.parent) {
            _ if wish.mission == Mission::Takeover => AdvisorChoice::Off,
            (_, Some(_)) => AdvisorChoice::Configured,
            (Some(advisor), None) => advisor.clone(),
            (None, None) => self.advisor_choice(session, log),
        };
        let mut verify = wish.verify.clone().or(&self.verify_choice(session, log));
        if mission == Mission::Goal {
            verify.review = Some(true);
        }
        let flags = &self.overrides.verify;
        let inputs = LineupInputs {
            selection: &wish.selection,
            tools: wish.tools,
            header,
            summary,
            log,
            advisor,
            mode,
            sandbox: self.sandbox_choice(session, log),
            mission,
            verify,
            always_verifies: mission == Mission::Goal || flags.check.is_some() || flags.review == Some(true),
            caps: self.overrides.caps,
            earlier_agents,
            parent: wish.parent,
        };
        lineup::resolve(&config, &inputs)
    }

    fn config_and_mode(&self) -> Result<(Arc<Config>, Mode)> {
        let mut config = self.config.fresh()?;
        if self.overrides.caps.cost.is_some()
            && let Some(with_safe_prices) = config.under_cap()
        {
            config = Arc::new(with_safe_prices);
        }
        let mode = config.mode().map_err(of_config)?;
        Ok((config, mode))
    }

    /// As [`Self::lineup`], for a session whose log is not at hand.
    pub fn next_lineup(&self, session: &str, selection: &Selection) -> Result<Lineup> {
        self.read(session, |log| self.lineup(Some(session), log, &LineupWish::of(selection)))?
    }

    /// `--sandbox` and `--no-sandbox` beat a choice that the session made before this process started.
    pub fn sandbox_choice(&self, session: Option<&str>, log: &Log) -> Option<bool> {
        let flag = self.overrides.sandbox;
        if flag.is_some() && !session.is_some_and(|id| self.handle(id).chose_sandbox()) {
            return flag;
        }
        log.settings().find_map(|setting| match setting {
            Setting::Sandbox(is_on) => Some(*is_on),
            _ => None,
        })
    }

    /// `--advisor` beats a choice that the session made before this process started.
    pub fn advisor_choice(&self, session: Option<&str>, log: &Log) -> AdvisorChoice {
        let flag = &self.overrides.advisor;
        if *flag != AdvisorChoice::Configured && !session.is_some_and(|id| self.handle(id).chose_advisor()) {
            return flag.clone();
        }
        for setting in log.settings() {
            match setting {
                Setting::Advisor(Some(model)) => return AdvisorChoice::Model(model.to_string()),
                Setting::Advisor(None) => return AdvisorChoice::Off,
                _ => {}
            }
        }
        flag.clone()
    }

    /// The flags beat what `/verify` set before this process started, and yield to what it has set since.
    pub fn verify_choice(&self, session: Option<&str>, log: &Log) -> VerifyChoice {
        let since_start = session.map(|id| self.handle(id).verify_choice()).unwrap_or_default();
        let mut choice = since_start.or(&self.overrides.verify);
        for setting in log.settings() {
            if let Setting::Verify(earlier) = setting {
                choice = choice.or(earlier);
            }
        }
        choice
    }
}

fn agents_that_ran(log: &Log) -> Vec<String> {
    let mut agents = Vec::new();
    for (_, body) in log.own() {
        if let Body::Prompt(prompt) = body
            && prompt.delivery.reaches_the_model()
            && !agents.contains(&prompt.agent)
        {
            agents.push(prompt.agent.clone());
        }
    }
    agents
}
