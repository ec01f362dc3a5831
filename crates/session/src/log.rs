//! The log itself, and which of its entries an undo has hidden.

use crate::{
    Ask, Body, Compaction, Context, Delivery, Entry, LoggedBlock, LoggedLineup, Meaning, Millis, Pos, Prompt,
    Setting, StepStart, Summary, ToolCall, ToolEnd, ToolStart,
};

/// A session's entries. It only grows.
#[derive(Clone, Debug, Default)]
pub struct Log {
    entries: Vec<Entry>,
    /// Entries of turns that were undone for good.
    undone: Vec<bool>,
    /// The first entry hidden by an undo that can still be redone.
    revert: Option<Pos>,
    /// The entries that are no part of a step's routine. Looking only at these keeps a step's cost flat.
    landmarks: Vec<Pos>,
    summary: Summary,
}

impl FromIterator<Entry> for Log {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut log = Self::default();
        for entry in entries {
            log.push(entry);
        }
        log
    }
}

impl Log {
    pub fn push(&mut self, entry: Entry) -> Pos {
        let pos = self.entries.len();
        if let Body::Revert { to } = entry.body {
            self.revert = to.filter(|&to| to < pos).map(|to| self.entrance(to));
        } else if let Body::Withdraw { prompt } = entry.body
            && let Some(undone) = self.undone.get_mut(prompt)
        {
            *undone = true;
        } else if entry.body.settles_undo()
            && let Some(from) = self.revert.take()
        {
            self.undo_for_good(from);
        }
        if entry.body.is_landmark() {
            self.landmarks.push(pos);
        }
        self.summary.add(&self.entries, &entry);
        self.entries.push(entry);
        self.undone.push(false);
        pos
    }

    fn undo_for_good(&mut self, from: Pos) {
        for pos in from..self.entries.len() {
            let body = &self.entries[pos].body;
            self.undone[pos] = !outlives_undo(body);
            if let Body::Deliver { prompt } = body
                && let Some(undone) = self.undone.get_mut(*prompt)
            {
                *undone = true;
            }
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The time of the first entry.
    pub fn began(&self) -> Millis {
        self.entries.first().map_or(0, |entry| entry.time)
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn body(&self, pos: Pos) -> Option<&Body> {
        self.entries.get(pos).map(|entry| &entry.body)
    }

    /// Where the prompt at `prompt` entered the conversation.
    pub fn entrance(&self, prompt: Pos) -> Pos {
        if self.prompt(prompt).is_none_or(|prompt| prompt.delivery != Delivery::Queued) {
            return prompt;
        }
        let delivers =
            |&pos: &Pos| matches!(self.entries[pos].body, Body::Deliver { prompt: p } if p == prompt);
        (prompt..self.len()).find(delivers).unwrap_or(prompt)
    }

    /// The first entry hidden by an undo that can still be redone.
    pub fn revert(&self) -> Option<Pos> {
        self.revert
    }

    /// Whether the entry belongs to a turn that was undone and can no longer be redone.
    pub fn is_undone(&self, pos: Pos) -> bool {
        self.undone.get(pos).copied().unwrap_or(false)
    }

    /// The entries from `from` on that no undo hides.
    pub fn visible_from(&self, from: Pos) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        (from..self.len()).filter_map(|pos| self.if_visible(pos))
    }

    pub fn visible(&self) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        self.visible_from(0)
    }

    fn if_visible(&self, pos: Pos) -> Option<(Pos, &Body)> {
        let body = &self.entries[pos].body;
        let is_hidden = self.revert.is_some_and(|from| pos >= from) && !outlives_undo(body);
        if self.undone[pos] || is_hidden { None } else { Some((pos, body)) }
    }

    /// As [`Self::visible_from`], but without the routine of steps: their start, their usual blocks and end, and their
    /// calls, charges and snapshots.
    pub fn landmarks_from(&self, from: Pos) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        let first = self.landmarks.partition_point(|&pos| pos < from);
        self.landmarks[first..].iter().filter_map(|&pos| self.if_visible(pos))
    }

    pub fn landmarks(&self) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        self.landmarks_from(0)
    }

    /// Also those that an undo hides.
    fn all_landmarks(&self) -> impl DoubleEndedIterator<Item = (Pos, &Body)> {
        self.landmarks.iter().map(|&pos| (pos, &self.entries[pos].body))
    }

    /// Whether nothing but the routine of steps has been added since the log was `length` long.
    pub(crate) fn is_routine_since(&self, length: usize) -> bool {
        self.landmarks.last().is_none_or(|&pos| pos < length)
    }

    /// What this session added itself, undone or not: all of it, unless it is a fork. Spend, limits and the
    /// record count these.
    pub fn own(&self) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        let fork = self.all_landmarks().rfind(|(_, body)| matches!(body, Body::Fork { .. }));
        (fork.map_or(0, |(pos, _)| pos + 1)..self.len()).map(|pos| (pos, &self.entries[pos].body))
    }

    pub fn prompt(&self, pos: Pos) -> Option<&Prompt> {
        match self.body(pos)? {
            Body::Prompt(prompt) => Some(prompt),
            _ => None,
        }
    }

    pub fn step_start(&self, pos: Pos) -> Option<&StepStart> {
        match self.body(pos)? {
            Body::StepStart(start) => Some(start),
            _ => None,
        }
    }

    pub fn block(&self, pos: Pos) -> Option<&LoggedBlock> {
        match self.body(pos)? {
            Body::Block(block) => Some(block),
            _ => None,
        }
    }

    pub fn call(&self, pos: Pos) -> Option<&ToolCall> {
        match &self.block(pos)?.block.meaning {
            Meaning::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    pub fn tool_start(&self, call: Pos) -> Option<&ToolStart> {
        self.visible_from(call).find_map(|(_, body)| match body {
            Body::ToolStart(start) if start.call == call => Some(start),
            _ => None,
        })
    }

    /// The prompt that enters the conversation with this entry, and its position.
    pub fn entering<'a>(&'a self, pos: Pos, body: &'a Body) -> Option<(Pos, &'a Prompt)> {
        match body {
            Body::Prompt(prompt) if prompt.delivery == Delivery::Now => Some((pos, prompt)),
            Body::Deliver { prompt } => Some((*prompt, self.prompt(*prompt)?)),
            _ => None,
        }
    }

    /// The latest prompt to have entered the conversation.
    pub fn last_prompt(&self) -> Option<(Pos, &Prompt)> {
        self.landmarks().rev().find_map(|(pos, body)| self.entering(pos, body))
    }

    /// The latest prompt that says what the user wants, which a retry does not.
    pub fn last_task(&self) -> Option<(Pos, &Prompt)> {
        self.landmarks()
            .rev()
            .filter_map(|(pos, body)| self.entering(pos, body))
            .find(|(_, prompt)| !prompt.is_retry())
    }

    /// The entries since the latest prompt entered the conversation, with that one.
    pub fn turn(&self) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        self.visible_from(self.turn_start())
    }

    pub fn turn_landmarks(&self) -> impl DoubleEndedIterator<Item = (Pos, &Body)> + Clone {
        self.landmarks_from(self.turn_start())
    }

    pub fn turn_start(&self) -> Pos {
        self.last_prompt().map_or(0, |(pos, _)| self.entrance(pos))
    }

    /// The prompts that still wait to enter the conversation, oldest first.
    pub fn queued(&self) -> Vec<Pos> {
        let mut queued = Vec::new();
        for (pos, body) in self.all_landmarks() {
            match body {
                Body::Prompt(prompt) if prompt.delivery == Delivery::Queued => queued.push(pos),
                Body::Deliver { prompt } | Body::Withdraw { prompt } => {
                    queued.retain(|waiting| waiting != prompt)
                }
                _ => {}
            }
        }
        queued
    }

    /// The system text and tools of the latest request.
    pub fn context(&self) -> Option<&Context> {
        self.landmarks().rev().find_map(|(_, body)| match body {
            Body::Context(context) => Some(context),
            _ => None,
        })
    }

    /// The latest compaction, with its position.
    pub fn compaction(&self) -> Option<(Pos, &Compaction)> {
        self.landmarks().rev().find_map(|(pos, body)| match body {
            Body::Compaction(compaction) => Some((pos, compaction)),
            _ => None,
        })
    }

    /// Who worked and advised most recently.
    pub fn lineup(&self) -> Option<&LoggedLineup> {
        self.landmarks().rev().find_map(|(_, body)| match body {
            Body::Lineup(lineup) => Some(lineup),
            _ => None,
        })
    }

    /// The user's choices for this session, the latest first. An undo takes none of them back.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.all_landmarks().rev().filter_map(|(_, body)| match body {
            Body::Setting(setting) => Some(setting),
            _ => None,
        })
    }

    pub fn advisor_effort(&self) -> Option<&str> {
        self.settings().find_map(|setting| match setting {
            Setting::AdvisorEffort(level) => Some(level.as_str()),
            _ => None,
        })
    }

    /// The results of this turn's calls.
    pub fn turn_results(&self) -> impl DoubleEndedIterator<Item = &ToolEnd> {
        self.turn().filter_map(|(_, body)| match body {
            Body::ToolEnd(end) => Some(end),
            _ => None,
        })
    }

    /// The decisions and reviews that wait for the user, oldest first.
    pub fn open_asks(&self) -> Vec<(Pos, &Ask)> {
        let mut open = Vec::new();
        for (pos, body) in self.all_landmarks() {
            match body {
                Body::Ask(ask) => open.push((pos, ask)),
                Body::Answer(answer) => open.retain(|(ask, _)| *ask != answer.ask),
                _ => {}
            }
        }
        open
    }
}

/// An undo takes back conversation, not what a provider refused.
fn outlives_undo(body: &Body) -> bool {
    matches!(body, Body::Repair(_))
}
