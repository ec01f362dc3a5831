//! The user's hooks that the loop runs. A subagent's turn has none of them.

use counsel_advisor::Duty;
use counsel_session::turn::Next;
use counsel_session::{Body, Reminder};

use super::Turn;
use crate::error::Abort;
use crate::hooks::Hooks;
use crate::runtime::unless_cancelled;

impl Turn {
    /// `Stop` comes before the reviews that end a turn, so that those see the work as it stays.
    pub(super) async fn is_sent_back_by_a_hook(
        &mut self,
        planned: &Next,
        duty: Option<&Duty>,
    ) -> Result<bool, Abort> {
        let is_contested = matches!(duty, Some(Duty::Rebut { .. } | Duty::AskUser { .. }));
        if *planned != Next::Finish || is_contested || self.parent.is_some() {
            return Ok(false);
        }
        let hooks = self.hooks();
        self.stop_hooks.send_back(&hooks, &self.family, &self.cancel).await
    }

    /// A compaction takes away what `SessionStart` gave, so that runs again.
    pub(super) async fn restart_after_compaction(&self) -> Result<(), Abort> {
        if self.parent.is_some() {
            return Ok(());
        }
        let (hooks, lifecycle) = (self.hooks(), &self.services.lifecycle);
        let Some(source) = self.journal.read(|log| lifecycle.start_that_is_due(&hooks, log)) else {
            return Ok(());
        };
        unless_cancelled(&self.cancel, lifecycle.start(&hooks, source)).await?;
        for text in lifecycle.take_context(&hooks) {
            self.journal.append(Body::Reminder(Reminder { text, inside: None }))?;
        }
        Ok(())
    }

    fn hooks(&self) -> Hooks {
        Hooks::of(&self.crew.lineup.config, &self.family.root)
    }
}
