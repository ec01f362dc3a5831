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
}

impl Menu {
    pub fn new<L: Into<String>, D: Into<String>>(options: impl IntoIterator<Item = (L, D)>) -> Self {
        let options = options.into_iter().map(|(label, about)| (label.into(), about.into())).collect();
        Self { options, ..Self::default() }
    }

    pub fn with(self, several: bool, typing: bool) -> Self {
        Self { ticked: several.then(Vec::new), typing: typing.then(Editor::default), ..self }
    }

    pub fn input(&mut self, input: &Input) -> Option<Picked> {
        let (options, count) = (self.options.len(), self.options.len() + usize::from(self.typing.is_some()));
        let Input::Key(key) = *input else { return self.type_in(input) };
        let choosing = self.selected < options;
        let number =
            typed(key).and_then(|c| c.to_digit(10)).and_then(|digit| (digit as usize).checked_sub(1));
        match (key.code, control(key), number.filter(|&number| choosing && number < count)) {
            _ if cancels(key) => return Some(Picked::Cancelled),
            (KeyCode::Up | KeyCode::BackTab, ..) | (_, Some('p'), _) => {
                self.selected = self.selected.checked_sub(1).unwrap_or(count.saturating_sub(1));
            }
            (KeyCode::Down | KeyCode::Tab, ..) | (_, Some('n'), _) => {
                self.selected = (self.selected + 1) % count.max(1)
            }
            (KeyCode::Enter, ..) => return self.confirm(),
            (KeyCode::Char(' '), ..) if choosing => self.tick(),
            (.., Some(number)) => {
                self.selected = number;
                self.tick();
                return (number < options && self.ticked.is_none()).then_some(Picked::Option(number));
            }
            _ if typed(key).is_some() || !choosing => return self.type_in(input),
            _ => {}
        }
        None
    }

    fn type_in(&mut self, input: &Input) -> Option<Picked> {
        self.typing.as_mut()?.input(input);
        self.selected = self.options.len();
        None
    }

    fn tick(&mut self) {
        let Some(ticked) = self.ticked.as_mut().filter(|_| self.selected < self.options.len()) else {
            return;
        };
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
            _ => (!text.is_empty()).then_some(Picked::Typed(text)),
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
        let (mut live, mut selection_end) = (Live::default(), 0);
        for (index, (label, about)) in self.options.iter().enumerate() {
            let (marker, style) = marker(index);
            let tick = self
                .ticked
                .as_ref()
                .map_or("", |ticked| if ticked.contains(&index) { "[x] " } else { "[ ] " });
            let gap = spaces(column.saturating_sub(label.width()) + 2);
            let spans = [span(format!("{tick}{label}"), style), gap, span(about, MUTED)];
            live.rows.extend(hang(marker, &spans, width));
            if index <= self.selected {
                selection_end = live.rows.len();
            }
        }
        if let Some(editor) = &mut self.typing {
            let field = editor.view(marker(self.options.len()).0, "Type your own answer", width, 4);
            let focused = self.selected == self.options.len();
            live.append(Live { cursor: field.cursor.filter(|_| focused), ..field });
            selection_end = if focused { live.rows.len() } else { selection_end };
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
    fn several_options_are_ticked_and_unticked() {
        assert_eq!(press(&mut menu(true), "3122d\r"), Some(Picked::Several(vec![0, 2], "d".into())));
    }
}
