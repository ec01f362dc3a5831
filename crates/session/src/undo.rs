//! The points that an undo can go back to, and the changes to files that lie between them.

use crate::{Body, ConsultStart, Delivery, Log, Note, Pos, Prompt, Snapshot, StepStart};

/// The project's files before and after one turn changed them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub pos: Pos,
    pub before: String,
    /// Absent while the turn runs, and after a crash until the next snapshot.
    pub after: Option<String>,
}

/// The changes of the turns that are not undone for good, oldest first.
pub fn changes(log: &Log) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for (pos, entry) in log.entries().iter().enumerate().filter(|(pos, _)| !log.is_undone(*pos)) {
        let Body::Snapshot(snapshot @ (Snapshot::Before(tree) | Snapshot::After(tree))) = &entry.body else {
            continue;
        };
        if let Some(last) = changes.last_mut() {
            last.after.get_or_insert_with(|| tree.clone());
        }
        if matches!(snapshot, Snapshot::Before(_)) {
            changes.push(Change { pos, before: tree.clone(), after: None });
        }
    }
    changes
}

/// The prompts that an undo can go back to, in the order in which they entered the conversation.
pub fn points(log: &Log) -> Vec<Pos> {
    let entries = log.entries().iter().enumerate().filter(|(pos, _)| !log.is_undone(*pos));
    entries.filter_map(|(pos, entry)| Some(log.entering(pos, &entry.body)?.0)).collect()
}

/// The entry that opens a message.
pub fn start_of(log: &Log, message: &str) -> Option<Pos> {
    (0..log.len()).filter(|&pos| !log.is_undone(pos)).find(|&pos| match &log.entries()[pos].body {
        Body::Prompt(Prompt { message_id, .. })
        | Body::StepStart(StepStart { message_id, .. })
        | Body::ConsultStart(ConsultStart { message_id, .. })
        | Body::Note(Note { message_id, .. }) => message_id == message,
        _ => false,
    })
}

/// The prompt that the message is, or answers.
pub fn prompt_of(log: &Log, message: &str) -> Option<Pos> {
    let start = start_of(log, message)?;
    match log.body(start)? {
        Body::StepStart(StepStart { prompt, .. }) | Body::Note(Note { prompt, .. }) => Some(*prompt),
        _ => (0..=start).rfind(|&pos| log.prompt(pos).is_some()),
    }
}

/// Where the turn of the prompt at `prompt` ends.
pub fn turn_end(log: &Log, prompt: Pos) -> Pos {
    let start = log.entrance(prompt);
    let is_turn = log.prompt(prompt).is_some_and(|prompt| prompt.delivery != Delivery::Never);
    let next = points(log).into_iter().map(|point| log.entrance(point)).find(|&point| point > start);
    if is_turn { next.unwrap_or(log.len()) } else { start }
}
