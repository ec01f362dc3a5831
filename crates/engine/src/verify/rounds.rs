//! Where a round is shown: on the turn's latest message, so that the answer stays the last one.

use counsel_api::ids;
use counsel_session::{Body, Log, Pos, Round, RoundEvent};

use crate::error::Result;
use crate::sessions::Journal;

pub fn show(journal: &Journal, event: RoundEvent) -> Result<Pos> {
    journal.append(Body::Round(Round { id: ids::part(), message_id: latest_message(journal), event }))
}

pub fn latest_message(journal: &Journal) -> String {
    journal.read(message_of_the_answer).unwrap_or_else(ids::message)
}

fn message_of_the_answer(log: &Log) -> Option<String> {
    let (prompt, _) = log.last_prompt()?;
    for (_, body) in log.turn().rev() {
        match body {
            Body::Note(note) if note.prompt == prompt => return Some(note.message_id.clone()),
            Body::StepStart(start) => return Some(start.message_id.clone()),
            _ => {}
        }
    }
    None
}
