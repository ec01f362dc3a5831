//! The pieces of a message.

use counsel_session::RETRY;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CallView, Consultation, Millis, Object, Round, Tokens, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    #[serde(rename = "messageID")]
    pub message_id: String,
    #[serde(flatten)]
    pub kind: PartKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum PartKind {
    Text(TextPart),
    Reasoning(TextPart),
    File(FilePart),
    Tool(ToolPart),
    StepStart,
    StepFinish {
        reason: String,
        cost: f64,
        tokens: Tokens,
    },
    /// Work that goes straight to a subagent.
    Subtask {
        agent: String,
        description: String,
        prompt: String,
    },
    Compaction {
        auto: bool,
    },
    /// A kind in an imported session that counsel does not make.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TextPart {
    pub text: String,
    /// Written for the model, not typed by the user.
    #[serde(default, skip_serializing_if = "is_default")]
    pub synthetic: bool,
    /// For the user alone: no model reads it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignored: bool,
    /// Absent in a user message. It has an `end` once the text is whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Span>,
}

impl TextPart {
    pub fn is_retry(&self) -> bool {
        self.synthetic && self.text == RETRY
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FilePart {
    pub mime: String,
    /// A `file:` or `data:` URL. In a prompt, `mcp:SERVER:URI` attaches a resource.
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filename: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub start: Millis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolPart {
    pub tool: String,
    #[serde(rename = "callID")]
    pub call_id: String,
    pub state: ToolState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum ToolState {
    /// The arguments are still streaming.
    Pending {
        input: Object,
        #[serde(default)]
        raw: String,
    },
    /// The call is whole. It has no `title` while it waits for its turn or for a permission.
    Running {
        input: Object,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        title: Option<String>,
        #[serde(default)]
        metadata: Object,
        time: Span,
    },
    Completed {
        input: Object,
        output: String,
        #[serde(default)]
        title: String,
        #[serde(default)]
        metadata: Object,
        time: Span,
        #[serde(default, skip_serializing_if = "is_default")]
        attachments: Vec<Part>,
    },
    /// It failed, was interrupted (`metadata.interrupted`) or never ran (`metadata.notRun`).
    Error {
        input: Object,
        error: String,
        #[serde(default)]
        metadata: Object,
        time: Span,
    },
}

impl ToolState {
    pub fn input(&self) -> &Object {
        match self {
            Self::Pending { input, .. }
            | Self::Running { input, .. }
            | Self::Completed { input, .. }
            | Self::Error { input, .. } => input,
        }
    }

    pub fn metadata(&self) -> Option<&Object> {
        match self {
            Self::Pending { .. } => None,
            Self::Running { metadata, .. }
            | Self::Completed { metadata, .. }
            | Self::Error { metadata, .. } => Some(metadata),
        }
    }

    pub fn title(&self) -> Option<&str> {
        match self {
            Self::Running { title, .. } => title.as_deref(),
            Self::Completed { title, .. } => Some(title),
            Self::Pending { .. } | Self::Error { .. } => None,
        }
    }

    pub fn time(&self) -> Option<Span> {
        match self {
            Self::Pending { .. } => None,
            Self::Running { time, .. } | Self::Completed { time, .. } | Self::Error { time, .. } => {
                Some(*time)
            }
        }
    }

    /// Whether it is completed or failed. A part gets there once, and does not change afterwards.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Completed { .. } | Self::Error { .. })
    }
}

impl ToolPart {
    /// The key in a state's `metadata` that holds a [`Consultation`].
    pub const CONSULTATION: &str = "consultation";

    /// The key that holds a [`Round`].
    pub const ROUND: &str = "round";

    /// The keys that mark an error as an interruption, and as a call that never ran.
    pub(crate) const INTERRUPTED: &str = "interrupted";
    pub(crate) const NOT_RUN: &str = "notRun";

    /// What its output and its metadata say.
    pub fn view(&self) -> CallView<'_> {
        let output = match &self.state {
            ToolState::Completed { output, .. } => output,
            ToolState::Error { error, .. } if self.was_interrupted() => error,
            _ => "",
        };
        CallView::of_fields(&self.tool, output, self.state.metadata())
    }

    /// It began, and was stopped before its end.
    pub fn was_interrupted(&self) -> bool {
        self.is_marked(Self::INTERRUPTED)
    }

    /// It was refused, or its response broke off.
    pub fn never_ran(&self) -> bool {
        self.is_marked(Self::NOT_RUN)
    }

    fn is_marked(&self, key: &str) -> bool {
        let mark = self.state.metadata().and_then(|metadata| metadata.get(key));
        mark.is_some_and(|mark| *mark == true)
    }

    /// The session of the subagent that this call ran, if it ran one.
    pub fn subagent(&self) -> Option<&str> {
        self.view().subagent()
    }

    /// The moment of verification that this part shows, if it shows one.
    pub fn round(&self) -> Option<Round> {
        Round::deserialize(self.state.metadata()?.get(Self::ROUND)?).ok()
    }

    /// The consultation that this part shows, if it shows one.
    pub fn consultation(&self) -> Option<Consultation> {
        Consultation::deserialize(self.state.metadata()?.get(Self::CONSULTATION)?).ok()
    }
}
