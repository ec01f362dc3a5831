//! A tool part as a call with its result.

use counsel_session::{Attachment, Body, Meaning, Pos, ToolCall, ToolEnd, ToolStart, ToolStatus};
use serde_json::Value;

use super::history::History;
use super::parts::attachment;
use crate::{AssistantMessage, Part, PartKind, ToolPart, ToolState, Transport};

const UNFINISHED: &str = "This call had no result when the session was exported. Check what it did.";

impl History<'_> {
    pub fn call(&mut self, message: &AssistantMessage, step: Pos, id: &str, part: &ToolPart) {
        let consultation = part.consultation();
        if let Some(native) = consultation.as_ref().filter(|found| found.transport == Transport::Native) {
            return self.consult_natively(step, &part.call_id, native);
        }
        let state = &part.state;
        let (start, end) = self.span(state.time());
        let input = state.input().clone().into();
        let made = ToolCall { id: part.call_id.clone(), name: part.tool.clone(), input, malformed: None };
        let call = self.block(step, id, (start, start), Meaning::ToolCall(made));
        let title = state.title().unwrap_or_default().to_owned();
        self.push(start, Body::ToolStart(ToolStart { call, title, metadata: Value::Null }));
        let mut metadata = state.metadata().cloned().unwrap_or_default();
        if let Some(consultation) = consultation {
            metadata.shift_remove(ToolPart::CONSULTATION);
            self.consult(message, Some(call), &consultation);
        }
        let (output, attachments) = match state {
            ToolState::Completed { output, attachments, .. } => {
                (output.as_str(), self.attachments(attachments))
            }
            ToolState::Error { error, .. } => (error.as_str(), Vec::new()),
            ToolState::Pending { .. } | ToolState::Running { .. } => (UNFINISHED, Vec::new()),
        };
        let result = ToolEnd::new(call, status(part), output);
        self.push(end, Body::ToolEnd(ToolEnd { metadata: metadata.into(), attachments, ..result }));
    }

    fn attachments(&mut self, parts: &[Part]) -> Vec<Attachment> {
        let media = parts.iter().filter_map(|part| {
            let media = if let PartKind::File(file) = &part.kind { attachment(file) } else { None };
            if media.is_none() {
                self.left_out.add("tool attachments other than images and PDFs");
            }
            media
        });
        media.collect()
    }
}

pub fn status(call: &ToolPart) -> ToolStatus {
    match call.state {
        ToolState::Completed { .. } => ToolStatus::Completed,
        ToolState::Pending { .. } => ToolStatus::NotRun,
        ToolState::Error { .. } if call.never_ran() => ToolStatus::NotRun,
        ToolState::Error { .. } if !call.was_interrupted() => ToolStatus::Failed,
        ToolState::Error { .. } | ToolState::Running { .. } => ToolStatus::Interrupted,
    }
}
