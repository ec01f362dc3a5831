//! Chooses one of many things by typing part of its name.

use crossterm::event::KeyCode;

use super::{Action, Dialog, heading};
use crate::cells::View;
use crate::composer::Editor;
use crate::layout::{Row, hints, indent, paragraph, span};
use crate::list::{Item, List};
use crate::terminal::Live;
use crate::terminal::input::{Input, cancels};
use crate::theme::{ACCENT, MUTED, PLAIN};

const TALLEST_LIST: usize = 12;

pub struct Picker {
    title: String,
    /// Said under the title.
    about: String,
    query: Editor,
    list: List,
    actions: Vec<Action>,
    /// What Esc does.
    escape: Action,
}

impl Picker {
    pub fn new(title: &str, about: &str, choices: impl IntoIterator<Item = (Item, Action)>) -> Self {
        let (items, actions) = choices.into_iter().unzip();
        let (title, about) = (title.to_owned(), about.to_owned());
        Self {
            title,
            about,
            query: Editor::default(),
            list: List::new(items),
            actions,
            escape: Action::Close,
        }
    }

    pub fn starting_at(mut self, action: &Action) -> Self {
        self.list.select(self.actions.iter().position(|other| other == action).unwrap_or_default());
        self
    }

    pub fn on_escape(self, escape: Action) -> Self {
        Self { escape, ..self }
    }
}

impl Dialog for Picker {
    fn input(&mut self, input: &Input) -> Option<Action> {
        match *input {
            Input::Key(key) if cancels(key) => return Some(self.escape.clone()),
            Input::Key(key) if key.code == KeyCode::Enter => {
                return self.actions.get(self.list.selected()?.0).cloned();
            }
            Input::Key(key) if self.list.key(key) => {}
            _ => {
                self.query.input(input);
                self.list.filter(&self.query.text());
            }
        }
        None
    }

    fn view(&mut self, view: View, height: usize) -> Live {
        let mut live = Live::from(vec![heading(&self.title, ACCENT, view.width)]);
        if !self.about.is_empty() {
            live.rows.extend(indent(paragraph(&self.about, PLAIN, view.prose()), 2));
            live.rows.push(Row::default());
        }
        live.append(self.query.view(span("  ", PLAIN), "Type to search", view.width, 1));
        let rows = self.list.rows(view.width, height.saturating_sub(live.rows.len() + 2).min(TALLEST_LIST));
        live.rows.extend(rows.is_empty().then(|| Row::from(span("  Nothing matches.", MUTED))));
        live.rows.extend(rows);
        live.rows.push(hints(&[("↑↓", "move"), ("enter", "choose"), ("esc", "cancel")], view.width));
        live
    }
}
