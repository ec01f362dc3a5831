//! A session's messages, grouped as the user thinks of them.

use serde_json::Value;

use crate::{MessageWithParts, PartKind};

/// Each prompt with all that came of it. A compaction by counsel, or a retry right after the error, starts nothing new.
pub fn requests(messages: &[MessageWithParts]) -> Vec<&[MessageWithParts]> {
    let belongs = |last: &MessageWithParts, next: &MessageWithParts| {
        let is_unfinished = last.info.assistant().is_none_or(|response| response.error.is_some());
        let is_compaction = next.parts.iter().any(|part| part.kind == PartKind::Compaction { auto: true });
        next.info.assistant().is_some() || is_compaction || (next.is_retry() && is_unfinished)
    };
    messages.chunk_by(belongs).collect()
}

/// What the user typed to start one of the [`requests`]: a prompt, a `!` line or a command.
pub fn asked(request: &[MessageWithParts]) -> Option<String> {
    let prompt = request.first()?;
    if prompt.is_retry() {
        return Some("/retry".to_owned());
    }
    let typed = prompt.typed();
    for part in &prompt.parts {
        match &part.kind {
            PartKind::Compaction { auto: false } => {
                return Some(format!("/compact {}", typed.unwrap_or_default()).trim_end().to_owned());
            }
            PartKind::Subtask { agent, prompt, .. } if typed.is_none() => {
                return Some(format!("@{agent} {prompt}"));
            }
            _ => {}
        }
    }
    match typed {
        Some(typed) => Some(typed.to_owned()),
        None => Some(format!("!{}", own_command(request.get(1)?)?)),
    }
}

/// The command in a response that no model wrote.
fn own_command(response: &MessageWithParts) -> Option<&str> {
    if response.info.assistant()?.tokens.output > 0 {
        return None;
    }
    let call = response.calls().find(|call| call.tool == "bash")?;
    call.state.input().get("command").and_then(Value::as_str)
}
