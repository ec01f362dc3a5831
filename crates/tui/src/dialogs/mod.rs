//! What takes the composer's place when the user has to choose. A dialog owns its state and ends in an
//! [`Action`], which the screen carries out.

mod cap;
mod menu;
mod permission;
mod picker;
pub mod pickers;
mod question;
pub mod setup;
mod trust;

use counsel_api::{Approval, PermissionReply};
use ratatui::style::Style;

pub use self::cap::CapReached;
pub use self::permission::Permission;
pub use self::question::Questions;
pub use self::trust::Trust;
use crate::cells::{Cell, View};
use crate::layout::{Row, hints, span, truncate};
use crate::terminal::Live;
use crate::terminal::input::Input;
use crate::theme::MUTED;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Close,
    Permit {
        request: String,
        reply: PermissionReply,
        reason: Option<String>,
    },
    /// Without answers, the question is dismissed.
    Answer {
        request: String,
        answers: Option<Vec<Vec<String>>>,
    },
    DropApproval(Approval),
    /// After a cap.
    GoOn(bool),
    Trust(bool),
    /// As if the user had typed it and pressed Enter.
    Submit(String),
    /// Puts text into the composer.
    Recall(String),
    Open {
        session: String,
    },
    /// Shows a subagent's session on a page.
    Show {
        session: String,
    },
    /// Undoes everything from the prompt with this message id on.
    Rewind(String),
    /// Forks before this prompt, given as its message id and text, or else at the end.
    Fork(Option<(String, String)>),
    Setup(setup::Step),
}

pub trait Dialog {
    fn input(&mut self, input: &Input) -> Option<Action>;

    /// It should fit into `height` rows.
    fn view(&mut self, view: View, height: usize) -> Live;

    /// What it may have had to cut short, for the transcript page.
    fn details(&self) -> Option<Cell> {
        None
    }
}

/// The keys, set off from what they act on.
fn footer(keys: &[(&str, &str)], width: usize) -> [Row; 2] {
    [Row::default(), hints(keys, width)]
}

/// A rule with a title in it.
fn heading(title: &str, style: Style, width: usize) -> Row {
    let mut row = truncate(vec![span("─ ", MUTED), span(title, style.bold()), span(" ", MUTED)], width);
    row.spans.push(span("─".repeat(width.saturating_sub(row.width())), MUTED));
    row
}
