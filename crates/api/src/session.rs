//! A session as a client sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MessageWithParts, Millis, Object, PermissionRule, Tokens, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: String,
    #[serde(default)]
    pub slug: String,
    #[serde(rename = "projectID", default)]
    pub project_id: String,
    #[serde(default)]
    pub directory: String,
    /// The directory, relative to the project's root.
    #[serde(default)]
    pub path: String,
    /// The session whose `task` call made this one.
    #[serde(rename = "parentID", default, skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    #[serde(default)]
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<SessionModel>,
    #[serde(default)]
    pub version: String,
    /// US dollars, with subagents and advisors.
    #[serde(default)]
    pub cost: f64,
    /// The part of `cost` that went to advisors.
    #[serde(rename = "advisorCost", default, skip_serializing_if = "is_default")]
    pub advisor_cost: f64,
    /// A price was unknown or usage was lost, so the true cost may be higher.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    /// The sum over every model but the advisors.
    #[serde(default)]
    pub tokens: Tokens,
    pub time: SessionTime,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission: Option<Vec<PermissionRule>>,
    /// Set while an undo can still be redone: this message and all after it are hidden.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revert: Option<Revert>,
}

impl Session {
    /// Those of its messages that no undo hides.
    pub fn standing<'a>(&self, messages: &'a [MessageWithParts]) -> &'a [MessageWithParts] {
        let Some(revert) = &self.revert else { return messages };
        let first_hidden = messages.iter().position(|message| message.info.id() == revert.message_id);
        &messages[..first_hidden.unwrap_or(messages.len())]
    }
}

/// The fields of a [`Session`] that a table shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SessionLine<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub updated: Millis,
    pub cost: f64,
    pub partial: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionModel {
    pub id: String,
    #[serde(rename = "providerID")]
    pub provider_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SessionTime {
    pub created: Millis,
    pub updated: Millis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archived: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revert {
    #[serde(rename = "messageID")]
    pub message_id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum SessionStatus {
    #[default]
    Idle,
    Busy,
    /// A request failed, and goes again at the time `next`.
    Retry {
        attempt: u32,
        message: String,
        next: Millis,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Todo {
    pub content: String,
    /// `pending`, `in_progress`, `completed` or `cancelled`.
    pub status: String,
    /// `high`, `medium` or `low`.
    pub priority: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    /// Relative to the project's root.
    pub file: String,
    /// A unified diff.
    pub patch: String,
    pub additions: u64,
    pub deletions: u64,
    pub status: FileStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Deleted,
    #[default]
    Modified,
}

/// A whole session, as `counsel export` prints it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    pub info: Session,
    pub messages: Vec<MessageWithParts>,
    /// The sessions of its subagents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub children: Vec<Export>,
}
