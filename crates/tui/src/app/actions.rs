//! Carries out what the user sent from the composer or chose in a dialog.

use counsel_api::{
    CommandInput, Error, NewSession, Notice, PartInput, PromptInput, Result, Selection, Session, ShellInput,
};

use super::conversation::Conversation;
use super::requests::Requests;
use super::{App, Effect, Report};
use crate::cells::Cell;
use crate::commands;
use crate::composer::mentions;
use crate::dialogs::setup::{self, Step};
use crate::dialogs::{Action, pickers};

impl App {
    pub(super) fn submit(&mut self, text: String) {
        if let Err(error) = self.send(&text) {
            self.refuse(error, &text);
        }
    }

    /// Says why, and gives the text back.
    pub(super) fn refuse(&mut self, error: Error, typed: &str) {
        let is_built_in = commands::split(typed)
            .is_some_and(|(name, rest)| rest.is_empty() && commands::find(name).is_some());
        if self.composer.is_empty() && !is_built_in {
            self.composer.set(typed);
        }
        match error {
            Error::NoModel(_) => self.attempt(|app| app.set_up(Step::Provider)),
            error => self.notify(Notice::error(error.to_string())),
        }
    }

    fn send(&mut self, text: &str) -> Result<()> {
        if let Some(command) = text.strip_prefix('!') {
            return self.shell(text, command.trim());
        }
        let Some((name, arguments)) = commands::split(text) else { return self.prompt(text) };
        // The user's own command wins over an alias, but not over a listed command.
        let is_listed = commands::BUILT_IN.iter().any(|built_in| built_in.name == name);
        if !is_listed && self.workspace.commands().iter().any(|command| command.name == name) {
            return self.own_command(text, name, arguments);
        }
        match commands::find(name) {
            Some(command) => self.command(command, arguments),
            // A prompt can begin with a path.
            None if name.contains(['/', '.']) => self.prompt(text),
            None => Err(Error::BadRequest(format!("There is no command /{name}. /help lists them."))),
        }
    }

    /// The ids of the session, which is made now if there is none, and of the message that starts the turn.
    pub(super) fn begin_turn(&mut self, typed: &str) -> Result<(String, Option<String>)> {
        self.refresh_lineup()?;
        if self.conversation.session.is_none() {
            self.conversation.begin(self.workspace.create_session(NewSession::default())?);
        }
        let message = self.conversation.turn_started(typed);
        Ok((self.conversation.id().unwrap_or_default().to_owned(), Some(message)))
    }

    fn mentioned(&self, text: &str) -> Vec<PartInput> {
        let subagents: Vec<String> = self.agents(true).into_iter().map(|agent| agent.name).collect();
        mentions::parts(text, &subagents, &self.place)
    }

    pub(super) fn prompt(&mut self, text: &str) -> Result<()> {
        let (id, message_id) = self.begin_turn(text)?;
        let mut input =
            PromptInput { message_id, selection: self.selection.clone(), ..PromptInput::text(text) };
        input.parts.extend(self.mentioned(text));
        self.jobs.turn(text.to_owned(), |workspace| async move { workspace.prompt(&id, input).await });
        Ok(())
    }

    fn shell(&mut self, typed: &str, command: &str) -> Result<()> {
        if command.is_empty() {
            return Err(Error::BadRequest("Put a shell command after the !.".into()));
        }
        let (id, message_id) = self.begin_turn(typed)?;
        let input = ShellInput { message_id, command: command.to_owned(), selection: self.selection.clone() };
        self.jobs.turn(typed.to_owned(), |workspace| async move { workspace.shell(&id, input).await });
        Ok(())
    }

    fn own_command(&mut self, typed: &str, name: &str, arguments: &str) -> Result<()> {
        let (id, message_id) = self.begin_turn(typed)?;
        let input = CommandInput {
            message_id,
            command: name.to_owned(),
            arguments: arguments.to_owned(),
            parts: self.mentioned(arguments),
            selection: self.selection.clone(),
        };
        self.jobs.turn(typed.to_owned(), |workspace| async move { workspace.command(&id, input).await });
        Ok(())
    }

    pub(super) fn act(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Close => {}
            Action::Permit { request, reply, reason } => {
                self.requests.remove(&request);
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

    /// Draws the conversation as an undo or a redo has left it.
    pub(super) fn show_revert(&mut self, session: Session, undone: bool) -> Result<()> {
        let messages = self.workspace.messages(&session.id)?;
        let first_hidden = |session: Option<&Session>| {
            let hidden = &session?.revert.as_ref()?.message_id;
            pickers::typed_prompt(messages.iter().find(|message| message.info.id() == hidden)?)
        };
        // The undone prompt is offered for another try, unless the user has written something else.
        let draft = self.composer.text();
        if draft.is_empty() || messages.iter().any(|message| pickers::typed_prompt(message) == Some(&draft)) {
            self.composer.set(first_hidden(Some(&session)).filter(|_| undone).unwrap_or_default());
        }
        self.conversation = Conversation::open(&*self.workspace, &session.id)?;
        self.requests = Requests::default();
        self.collect_questions();
        self.conversation.transcript.printer.skip_to_last(0);
        self.effects.push(Effect::Redraw);
        self.notify(Notice::info(match undone {
            true => "Undid the last turn. /redo restores it.",
            false => "Restored the turn.",
        }));
        self.refresh_lineup()
    }

    pub(super) fn set_up(&mut self, step: Step) -> Result<()> {
        match &step {
            Step::Executor { provider, key: Some(key) } => self.workspace.connect(provider, key)?,
            Step::Done { executor, advisor } => {
                self.workspace.remember(executor, advisor.as_deref())?;
                self.selection.model = Some(executor.clone());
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
