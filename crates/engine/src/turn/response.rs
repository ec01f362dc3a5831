//! A response as it streams: deltas go to the clients, and whole blocks to the log.

use std::collections::BTreeMap;

use counsel_api::{PartAddress, ids};
use counsel_provider::{Error, Event, Finish, Opening};
use counsel_session::{
    Block, Body, Ending, Failure, FailureKind, LoggedBlock, Meaning, Millis, Pos, StepEnd, Stop, Tokens,
    record, recovery,
};

use crate::error::Abort;
use crate::exchange::{Break, Received, Sink};
use crate::runtime::now;
use crate::sessions::Journal;

pub struct Response<'a> {
    journal: &'a Journal,
    step: Pos,
    message_id: String,
    open: BTreeMap<usize, OpenPart>,
    /// It resumes a call of the native advisor, or one has begun in it.
    pub consults: bool,
    /// It must not end without text or a call, and has brought neither so far.
    pub owes_answer: bool,
    /// Its step has an end.
    pub is_closed: bool,
}

struct OpenPart {
    address: PartAddress,
    kind: Opening,
    started: Millis,
    text: String,
}

impl Sink for Response<'_> {
    fn take(&mut self, event: Event) -> Result<(), Abort> {
        match event {
            Event::Opened { index, kind } => self.open_part(index, kind),
            Event::Delta { index, text } => {
                if let Some(part) = self.open.get_mut(&index) {
                    part.text.push_str(&text);
                    self.journal.clients.send(part.address.delta(text));
                }
            }
            Event::Block { index, block } => {
                self.owes_answer &= match &block.meaning {
                    Meaning::Text(text) => text.trim().is_empty(),
                    Meaning::Reasoning(_) | Meaning::Unknown => true,
                    _ => false,
                };
                let (id, started) = match self.open.remove(&index) {
                    Some(part) => (part.address.part_id, part.started),
                    None => (ids::part(), now()),
                };
                self.journal.append(Body::Block(LoggedBlock { id, step: self.step, started, block }))?;
            }
            Event::Usage(_) | Event::End { .. } => {}
        }
        Ok(())
    }

    fn consultations(&self, is_accounted: bool) -> Vec<Pos> {
        self.journal.read(|log| match log.steps_from(self.step).first() {
            Some(step) if self.consults && !is_accounted => recovery::unpaid_consultations(log, step),
            Some(step) => record::answered_calls(log, step),
            None => Vec::new(),
        })
    }

    fn close(&mut self, received: &Received, charges: Vec<Body>) -> Vec<Body> {
        let ending = match &received.end {
            Ok(Finish::Stopped(stop)) if self.is_empty(stop) => Ending::Discarded(no_answer()),
            Ok(Finish::Stopped(stop)) => Ending::Finished(stop.clone()),
            Ok(Finish::Discarded(failure)) => Ending::Discarded(failure.clone()),
            Err(Break::Provider(error)) if self.consults => Ending::Interrupted(not_sent_again(error)),
            Err(Break::Provider(error)) => Ending::Discarded(error.to_failure()),
            Err(_) => Ending::aborted(),
        };
        let mut entries = self.leftovers(matches!(ending, Ending::Interrupted(_)));
        entries.extend(charges);
        let tokens = received.usage.as_ref().map(|usage| usage.context()).unwrap_or_default();
        entries.push(self.end(ending, tokens));
        entries
    }
}

impl<'a> Response<'a> {
    pub fn new(journal: &'a Journal, step: Pos, message_id: String, resumes: bool) -> Self {
        Self {
            journal,
            step,
            message_id,
            open: BTreeMap::new(),
            consults: resumes,
            owes_answer: false,
            is_closed: false,
        }
    }

    /// Whether it has stopped of its own accord, without the answer that it owes.
    pub fn is_empty(&self, stop: &Stop) -> bool {
        self.owes_answer && !self.consults && matches!(stop, Stop::Done | Stop::Other(_))
    }

    /// Ends a step whose response never started.
    pub fn close_unanswered(&mut self, ending: Ending) -> Result<(), Abort> {
        self.journal.append(self.end(ending, Tokens::default()))?;
        Ok(())
    }

    fn end(&mut self, ending: Ending, tokens: Tokens) -> Body {
        self.is_closed = true;
        Body::StepEnd(StepEnd { id: ids::part(), step: self.step, ending, tokens })
    }

    fn open_part(&mut self, index: usize, kind: Opening) {
        let address = PartAddress::new(self.journal.id(), &self.message_id, &ids::part());
        let started = now();
        let clients = &self.journal.clients;
        match &kind {
            Opening::Text => clients.send(address.text_opened(started)),
            Opening::Reasoning => clients.send(address.reasoning_opened(started)),
            Opening::ToolCall { id, name } => clients.send(address.tool_pending(id, name, started)),
            Opening::AdvisorCall { .. } => self.consults = true,
            Opening::Other => {}
        }
        self.open.insert(index, OpenPart { address, kind, started, text: String::new() });
    }

    /// Takes back the parts that never came whole. With `keep_text`, the prose that the user saw stays.
    fn leftovers(&mut self, keep_text: bool) -> Vec<Body> {
        let mut kept = Vec::new();
        for OpenPart { address, kind, started, text } in std::mem::take(&mut self.open).into_values() {
            match kind {
                Opening::Text if keep_text && !text.trim().is_empty() => {
                    let block = Block::plain(Meaning::Text(text));
                    kept.push(Body::Block(LoggedBlock {
                        id: address.part_id,
                        step: self.step,
                        started,
                        block,
                    }));
                }
                Opening::AdvisorCall { .. } | Opening::Other => {}
                _ => self.journal.clients.send(address.removed()),
            }
        }
        kept
    }
}

/// The failure of a response that holds or resumes a consultation.
pub fn not_sent_again(error: &Error) -> Failure {
    Failure::new(
        FailureKind::Api,
        format!("{error} It is not sent again, since that could bill a consultation twice."),
    )
}

pub fn no_answer() -> Failure {
    Failure::new(
        FailureKind::Unavailable,
        "The model gave an empty answer. Send the prompt again, or choose another model.",
    )
}
