//! Chooses one of many things by typing part of its name.

use crossterm::event::KeyCode;

use super::{Action, Dialog, footer, heading};
use crate::cells::View;
use crate::composer::Editor;
use crate::layout::{Row, indent, paragraph, span};
use crate::list::{Item, List};
use crate::terminal::Live;
use crate::terminal::input::{Input, cancels};
use crate::theme::{ACCENT, MUTED, PLAIN};

const TALLEST_LIST: usize = 12;

type Otherwise = Box<dyn Fn(&str) -> Action>;

pub struct Picker {
    title: String,
    /// Said under the title.
    about: String,
    query: Editor,
    list: List,
    actions: Vec<Action>,
    /// What Esc does.
    escape: Action,
    /// What Enter does with text that matches nothing.
    otherwise: Option<Otherwise>,
}

impl Picker {
    pub fn new(title: &str, about: &str, choices: impl IntoIterator<Item = (Item, Action)>) -> Self {
        let (items, actions) = choices.into_iter().unzip();
        Self {
            title: title.to_owned(),
            about: about.to_owned(),
            query: Editor::default(),
            list: List::new(items),
            actions,
            escape: Action::Close,
            otherwise: None,
        }
    }

    pub fn starting_at(mut self, action: &Action) -> Self {
        self.list.select(self.actions.iter().position(|other| other == action).unwrap_or_default());
        self
    }

    /// As if the user had typed `query`.
    pub fn searching(mut self, query: &str) -> Self {
        if !query.is_empty() {
            self.query.set(query);
            self.list.filter(query);
        }
        self
    }

    pub fn has_matches(&self) -> bool {
        self.list.selected().is_some()
    }

    pub fn or_as_typed(self, action: impl Fn(&str) -> Action + 'static) -> Self {
        Self { otherwise: Some(Box::new(action)), ..self }
    }

    fn chosen(&self) -> Option<Action> {
        let typed = self.query.text();
        match self.list.selected() {
            Some((index, _)) => self.actions.get(index).cloned(),
            None if typed.trim().is_empty() => None,
            None => self.otherwise.as_ref().map(|action| action(typed.trim())),
        }
    }

    pub fn on_escape(self, escape: Action) -> Self {
        Self { escape, ..self }
    }
}

impl Dialog for Picker {
    fn input(&mut self, input: &Input) -> Option<Action> {
        match *input {
            Input::Key(key) if cancels(key) => return Some(self.escape.clone()),
            Input::Key(key) if key.code == KeyCode::Enter => return self.chosen(),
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
        live.append(self.query.view(span("  Search: ", MUTED), "", view.width, 1));
        let rows = self.list.rows(view.width, height.saturating_sub(live.rows.len() + 3).min(TALLEST_LIST));
        let nothing = if self.otherwise.is_some() {
            "  Enter takes the id as you type it."
        } else {
            "  Nothing matches."
        };
        if rows.is_empty() {
            live.rows.push(Row::from(span(nothing, MUTED)));
        }
        live.rows.extend(rows);
        live.rows.extend(footer(&[("↑↓", "move"), ("enter", "choose"), ("esc", "cancel")], view.width));
        live
    }
}
