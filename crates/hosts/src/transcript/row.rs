//! What a line of a transcript says, whichever host wrote it.

use serde::Deserialize;
use serde_json::Value;

/// The hosts put these into the conversation as if the user had typed them.
const NOTICES: [&str; 7] = [
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "<subagent_notification>",
    "<hook_prompt",
    "<system-reminder>",
];

/// The fields that are read. Others, such as a whole file's diff line by line, take many times their size once parsed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: Value,
    pub attachment: Value,
    pub is_meta: Value,
    pub is_compact_summary: Value,
    /// Only Codex writes it.
    pub payload: Value,
}

pub enum Row {
    Prompt(String),
    Said(String),
    Call { id: String, name: String, input: String },
    Result { id: String, text: String, is_error: bool },
}

/// A shell command that the host's model ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ran {
    pub id: String,
    pub command: String,
    pub output: String,
    /// Absent if the host does not say.
    pub exit: Option<i64>,
}

impl Row {
    pub fn text_mut(&mut self) -> &mut String {
        match self {
            Self::Prompt(text)
            | Self::Said(text)
            | Self::Call { input: text, .. }
            | Self::Result { text, .. } => text,
        }
    }
}

pub fn is_notice(text: &str) -> bool {
    NOTICES.iter().any(|tag| text.trim_start().starts_with(tag))
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Content is a string, or a list of blocks of which some have a `text`.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(blocks) => {
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        other => string(other),
    }
}
