//! Removes from an export all that a user, a model or a tool wrote.

use crate::{Export, Message, MessagePath, Object, Part, PartKind, ToolState};

const REDACTED: &str = "[redacted]";

pub fn export(export: &mut Export) {
    let info = &mut export.info;
    redact(&mut info.title);
    redact(&mut info.directory);
    redact(&mut info.path);
    info.metadata = None;
    info.permission = None;
    info.share = None;
    for message in &mut export.messages {
        redact_message(&mut message.info);
        for part in &mut message.parts {
            redact_part(part);
        }
    }
    for child in &mut export.children {
        self::export(child);
    }
}

fn redact_message(message: &mut Message) {
    match message {
        Message::User(user) => {
            if let Some(system) = &mut user.system {
                redact(system);
            }
        }
        Message::Assistant(assistant) => {
            assistant.path = MessagePath { cwd: REDACTED.into(), root: REDACTED.into() };
            if let Some(error) = &mut assistant.error {
                redact(&mut error.data.message);
                error.data.hint = None;
            }
        }
    }
}

fn redact_part(part: &mut Part) {
    match &mut part.kind {
        PartKind::Text(text) | PartKind::Reasoning(text) => redact(&mut text.text),
        PartKind::File(file) => {
            redact(&mut file.url);
            if let Some(filename) = &mut file.filename {
                redact(filename);
            }
        }
        PartKind::Subtask { description, prompt, .. } => {
            redact(description);
            redact(prompt);
        }
        PartKind::Tool(tool) => tool.state = emptied(&tool.state),
        PartKind::StepStart | PartKind::StepFinish { .. } | PartKind::Compaction { .. } | PartKind::Other => {
        }
    }
}

/// Built anew, so that a field added later is left out until someone decides that it is safe.
fn emptied(state: &ToolState) -> ToolState {
    let input = Object::new();
    let metadata = Object::new();
    let time = state.time().unwrap_or_default();
    match state {
        ToolState::Pending { .. } => ToolState::Pending { input, raw: String::new() },
        ToolState::Running { .. } => ToolState::Running { input, title: None, metadata, time },
        ToolState::Error { .. } => ToolState::Error { input, error: REDACTED.into(), metadata, time },
        ToolState::Completed { .. } => ToolState::Completed {
            input,
            output: REDACTED.into(),
            title: REDACTED.into(),
            metadata,
            time,
            attachments: Vec::new(),
        },
    }
}

fn redact(text: &mut String) {
    if !text.is_empty() {
        *text = REDACTED.into();
    }
}
