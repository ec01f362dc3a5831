//! Shows each consultation once. The engine reports one in several ways, for clients that know only one of
//! them: as a tool part, in the question that it leads to, and in a note.

use std::collections::HashSet;

use counsel_api::format::dollars;
use counsel_api::{
    Consultation, ConsultationKind, ConsultationStatus, Notice, Part, QuestionRequest, ToolPart, Transport,
    Trigger,
};

use super::{Printer, Transcript};
use crate::cells::{Card, Cell, Consulting, View};
use crate::layout::Row;

#[derive(Default)]
pub struct Consultations {
    /// The message and call ids of the calls that put a dilemma to the user.
    asked: HashSet<(String, String)>,
    /// A failed red team, which waits to be printed with its rebuttal.
    contested: Option<Card>,
    /// Native advice that is printed and whose cost is still to come.
    unbilled: HashSet<String>,
    /// The next note repeats a card.
    echo: bool,
    /// The session of the model that has taken this turn over. Its last message comes as a note.
    pub takeover: Option<String>,
}

impl Consultations {
    pub fn expect(&mut self, question: &QuestionRequest) {
        if question.dilemma.is_some()
            && let Some(call) = &question.tool
        {
            self.asked.insert((call.message_id.clone(), call.call_id.clone()));
        }
    }

    pub fn was_asked(&self, part: &Part, tool: &ToolPart) -> bool {
        !self.asked.is_empty() && self.asked.contains(&(part.message_id.clone(), tool.call_id.clone()))
    }

    pub fn rebut(&mut self, text: &str) {
        if let Some(card) = &mut self.contested {
            card.rebuttal = Some(format!("{}\n\n{text}", card.rebuttal.take().unwrap_or_default()));
        }
    }

    pub fn is_echo(&mut self) -> bool {
        std::mem::take(&mut self.echo)
    }

    pub fn release(&mut self, printer: &mut Printer) {
        if let Some(card) = self.contested.take() {
            printer.push(Cell::Advice(Box::new(card)));
        }
    }

    pub fn new_turn(&mut self, printer: &mut Printer) {
        self.release(printer);
        self.echo = false;
        self.takeover = None;
    }

    pub fn contested(&self, view: View) -> Vec<Row> {
        match &self.contested {
            Some(card) => [vec![Row::default()], card.rows(view)].concat(),
            None => Vec::new(),
        }
    }
}

impl Transcript {
    pub(super) fn consultation(&mut self, part: &Part, tool: &ToolPart, consultation: Consultation) {
        let id = &part.id;
        let finished = tool.state.is_final();
        if let Some(child) = tool.subagent()
            && self.consultations.takeover.replace(child.to_owned()).is_none()
        {
            self.printer.push(Cell::Takeover(consultation.model.clone()));
        }
        if consultation.kind == ConsultationKind::Takeover && !finished {
            return;
        }
        if self.consultations.unbilled.contains(id) {
            if finished {
                let cost = consultation.cost.map(dollars).unwrap_or_else(|| "an unknown amount".into());
                self.close(id, Some(Cell::Notice(Notice::info(format!("The advice cost {cost}.")))));
            }
            return;
        }
        // The result of a decision's call says whether it was auto-executed.
        let undecided = consultation.kind == ConsultationKind::Decision && !finished;
        if consultation.status == ConsultationStatus::Running || undecided {
            return match self.opened(id) {
                Some(Cell::Consulting(consulting)) => consulting.consultation = consultation,
                _ => self.keep_open(
                    id,
                    Cell::Consulting(Box::new(Consulting { consultation, draft: String::new() })),
                ),
            };
        }
        let billed = finished || consultation.transport == Transport::Portable;
        let card = Card::of(&consultation, billed);
        self.consultations.echo = consultation.trigger == Trigger::User;
        self.consultations.release(&mut self.printer);
        if card.is_contested() {
            self.consultations.contested = Some(card);
            self.close(id, None);
        } else if self.consultations.was_asked(part, tool) {
            self.close(id, None);
        } else {
            self.close(id, Some(Cell::Advice(Box::new(card))));
            if let Some(answer) = consultation.answer {
                self.printer.push(Cell::Choice(answer));
            }
        }
        if !billed {
            self.closed.remove(id);
            self.consultations.unbilled.insert(id.clone());
        }
    }

    /// A dilemma goes into the scrollback, where it can be as tall as it needs; its dialog holds only the
    /// options.
    pub(super) fn asked(&mut self, question: &QuestionRequest) {
        let Some(dilemma) = question.dilemma.clone() else { return };
        self.consultations.expect(question);
        let decided = self.open.iter().find_map(|(id, cell)| match cell {
            Cell::Consulting(consulting) if consulting.consultation.status != ConsultationStatus::Running => {
                Some((id.clone(), Card::of(&consulting.consultation, true)))
            }
            _ => None,
        });
        let mut consulted = self.consultations.contested.take();
        if consulted.is_none()
            && let Some((id, card)) = decided
        {
            self.close(&id, None);
            consulted = Some(card);
        }
        self.printer.push(Cell::Advice(Box::new(Card::asking(dilemma, consulted))));
    }
}
