//! Applies changes of model, agent, mode and advisor, between one request and the next.

use std::sync::Arc;

use counsel_advisor::transport::Carrier;
use counsel_api::Notice;
use counsel_session::{Body, Log, ModelRef, Pos};

use super::Turn;
use crate::context::{self, Circumstances};
use crate::lineup::{Lineup, Seat, selection_of};
use crate::{Attendance, Flow, failed};

#[derive(Clone, PartialEq)]
pub struct Settled {
    prompt: Pos,
    advisor: Option<Option<ModelRef>>,
    budget_is_spent: bool,
}

impl Turn {
    /// Brings the lineup and the context up to date. It is never called while a native call is pending.
    pub async fn settle(&mut self) -> Flow {
        let advisor = self.journal.read(|log| log.chosen_advisor().map(|(_, model)| model.cloned()));
        let wanted = Settled { prompt: self.prompt, advisor, budget_is_spent: self.purse()?.is_empty() };
        if self.settled.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let prompt =
            self.journal.read(|log| log.prompt(self.prompt).cloned()).ok_or_else(|| failed("No prompt."))?;
        let selection = selection_of(&prompt);
        let mut lineup = self
            .journal
            .read(|log| Lineup::resolve(self.project(), self.seat(log), &selection))
            .map_err(failed)?;
        lineup.switch_off(&prompt.tools);
        lineup.target.notice.iter().for_each(|notice| self.notify_once(Notice::warning(notice)));
        self.lineup = Arc::new(lineup);

        let circumstances = Circumstances {
            began: self.journal.read(Log::began),
            attended: self.project().options.attendance == Attendance::Attended,
            budget_is_spent: self.purse()?.is_empty(),
            system: prompt.system.as_deref(),
            mcp_tools: self.mcp_tools().await?,
        };
        self.explain_advisor(circumstances.budget_is_spent);
        let context = context::context(&self.lineup, circumstances);
        if self.journal.read(|log| log.context() != Some(&context)) {
            self.journal.append(Body::Context(context.clone()))?;
        }
        (self.context, self.settled) = (Arc::new(context), Some(wanted));
        Ok(())
    }

    pub(super) fn seat<'a>(&'a self, log: &'a Log) -> Seat<'a> {
        Seat { header: &self.journal.header, summary: log.summary(), log, parent: self.parent.as_deref() }
    }

    fn explain_advisor(&self, budget_is_spent: bool) {
        let Some(guide) = &self.lineup.guide else { return };
        let model = &guide.settings.model;
        match &guide.carrier {
            Carrier::Native if budget_is_spent => {
                self.notify_once(Notice::warning(format!(
                    "The budget for advice is spent, so {model} is withdrawn."
                )));
            }
            Carrier::Portable { fallback: Some(why) } => {
                self.notify_once(Notice::info(format!(
                    "{model} advises by the portable transport, because {why}."
                )));
            }
            _ => {}
        }
    }
}
