//! The tool part that shows a moment of verification.

use counsel_session::{CheckEnd, CheckStatus, RoundEvent};
use serde_json::json;

use crate::{CheckRun, Object, Round, Span, ToolPart, ToolState};

/// `end` is that of a check, once it has one.
pub fn part(id: &str, event: &RoundEvent, end: Option<&CheckEnd>, time: Span) -> ToolPart {
    let mut input = Object::new();
    let mut metadata = Object::new();
    let (round, output) = match event {
        RoundEvent::Check { command } => {
            let status = end.map(|end| end.status);
            input.insert("command".into(), json!(command));
            metadata.insert("exit".into(), json!(status.and_then(CheckStatus::exit)));
            let output = end.map(|end| end.output.clone()).unwrap_or_default();
            (Round::Check(CheckRun { command: command.clone(), status }), output)
        }
        RoundEvent::SentBack(sent_back) => (Round::SentBack(sent_back.clone()), String::new()),
        RoundEvent::Result(logged) => {
            let verification = crate::Verification::from(logged);
            let text = verification.text();
            (Round::Result(verification), text)
        }
    };
    metadata.insert(ToolPart::ROUND.into(), json!(round));
    let title = round.title();
    let state = match time.end {
        None => ToolState::Running { input, title: Some(title), metadata, time },
        Some(_) => ToolState::Completed { input, output, title, metadata, time, attachments: Vec::new() },
    };
    ToolPart { tool: round.tool().to_owned(), call_id: id.to_owned(), state }
}
