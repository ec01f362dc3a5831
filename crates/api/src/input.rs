//! What a client sends.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FilePart, Millis, Object, PermissionRule, SessionModel};

/// The most text that one prompt may hold, in bytes. It is more than any model's context takes.
pub const LONGEST_PROMPT: usize = 8 << 20;

/// Who is to answer. What is left out comes from the session, then from the config.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// `provider/model`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PromptInput {
    /// The id for the user message, if the client chose one.
    pub message_id: Option<String>,
    pub parts: Vec<PartInput>,
    pub selection: Selection,
    /// An addition to the system text.
    pub system: Option<String>,
    /// Tools to switch on or off.
    pub tools: IndexMap<String, bool>,
    /// Adds the prompt to the conversation, and asks no model.
    pub no_reply: bool,
}

impl PromptInput {
    /// What `/retry` sends, even if the user has a command of that name.
    pub fn retry() -> Self {
        Self { parts: vec![PartInput::synthetic(counsel_session::RETRY.to_owned())], ..Self::default() }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self { parts: vec![PartInput::text(text)], ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum PartInput {
    Text {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        text: String,
        /// For the model, and not typed by the user.
        #[serde(default)]
        synthetic: bool,
        /// Kept for clients, and not sent to the model.
        #[serde(default)]
        ignored: bool,
    },
    File {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        #[serde(flatten)]
        file: FilePart,
    },
    /// A mention of a subagent.
    Agent {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        name: String,
    },
    /// Work that goes straight to a subagent.
    Subtask {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        agent: String,
        description: String,
        prompt: String,
    },
}

impl PartInput {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { id: None, text: text.into(), synthetic: false, ignored: false }
    }

    pub fn synthetic(text: String) -> Self {
        Self::Text { id: None, text, synthetic: true, ignored: false }
    }

    /// A file by its `file:` or `data:` URL.
    pub fn file(mime: impl Into<String>, url: impl Into<String>, filename: Option<String>) -> Self {
        Self::File { id: None, file: FilePart { mime: mime.into(), url: url.into(), filename } }
    }

    /// The id that the client chose for the part.
    pub fn id(&self) -> Option<&str> {
        let (Self::Text { id, .. }
        | Self::File { id, .. }
        | Self::Agent { id, .. }
        | Self::Subtask { id, .. }) = self;
        id.as_deref()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CommandInput {
    pub message_id: Option<String>,
    /// Its name, without the slash.
    pub command: String,
    pub arguments: String,
    /// Attached files.
    pub parts: Vec<PartInput>,
    pub selection: Selection,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShellInput {
    pub message_id: Option<String>,
    pub command: String,
    pub selection: Selection,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewSession {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(rename = "parentID", default, skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<SessionModel>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission: Option<Vec<PermissionRule>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionPatch {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission: Option<Vec<PermissionRule>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
    #[serde(default)]
    pub time: PatchTime,
    /// The address of the share page; `Some(None)` takes it away. Only the server sets it.
    #[serde(skip)]
    pub share: Option<Option<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PatchTime {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archived: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SessionFilter {
    /// Leaves out the sessions of subagents.
    pub roots: bool,
    /// Only those updated at this time or later.
    pub start: Option<Millis>,
    /// Only those with this text in their title, in any letter case.
    pub search: Option<String>,
    /// Only those that work in exactly this folder.
    pub directory: Option<String>,
    pub limit: Option<usize>,
}
