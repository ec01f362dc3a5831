//! Where the user writes: several lines, history, pastes, and completion of `/commands` and `@files`.

mod editor;
mod history;
pub mod mentions;

use std::path::PathBuf;

use counsel_api::format::counted;
use crossterm::event::{KeyCode, KeyEvent};

pub use self::editor::Editor;
use self::history::History;
use crate::layout::{Row, span};
use crate::list::{Item, List};
use crate::terminal::input::control;
use crate::terminal::{Live, Size};
use crate::theme::{ACCENT, ADVISOR, MUTED, PLAIN, WARNING};

/// A paste beyond either limit is shown as one short token.
const PASTE_LINES: usize = 10;
const PASTE_BYTES: usize = 2000;

const SUGGESTIONS: usize = 8;

/// What the screen has to do after a key.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Nothing,
    Submit(String),
    /// A mention has begun; pass fresh names to [`Composer::offer_mentions`].
    NeedsFiles,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Completing {
    Command,
    Mention,
}

#[derive(Default)]
pub struct Composer {
    editor: Editor,
    pub history: History,
    /// Each token, with the text that it stands for.
    pastes: Vec<(String, String)>,
    commands: List,
    mentions: List,
    completing: Option<Completing>,
}

impl Composer {
    pub fn new(history: Option<PathBuf>) -> Self {
        Self { history: History::new(history), ..Self::default() }
    }

    pub fn offer_commands(&mut self, commands: Vec<Item>) {
        self.commands = List::new(commands);
    }

    pub fn offer_mentions(&mut self, mentions: Vec<Item>) {
        self.mentions = List::new(mentions);
        if self.completing.is_some() {
            self.suggest();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.editor.is_empty()
    }

    /// With pastes in full.
    pub fn text(&self) -> String {
        self.pastes.iter().rev().fold(self.editor.text(), |text, (token, pasted)| text.replace(token, pasted))
    }

    pub fn set(&mut self, text: &str) {
        self.completing = None;
        self.editor.set("");
        // The token of a very long text keeps every later key quick.
        if text.len() > 10 * PASTE_BYTES { self.paste(text) } else { self.editor.insert(text) }
    }

    /// Clears the text, which Up brings back.
    pub fn clear(&mut self) {
        self.take().inspect(|text| self.history.keep_draft(text));
    }

    fn take(&mut self) -> Option<String> {
        let text = self.text().trim().to_owned();
        (self.editor, self.pastes, self.completing) = (Editor::default(), Vec::new(), None);
        (!text.is_empty()).then_some(text)
    }

    pub fn paste(&mut self, text: &str) {
        self.completing = None;
        let lines = text.lines().count();
        if lines <= PASTE_LINES && text.len() <= PASTE_BYTES {
            return self.editor.insert(text);
        }
        let token = format!("[paste {}: {}]", self.pastes.len() + 1, counted(lines, "line"));
        self.editor.insert(&token);
        self.pastes.push((token, text.to_owned()));
    }

    /// Whether a list of suggestions is open, and wants Tab and Esc.
    pub fn is_suggesting(&mut self) -> bool {
        self.suggestions().is_some()
    }

    fn suggestions(&mut self) -> Option<&mut List> {
        let list =
            if self.completing? == Completing::Command { &mut self.commands } else { &mut self.mentions };
        list.selected().is_some().then_some(list)
    }

    pub fn key(&mut self, key: KeyEvent) -> Outcome {
        if let Some(outcome) = self.suggestion_key(key) {
            return outcome;
        }
        let before = self.editor.around_cursor().0;
        let token = self.pastes.iter().map(|(token, _)| token).find(|token| before.ends_with(*token));
        match (key.code, control(key), token) {
            (KeyCode::Enter, ..) if key.modifiers.is_empty() && before.ends_with('\\') => {
                self.editor.delete_before_cursor(1);
                self.editor.insert("\n");
            }
            (KeyCode::Enter, ..) if key.modifiers.is_empty() => return self.submit(),
            (KeyCode::Enter, ..) | (_, Some('j'), _) => self.editor.insert("\n"),
            (KeyCode::Up, ..) | (_, Some('p'), _) => return self.step(true),
            (KeyCode::Down, ..) | (_, Some('n'), _) => return self.step(false),
            (KeyCode::Backspace, _, Some(token)) => self.editor.delete_before_cursor(token.chars().count()),
            _ => self.editor.key(key),
        }
        let was = self.completing;
        self.suggest();
        if self.completing == Some(Completing::Mention) && was != self.completing {
            return Outcome::NeedsFiles;
        }
        Outcome::Nothing
    }

    fn submit(&mut self) -> Outcome {
        self.take().inspect(|text| self.history.add(text)).map_or(Outcome::Nothing, Outcome::Submit)
    }

    fn step(&mut self, up: bool) -> Outcome {
        self.completing = None;
        if !self.editor.step(up) {
            let recalled = if up { self.history.earlier(self.text()) } else { self.history.later() };
            recalled.inspect(|prompt| self.set(prompt));
        }
        Outcome::Nothing
    }

    fn word(&self) -> &str {
        self.editor.around_cursor().0.rsplit(char::is_whitespace).next().unwrap_or_default()
    }

    fn suggest(&mut self) {
        let word = self.word().to_owned();
        self.completing = if word.starts_with('/') && word == self.editor.text() {
            self.commands.filter(&word);
            Some(Completing::Command)
        } else if let Some(query) = word.strip_prefix('@').filter(|_| !self.is_shell()) {
            self.mentions.filter(query);
            Some(Completing::Mention)
        } else {
            None
        };
    }

    fn suggestion_key(&mut self, key: KeyEvent) -> Option<Outcome> {
        let list = self.suggestions()?;
        if list.key(key) {
            return Some(Outcome::Nothing);
        }
        let item = list.selected()?.1.clone();
        let enter = key.code == KeyCode::Enter && key.modifiers.is_empty();
        if key.code != KeyCode::Tab && !enter {
            return (key.code == KeyCode::Esc).then(|| self.completing.take()).map(|_| Outcome::Nothing);
        }
        let is_command = self.completing.take() == Some(Completing::Command);
        let completed = if is_command { item.label } else { mentions::mention(&item.label) };
        let was_complete = self.word() == completed;
        self.editor.delete_before_cursor(self.word().chars().count());
        self.editor.insert(&(completed + " "));
        // A command's aside names the arguments that it needs.
        let runs = if is_command { was_complete || item.aside.is_empty() } else { was_complete };
        Some(if enter && runs { self.submit() } else { Outcome::Nothing })
    }

    fn is_shell(&self) -> bool {
        self.editor.text().starts_with('!')
    }

    pub fn view(&mut self, placeholder: &str, size: Size) -> Live {
        let shell = self.is_shell();
        let rule = Row::from(span("─".repeat(size.width), if shell { WARNING } else { MUTED }));
        let marker = span("› ", if shell { WARNING } else { ACCENT }.bold());
        let style = |word: &str| match word.trim_end() {
            "@advisor" => ADVISOR,
            word if word.starts_with('@') && !shell => ACCENT,
            _ => PLAIN,
        };
        let mut live = Live::from(vec![rule.clone()]);
        live.append(self.editor.view_styled(marker, placeholder, size.width, size.height / 3, style));
        live.rows.push(rule);
        let height = SUGGESTIONS.min(size.height / 3);
        live.rows.extend(self.suggestions().map(|list| list.rows(size.width, height)).unwrap_or_default());
        live
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_in(composer: &mut Composer, text: &str) -> Outcome {
        let code = |c| match c {
            '\r' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x08' => KeyCode::Backspace,
            c => KeyCode::Char(c),
        };
        text.chars().fold(Outcome::Nothing, |_, c| composer.key(code(c).into()))
    }

    #[test]
    fn a_long_paste_is_one_token_and_is_sent_whole() {
        let (mut composer, log) = (Composer::default(), "line\n".repeat(50));
        composer.paste("unwanted\n".repeat(20).as_str());
        type_in(&mut composer, "\x08See ");
        composer.paste(&log);
        assert_eq!(composer.editor.text(), "See [paste 2: 50 lines]");
        assert_eq!(type_in(&mut composer, "ok\r"), Outcome::Submit(format!("See {log}ok")));
    }

    #[test]
    fn enter_runs_a_suggested_command_unless_it_needs_arguments() {
        let mut composer = Composer::default();
        composer
            .offer_commands(vec![Item::new("/sessions", ""), Item::new("/red-team", "").aside("PROPOSAL")]);
        assert_eq!(type_in(&mut composer, "/ses\r"), Outcome::Submit("/sessions".into()));
        assert_eq!(type_in(&mut composer, "/red\r"), Outcome::Nothing);
        assert_eq!(type_in(&mut composer, "it\r"), Outcome::Submit("/red-team it".into()));
    }

    #[test]
    fn a_mention_is_completed_from_files_that_arrive_late() {
        let mut composer = Composer::default();
        assert_eq!(type_in(&mut composer, "Fix @"), Outcome::NeedsFiles);
        type_in(&mut composer, "note");
        composer.offer_mentions(vec![Item::new("src/main.rs", ""), Item::new("docs/my notes.md", "")]);
        assert_eq!(
            type_in(&mut composer, "\tnow\\\rplease\r"),
            Outcome::Submit("Fix @\"docs/my notes.md\" now\nplease".into())
        );
    }
}
