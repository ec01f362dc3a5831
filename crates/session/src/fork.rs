//! Copies the start of a log for a new session.

use std::collections::HashMap;

use crate::{Body, Entry, Log, Outcome, Pos, recovery};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    Message,
    Part,
    Question,
}

/// The entries before `end` under new public ids, closed if they stop in mid-turn, and then the mark that
/// leaves their cost and record with `origin`. An undo that could still be redone applies to the copy.
pub fn fork(
    log: &Log,
    end: Pos,
    origin: &str,
    time: i64,
    mut new_id: impl FnMut(IdKind) -> String,
) -> Vec<Entry> {
    let end = end.min(log.revert().unwrap_or(log.len()));
    let mut messages: HashMap<String, String> = HashMap::new();
    let mut copy = Log::default();
    for entry in &log.entries()[..end] {
        let mut entry = entry.clone();
        for (kind, id) in public_ids(&mut entry.body) {
            *id = match kind {
                IdKind::Message => messages.entry(id.clone()).or_insert_with(|| new_id(kind)).clone(),
                IdKind::Part | IdKind::Question => new_id(kind),
            };
        }
        copy.push(entry);
    }
    let mut closing = Vec::new();
    if recovery::is_open(&copy) {
        closing.extend(recovery::close(&copy, Outcome::Cancelled, || new_id(IdKind::Part)));
    }
    closing.push(Body::Fork { origin: origin.to_owned() });
    copy.entries().iter().cloned().chain(closing.into_iter().map(|body| Entry { time, body })).collect()
}

fn public_ids(body: &mut Body) -> Vec<(IdKind, &mut String)> {
    use IdKind::{Message, Part, Question};
    match body {
        Body::Prompt(prompt) => {
            let parts = prompt.parts.iter_mut().map(|part| (Part, &mut part.id));
            std::iter::once((Message, &mut prompt.message_id)).chain(parts).collect()
        }
        Body::Note(note) => vec![(Message, &mut note.message_id), (Part, &mut note.id)],
        Body::Round(round) => vec![(Message, &mut round.message_id), (Part, &mut round.id)],
        Body::StepStart(start) => vec![(Message, &mut start.message_id), (Part, &mut start.id)],
        Body::ConsultStart(start) => vec![(Message, &mut start.message_id), (Part, &mut start.id)],
        Body::Block(block) => vec![(Part, &mut block.id)],
        Body::StepEnd(end) => vec![(Part, &mut end.id)],
        Body::Ask(ask) => vec![(Question, &mut ask.id)],
        _ => Vec::new(),
    }
}
