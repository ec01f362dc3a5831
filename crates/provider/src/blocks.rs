//! Collects a decoder's output: numbers blocks, keeps them in order and in bounds, and joins deltas.

use std::collections::VecDeque;

use counsel_session::{Block, Meaning, Stop, ToolCall};
use serde_json::{Map, Value};

use crate::limits::{MOST_BLOCKS, MOST_CONTENT, too_large, weight};
use crate::{Error, ErrorKind, Event, Finish, Opening, Usage};

#[derive(Default)]
pub(crate) struct Blocks {
    pub events: Vec<Event>,
    pub ended: bool,
    delivered: usize,
    /// The blocks from number `delivered` on; `None` while one is open.
    waiting: VecDeque<Option<Block>>,
    held: usize,
    has_calls: bool,
}

impl Blocks {
    pub fn is_empty(&self) -> bool {
        self.delivered + self.waiting.len() == 0
    }

    pub fn progress(&self) -> usize {
        self.held.saturating_add(self.delivered + self.waiting.len())
    }

    pub fn open(&mut self, kind: Opening) -> Result<usize, Error> {
        let index = self.delivered + self.waiting.len();
        check_count(index)?;
        self.has_calls |= matches!(kind, Opening::ToolCall { .. });
        self.waiting.push_back(None);
        self.events.push(Event::Opened { index, kind });
        Ok(index)
    }

    /// Counts `size` bytes that a decoder keeps.
    pub fn hold(&mut self, size: usize) -> Result<(), Error> {
        self.held = self.held.saturating_add(size);
        if self.held > MOST_CONTENT { Err(too_large("content", MOST_CONTENT)) } else { Ok(()) }
    }

    /// Counts JSON that a decoder keeps in parsed form.
    pub fn hold_json(&mut self, json: &str) -> Result<(), Error> {
        self.hold(weight(json.as_bytes()).unwrap_or(usize::MAX))
    }

    /// Adds `more` to the `whole` text of an open block, and reports it.
    pub fn extend(&mut self, index: usize, whole: &mut String, more: &str) -> Result<(), Error> {
        self.hold(more.len())?;
        whole.push_str(more);
        match self.events.last_mut() {
            Some(Event::Delta { index: last, text }) if *last == index => text.push_str(more),
            _ if more.is_empty() => {}
            _ => self.events.push(Event::Delta { index, text: more.to_owned() }),
        }
        Ok(())
    }

    /// Arguments that are no JSON object make a malformed call, which the model is told about.
    pub fn call(&mut self, id: String, name: String, arguments: &str) -> Result<ToolCall, Error> {
        let json = if arguments.trim().is_empty() { "{}" } else { arguments };
        let mut input = None;
        if let Some(weight) = weight(json.as_bytes()) {
            self.hold(weight - json.len())?;
            input = serde_json::from_str::<Map<String, Value>>(json).ok();
        }
        let malformed = input.is_none().then(|| arguments.to_owned());
        Ok(ToolCall { id, name, input: input.unwrap_or_default().into(), malformed })
    }

    pub fn close(&mut self, index: usize, block: Block) {
        if let Some(slot) = index.checked_sub(self.delivered).and_then(|at| self.waiting.get_mut(at)) {
            *slot = Some(block);
        }
        while let Some(block) = self.waiting.pop_front_if(|slot| slot.is_some()).flatten() {
            self.events.push(Event::Block { index: self.delivered, block });
            self.delivered += 1;
        }
    }

    pub fn usage(&mut self, usage: Usage) {
        self.events.push(Event::Usage(usage));
    }

    /// Servers disagree on the stop reason of a response with calls, so the calls decide.
    pub fn end(&mut self, finish: Finish, usage: Option<Usage>) {
        let finish = match finish {
            Finish::Stopped(Stop::Done | Stop::Other(_)) if self.has_calls => {
                Finish::Stopped(Stop::ToolCalls)
            }
            Finish::Stopped(Stop::ToolCalls) if !self.has_calls => Finish::Stopped(Stop::Done),
            finish => finish,
        };
        self.events.push(Event::End { finish, usage });
        self.ended = true;
    }
}

/// Refuses one more block when a response already has `count`.
pub(crate) fn check_count(count: usize) -> Result<(), Error> {
    if count < MOST_BLOCKS {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Other, format!("sent more than {MOST_BLOCKS} blocks, which is the limit")))
}

/// The provider's id for a call, or a new one if it gave none.
pub(crate) fn call_id(given: Option<String>) -> String {
    given.filter(|id| !id.is_empty()).unwrap_or_else(|| format!("call_{:016x}", fastrand::u64(..)))
}

pub(crate) fn is_malformed(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::ToolCall(call) if call.malformed.is_some())
}
