//! A few numbered options, of which the last can be the user's own words.

use crossterm::event::KeyCode;
use unicode_width::UnicodeWidthStr;

use crate::composer::Editor;
use crate::layout::{hang, spaces, span};
use crate::terminal::Live;
use crate::terminal::input::{Input, cancels, control, typed};
use crate::theme::{ACCENT, MUTED, PLAIN};

#[derive(Debug, PartialEq, Eq)]
pub enum Picked {
    Option(usize),
    /// The ticked options and the typed text, where several may be chosen.
    Several(Vec<usize>, String),
    Typed(String),
    Cancelled,
}

#[derive(Default)]
pub struct Menu {
    /// Labels with their descriptions.
    options: Vec<(String, String)>,
    /// One past the options is the typed answer.
    pub selected: usize,
    ticked: Option<Vec<usize>>,
    typing: Option<Editor>,
    /// Words are coming in that the menu has no place for. Their digits, and the Enter that ends them, choose nothing.
    in_stray_words: bool,
}

impl Menu {
    pub fn new<L: Into<String>, D: Into<String>>(options: impl IntoIterator<Item = (L, D)>) -> Self {
        let options = options.into_iter().map(|(label, about)| (label.into(), about.into())).collect();
        Self { options, ..Self::default() }
    }

    pub fn with(mut self, several: bool, typing: bool) -> Self {
        if several {
            self.ticked = Some(Vec::new());
        }
        if typing {
            self.typing = Some(Editor::default());
        }
        self
    }

    /// The keys that choose an option now.
    pub fn keys(&self) -> String {
        if self.in_stray_words {
            "↑↓".to_owned()
        } else {
            format!("1-{}", self.options.len().clamp(1, 9))
        }
    }

    pub fn input(&mut self, input: &Input) -> Option<Picked> {
        let Input::Key(key) = *input else {
            self.type_in(input);
            return None;
        };
        if cancels(key) {
            return Some(Picked::Cancelled);
        }
        if self.in_stray_words {
            self.in_stray_words = !matches!(key.code, KeyCode::Up | KeyCode::Down | KeyCode::Enter);
            if self.in_stray_words || key.code == KeyCode::Enter {
                return None;
            }
        }
        let count = self.options.len() + usize::from(self.typing.is_some());
        let choosing = self.selected < self.options.len();
        if choosing
            && let Some(digit @ 1..) = typed(key).and_then(|c| c.to_digit(10))
            && digit as usize <= count
        {
            return self.pick(digit as usize - 1);
        }
        match (key.code, control(key)) {
            (KeyCode::Up | KeyCode::BackTab, _) | (_, Some('p')) => {
                self.selected = self.selected.checked_sub(1).unwrap_or(count.saturating_sub(1));
            }
            (KeyCode::Down | KeyCode::Tab, _) | (_, Some('n')) => {
                self.selected = (self.selected + 1) % count.max(1)
            }
            (KeyCode::Enter, _) => return self.confirm(),
            (KeyCode::Char(' '), _) if choosing => self.tick(),
            _ if typed(key).is_some() || !choosing => self.type_in(input),
            _ => {}
        }
        None
    }

    fn pick(&mut self, index: usize) -> Option<Picked> {
        self.selected = index;
        self.tick();
        if index < self.options.len() && self.ticked.is_none() { Some(Picked::Option(index)) } else { None }
    }

    fn type_in(&mut self, input: &Input) {
        match &mut self.typing {
            Some(editor) => {
                editor.input(input);
                self.selected = self.options.len();
            }
            None => self.in_stray_words = true,
        }
    }

    fn tick(&mut self) {
        let Some(ticked) = &mut self.ticked else { return };
        if self.selected >= self.options.len() {
            return;
        }
        match ticked.binary_search(&self.selected) {
            Ok(at) => _ = ticked.remove(at),
            Err(at) => ticked.insert(at, self.selected),
        }
    }

    fn confirm(&self) -> Option<Picked> {
        let text = self.typing.as_ref().map(|editor| editor.text().trim().to_owned()).unwrap_or_default();
        match &self.ticked {
            Some(ticked) if !ticked.is_empty() => Some(Picked::Several(ticked.clone(), text)),
            _ if self.selected < self.options.len() => Some(Picked::Option(self.selected)),
            _ if text.is_empty() => None,
            _ => Some(Picked::Typed(text)),
        }
    }

    /// At most `height` rows, from which the selected option is never cut.
    pub fn view(&mut self, width: usize, height: usize) -> Live {
        let marker = |index: usize| {
            let (mark, style) = if index == self.selected { ("›", ACCENT.bold()) } else { (" ", PLAIN) };
            (
                span(format!("{mark} {}. ", index + 1), if index == self.selected { style } else { MUTED }),
                style,
            )
        };
        let column =
            self.options.iter().map(|(label, _)| label.width()).max().unwrap_or_default().min(width / 3);
        let mut live = Live::default();
        let mut selection_end = 0;
        for (index, (label, about)) in self.options.iter().enumerate() {
            let (marker, style) = marker(index);
            let tick = match &self.ticked {
                Some(ticked) if ticked.contains(&index) => "[x] ",
                Some(_) => "[ ] ",
                None => "",
            };
            let gap = spaces(column.saturating_sub(label.width()) + 2);
            let spans = [span(format!("{tick}{label}"), style), gap, span(about, MUTED)];
            live.rows.extend(hang(marker, &spans, width));
            if index <= self.selected {
                selection_end = live.rows.len();
            }
        }
        if let Some(editor) = &mut self.typing {
            let field = editor.view(marker(self.options.len()).0, "Type your own answer", width, 4);
            if self.selected == self.options.len() {
                live.append(field);
                selection_end = live.rows.len();
            } else {
                live.rows.extend(field.rows);
            }
        }
        live.rows.truncate(height.max(selection_end));
        live.keep_last(height.max(1));
        live
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn press(menu: &mut Menu, keys: &str) -> Option<Picked> {
        let code = |c| if c == '\r' { KeyCode::Enter } else { KeyCode::Char(c) };
        keys.chars().find_map(|c| menu.input(&Input::Key(code(c).into())))
    }

    fn menu(several: bool) -> Menu {
        Menu::new([("a", ""), ("b", ""), ("c", "")]).with(several, true)
    }

    #[test]
    fn one_key_picks_and_words_are_an_answer() {
        assert_eq!(press(&mut menu(false), "2"), Some(Picked::Option(1)));
        assert_eq!(press(&mut menu(false), "use 2 of them\r"), Some(Picked::Typed("use 2 of them".into())));
        assert_eq!(press(&mut menu(false), "4\r1 day\r"), Some(Picked::Typed("1 day".into())));
    }

    #[test]
    fn a_sentence_chooses_nothing_where_words_are_no_answer() {
        let mut menu = Menu::new([("a", ""), ("b", "")]);
        assert_eq!(press(&mut menu, "not 1 of them\r"), None);
        assert_eq!(press(&mut menu, "2"), Some(Picked::Option(1)));
    }

    #[test]
    fn several_options_are_ticked_and_unticked() {
        assert_eq!(press(&mut menu(true), "3122d\r"), Some(Picked::Several(vec![0, 2], "d".into())));
    }
}
