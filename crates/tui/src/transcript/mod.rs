//! Folds a session's messages and events into cells.
//!
//! A part stays among the open ones, drawn anew in each frame, until it can no longer change. Cells are thus
//! printed in the order in which they finish, and a slow call holds nothing up.

mod consultations;
mod printer;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use counsel_api::{
    Event, Message, MessageError, MessageWithParts, Notice, Part, PartKind, QuestionRequest, TextPart,
    ToolPart,
};

use self::consultations::Consultations;
pub use self::printer::{Printer, rows_at};
use crate::cells::{Call, Cell, View};
use crate::layout::Row;
use crate::text::between;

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

/// A prompt that was sent during a turn, and that the model has not been given yet.
struct Queued {
    message: String,
    cells: Vec<Cell>,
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
        waiting.iter().for_each(|question| self.consultations.expect(question));
        for MessageWithParts { info, parts } in messages {
            self.in_turn = false;
            self.message(info);
            parts.iter().for_each(|part| self.part(part));
            if let Some(error) = info.assistant().and_then(|assistant| assistant.error.as_ref()) {
                self.failed(error);
            }
        }
        waiting.iter().for_each(|question| self.asked(question));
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

    pub fn queued(&self) -> impl Iterator<Item = &str> {
        let prompts = self.queued.iter().flat_map(|queued| &queued.cells).filter_map(|cell| match cell {
            Cell::Prompt(text) => Some(text.as_str()),
            _ => None,
        });
        prompts.chain(self.sent.iter().filter(|_| self.in_turn).map(|(_, typed)| typed.as_str()))
    }

    /// What the agent is doing, in a word or two.
    pub fn activity(&self) -> &'static str {
        let named = self.open.iter().find_map(|(_, cell)| match cell {
            Cell::Consulting(_) => Some("Consulting the advisor"),
            Cell::Thinking { .. } => Some("Thinking"),
            _ => None,
        });
        match self.responding {
            Some(Role::Summary) => "Compacting",
            Some(Role::Rebuttal) => "Answering the red team",
            _ => named.unwrap_or("Working"),
        }
    }

    fn message(&mut self, info: &Message) {
        let role = match info.assistant() {
            None => Role::Prompt,
            Some(assistant) if assistant.is_discarded() => Role::Discarded,
            Some(assistant) if assistant.summary => Role::Summary,
            Some(assistant) if assistant.rebuttal => Role::Rebuttal,
            Some(_) => Role::Answer,
        };
        if self.roles.insert(info.id().to_owned(), role).is_some() {
            if role == Role::Discarded && self.spoke.take().is_some_and(|spoke| spoke == info.id()) {
                self.notify(Notice::info("That response was not completed, and does not count."));
            }
            return;
        }
        self.sent.retain(|(message, _)| message != info.id());
        match info.assistant() {
            None if self.in_turn => {
                self.queued.push(Queued { message: info.id().to_owned(), cells: Vec::new() })
            }
            None => {
                self.consultations.new_turn(&mut self.printer);
                (self.in_turn, self.unprompted) = (true, true);
            }
            Some(assistant) => {
                let answered = self.queued.iter().position(|queued| queued.message == assistant.parent_id);
                // A message that is whole from its start is counsel's own note, and answers one prompt only.
                let is_note = assistant.time.completed.is_some();
                self.deliver(answered.map_or(0..0, |last| if is_note { last } else { 0 }..last + 1));
                if !is_note {
                    (self.in_turn, self.responding) = (true, Some(role));
                }
            }
        }
    }

    fn deliver(&mut self, prompts: Range<usize>) {
        for queued in self.queued.drain(prompts) {
            self.consultations.new_turn(&mut self.printer);
            self.unprompted = queued.cells.is_empty();
            queued.cells.into_iter().for_each(|cell| self.printer.push(cell));
        }
    }

    fn part(&mut self, part: &Part) {
        if self.closed.contains(&part.id) {
            return;
        }
        match (self.roles.get(&part.message_id).copied().unwrap_or(Role::Answer), &part.kind) {
            (Role::Prompt, _) => self.prompt_part(part),
            (Role::Summary, PartKind::Text(text)) if is_whole(text) => {
                self.close(&part.id, Some(Cell::Summary(text.text.clone())));
            }
            (Role::Rebuttal, PartKind::Text(text)) if is_whole(text) => self.consultations.rebut(&text.text),
            (Role::Answer, PartKind::Text(text)) => {
                self.spoke = Some(part.message_id.clone());
                self.text(&part.id, text);
            }
            (Role::Answer, PartKind::Reasoning(text)) => self.reasoning(&part.id, text),
            (Role::Answer, PartKind::Tool(tool)) => self.tool(part, tool),
            _ => {}
        }
    }

    fn prompt_part(&mut self, part: &Part) {
        self.closed.insert(part.id.clone());
        let cell = match &part.kind {
            PartKind::Text(text) if !text.synthetic => Some(Cell::Prompt(text.text.clone())),
            PartKind::Subtask { prompt, .. } => Some(Cell::Prompt(prompt.clone())),
            PartKind::File(file) => {
                Some(Cell::Attachment(file.filename.as_ref().unwrap_or(&file.mime).clone()))
            }
            PartKind::Compaction { .. } => {
                self.sent.retain(|(_, typed)| typed != "/compact");
                None
            }
            _ => return,
        };
        self.unprompted = false;
        match self.queued.iter_mut().find(|queued| queued.message == part.message_id) {
            Some(queued) => queued.cells.extend(cell),
            None => cell.into_iter().for_each(|cell| self.printer.push(cell)),
        }
    }

    fn text(&mut self, id: &str, text: &TextPart) {
        if !is_whole(text) {
            return self.keep_open(id, Cell::Answer(String::new()));
        }
        if self.writing.take_if(|writing| writing == id).is_some() {
            self.printer.end(Some(&text.text));
            return self.close(id, None);
        }
        let repeats_card = text.ignored && self.consultations.is_echo();
        self.consultations.release(&mut self.printer);
        let cell = match text.ignored {
            true => Cell::Notice(Notice::info(&text.text)),
            false => Cell::Answer(text.text.clone()),
        };
        self.close(id, (!repeats_card && !text.text.trim().is_empty()).then_some(cell));
    }

    fn reasoning(&mut self, id: &str, text: &TextPart) {
        if !is_whole(text) {
            return self.keep_open(id, Cell::Thinking { text: text.text.clone(), took: None });
        }
        let took = text.time.and_then(|time| Some(between(time.start, time.end?))).unwrap_or_default();
        let cell = Cell::Thinking { text: text.text.clone(), took: Some(took) };
        self.close(id, (!text.text.trim().is_empty()).then_some(cell));
    }

    fn tool(&mut self, part: &Part, tool: &ToolPart) {
        if let Some(consultation) = tool.consultation() {
            return self.consultation(part, tool, consultation);
        }
        let progress = match self.opened(&part.id) {
            Some(Cell::Call(call)) => call.progress.take(),
            _ => None,
        };
        let cell = Cell::Call(Box::new(Call { part: tool.clone(), own: self.unprompted, progress }));
        if !tool.state.is_final() {
            return self.keep_open(&part.id, cell);
        }
        // The card of a dilemma stands for the `decide` or `red_team` call that raised it.
        let replaced = tool.tool != "bash" && self.consultations.was_asked(part, tool);
        self.close(&part.id, (!replaced).then_some(cell));
    }

    /// A subagent shows its consultations, and of its other work only the latest call.
    fn subagent_part(&mut self, part: &Part) {
        let PartKind::Tool(tool) = &part.kind else { return };
        if let Some(consultation) = tool.consultation().filter(|_| !self.closed.contains(&part.id)) {
            return self.consultation(part, tool, consultation);
        }
        for (_, cell) in &mut self.open {
            if let Cell::Call(call) = cell
                && call.child() == Some(&part.session_id)
                && !tool.state.input().is_empty()
            {
                let calls = call.progress.as_ref().map_or(0, |(calls, _)| *calls);
                call.progress = Some((calls + usize::from(tool.state.is_final()), tool.clone()));
            }
        }
    }

    fn delta(&mut self, id: &str, delta: &str) {
        if self.writing.as_deref() == Some(id) {
            return self.printer.write(delta);
        }
        let free = self.writing.is_none();
        match self.opened(id) {
            Some(Cell::Thinking { text, .. }) => text.push_str(delta),
            Some(Cell::Consulting(consulting)) => consulting.draft.push_str(delta),
            Some(Cell::Answer(text)) if free && !delta.trim().is_empty() => {
                let text = std::mem::take(text) + delta;
                self.end_thoughts();
                self.consultations.release(&mut self.printer);
                self.writing = Some(id.to_owned());
                self.printer.write(&text);
            }
            Some(Cell::Answer(text)) => text.push_str(delta),
            _ => {}
        }
    }

    /// Some protocols close their reasoning only with the response, but it belongs above the answer.
    fn end_thoughts(&mut self) {
        let thoughts: Vec<_> =
            self.open.extract_if(.., |(_, cell)| matches!(cell, Cell::Thinking { .. })).collect();
        for (id, cell) in thoughts {
            if let Cell::Thinking { text, .. } = cell {
                self.reasoning(&id, &TextPart { text, ..TextPart::default() });
            }
        }
    }

    fn failed(&mut self, error: &MessageError) {
        self.consultations.release(&mut self.printer);
        self.notify(if error.is_abort() {
            Notice::warning("Interrupted")
        } else {
            Notice::error(error.to_string())
        });
    }

    pub fn end_turn(&mut self) {
        for (id, cell) in std::mem::take(&mut self.open) {
            self.close(&id, matches!(cell, Cell::Call(_)).then_some(cell));
        }
        self.consultations.release(&mut self.printer);
        self.deliver(0..self.queued.len());
        (self.in_turn, self.responding) = (false, None);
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
        cell.into_iter().for_each(|cell| self.printer.push(cell));
    }
}

fn is_whole(text: &TextPart) -> bool {
    text.time.is_none_or(|time| time.end.is_some())
}
