//! What waits for the user: permissions and questions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Decision, Object, Opinion, Verdict, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PermissionRule {
    pub permission: String,
    pub pattern: String,
    pub action: PermissionAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PermissionAction {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PermissionRequest {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    pub permission: String,
    /// The commands or paths in question.
    pub patterns: Vec<String>,
    /// Details to show, such as the `diff` and `filepath` of an edit.
    pub metadata: Object,
    /// The patterns that the reply `always` allows.
    pub always: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolRef>,
}

impl PermissionRequest {
    /// For a command that is to run outside the sandbox: the command, the model's reason and any review.
    pub fn outside_the_sandbox(&self) -> Option<String> {
        if self.permission != "unsandboxed" {
            return None;
        }
        let detail = |key: &str| self.metadata.get(key)?.as_str();
        let mut text = detail("command")?.to_owned();
        for (key, label) in [("reason", "The model's reason"), ("review", "The advisor's review")] {
            if let Some(detail) = detail(key) {
                text += &format!("\n\n{label}: {detail}");
            }
        }
        Some(text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PermissionReply {
    Once,
    /// Until the process ends.
    Always,
    Reject,
    /// In this project, until the user drops it.
    Keep,
}

/// What the user has allowed ahead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    pub permission: String,
    pub pattern: String,
    /// It outlasts the process.
    pub lasting: bool,
}

/// The tool call that waits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolRef {
    #[serde(rename = "messageID")]
    pub message_id: String,
    #[serde(rename = "callID")]
    pub call_id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QuestionRequest {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    pub questions: Vec<Question>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolRef>,
    /// Both sides of a decision or a red team. The one question says the same in plain text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dilemma: Option<Dilemma>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub question: String,
    /// A label of a few words.
    #[serde(default)]
    pub header: String,
    #[serde(default)]
    pub options: Vec<QuestionOption>,
    /// More than one option may be chosen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub multiple: bool,
    /// Whether the user may type an answer of their own; they may, unless it is `false`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub custom: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QuestionOption {
    pub label: String,
    #[serde(default)]
    pub description: String,
}

/// A choice that the advisor left to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Dilemma {
    Decision {
        /// The question, the options and the executor's view.
        #[schemars(with = "Object")]
        decision: Decision,
        /// `provider/model`; absent when no advisor was asked.
        advisor: Option<String>,
        #[schemars(with = "Option<Object>")]
        opinion: Option<Opinion>,
        /// Whether both chose the same option; absent without an opinion.
        agree: Option<bool>,
        /// What came in place of an opinion: a malformed reply, or the cause of a failure.
        remark: Option<String>,
        /// Why the user is asked.
        why: String,
    },
    RedTeam {
        proposal: String,
        /// The shell line that is held.
        action: Option<String>,
        advisor: Option<String>,
        #[schemars(with = "Option<Object>")]
        verdict: Option<Verdict>,
        /// What came in place of a verdict.
        remark: Option<String>,
        rebuttal: Option<String>,
        why: String,
    },
}

impl Dilemma {
    /// The labels of a red team's options.
    pub const PROCEED: &str = "Proceed";
    pub const REVISE: &str = "Revise";
    pub const STOP: &str = "Stop";
}
