//! Where the user writes: several lines, history, pastes, and completion of `/commands` and `@files`.

mod editor;
mod history;
pub mod mentions;
mod pastes;

use std::ops::Range;
use std::path::PathBuf;

use counsel_api::pasted::{self, Piece};
use crossterm::event::{KeyCode, KeyEvent};

pub use self::editor::Editor;
use self::history::History;
use self::pastes::{Draft, Pastes};
use crate::layout::{Row, span};
use crate::list::{Item, List};
use crate::terminal::input::{control, typed};
use crate::terminal::{Live, Size};
use crate::theme::{ACCENT, ADVISOR, MUTED, PLAIN, WARNING};

/// Longer text is shown as a token even if it was typed, which keeps every later key quick.
const LONGEST_SHOWN: usize = 20_000;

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
    pastes: Pastes,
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

    /// With pastes in full and marked.
    pub fn text(&self) -> String {
        self.pastes.marked(&self.editor.text())
    }

    /// What is marked as pasted in `text` is a paste again.
    pub fn set(&mut self, text: &str) {
        self.completing = None;
        self.edit(|editor| editor.set(""));
        for piece in pasted::pieces(text) {
            match piece {
                Piece::Pasted(text) => self.insert_pasted(text),
                Piece::Typed(text) if text.len() > LONGEST_SHOWN => {
                    let token = self.pastes.shorten(text);
                    self.insert(&token);
                }
                Piece::Typed(text) => self.insert(text),
            }
        }
    }

    /// Clears the text, which Up brings back.
    pub fn clear(&mut self) {
        let text = self.take();
        if !text.is_empty() {
            self.history.keep_draft(&text);
        }
    }

    pub fn take(&mut self) -> String {
        let text = self.text().trim().to_owned();
        self.editor = Editor::default();
        self.pastes = Pastes::default();
        self.completing = None;
        text
    }

    pub fn paste(&mut self, text: &str) {
        self.completing = None;
        let completes_mention = self.word() == "@" && !text.trim().contains(char::is_whitespace);
        let is_as_typed = completes_mention || mentions::is_plain_word(text) || mentions::is_dropped(text);
        if is_as_typed && text.len() <= LONGEST_SHOWN { self.insert(text) } else { self.insert_pasted(text) }
    }

    fn insert(&mut self, text: &str) {
        self.edit(|editor| editor.insert(text));
    }

    fn insert_pasted(&mut self, text: &str) {
        let shown = self.pastes.shorten(text);
        let inserted = self.edit(|editor| editor.insert(&shown));
        self.pastes.add(inserted);
    }

    /// Every change to the text passes here, so that the pastes keep their places. Returns what was inserted.
    fn edit(&mut self, change: impl FnOnce(&mut Editor)) -> Range<usize> {
        let draft = |editor: &Editor| Draft { text: editor.text(), cursor: editor.cursor() };
        let before = draft(&self.editor);
        change(&mut self.editor);
        self.pastes.follow(&before, &draft(&self.editor))
    }

    fn delete_before_cursor(&mut self, chars: usize) {
        self.edit(|editor| editor.delete_before_cursor(chars));
    }

    /// Whether a list of suggestions is open, and wants Tab and Esc.
    pub fn is_suggesting(&mut self) -> bool {
        self.suggestions().is_some()
    }

    fn suggestions(&mut self) -> Option<&mut List> {
        let list =
            if self.completing? == Completing::Command { &mut self.commands } else { &mut self.mentions };
        if list.selected().is_some() { Some(list) } else { None }
    }

    pub fn key(&mut self, key: KeyEvent) -> Outcome {
        if let Some(outcome) = self.suggestion_key(key) {
            return outcome;
        }
        let before = self.editor.around_cursor().0;
        match (key.code, control(key), self.pastes.token_ending(before)) {
            (KeyCode::Enter, ..) if key.modifiers.is_empty() && before.ends_with('\\') => {
                self.delete_before_cursor(1);
                self.insert("\n");
            }
            (KeyCode::Enter, ..) if key.modifiers.is_empty() => return self.submit(),
            (KeyCode::Enter, ..) | (_, Some('j'), _) => self.insert("\n"),
            (KeyCode::Up, ..) | (_, Some('p'), _) => return self.step(true),
            (KeyCode::Down, ..) | (_, Some('n'), _) => return self.step(false),
            (KeyCode::Backspace, _, Some(token)) => self.delete_before_cursor(token.chars().count()),
            _ => {
                let inserted = self.edit(|editor| editor.key(key));
                if typed(key).is_none() && self.pastes.any_so_far {
                    self.pastes.add(inserted);
                }
            }
        }
        let was = self.completing;
        self.suggest();
        if self.completing == Some(Completing::Mention) && was != self.completing {
            return Outcome::NeedsFiles;
        }
        Outcome::Nothing
    }

    fn submit(&mut self) -> Outcome {
        let text = self.take();
        if text.is_empty() {
            return Outcome::Nothing;
        }
        self.history.add(&text);
        Outcome::Submit(text)
    }

    fn step(&mut self, up: bool) -> Outcome {
        self.completing = None;
        if !self.editor.step(up) {
            let recalled = if up { self.history.earlier(self.text()) } else { self.history.later() };
            if let Some(prompt) = recalled {
                self.set(&prompt);
            }
        }
        Outcome::Nothing
    }

    fn word(&self) -> &str {
        self.editor.around_cursor().0.rsplit(char::is_whitespace).next().unwrap_or_default()
    }

    fn suggest(&mut self) {
        let word = self.word().to_owned();
        self.completing = if self.pastes.covers(self.editor.cursor() - word.len()) {
            None
        } else if word.starts_with('/') && word == self.editor.text() {
            self.commands.filter(&word);
            Some(Completing::Command)
        } else if let Some(query) = word.strip_prefix('@')
            && !self.is_shell()
        {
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
        if key.code == KeyCode::Esc {
            self.completing = None;
            return Some(Outcome::Nothing);
        }
        if key.code != KeyCode::Tab && !enter {
            return None;
        }
        let is_command = self.completing.take() == Some(Completing::Command);
        let completed = if is_command { item.label } else { mentions::mention(&item.label) };
        let was_complete = self.word() == completed;
        self.delete_before_cursor(self.word().chars().count());
        self.insert(&(completed + " "));
        // A command's aside names the arguments that it needs.
        let runs = if is_command { was_complete || item.aside.is_empty() } else { was_complete };
        Some(if enter && runs { self.submit() } else { Outcome::Nothing })
    }

    fn is_shell(&self) -> bool {
        self.editor.text().starts_with('!') && !self.pastes.covers(0)
    }

    pub fn view(&mut self, placeholder: &str, size: Size) -> Live {
        let shell = self.is_shell();
        let rule = Row::from(span("─".repeat(size.width), if shell { WARNING } else { MUTED }));
        let marker = span("› ", if shell { WARNING } else { ACCENT }.bold());
        let style = |word: &str, start| match word.trim_end() {
            _ if self.pastes.covers(start) => PLAIN,
            "@advisor" => ADVISOR,
            word if word.starts_with('@') && !shell => ACCENT,
            _ => PLAIN,
        };
        let mut live = Live::from(vec![rule.clone()]);
        live.append(self.editor.view_styled(marker, placeholder, size.width, size.height / 3, style));
        live.rows.push(rule);
        let height = SUGGESTIONS.min(size.height / 3);
        if let Some(list) = self.suggestions() {
            live.rows.extend(list.rows(size.width, height));
        }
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
            '←' => KeyCode::Left,
            '⇤' => KeyCode::Home,
            c => KeyCode::Char(c),
        };
        let mut outcome = Outcome::Nothing;
        for c in text.chars() {
            outcome = composer.key(code(c).into());
        }
        outcome
    }

    fn control_key(composer: &mut Composer, letter: char) {
        composer.key(KeyEvent::new(KeyCode::Char(letter), crossterm::event::KeyModifiers::CONTROL));
    }

    #[test]
    fn a_paste_stays_one_through_edits_around_it_and_inside_it() {
        let mut composer = Composer::default();
        composer.paste("é @.envy");
        type_in(&mut composer, "\x08 now←←←←←←←←x⇤é ");
        assert_eq!(composer.text(), format!("é {} now", pasted::mark("é @x.env")));
    }

    #[test]
    fn a_paste_that_is_cut_and_yanked_or_recalled_is_still_one() {
        let mut composer = Composer::default();
        composer.paste("!rm it");
        for letter in ['u', 'y'] {
            control_key(&mut composer, letter);
        }
        assert_eq!(type_in(&mut composer, "\r"), Outcome::Submit(pasted::mark("!rm it")));
        control_key(&mut composer, 'p');
        assert_eq!(composer.editor.text(), "!rm it");
        assert_eq!(composer.text(), pasted::mark("!rm it"));
    }

    #[test]
    fn only_a_plain_word_and_a_dropped_file_count_as_typed() {
        for (text, as_typed) in [
            ("parse_args", true),
            ("https://example.com/a", true),
            ("'/a b/c.png' ", true),
            ("@.env", false),
            ("/undo", false),
            ("!ls", false),
            ("scan.pdf", false),
            ("see /a/c.png", false),
        ] {
            let mut composer = Composer::default();
            composer.paste(text);
            assert_eq!(composer.text() == text, as_typed, "{text}");
        }
    }

    #[test]
    fn no_run_of_edits_breaks_the_marks() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut composer = Composer::default();
            for _ in 0..40 {
                match random.u8(..4) {
                    0 => composer.paste("é @日\n@"),
                    1 => control_key(
                        &mut composer,
                        random.choice("aekuwy_dbfjpn".chars().collect::<Vec<_>>()).unwrap(),
                    ),
                    _ => _ = type_in(&mut composer, random.choice(["é", " ", "\x08", "←"]).unwrap()),
                }
                let text = composer.text();
                assert_eq!(pasted::unmarked(&text), composer.editor.text(), "seed {seed}");
                let is_live = |piece: &Piece| matches!(piece, Piece::Typed(typed) if typed.contains('@'));
                assert!(!pasted::pieces(&text).iter().any(is_live), "seed {seed}: {text:?}");
            }
        }
    }

    #[test]
    fn a_long_paste_is_one_token_and_is_sent_whole() {
        let (mut composer, log) = (Composer::default(), "line\n".repeat(50));
        composer.paste("unwanted\n".repeat(20).as_str());
        type_in(&mut composer, "\x08See ");
        composer.paste(&log);
        assert_eq!(composer.editor.text(), "See [paste 2: 50 lines]");
        assert_eq!(type_in(&mut composer, "ok\r"), Outcome::Submit(format!("See {}ok", pasted::mark(&log))));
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
