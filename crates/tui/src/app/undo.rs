//! `/undo` and `/redo`.

use counsel_api::{Error, Notice, Result, Session};

use super::conversation::Conversation;
use super::requests::Requests;
use super::{App, Effect, Report};
use crate::dialogs::pickers;

impl App {
    pub(super) fn revert(&mut self, undo: bool) -> Result<()> {
        let session = self.conversation.idle_session()?;
        if !undo && session.revert.is_none() {
            return Err(Error::invalid("There is nothing to redo."));
        }
        let id = session.id.clone();
        let mark = self.conversation.transcript.printer.mark();
        self.jobs.in_order(|workspace| async move {
            let session = if undo {
                workspace.revert(&id, None).await?
            } else {
                workspace.unrevert(&id, false).await?
            };
            Ok(Report::Reverted { session: Box::new(session), undone: undo, mark })
        });
        Ok(())
    }

    /// Draws the conversation as an undo or a redo has left it.
    pub(super) fn show_revert(&mut self, session: Session, undone: bool, mark: usize) -> Result<()> {
        let messages = self.workspace.messages(&session.id)?;
        let first_hidden = messages.get(session.standing(&messages).len());
        // The undone prompt is offered for another try, unless the user has written something else.
        let draft = self.composer.text();
        if draft.is_empty() || messages.iter().any(|message| pickers::typed_prompt(message) == Some(&draft)) {
            let prompt = if undone { first_hidden.and_then(pickers::typed_prompt) } else { None };
            self.composer.set(prompt.unwrap_or_default());
        }
        // These name the files that were not restored.
        let warnings = self.conversation.transcript.printer.notices_after(mark);
        self.conversation = Conversation::open(&*self.workspace, &session.id)?;
        self.requests = Requests::default();
        self.collect_questions();
        self.conversation.transcript.printer.skip_to_last(0);
        self.effects.push(Effect::Redraw);
        self.notify(Notice::info(if undone {
            "Undid the last turn. /redo restores it."
        } else {
            "Restored the turn."
        }));
        for warning in warnings {
            self.notify(warning);
        }
        self.refresh_lineup()
    }
}
