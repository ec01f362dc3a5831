//! What a run prints by default: the text of its own session, as it is written.

use counsel_api::format::reveal;
use counsel_api::{Event, Message, Notice, Part, PartKind, QuestionRequest, TextPart};

use super::console::Console;
use crate::style::{self, Tone};

const BROKE_OFF: &str = "the response that was being printed broke off, and its text does not count";

pub struct Answer {
    thinking: bool,
    /// Off when only the last message is wanted. A question is printed all the same.
    streams: bool,
    /// The latest message whose text is no answer: a summary, or a rebuttal that is shown with its attacks.
    hidden: Option<String>,
    /// The latest message whose text is on standard output.
    printed: Option<String>,
    open: Vec<Passage>,
}

/// A part that is still being written.
struct Passage {
    id: String,
    is_reasoning: bool,
    /// How many of its bytes are printed.
    shown: usize,
}

impl Passage {
    fn add(&mut self, text: &str, console: &mut Console) {
        self.shown += text.len();
        if self.is_reasoning { console.quote(Tone::Quiet, text) } else { console.answer(text) }
    }
}

impl Answer {
    pub fn new(thinking: bool, streams: bool) -> Self {
        Self { thinking, streams, hidden: None, printed: None, open: Vec::new() }
    }

    pub fn take(&mut self, event: &Event, console: &mut Console) {
        match event {
            Event::PartDelta { part, delta, .. } => {
                if let Some(passage) = self.open.iter_mut().find(|passage| passage.id == part.part_id) {
                    passage.add(delta, console);
                }
            }
            Event::MessageUpdated { info: Message::Assistant(message), .. }
                if message.summary || message.rebuttal =>
            {
                self.hidden = Some(message.id.clone());
            }
            Event::MessageUpdated { info: Message::Assistant(message), .. }
                if message.is_discarded() && self.printed.as_ref() == Some(&message.id) =>
            {
                self.printed = None;
                console.end_answer();
                console.report(&style::notice(&Notice::warning(BROKE_OFF)));
            }
            Event::PartUpdated { part, .. } => match &part.kind {
                PartKind::Text(text) if self.streams => self.update(part, text, false, console),
                PartKind::Reasoning(text) if self.thinking => self.update(part, text, true, console),
                _ => {}
            },
            Event::PartRemoved(part) => self.close(&part.part_id, console),
            Event::QuestionAsked(request) => {
                console.end_answer();
                // The user is about to approve this, so a held command must hide nothing.
                console.answer(&reveal(&question(request)));
            }
            _ => {}
        }
    }

    fn update(&mut self, part: &Part, text: &TextPart, is_reasoning: bool, console: &mut Console) {
        // The user's own text has no time.
        let Some(time) = text.time else { return };
        if !text.ignored && self.hidden.as_ref() == Some(&part.message_id) {
            return;
        }
        if !is_reasoning {
            self.printed = Some(part.message_id.clone());
        }
        if self.open.iter().all(|passage| passage.id != part.id) {
            self.open.push(Passage { id: part.id.clone(), is_reasoning, shown: 0 });
        }
        for passage in self.open.iter_mut().filter(|passage| passage.id == part.id) {
            passage.add(text.text.get(passage.shown..).unwrap_or_default(), console);
        }
        if time.end.is_some() {
            self.close(&part.id, console);
        }
    }

    fn close(&mut self, id: &str, console: &mut Console) {
        for passage in self.open.extract_if(.., |passage| passage.id == id) {
            if passage.is_reasoning { console.end_line() } else { console.end_answer() }
        }
    }
}

/// Both sides, the options, and the command that answers.
fn question(request: &QuestionRequest) -> String {
    let mut text = String::new();
    for question in &request.questions {
        text += &format!("\n{}\n\n", question.question);
        let width = question.options.iter().map(|option| option.label.chars().count()).max().unwrap_or(0);
        for option in &question.options {
            text += format!("  {:width$}  {}", option.label, option.description).trim_end();
            text += "\n";
        }
    }
    let command = format!("counsel run --session {} \"ANSWER\"", request.session_id);
    text + &format!("\nAnswer with an option or in your own words:\n  {command}\n")
}
