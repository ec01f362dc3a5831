//! Turns the parts of a response into cells, as they arrive and change.

use counsel_api::format::between;
use counsel_api::{Notice, Part, PartKind, TextPart, ToolPart};

use super::{Role, Transcript};
use crate::cells::{Call, Cell};

impl Transcript {
    pub(super) fn part(&mut self, part: &Part) {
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
        let cell = if repeats_card || text.text.trim().is_empty() {
            None
        } else if text.ignored && self.consultations.takeover.is_none() {
            Some(Cell::Notice(Notice::info(&text.text)))
        } else {
            Some(Cell::Answer(text.text.clone()))
        };
        self.close(id, cell);
    }

    fn reasoning(&mut self, id: &str, text: &TextPart) {
        if !is_whole(text) {
            return self.keep_open(id, Cell::Thinking { text: text.text.clone(), took: None });
        }
        let took = text.time.and_then(|time| Some(between(time.start, time.end?))).unwrap_or_default();
        let cell = Cell::Thinking { text: text.text.clone(), took: Some(took) };
        self.close(id, if text.text.trim().is_empty() { None } else { Some(cell) });
    }

    fn tool(&mut self, part: &Part, tool: &ToolPart) {
        if let Some(consultation) = tool.consultation() {
            return self.consultation(part, tool, consultation);
        }
        if let Some(round) = tool.round() {
            let cell = Cell::Round(Box::new((round, tool.clone())));
            return if tool.state.is_final() {
                self.close(&part.id, Some(cell))
            } else {
                self.keep_open(&part.id, cell)
            };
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
        self.close(&part.id, if replaced { None } else { Some(cell) });
    }

    /// A subagent shows its consultations, and of its other work only the latest call. A takeover shows every call.
    pub(super) fn subagent_part(&mut self, part: &Part) {
        let PartKind::Tool(tool) = &part.kind else { return };
        if let Some(consultation) = tool.consultation()
            && !self.closed.contains(&part.id)
        {
            return self.consultation(part, tool, consultation);
        }
        if self.consultations.takeover.as_ref() == Some(&part.session_id) && !self.closed.contains(&part.id) {
            return self.tool(part, tool);
        }
        for (_, cell) in &mut self.open {
            if let Cell::Call(call) = cell
                && call.part.subagent() == Some(&part.session_id)
                && !tool.state.input().is_empty()
            {
                let calls = call.progress.as_ref().map(|(calls, _)| *calls).unwrap_or_default();
                call.progress = Some((calls + usize::from(tool.state.is_final()), tool.clone()));
            }
        }
    }

    pub(super) fn delta(&mut self, id: &str, delta: &str) {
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
}

fn is_whole(text: &TextPart) -> bool {
    text.time.is_none_or(|time| time.end.is_some())
}
