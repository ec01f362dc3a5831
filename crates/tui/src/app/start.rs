//! What comes before the first prompt: trust, the config's notices, and a model to answer.

use counsel_api::{ErrorKind, Notice};

use super::App;
use crate::dialogs::Trust;
use crate::dialogs::setup::Step;

impl App {
    pub fn start(&mut self) {
        self.collect_questions();
        let parts = self.workspace.untrusted();
        if parts.is_empty() { self.get_ready() } else { self.show(Trust::new(parts)) }
    }

    /// Takes in the config, which trusting the project changes.
    pub(super) fn get_ready(&mut self) {
        for notice in self.workspace.notices() {
            self.notify(notice);
        }
        self.composer.offer_commands(crate::commands::suggestions(&self.workspace.commands()));
        self.offer_mentions(Vec::new());
        self.start_servers();
        let ready = self.refresh_lineup();
        if let Some(prompt) = self.first_prompt.take() {
            // A prompt that cannot be sent yet waits in the composer.
            if ready.is_ok() { self.submit(prompt) } else { self.composer.set(&prompt) }
        }
        match ready {
            Ok(()) => {}
            Err(error) if error.kind == ErrorKind::NoModel => self.attempt(|app| app.set_up(Step::FIRST)),
            Err(error) => self.notify(Notice::error(error.to_string())),
        }
    }
}
