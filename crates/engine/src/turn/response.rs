//! A response as it streams: deltas go to the clients, and whole blocks to the log.

use std::collections::BTreeMap;

use counsel_api::{PartAddress, ids};
use counsel_provider::{Event, Opening};
use counsel_session::{Block, Body, LoggedBlock, Meaning, Millis, Pos};

use crate::journal::Journal;
use crate::{Flow, now};

pub struct Response<'a> {
    journal: &'a Journal,
    pub step: Pos,
    message_id: String,
    open: BTreeMap<usize, OpenPart>,
    /// A call of the native advisor has begun.
    pub consults: bool,
}

struct OpenPart {
    address: PartAddress,
    kind: Opening,
    started: Millis,
    text: String,
}

impl<'a> Response<'a> {
    pub fn new(journal: &'a Journal, step: Pos, message_id: String) -> Self {
        Self { journal, step, message_id, open: BTreeMap::new(), consults: false }
    }

    pub fn take(&mut self, event: Event) -> Flow {
        match event {
            Event::Opened { index, kind } => {
                let address = PartAddress::new(self.journal.id(), &self.message_id, &ids::part());
                let started = now();
                match &kind {
                    Opening::Text => self.journal.project.send(address.text_opened(started)),
                    Opening::Reasoning => self.journal.project.send(address.reasoning_opened(started)),
                    Opening::ToolCall { id, name } => {
                        self.journal.project.send(address.tool_pending(id, name, started))
                    }
                    Opening::AdvisorCall { .. } => self.consults = true,
                    Opening::Other => {}
                }
                self.open.insert(index, OpenPart { address, kind, started, text: String::new() });
            }
            Event::Delta { index, text } => {
                if let Some(part) = self.open.get_mut(&index) {
                    part.text.push_str(&text);
                    self.journal.project.send(part.address.delta(text));
                }
            }
            Event::Block { index, block } => {
                let part = self.open.remove(&index);
                let (id, started) =
                    part.map_or_else(|| (ids::part(), now()), |part| (part.address.part_id, part.started));
                self.journal.append(Body::Block(LoggedBlock { id, step: self.step, started, block }))?;
            }
            Event::Usage(_) | Event::End { .. } => {}
        }
        Ok(())
    }

    /// Takes back the parts that never came whole. With `keep_text`, the prose that the user saw stays.
    pub fn leftovers(self, keep_text: bool) -> Vec<Body> {
        let mut kept = Vec::new();
        for OpenPart { address, kind, started, text } in self.open.into_values() {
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
                _ => self.journal.project.send(address.removed()),
            }
        }
        kept
    }
}
