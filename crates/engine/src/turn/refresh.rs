//! Applies changes of agent, model, rules, advisor and tools, between one request and the next.

use std::sync::Arc;

use counsel_advisor::transport::ChosenTransport;
use counsel_api::{Notice, Selection};
use counsel_session::{Body, Log, Pos, Prompt};

use super::Turn;
use super::crew::{ContextInputs, Crew, CrewInputs};
use crate::error::{Abort, Error};
use crate::lineup::Lineup;
use crate::runtime::unless_cancelled;
use crate::sessions::LineupWish;
use crate::toolset::McpTools;

const AUTO_WITHOUT_SANDBOX: &str =
    "The sandbox is off, so --auto lets commands do all that you can. See --sandbox.";

/// What a turn's crew and context were made for.
#[derive(Default)]
pub struct Freshness {
    prompt: Pos,
    /// How many settings the session had.
    settings: usize,
    mcp: McpTools,
    /// `None` until there is a context.
    budget_is_spent: Option<bool>,
    /// The route has failed, so the lineup must be resolved again.
    is_void: bool,
    /// The fallback that answers this prompt in place of its own model.
    stand_in: Option<String>,
    /// The models that have failed this prompt.
    pub unavailable: Vec<String>,
}

impl Freshness {
    /// For a lineup that was resolved as the prompt at `prompt` was logged.
    pub fn at(log: &Log, prompt: Pos) -> Self {
        let is_setting = |entry: &&counsel_session::Entry| matches!(entry.body, Body::Setting(_));
        Self {
            prompt,
            settings: log.entries()[..prompt].iter().filter(is_setting).count(),
            ..Self::default()
        }
    }

    /// Asks for a new lineup, with `stand_in` as its executor if there is one.
    pub fn renew(&mut self, stand_in: Option<String>) {
        self.is_void = true;
        self.stand_in = stand_in.or(self.stand_in.take());
    }
}

impl Turn {
    /// Brings the crew and the context up to date. It is never called while a native call is pending.
    pub(super) async fn refresh_lineup(&mut self) -> Result<(), Abort> {
        let config = self.services.sessions.config.loaded();
        let settings = self.journal.read(|log| log.settings().count());
        if self.prompt != self.freshness.prompt {
            self.freshness = Freshness { prompt: self.prompt, is_void: true, ..Freshness::default() };
        }
        let is_new = self.freshness.is_void || settings != self.freshness.settings;
        let lineup = if is_new { Arc::new(self.resolve_lineup()?) } else { self.crew.lineup.clone() };
        let mcp =
            unless_cancelled(&self.cancel, self.services.mcp.tools(&config, self.family.root.id())).await?;
        if is_new || mcp != self.freshness.mcp {
            let inputs = CrewInputs {
                services: &self.services,
                journal: &self.journal,
                family: &self.family,
                cancel: &self.cancel,
                delegate: self.crew.delegate.clone(),
            };
            self.crew = Crew::new(inputs, lineup, &mcp);
            self.freshness = Freshness {
                settings,
                mcp,
                budget_is_spent: None,
                is_void: false,
                ..std::mem::take(&mut self.freshness)
            };
        }
        let budget_is_spent = self.crew.exchange.meter.budget()?.is_some_and(|budget| budget.is_spent());
        if self.freshness.budget_is_spent != Some(budget_is_spent) {
            self.refresh_context(budget_is_spent)?;
            self.freshness.budget_is_spent = Some(budget_is_spent);
        }
        Ok(())
    }

    fn resolve_lineup(&self) -> Result<Lineup, Abort> {
        let lineup = self.lineup_with(self.freshness.stand_in.as_deref())?;
        if let Some(entry) = self.journal.read(|log| lineup.entry_for(log)) {
            self.journal.append(entry)?;
        }
        Ok(lineup)
    }

    /// For the current prompt, with `stand_in` in place of its model.
    pub(super) fn lineup_with(&self, stand_in: Option<&str>) -> Result<Lineup, Error> {
        let Prompt { agent, model, variant, tools, .. } = self.current_prompt()?;
        let model = stand_in.map_or_else(|| model.to_string(), str::to_owned);
        let selection = Selection { agent: Some(agent), model: Some(model), variant };
        let wish = LineupWish {
            selection,
            tools: &tools,
            mission: self.crew.lineup.mission,
            parent: self.parent.as_deref(),
            ..LineupWish::default()
        };
        self.journal.read(|log| self.services.sessions.lineup(Some(self.journal.id()), log, &wish))
    }

    fn refresh_context(&mut self, budget_is_spent: bool) -> Result<(), Abort> {
        for notice in standing_notices(&self.crew.lineup, budget_is_spent) {
            self.family.root.notify_once(notice);
        }
        if self.services.approvals.auto && self.crew.lineup.sandbox.is_none() {
            self.family.root.notify_once(Notice::warning(AUTO_WITHOUT_SANDBOX));
        }
        let (began, system) = self
            .journal
            .read(|log| (log.began(), log.prompt(self.prompt).and_then(|prompt| prompt.system.clone())));
        self.crew.context =
            self.crew.make_context(&ContextInputs { began, budget_is_spent, system: system.as_deref() });
        if self.journal.read(|log| log.context() != Some(&self.crew.context)) {
            self.journal.append(Body::Context(self.crew.context.clone()))?;
        }
        Ok(())
    }

    fn current_prompt(&self) -> Result<Prompt, Error> {
        self.journal
            .read(|log| log.prompt(self.prompt).cloned())
            .ok_or_else(|| Error::internal("The log has no prompt."))
    }
}

fn standing_notices(lineup: &Lineup, budget_is_spent: bool) -> Vec<Notice> {
    let mut notices: Vec<Notice> = lineup.executor.notice.iter().map(Notice::warning).collect();
    let Some(guidance) = &lineup.advisors.guidance else { return notices };
    let model = &guidance.settings.model;
    match &lineup.transport {
        Some(ChosenTransport::Native) if budget_is_spent => {
            notices
                .push(Notice::warning(format!("The budget for advice is spent, so {model} is withdrawn.")));
        }
        Some(ChosenTransport::Portable { fallback: Some(why) }) => {
            let note = format!("{model} advises by the portable transport, because {why}.");
            if counsel_config::told::is_news(&lineup.config.environment, &note) {
                notices.push(Notice::info(note));
            }
        }
        _ => {}
    }
    notices
}
