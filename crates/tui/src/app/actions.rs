//! Carries out what the user chose in a dialog.

use counsel_api::{ErrorKind, Notice, PermissionReply, Result, Selection};

use super::conversation::Conversation;
use super::requests::Requests;
use super::{App, Effect, Report};
use crate::cells::Cell;
use crate::dialogs::Action;
use crate::dialogs::setup::{self, Step};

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
            Action::Trust(trusted) => {
                self.attempt(|app| if trusted { app.workspace.trust() } else { Ok(()) });
                self.get_ready();
            }
            Action::Submit(text) => self.send(&text)?,
            Action::Recall(text) => self.composer.set(&text),
            Action::Open { session } => {
                self.require_idle()?;
                let conversation = Conversation::open(&*self.workspace, &session)?;
                // A session goes on with the agent and model that it had.
                self.selection = Selection::default();
                self.switch_to(conversation);
            }
            Action::Fork(point) => {
                let before = point.as_ref().map(|(message, _)| message.as_str());
                let fork = self.workspace.fork(&self.idle_session()?.id, before)?;
                self.switch_to(Conversation::open(&*self.workspace, &fork.id)?);
                point.inspect(|(_, prompt)| self.composer.set(prompt));
            }
            Action::Setup(step) => self.set_up(step)?,
        }
        Ok(())
    }

    fn answer(&mut self, request: String, answers: Option<Vec<Vec<String>>>) {
        self.requests.remove(&request);
        // Outside a turn the answer becomes the next prompt, and is shown as that.
        if let Some(answers) = answers.as_ref().filter(|_| self.conversation.is_busy()) {
            let said: Vec<String> = answers.iter().map(|answer| answer.join(", ")).collect();
            self.conversation.transcript.printer.push(Cell::Choice(said.join("; ")));
        }
        self.jobs.in_order(|workspace| async move {
            workspace.reply_question(&request, answers).await.map(|()| Report::Nothing)
        });
    }

    pub(super) fn switch_to(&mut self, conversation: Conversation) {
        (self.conversation, self.requests) = (conversation, Requests::default());
        self.effects.push(Effect::Detach);
        self.collect_questions();
        self.attempt(Self::refresh_lineup);
    }

    pub(super) fn set_up(&mut self, step: Step) -> Result<()> {
        match &step {
            Step::Executor { provider, key: Some(key) } => {
                // The next try must not land in the composer, where it would be shown and kept.
                if let Err(error) = self.workspace.connect(provider, key) {
                    self.notify(Notice::error(error.to_string()));
                    return self.set_up(Step::Key { provider: provider.clone() });
                }
            }
            Step::Done { executor, advisor } => {
                self.workspace.remember(executor, advisor.as_deref())?;
                (self.selection.model, self.selection.variant) = (Some(executor.clone()), None);
                let advisor =
                    advisor.as_ref().map_or("no advisor".into(), |advisor| format!("{advisor} as advisor"));
                self.notify(Notice::info(format!(
                    "Your default is now {executor}, with {advisor}. /connect changes it."
                )));
                return self.refresh_lineup();
            }
            _ => {}
        }
        self.dialog = setup::dialog(&step, &self.workspace.providers());
        Ok(())
    }

    /// Takes the selection only if someone can answer under it.
    pub(super) fn select(&mut self, selection: Selection) -> Result<()> {
        self.lineup = Some(self.workspace.lineup(self.conversation.id(), &selection)?);
        self.selection = selection;
        Ok(())
    }

    pub(super) fn next_agent(&mut self, backwards: bool) -> Result<()> {
        let mut agents = self.agents(false);
        if backwards {
            agents.reverse();
        }
        let current = self.lineup.as_ref().map(|lineup| &lineup.agent);
        let next = agents.iter().position(|agent| Some(&agent.name) == current).map_or(0, |at| at + 1);
        let agent = agents.get(next).or(agents.first()).map(|agent| agent.name.clone());
        self.select(Selection { agent, ..self.selection.clone() })
    }
}
