//! Removes from an export all that a user, a model or a tool wrote.

use crate::{Export, Message, MessagePath, Object, Part, PartKind, ToolState};

const REDACTED: &str = "[redacted]";

pub fn export(export: &mut Export) {
    let info = &mut export.info;
    [&mut info.title, &mut info.directory, &mut info.path].into_iter().for_each(redact);
    (info.metadata, info.permission, info.share) = (None, None, None);
    for message in &mut export.messages {
        match &mut message.info {
            Message::User(user) => user.system.iter_mut().for_each(redact),
            Message::Assistant(assistant) => {
                assistant.path = MessagePath { cwd: REDACTED.into(), root: REDACTED.into() };
                assistant.error.iter_mut().for_each(|error| redact(&mut error.data.message));
            }
        }
        message.parts.iter_mut().for_each(part);
    }
    export.children.iter_mut().for_each(self::export);
}

fn part(part: &mut Part) {
    match &mut part.kind {
        PartKind::Text(text) | PartKind::Reasoning(text) => redact(&mut text.text),
        PartKind::File(file) => file.filename.iter_mut().chain([&mut file.url]).for_each(redact),
        PartKind::Subtask { description, prompt, .. } => [description, prompt].into_iter().for_each(redact),
        PartKind::Tool(tool) => tool.state = emptied(&tool.state),
        PartKind::StepStart | PartKind::StepFinish { .. } | PartKind::Compaction { .. } | PartKind::Other => {
        }
    }
}

/// Built anew, so that a field added later is left out until someone decides that it is safe.
fn emptied(state: &ToolState) -> ToolState {
    let (input, metadata, time) = (Object::new(), Object::new(), state.time().unwrap_or_default());
    match state {
        ToolState::Pending { .. } => ToolState::Pending { input, raw: String::new() },
        ToolState::Running { .. } => ToolState::Running { input, title: None, metadata, time },
        ToolState::Error { .. } => ToolState::Error { input, error: REDACTED.into(), metadata, time },
        ToolState::Completed { .. } => {
            let (output, title) = (REDACTED.into(), REDACTED.into());
            ToolState::Completed { input, output, title, metadata, time, attachments: Vec::new() }
        }
    }
}

fn redact(text: &mut String) {
    if !text.is_empty() {
        *text = REDACTED.into();
    }
}
