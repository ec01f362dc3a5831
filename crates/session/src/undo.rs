//! The points that an undo can go back to, and the changes to files that lie between them.

use std::ops::Range;

use crate::{Body, ConsultStart, Delivery, Log, Note, Pos, Prompt, Snapshot, StepStart};

/// The files before and after one call, as git trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub pos: Pos,
    pub before: String,
    pub after: String,
}

/// What the calls in one part of a log did to the project.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// In the order in which the calls ended.
    pub recorded: Vec<Change>,
    /// The trees from before calls that still run, or that a crash cut short. Whatever differs from such a
    /// tree now may be anyone's work.
    pub unfinished: Vec<String>,
    /// A call ran with no snapshot.
    pub missed: bool,
}

impl Snapshot {
    pub fn into_tree(self) -> Option<String> {
        match self {
            Self::Opened(tree) | Self::Closed { tree, .. } | Self::Before(tree) | Self::After(tree) => {
                Some(tree)
            }
            Self::Missed => None,
        }
    }
}

impl Changes {
    /// The trees before and after each recorded call.
    pub fn spans(&self) -> Vec<(String, String)> {
        self.recorded.iter().map(|change| (change.before.clone(), change.after.clone())).collect()
    }
}

/// The changes in `range` that are not undone for good.
pub fn changes(log: &Log, range: Range<Pos>) -> Changes {
    let mut changes = Changes::default();
    let mut open: Vec<(Pos, &String)> = Vec::new();
    for pos in range.filter(|&pos| !log.is_undone(pos)) {
        let Some(Body::Snapshot(snapshot)) = log.body(pos) else { continue };
        let (index, after) = match snapshot {
            Snapshot::Opened(tree) | Snapshot::Before(tree) => {
                open.push((pos, tree));
                continue;
            }
            Snapshot::Missed => {
                changes.missed = true;
                continue;
            }
            Snapshot::Closed { opened, tree } => (open.iter().rposition(|(pos, _)| pos == opened), tree),
            Snapshot::After(tree) => (open.len().checked_sub(1), tree),
        };
        let Some(index) = index else { continue };
        let (pos, before) = open.remove(index);
        if before != after {
            changes.recorded.push(Change { pos, before: before.clone(), after: after.clone() });
        }
    }
    changes.unfinished = open.into_iter().map(|(_, tree)| tree.clone()).collect();
    changes
}

/// The prompts that an undo can go back to, in the order in which they entered the conversation. A queued prompt
/// that had no response yet counts as one with the next, and so does a turn that was cut short with a retry right after it.
pub fn points(log: &Log) -> Vec<Pos> {
    let mut points = Vec::new();
    let mut is_unanswered = false;
    let mut was_cut_short = false;
    for (pos, entry) in log.entries().iter().enumerate().filter(|(pos, _)| !log.is_undone(*pos)) {
        if let Some((point, prompt)) = log.entering(pos, &entry.body) {
            let goes_on = is_unanswered || (was_cut_short && prompt.is_retry());
            if !goes_on {
                points.push(point);
            }
            is_unanswered = prompt.delivery == Delivery::Queued;
        } else if matches!(entry.body, Body::StepStart(_) | Body::ConsultStart(_)) {
            is_unanswered = false;
        } else if let Body::TurnEnd(outcome) = &entry.body {
            was_cut_short = outcome.is_cut_short();
        }
    }
    points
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
    let is_turn = log.prompt(prompt).is_some_and(|prompt| prompt.delivery.reaches_the_model());
    let next = (start + 1..log.len())
        .find(|&pos| !log.is_undone(pos) && log.entering(pos, &log.entries()[pos].body).is_some());
    if is_turn { next.unwrap_or(log.len()) } else { start }
}
