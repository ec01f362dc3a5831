//! `--format json`: one line for each finished part of the run's own session.

use counsel_api::{Event, MessageError, Outcome, Part, PartKind, TextPart, Verification};
use serde::Serialize;
use serde_json::json;

use crate::output::json_line;

/// The line for an event, if it has one.
pub fn event(event: &Event, thinking: bool) -> Option<String> {
    match event {
        Event::PartUpdated { session_id, part, .. } => {
            Some(line(finished(part, thinking)?, Some(session_id), "part", part))
        }
        Event::QuestionAsked(request) => {
            Some(line("question", Some(&request.session_id), "question", request))
        }
        _ => None,
    }
}

/// `session` is absent if the run failed before it had one.
pub fn error(session: Option<&str>, error: &MessageError) -> String {
    line("error", session, "error", error)
}

pub fn stopped(session: &str, reason: &str) -> String {
    line("stopped", Some(session), "reason", reason)
}

pub fn verification(session: &str, result: &Verification) -> String {
    let Verification { verified, rounds, takeover, check, objections, .. } = result;
    let fields = json!({ "verified": verified, "rounds": rounds, "takeover": takeover, "check": check, "objections": objections });
    line("verification", Some(session), "verification", fields)
}

/// counsel's own reply to a prompt that needs no session.
pub fn note(text: &str) -> String {
    line("text", None, "part", json!({ "type": "text", "text": text }))
}

pub fn status(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Finished => "finished",
        Outcome::Stopped(_) => "stopped",
        Outcome::Cancelled => "interrupted",
        Outcome::Capped(_) => "capped",
        Outcome::Failed(_) => "failed",
    }
}

fn finished(part: &Part, thinking: bool) -> Option<&'static str> {
    let is_whole = |text: &TextPart| text.time.is_some_and(|time| time.end.is_some());
    match &part.kind {
        PartKind::StepStart => Some("step_start"),
        PartKind::StepFinish { .. } => Some("step_finish"),
        PartKind::Text(text) if is_whole(text) => Some("text"),
        PartKind::Reasoning(text) if thinking && is_whole(text) => Some("reasoning"),
        PartKind::Tool(call) if call.state.is_final() => Some("tool_use"),
        _ => None,
    }
}

pub fn line(kind: &str, session: Option<&str>, field: &str, value: impl Serialize) -> String {
    let timestamp = jiff::Timestamp::now().as_millisecond();
    json_line(json!({ "type": kind, "timestamp": timestamp, "sessionID": session, field: value }).to_string())
}
