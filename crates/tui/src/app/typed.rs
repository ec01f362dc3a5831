//! Reads what the user typed as a prompt, a command or a shell line.

use counsel_api::{Error, ErrorKind, Notice, Result, pasted};

use super::App;
use crate::commands;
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
            ErrorKind::NoModel => self.attempt(|app| app.set_up(Step::FIRST)),
            _ => self.notify(Notice::error(error.to_string())),
        }
    }

    /// A paste starts with its mark, so only a `!` or a `/` that was typed counts.
    pub(super) fn send(&mut self, text: &str) -> Result<()> {
        if let Some(command) = text.strip_prefix('!') {
            return self.shell(text, pasted::unmarked(command).trim());
        }
        let Some((name, arguments)) = commands::split(text) else { return self.prompt(text) };
        // The user's own command also wins over an alias.
        let is_reserved =
            commands::BUILT_IN.iter().any(|built_in| built_in.name == name && !built_in.command.yields());
        if !is_reserved && self.workspace.has_command(name) {
            return self.own_command(text, name, arguments);
        }
        match commands::find(name) {
            Some(command) if command.refuses_argument() && !arguments.is_empty() => {
                Err(Error::invalid(format!("/{name} takes nothing after its name.")))
            }
            Some(command) if command.is_for_a_model() => self.command(command, arguments),
            Some(command) => self.command(command, pasted::unmarked(arguments).trim()),
            // A prompt can begin with a path.
            None if name.contains(['/', '.']) => self.prompt(text),
            None => Err(Error::invalid(commands::unknown(name, &self.workspace.commands()))),
        }
    }
}
