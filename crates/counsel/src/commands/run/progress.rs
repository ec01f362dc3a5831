//! What a run tells on standard error about its tools, subagents and retries.

use std::collections::{HashMap, HashSet};

use counsel_api::format::{between, duration, subject};
use counsel_api::{Event, Message, Part, PartKind, Round, SessionStatus, ToolPart, ToolState, Verification};

use super::console::Console;
use super::consultations::Consultations;
use super::rounds;
use crate::style::{self, Tone, one_line, paint};

/// A line about a call is cut to this many columns; the export has all of it.
const WIDTH: usize = 200;

pub struct Progress {
    root: String,
    /// The start of a line about each subagent's session.
    prefixes: HashMap<String, String>,
    /// The calls whose start is told and whose end is not.
    running: HashSet<String>,
    pub consultations: Consultations,
    /// The latest result.
    pub verification: Option<Verification>,
}

impl Progress {
    pub fn new(root: &str) -> Self {
        Self {
            root: root.to_owned(),
            prefixes: HashMap::new(),
            running: HashSet::new(),
            consultations: Consultations::default(),
            verification: None,
        }
    }

    pub fn take(&mut self, event: &Event, console: &mut Console) {
        match event {
            Event::Notice { notice, .. } => console.report(&style::notice(notice)),
            Event::MessageUpdated { session_id, info } => self.message(session_id, info, console),
            Event::PartUpdated { part, .. } => self.part(part, console),
            Event::AdviceDelta { part, delta } if part.session_id == self.root => {
                self.consultations.add(&part.part_id, delta, console);
            }
            Event::SessionStatus { session_id, status: SessionStatus::Retry { attempt, message, next } } => {
                let wait = duration(between(jiff::Timestamp::now().as_millisecond(), *next));
                let text = format!("{} (retry {attempt} in {wait})", one_line(message, WIDTH));
                self.tell(session_id, &style::labelled(Tone::Doubt, "waiting", &text), console);
            }
            _ => {}
        }
    }

    fn message(&mut self, session: &str, message: &Message, console: &mut Console) {
        match message {
            Message::User(prompt) if session != self.root => {
                let prefix = paint(Tone::Quiet, &format!("  [{}] ", one_line(&prompt.agent, WIDTH)));
                self.prefixes.entry(session.to_owned()).or_insert(prefix);
            }
            Message::Assistant(reply) if reply.summary && self.running.insert(reply.id.clone()) => {
                let text = "the conversation is being summarised to fit the model's context";
                self.tell(session, &style::labelled(Tone::Accent, "note", text), console);
            }
            _ => {}
        }
    }

    fn part(&mut self, part: &Part, console: &mut Console) {
        let PartKind::Tool(call) = &part.kind else { return };
        if let Some(round) = call.round() {
            rounds::tell(&round, call, console);
            if let Round::Result(verification) = round {
                self.verification = Some(verification);
            }
            return;
        }
        if let Some(consultation) = call.consultation() {
            if let Some(child) = call.subagent() {
                self.prefixes.insert(child.to_owned(), paint(Tone::Quiet, "  [takeover] "));
            }
            let prefix = self.prefix(&part.session_id);
            self.consultations.update(&part.id, &consultation, &prefix, console);
            return;
        }
        let is_final = call.state.is_final();
        if (is_final || call.state.title().is_some()) && self.running.insert(part.id.clone()) {
            // Joined by a space, two commands would read as one.
            let subject = one_line(&subject(call).trim().replace('\n', " ↵ "), WIDTH);
            let line = format!("{} {subject}\n", paint(Tone::Accent, &format!("→ {}", call.tool)));
            self.tell(&part.session_id, &line, console);
        }
        if is_final {
            self.running.remove(&part.id);
            if let Some(trouble) = trouble(call) {
                let line = paint(Tone::Bad, &one_line(&format!("✗ {}: {trouble}", call.tool), WIDTH));
                self.tell(&part.session_id, &format!("{line}\n"), console);
            }
        }
    }

    fn tell(&self, session: &str, line: &str, console: &mut Console) {
        console.report(&(self.prefix(session) + line));
    }

    fn prefix(&self, session: &str) -> String {
        self.prefixes.get(session).cloned().unwrap_or_default()
    }
}

fn trouble(call: &ToolPart) -> Option<String> {
    match &call.state {
        // After its first sentence, a refusal tells the model what to do next.
        ToolState::Error { error, .. } if call.never_ran() => {
            error.split_inclusive(". ").flat_map(str::lines).next().map(str::to_owned)
        }
        ToolState::Error { error, .. } => Some(error.clone()),
        _ if call.view().timed_out() => Some("timed out".to_owned()),
        _ => call.view().failing_exit().map(|status| format!("exit status {status}")),
    }
}
