//! Folds a session's messages and events into cells.
//!
//! A part stays among the open ones, drawn anew in each frame, until it can no longer change. Cells are thus
//! printed in the order in which they finish, and a slow call holds nothing up.

mod consultations;
mod messages;
mod parts;
mod printer;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use counsel_api::{Event, MessageError, MessageWithParts, Notice, QuestionRequest, ToolPart};

use self::consultations::Consultations;
use self::messages::Queued;
pub use self::printer::{Printer, rows_at};
use crate::cells::{Cell, View};
use crate::layout::Row;

/// How much of an old session is printed when it opens. The rest is on the transcript page.
const CELLS_SHOWN_AT_OPENING: usize = 40;

/// What a message's parts are for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Prompt,
    Answer,
    Summary,
    Rebuttal,
    /// It broke off, and the model never sees it again.
    Discarded,
}

#[derive(Default)]
pub struct Transcript {
    pub printer: Printer,
    session: String,
    roles: HashMap<String, Role>,
    /// By part id.
    open: Vec<(String, Cell)>,
    /// The parts that have their cell, and whose later updates are therefore ignored.
    closed: HashSet<String>,
    /// The text part that the printer is writing.
    writing: Option<String>,
    /// The latest message whose text was shown.
    spoke: Option<String>,
    queued: Vec<Queued>,
    /// What was sent and has no message yet, by the id that this will have. The engine keeps a shell command
    /// or a question to the advisor back until the turn under way has ended.
    pub sent: Vec<(String, String)>,
    /// The latest message that asks for a compaction. Its text is the focus.
    compaction: Option<String>,
    in_turn: bool,
    /// The role of the response in progress.
    responding: Option<Role>,
    /// The user typed nothing for this turn, so a command in it is their own.
    unprompted: bool,
    consultations: Consultations,
}

impl Transcript {
    pub fn new(title: Option<String>) -> Self {
        let mut transcript = Self::default();
        transcript.printer.push(Cell::Banner(title));
        transcript
    }

    pub fn follow(&mut self, session: &str) {
        session.clone_into(&mut self.session);
    }

    /// Adds an old conversation. Returns how many of its cells will not be printed.
    pub fn load(&mut self, messages: &[MessageWithParts], waiting: &[QuestionRequest]) -> usize {
        for question in waiting {
            self.consultations.expect(question);
        }
        for MessageWithParts { info, parts } in messages {
            self.in_turn = false;
            self.message(info);
            for part in parts {
                self.part(part);
            }
            if let Some(error) = info.assistant().and_then(|assistant| assistant.error.as_ref()) {
                self.failed(error);
            }
        }
        for question in waiting {
            self.asked(question);
        }
        self.end_turn();
        self.printer.skip_to_last(CELLS_SHOWN_AT_OPENING)
    }

    pub fn notify(&mut self, notice: Notice) {
        self.printer.push(Cell::Notice(notice));
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Notice { notice, .. } => self.notify(notice.clone()),
            Event::QuestionAsked(question) => self.asked(question),
            Event::AdviceDelta { part, delta } => self.delta(&part.part_id, delta),
            Event::PartUpdated { part, .. } if part.session_id != self.session => self.subagent_part(part),
            _ if event.session_id() != Some(&self.session) => {}
            Event::MessageUpdated { info, .. } => self.message(info),
            Event::PartUpdated { part, .. } => self.part(part),
            Event::PartDelta { part, delta, .. } => self.delta(&part.part_id, delta),
            Event::MessageRemoved { message_id, .. } => self.unqueue(message_id),
            Event::PartRemoved(part) => self.close(&part.part_id, None),
            Event::SessionError { error, .. } => self.failed(error),
            Event::SessionIdle { .. } => self.end_turn(),
            _ => {}
        }
    }

    /// The rows under the printed ones.
    pub fn live(&self, view: View) -> Vec<Row> {
        let mut rows = self.printer.waiting(view);
        let mut above = self.printer.last();
        for (_, cell) in self.open.iter().filter(|(_, cell)| !matches!(cell, Cell::Answer(_))) {
            rows.extend(cell.rows_after(above, view));
            above = Some(cell);
        }
        rows.extend(self.consultations.contested(view));
        rows
    }

    /// Every cell, finished or not.
    pub fn cells(&self) -> Vec<Rc<Cell>> {
        self.printer
            .cells()
            .into_iter()
            .chain(self.open.iter().map(|(_, cell)| cell.clone().into()))
            .collect()
    }

    /// A call that has not ended: the session's own, or a subagent's latest.
    pub fn running(&self, call_id: &str) -> Option<&ToolPart> {
        for (_, cell) in self.open.iter().rev() {
            let Cell::Call(call) = cell else { continue };
            let latest = match &call.progress {
                Some((_, latest)) => latest,
                None => &call.part,
            };
            if latest.call_id == call_id {
                return Some(latest);
            }
        }
        None
    }

    pub fn ends_with_an_answer(&self) -> bool {
        matches!(self.printer.last(), Some(Cell::Answer(_)))
    }

    /// What the agent is doing, in a word or two.
    pub fn activity(&self) -> &'static str {
        let named = self.open.iter().find_map(|(_, cell)| match cell {
            Cell::Consulting(_) => Some("Consulting the advisor"),
            Cell::Round(_) => Some("Checking the work"),
            Cell::Thinking { .. } => Some("Thinking"),
            _ => None,
        });
        match self.responding {
            Some(Role::Summary) => "Compacting",
            Some(Role::Rebuttal) => "Answering the red team",
            _ => named.unwrap_or("Working"),
        }
    }

    pub fn is_running_a_command(&self) -> bool {
        let is_a_command =
            |call: &ToolPart| call.tool == "bash" && call.state.title().is_some() && !call.state.is_final();
        self.open.iter().any(|(_, cell)| matches!(cell, Cell::Call(call) if is_a_command(&call.part)))
    }

    fn failed(&mut self, error: &MessageError) {
        self.consultations.release(&mut self.printer);
        self.notify(match (error.is_abort(), self.queued.is_empty()) {
            _ if error.data.cap.is_some() => Notice::warning(error.to_string()),
            (true, true) => Notice::warning("Interrupted"),
            (true, false) => Notice::warning("Interrupted. What you queued is sent with your next prompt."),
            (false, _) => Notice::error(error.to_string()),
        });
    }

    pub fn end_turn(&mut self) {
        for (id, cell) in std::mem::take(&mut self.open) {
            self.close(&id, None);
            if matches!(cell, Cell::Call(_)) {
                self.printer.push(cell);
            }
        }
        self.consultations.release(&mut self.printer);
        self.deliver(0..self.queued.len());
        self.in_turn = false;
        self.responding = None;
    }

    fn opened(&mut self, id: &str) -> Option<&mut Cell> {
        self.open.iter_mut().find(|(open, _)| open == id).map(|(_, cell)| cell)
    }

    fn keep_open(&mut self, id: &str, cell: Cell) {
        match self.opened(id) {
            Some(open) => *open = cell,
            None => self.open.push((id.to_owned(), cell)),
        }
    }

    fn close(&mut self, id: &str, cell: Option<Cell>) {
        if self.writing.take_if(|writing| writing == id).is_some() {
            self.printer.end(None);
        }
        self.open.retain(|(open, _)| open != id);
        self.closed.insert(id.to_owned());
        if let Some(cell) = cell {
            self.printer.push(cell);
        }
    }
}
