//! The log that a session's messages are written to.

use std::collections::HashMap;

use counsel_session::{Block, Body, Entry, Log, LoggedBlock, Meaning, Note, Pos};

use super::left_out::LeftOut;
use super::read::Source;
use crate::{AssistantMessage, Millis, Span};

pub struct History<'a> {
    pub source: &'a Source,
    pub log: Log,
    pub left_out: &'a mut LeftOut,
    /// Where each message begins.
    pub starts: HashMap<&'a str, Pos>,
    pub latest_prompt: Pos,
}

impl<'a> History<'a> {
    pub fn push(&mut self, time: Millis, body: Body) -> Pos {
        self.log.push(Entry { time, body })
    }

    /// Adds an entry that has no time of its own.
    pub fn follow(&mut self, body: Body) -> Pos {
        self.push(self.now(), body)
    }

    pub fn now(&self) -> Millis {
        self.log.entries().last().map_or(self.source.info.time.created, |entry| entry.time)
    }

    /// Whether counsel made the export, which shows in a slug that only repeats the id.
    pub fn is_ours(&self) -> bool {
        let info = &self.source.info;
        info.id.trim_start_matches("ses_").eq_ignore_ascii_case(&info.slug)
    }

    /// The prompt that a message answers.
    pub fn prompt_of(&self, message: &AssistantMessage) -> Pos {
        self.starts.get(message.parent_id.as_str()).copied().unwrap_or(self.latest_prompt)
    }

    pub fn note(&mut self, message: &AssistantMessage, id: &str, time: Millis, text: &str) {
        let (message_id, prompt) = (message.id.clone(), self.prompt_of(message));
        self.push(time, Body::Note(Note { id: id.to_owned(), message_id, prompt, text: text.to_owned() }));
    }

    pub fn block(
        &mut self,
        step: Pos,
        id: &str,
        (started, ended): (Millis, Millis),
        meaning: Meaning,
    ) -> Pos {
        let block = LoggedBlock { id: id.to_owned(), step, started, block: Block::plain(meaning) };
        self.push(ended, Body::Block(block))
    }

    pub fn span(&self, time: Option<Span>) -> (Millis, Millis) {
        let start = time.map_or(self.now(), |time| time.start);
        (start, time.and_then(|time| time.end).unwrap_or(start))
    }
}
