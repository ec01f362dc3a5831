//! Carries out what the user chose in a dialog.

use counsel_api::{ErrorKind, Notice, PermissionReply, Result, Selection};

use super::conversation::Conversation;
use super::{App, Report};
use crate::cells::Cell;
use crate::dialogs::{Action, CapReached};
use crate::pager::Pager;

impl App {
    pub(super) fn act(&mut self, action: Action) -> Result<()> {
        match action {
            // A set-up that is left halfway may have stored a key.
            Action::Close if self.lineup.is_none() => {
                if self.refresh_lineup().is_err_and(|error| error.kind == ErrorKind::NoModel) {
                    self.notify(Notice::info("No model is set up yet. /connect does that."));
                }
            }
            Action::Close => {}
            Action::Permit { request, reply, reason } => {
                self.requests.remove(&request);
                self.conversation.rejected = reply == PermissionReply::Reject && reason.is_none();
                self.workspace.reply_permission(&request, reply, reason)?;
            }
            Action::Answer { request, answers } => self.answer(request, answers),
            Action::DropApproval(approval) => {
                self.workspace.drop_approval(&approval)?;
                self.notify(Notice::info(format!("Dropped {}: {}", approval.permission, approval.pattern)));
            }
            Action::GoOn(goes_on) => {
                self.requests.remove(CapReached::REQUEST);
                if goes_on {
                    self.go_on()?;
                }
            }
            Action::Trust(trusted) => {
                if trusted {
                    self.attempt(|app| app.workspace.trust());
                }
                self.get_ready();
            }
            Action::Submit(text) => self.send(&text)?,
            Action::Recall(text) => self.composer.set(&text),
            Action::Open { session } => {
                self.conversation.require_idle()?;
                let conversation = Conversation::open(&*self.workspace, &session)?;
                // A session goes on with the agent and model that it had.
                self.selection = Selection::default();
                self.switch_to(conversation);
            }
            Action::Show { session } => {
                let cells = Conversation::open(&*self.workspace, &session)?.transcript.cells();
                self.pager = Some(Pager::at_end("Subagent", cells));
            }
            Action::Rewind(message) => self.undo(Some(message))?,
            Action::Fork(point) => {
                let before = point.as_ref().map(|(message, _)| message.as_str());
                let fork = self.workspace.fork(&self.conversation.idle_session()?.id, before)?;
                self.switch_to(Conversation::open(&*self.workspace, &fork.id)?);
                if let Some((_, prompt)) = point {
                    self.composer.set(&prompt);
                }
            }
            Action::Setup(step) => self.set_up(step)?,
        }
        Ok(())
    }

    fn answer(&mut self, request: String, answers: Option<Vec<Vec<String>>>) {
        self.requests.remove(&request);
        // Outside a turn the answer becomes the next prompt, and is shown as that.
        if self.conversation.is_busy()
            && let Some(answers) = &answers
        {
            let said: Vec<String> = answers.iter().map(|answer| answer.join(", ")).collect();
            self.print(Cell::Choice(said.join("; ")));
        }
        self.jobs.in_order(|workspace| async move {
            workspace.reply_question(&request, answers).await.map(|()| Report::Nothing)
        });
    }
}
