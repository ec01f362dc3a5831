//! Asks whether to go on after a turn has reached a cap.

use super::menu::{Menu, Picked};
use super::{Action, Dialog, footer, heading};
use crate::cells::View;
use crate::terminal::Live;
use crate::terminal::input::Input;
use crate::theme::WARNING;

pub struct CapReached(Menu);

impl CapReached {
    /// Its id among the requests that wait.
    pub const REQUEST: &str = "cap";

    pub fn new() -> Self {
        Self(Menu::new([("Go on", "in a new turn, under the same caps"), ("Stop", "the work so far stays")]))
    }
}

impl Dialog for CapReached {
    fn input(&mut self, input: &Input) -> Option<Action> {
        Some(Action::GoOn(self.0.input(input)? == Picked::Option(0)))
    }

    fn view(&mut self, view: View, _: usize) -> Live {
        let mut live = Live::from(vec![heading("Go on past the cap?", WARNING, view.width)]);
        live.append(self.0.view(view.width, 4));
        live.rows.extend(footer(&[(&self.0.keys(), "choose"), ("enter", "confirm")], view.width));
        live
    }
}
