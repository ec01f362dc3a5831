//! Sends what the user typed: a prompt, a command or a shell line.

use counsel_api::{
    CommandInput, Error, ErrorKind, NewSession, Notice, PartInput, PromptInput, Result, ShellInput,
};

use super::App;
use crate::commands;
use crate::composer::mentions;
use crate::dialogs::setup::Step;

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
        match error.kind {
            ErrorKind::NoModel => self.attempt(|app| app.set_up(Step::Provider)),
            _ => self.notify(Notice::error(error.to_string())),
        }
    }

    pub(super) fn send(&mut self, text: &str) -> Result<()> {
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
            Some(command) if command.refuses_argument() && !arguments.is_empty() => {
                Err(Error::invalid(format!("/{name} takes nothing after its name.")))
            }
            Some(command) => self.command(command, arguments),
            // A prompt can begin with a path.
            None if name.contains(['/', '.']) => self.prompt(text),
            None => Err(Error::invalid(commands::unknown(name, &self.workspace.commands()))),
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
            return Err(Error::invalid("Put a shell command after the !."));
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
}
