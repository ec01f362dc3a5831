//! Asks whether the project's config may be used in full.

use counsel_api::format::reveal;

use super::menu::{Menu, Picked};
use super::{Action, Dialog, footer, heading};
use crate::cells::{Cell, View};
use crate::layout::{Row, clip, hang, indent, paragraph, span};
use crate::terminal::Live;
use crate::terminal::input::Input;
use crate::theme::{PLAIN, WARNING};

pub struct Trust {
    /// The parts of the project's config that need trust.
    parts: Vec<String>,
    menu: Menu,
}

impl Trust {
    pub fn new(parts: Vec<String>) -> Self {
        let mut menu =
            Menu::new([("Trust it", "until these settings change"), ("Not now", "go on without them")]);
        // Keys typed ahead at start-up must not grant trust.
        menu.selected = 1;
        Self { parts, menu }
    }
}

impl Dialog for Trust {
    fn input(&mut self, input: &Input) -> Option<Action> {
        Some(Action::Trust(self.menu.input(input)? == Picked::Option(0)))
    }

    fn view(&mut self, view: View, height: usize) -> Live {
        let about =
            "Its config has settings that can run commands, redirect your keys or loosen your permissions:";
        let mut live = Live::from(vec![heading("Trust this project?", WARNING, view.width)]);
        live.rows.extend(indent(paragraph(about, PLAIN, view.prose()), 2));
        let item = |part: &String| hang(span("  • ", PLAIN), &[span(reveal(part), PLAIN)], view.width);
        let parts = self.parts.iter().flat_map(item).collect();
        live.rows.extend(clip(parts, height.saturating_sub(live.rows.len() + 5).max(2), view.width));
        live.rows.push(Row::default());
        live.append(self.menu.view(view.width, 4));
        live.rows.extend(footer(&[(&self.menu.keys(), "choose"), ("enter", "confirm")], view.width));
        live
    }

    fn details(&self) -> Option<Cell> {
        Some(Cell::Verbatim(self.parts.iter().map(|part| format!("• {part}")).collect::<Vec<_>>().join("\n")))
    }
}
