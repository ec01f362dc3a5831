//! Messages, which hold parts.

use counsel_session::ModelRef;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MessageError, Millis, Part, PartKind, Tokens, ToolPart, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MessageWithParts {
    pub info: Message,
    pub parts: Vec<Part>,
}

impl MessageWithParts {
    /// What the user typed, if it is a prompt.
    pub fn typed(&self) -> Option<&str> {
        if self.info.assistant().is_some() {
            return None;
        }
        self.parts.iter().find_map(|part| match &part.kind {
            PartKind::Text(text) if !text.synthetic => Some(text.text.as_str()),
            _ => None,
        })
    }

    /// Whether it is the prompt of a `/retry`, in which the user said nothing new.
    pub fn is_retry(&self) -> bool {
        self.parts.first().is_some_and(|part| matches!(&part.kind, PartKind::Text(text) if text.is_retry()))
            && self.typed().is_none()
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolPart> {
        self.parts.iter().filter_map(|part| match &part.kind {
            PartKind::Tool(call) => Some(call),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "role", rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "nearly every message is an assistant's")]
pub enum Message {
    User(UserMessage),
    Assistant(AssistantMessage),
}

impl Message {
    pub fn id(&self) -> &str {
        match self {
            Self::User(user) => &user.id,
            Self::Assistant(assistant) => &assistant.id,
        }
    }

    pub fn session_id(&self) -> &str {
        match self {
            Self::User(user) => &user.session_id,
            Self::Assistant(assistant) => &assistant.session_id,
        }
    }

    pub fn assistant(&self) -> Option<&AssistantMessage> {
        match self {
            Self::User(_) => None,
            Self::Assistant(assistant) => Some(assistant),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UserMessage {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    pub time: MessageTime,
    #[serde(default)]
    pub agent: String,
    #[serde(default)]
    pub model: ModelChoice,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tools: IndexMap<String, bool>,
}

/// One model response, or counsel's own reply to a prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AssistantMessage {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    /// The user message that it answers.
    #[serde(rename = "parentID", default)]
    pub parent_id: String,
    pub time: MessageTime,
    #[serde(rename = "providerID")]
    pub provider_id: String,
    #[serde(rename = "modelID")]
    pub model_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    #[serde(default)]
    pub agent: String,
    /// The same as `agent`.
    #[serde(default)]
    pub mode: String,
    #[serde(default)]
    pub path: MessagePath,
    /// US dollars, with its consultations.
    #[serde(default)]
    pub cost: f64,
    /// The part of `cost` that went to advisors.
    #[serde(rename = "advisorCost", default, skip_serializing_if = "is_default")]
    pub advisor_cost: f64,
    /// A price was unknown or usage was lost, so the true cost may be higher.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    /// The executor's last pass, which is the size of the context.
    #[serde(default)]
    pub tokens: Tokens,
    /// `stop`, `tool-calls`, `length`, `error`, or `discarded` for a response that does not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finish: Option<String>,
    /// Why the turn ended here, if it failed or was cancelled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<MessageError>,
    /// It is the summary that a compaction wrote.
    #[serde(default, skip_serializing_if = "is_default")]
    pub summary: bool,
    /// It answers a failed red team. The question or note that follows shows its text beside the attacks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rebuttal: bool,
}

impl AssistantMessage {
    /// The `finish` of a response that broke off and is left out of the conversation.
    pub const DISCARDED: &str = "discarded";

    pub fn is_discarded(&self) -> bool {
        self.finish.as_deref() == Some(Self::DISCARDED)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MessageTime {
    pub created: Millis,
    /// Set on an assistant message once the response and the results of its calls are in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completed: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MessagePath {
    pub cwd: String,
    pub root: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelChoice {
    #[serde(rename = "providerID")]
    pub provider_id: String,
    #[serde(rename = "modelID")]
    pub model_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
}

/// As the user writes it: `provider/model`.
impl std::fmt::Display for ModelChoice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.provider_id, self.model_id)
    }
}

impl From<&ModelRef> for ModelChoice {
    fn from(model: &ModelRef) -> Self {
        Self { provider_id: model.provider.clone(), model_id: model.id.clone(), variant: None }
    }
}
