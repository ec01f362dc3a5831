//! Where a key goes: to the page, else to a dialog, else to the composer.

use counsel_api::Millis;
use crossterm::event::{KeyCode, KeyEvent};

use super::jobs::Purpose;
use super::{App, Effect, Report};
use crate::composer;
use crate::dialogs::pickers;
use crate::keymap::Pressed;
use crate::pager::Pager;
use crate::terminal::input::{Input, control};

impl App {
    pub fn input(&mut self, input: &Input, now: Millis) {
        let quitting = std::mem::take(&mut self.quitting);
        match (input.key().and_then(control), &mut self.pager) {
            (Some('z'), _) => return self.effects.push(Effect::Suspend),
            (_, Some(pager)) => {
                if !pager.input(input) {
                    self.pager = None;
                }
                return;
            }
            (Some('o'), None) => return self.open_pager(),
            (Some('l'), None) => return self.effects.push(Effect::Redraw),
            _ => {}
        }
        if let Some(dialog) = self.dialog.as_mut().or(self.requests.current()) {
            if let Some(action) = dialog.input(input) {
                self.dialog = None;
                self.attempt(|app| app.act(action));
            }
            return;
        }
        match input {
            // The keys of a list of suggestions are fixed.
            Input::Key(key) if self.composer.is_suggesting() => self.key(*key, quitting),
            Input::Key(key) => match self.keymap.press(*key) {
                Pressed::Key(key) => self.key(key, quitting),
                Pressed::Command(command) => self.submit(command.to_owned()),
                Pressed::Nothing => {}
            },
            Input::Paste(text) => self.composer.paste(text),
            Input::Tone(_) | Input::Focus(_) => {}
        }
        self.requests.typed(now, !self.composer.is_empty());
    }

    fn open_pager(&mut self) {
        let details = self.dialog.as_mut().or(self.requests.current()).and_then(|dialog| dialog.details());
        self.pager = Some(match details {
            Some(cell) => Pager::at_start("Request", cell),
            None => Pager::at_end("Transcript", self.conversation.transcript.cells()),
        });
    }

    fn key(&mut self, key: KeyEvent, quitting: bool) {
        let suggesting = self.composer.is_suggesting();
        match (key.code, control(key)) {
            (KeyCode::Esc, _) if !suggesting => self.withdraw(Purpose::Interrupt),
            (KeyCode::Tab | KeyCode::BackTab, _) if !suggesting => {
                self.attempt(|app| app.next_agent(key.code == KeyCode::BackTab));
            }
            (_, Some('c')) if quitting => self.effects.push(Effect::Quit),
            (_, Some('c')) if !self.composer.is_empty() => self.composer.clear(),
            (_, Some('c')) => {
                self.quitting = true;
                self.withdraw(Purpose::Interrupt);
            }
            (_, Some('d')) if self.composer.is_empty() => self.effects.push(Effect::Quit),
            (_, Some('b')) if self.send_to_background() => {}
            (_, Some('g')) => self.effects.push(Effect::Edit(self.composer.text())),
            (KeyCode::Up, _)
                if self.composer.is_empty() && !self.conversation.transcript.queued().is_empty() =>
            {
                self.withdraw(Purpose::Edit);
            }
            (_, Some('s')) => self.send_now(),
            (_, Some('v')) => self.effects.push(Effect::PasteImage),
            (_, Some('r')) => self.dialog = Some(Box::new(pickers::history(self.composer.history.prompts()))),
            _ => match self.composer.key(key) {
                composer::Outcome::Nothing => {}
                composer::Outcome::Submit(text) => self.submit(text),
                composer::Outcome::NeedsFiles => {
                    self.jobs.spawn(|workspace| async move { Ok(Report::Files(workspace.files().await)) });
                }
            },
        }
    }
}
