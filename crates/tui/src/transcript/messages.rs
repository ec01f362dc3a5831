//! What each message is for, and when a queued prompt takes its place in the conversation.

use std::ops::Range;

use counsel_api::{Message, Notice, Part, PartKind};

use super::{Role, Transcript};
use crate::cells::Cell;

/// A prompt that was sent during a turn, and that the model has not been given yet.
pub struct Queued {
    message: String,
    cells: Vec<Cell>,
}

impl Transcript {
    /// The prompts that wait for the model's next request, and can be taken back.
    pub fn queued(&self) -> Vec<&str> {
        let mut prompts = Vec::new();
        for cell in self.queued.iter().flat_map(|queued| &queued.cells) {
            if let Cell::Prompt(text) = cell {
                prompts.push(text.as_str());
            }
        }
        prompts
    }

    /// What waits for the end of the turn.
    pub fn held(&self) -> Vec<&str> {
        if !self.in_turn {
            return Vec::new();
        }
        self.sent.iter().map(|(_, typed)| typed.as_str()).collect()
    }

    pub(super) fn unqueue(&mut self, message: &str) {
        self.queued.retain(|queued| queued.message != message);
    }

    pub(super) fn message(&mut self, info: &Message) {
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
                self.in_turn = true;
                self.unprompted = true;
            }
            Some(assistant) => {
                let answered = self.queued.iter().position(|queued| queued.message == assistant.parent_id);
                // A message that is whole from its start is counsel's own note, and answers one prompt only.
                let is_note = assistant.time.completed.is_some();
                if let Some(last) = answered {
                    let first = if is_note { last } else { 0 };
                    self.deliver(first..last + 1);
                }
                if !is_note {
                    self.in_turn = true;
                    self.responding = Some(role);
                }
            }
        }
    }

    pub(super) fn deliver(&mut self, prompts: Range<usize>) {
        for queued in self.queued.drain(prompts) {
            self.consultations.new_turn(&mut self.printer);
            self.unprompted = queued.cells.is_empty();
            for cell in queued.cells {
                self.printer.push(cell);
            }
        }
    }

    pub(super) fn prompt_part(&mut self, part: &Part) {
        self.closed.insert(part.id.clone());
        let cell = match &part.kind {
            PartKind::Text(text) if text.is_retry() => Some(Cell::Notice(Notice::info("Going on."))),
            PartKind::Text(text) if self.compaction.as_ref() == Some(&part.message_id) => {
                Some(Cell::Prompt(format!("/compact {}", text.text)))
            }
            PartKind::Text(text) if !text.synthetic => Some(Cell::Prompt(text.text.clone())),
            PartKind::Subtask { prompt, .. } => Some(Cell::Prompt(prompt.clone())),
            PartKind::File(file) => {
                Some(Cell::Attachment(file.filename.as_ref().unwrap_or(&file.mime).clone()))
            }
            PartKind::Compaction { .. } => {
                self.sent.retain(|(_, typed)| typed != "/compact");
                self.compaction = Some(part.message_id.clone());
                None
            }
            _ => return,
        };
        self.unprompted = false;
        let Some(cell) = cell else { return };
        match self.queued.iter_mut().find(|queued| queued.message == part.message_id) {
            Some(queued) => queued.cells.push(cell),
            None => self.printer.push(cell),
        }
    }
}
