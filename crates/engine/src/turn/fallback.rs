//! Another way for a turn whose route has failed: the next fallback model, or the portable transport.

use counsel_api::Notice;
use counsel_config::Transport;
use counsel_session::{Failure, FailureKind, Log};

use super::Turn;
use crate::error::{Abort, Then};
use crate::lineup::Mission;

impl Turn {
    /// Has the next request made with a new lineup, or ends the turn with `failure`.
    pub(super) fn go_another_way(&mut self, failure: Failure) -> Result<Then, Abort> {
        // Only this route can finish a consultation that it has begun, and any other would buy it again.
        if !self.journal.read(Log::turn_pending_calls).is_empty() {
            return Err(Abort::Failed(failure));
        }
        if self.native_advisor_was_refused() {
            self.freshness.renew(None);
            return Ok(Then::GoOn);
        }
        if failure.kind == FailureKind::Unavailable
            && self.executor_was_asked_last()
            && let Some(next) = self.next_fallback()
        {
            self.family
                .root
                .notify(Notice::warning(format!("{} The turn goes on with {next}.", failure.message)));
            self.freshness.renew(Some(next));
            return Ok(Then::GoOn);
        }
        Err(Abort::Failed(failure))
    }

    fn native_advisor_was_refused(&self) -> bool {
        let lineup = &self.crew.lineup;
        lineup.native_advisor().is_some_and(|advisor| {
            advisor.settings.transport == Transport::Auto
                && lineup.executor.endpoint.memory.refuses_advisor(&advisor.model.wire_id)
        })
    }

    /// Another model may have been writing a summary.
    fn executor_was_asked_last(&self) -> bool {
        let is_executors = |log: &Log| {
            log.turn_steps().last().is_some_and(|step| step.start.model == *self.crew.lineup.model())
        };
        self.journal.read(is_executors)
    }

    /// The first that this prompt has not tried and that can be used.
    fn next_fallback(&mut self) -> Option<String> {
        let lineup = self.crew.lineup.clone();
        if lineup.mission == Mission::Takeover {
            return None;
        }
        // A subagent that works with its parent's model has its parent's fallbacks.
        let inherits = lineup.agent.model.is_none() && lineup.agent.fallback.is_empty();
        let agent = self.parent.as_ref().filter(|_| inherits).map_or(&lineup.agent, |parent| &parent.agent);
        let tried = &mut self.freshness.unavailable;
        tried.push(lineup.model().to_string());
        let untried: Vec<String> =
            agent.fallback.iter().filter(|name| !tried.contains(name)).cloned().collect();
        for name in untried {
            self.freshness.unavailable.push(name.clone());
            match self.lineup_with(Some(&name)) {
                Ok(_) => return Some(name),
                Err(error) => {
                    let warning = format!("The fallback {name} is passed over: {}", error.message);
                    self.family.root.notify_once(Notice::warning(warning));
                }
            }
        }
        None
    }
}
