//! Starts a turn: with a prompt, a command or a shell line.

use counsel_api::pasted::{self, Piece};
use counsel_api::{CommandInput, Error, NewSession, PartInput, PromptInput, Result, ShellInput};

use super::App;
use crate::composer::mentions;

impl App {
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
        mentions::parts(text, &subagents, &self.workspace.mcp_names(), &self.place)
    }

    pub(super) fn prompt(&mut self, text: &str) -> Result<()> {
        let (id, message_id) = self.begin_turn(text)?;
        let mut input =
            PromptInput { message_id, selection: self.selection.clone(), ..PromptInput::text(text) };
        input.parts.extend(self.mentioned(text));
        self.jobs.turn(text.to_owned(), |workspace| async move { workspace.prompt(&id, input).await });
        Ok(())
    }

    /// The engine takes up the work of a turn that was cut short.
    pub(super) fn go_on(&mut self) -> Result<()> {
        self.conversation.idle_session()?;
        let typed = "/retry";
        let (id, message_id) = self.begin_turn(typed)?;
        let input = PromptInput { message_id, selection: self.selection.clone(), ..PromptInput::retry() };
        self.jobs.turn(typed.to_owned(), |workspace| async move { workspace.prompt(&id, input).await });
        Ok(())
    }

    pub(super) fn shell(&mut self, typed: &str, command: &str) -> Result<()> {
        if command.is_empty() {
            return Err(Error::invalid("Put a shell command after the !."));
        }
        let (id, message_id) = self.begin_turn(typed)?;
        let input = ShellInput { message_id, command: command.to_owned(), selection: self.selection.clone() };
        self.jobs.turn(typed.to_owned(), |workspace| async move { workspace.shell(&id, input).await });
        Ok(())
    }

    pub(super) fn own_command(&mut self, typed: &str, name: &str, arguments: &str) -> Result<()> {
        let (id, message_id) = self.begin_turn(typed)?;
        let mut input = CommandInput {
            message_id,
            command: name.to_owned(),
            arguments: String::new(),
            parts: self.mentioned(arguments),
            selection: self.selection.clone(),
        };
        for piece in pasted::pieces(arguments) {
            match piece {
                // A template attaches the files that its arguments mention, so such a paste goes beside them.
                Piece::Pasted(text) if text.contains(['@', '\n']) => {
                    input.arguments += "(the pasted text below)";
                    input.parts.push(PartInput::text(pasted::mark(text)));
                }
                Piece::Typed(text) | Piece::Pasted(text) => input.arguments += text,
            }
        }
        self.jobs.turn(typed.to_owned(), |workspace| async move { workspace.command(&id, input).await });
        Ok(())
    }
}
