//! What happens in a workspace.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Message, MessageError, Millis, Notice, Object, Part, PartKind, PermissionReply, PermissionRequest,
    QuestionRequest, Session, SessionStatus, Span, TextPart, Todo, ToolPart, ToolState,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", content = "properties")]
#[schemars(rename = "WorkspaceEvent")]
pub enum Event {
    #[serde(rename = "session.created")]
    SessionCreated {
        #[serde(rename = "sessionID")]
        session_id: String,
        info: Session,
    },
    #[serde(rename = "session.updated")]
    SessionUpdated {
        #[serde(rename = "sessionID")]
        session_id: String,
        info: Session,
    },
    #[serde(rename = "session.deleted")]
    SessionDeleted {
        #[serde(rename = "sessionID")]
        session_id: String,
        info: Session,
    },
    #[serde(rename = "session.status")]
    SessionStatus {
        #[serde(rename = "sessionID")]
        session_id: String,
        status: SessionStatus,
    },
    #[serde(rename = "session.idle")]
    SessionIdle {
        #[serde(rename = "sessionID")]
        session_id: String,
    },
    /// A turn failed or was cancelled.
    #[serde(rename = "session.error")]
    SessionError {
        #[serde(rename = "sessionID")]
        session_id: String,
        error: MessageError,
    },
    #[serde(rename = "session.compacted")]
    SessionCompacted {
        #[serde(rename = "sessionID")]
        session_id: String,
    },
    /// A message is new or changed. Its parts stay.
    #[serde(rename = "message.updated")]
    MessageUpdated {
        #[serde(rename = "sessionID")]
        session_id: String,
        info: Message,
    },
    /// An undone message can no longer be redone.
    #[serde(rename = "message.removed")]
    MessageRemoved {
        #[serde(rename = "sessionID")]
        session_id: String,
        #[serde(rename = "messageID")]
        message_id: String,
    },
    /// A part is new, or replaces the one with its id.
    #[serde(rename = "message.part.updated")]
    PartUpdated {
        #[serde(rename = "sessionID")]
        session_id: String,
        part: Part,
        time: Millis,
    },
    /// A part that began to stream is not kept.
    #[serde(rename = "message.part.removed")]
    PartRemoved(PartAddress),
    /// More text for a text or reasoning part.
    #[serde(rename = "message.part.delta")]
    PartDelta {
        #[serde(flatten)]
        part: PartAddress,
        /// Always `text`.
        field: String,
        delta: String,
    },
    /// More of the advice that a running tool part will show.
    #[serde(rename = "counsel.advice.delta")]
    AdviceDelta {
        #[serde(flatten)]
        part: PartAddress,
        delta: String,
    },
    #[serde(rename = "counsel.notice")]
    Notice {
        #[serde(rename = "sessionID", default, skip_serializing_if = "Option::is_none")]
        session_id: Option<String>,
        #[serde(flatten)]
        notice: Notice,
    },
    /// A background job has started or ended.
    #[serde(rename = "counsel.jobs.changed")]
    JobsChanged {
        #[serde(rename = "sessionID")]
        session_id: String,
    },
    #[serde(rename = "todo.updated")]
    TodoUpdated {
        #[serde(rename = "sessionID")]
        session_id: String,
        todos: Vec<Todo>,
    },
    #[serde(rename = "file.edited")]
    FileEdited { file: String },
    #[serde(rename = "command.executed")]
    CommandExecuted {
        #[serde(rename = "sessionID")]
        session_id: String,
        #[serde(rename = "messageID")]
        message_id: String,
        name: String,
        arguments: String,
    },
    #[serde(rename = "permission.asked")]
    PermissionAsked(PermissionRequest),
    #[serde(rename = "permission.replied")]
    PermissionReplied {
        #[serde(rename = "sessionID")]
        session_id: String,
        #[serde(rename = "requestID")]
        request_id: String,
        reply: PermissionReply,
    },
    #[serde(rename = "question.asked")]
    QuestionAsked(QuestionRequest),
    #[serde(rename = "question.replied")]
    QuestionReplied {
        #[serde(rename = "sessionID")]
        session_id: String,
        #[serde(rename = "requestID")]
        request_id: String,
        answers: Vec<Vec<String>>,
    },
    #[serde(rename = "question.rejected")]
    QuestionRejected {
        #[serde(rename = "sessionID")]
        session_id: String,
        #[serde(rename = "requestID")]
        request_id: String,
    },
}

impl Event {
    pub fn session_created(info: Session) -> Self {
        Self::SessionCreated { session_id: info.id.clone(), info }
    }

    pub fn session_updated(info: Session) -> Self {
        Self::SessionUpdated { session_id: info.id.clone(), info }
    }

    pub fn session_deleted(info: Session) -> Self {
        Self::SessionDeleted { session_id: info.id.clone(), info }
    }

    pub fn message_updated(info: Message) -> Self {
        Self::MessageUpdated { session_id: info.session_id().to_owned(), info }
    }

    pub fn part_updated(part: Part, time: Millis) -> Self {
        Self::PartUpdated { session_id: part.session_id.clone(), part, time }
    }

    /// The session that it is about, if any.
    pub fn session_id(&self) -> Option<&str> {
        match self {
            Self::SessionCreated { session_id, .. }
            | Self::SessionUpdated { session_id, .. }
            | Self::SessionDeleted { session_id, .. }
            | Self::SessionStatus { session_id, .. }
            | Self::SessionIdle { session_id }
            | Self::SessionError { session_id, .. }
            | Self::SessionCompacted { session_id }
            | Self::MessageUpdated { session_id, .. }
            | Self::MessageRemoved { session_id, .. }
            | Self::PartUpdated { session_id, .. }
            | Self::JobsChanged { session_id }
            | Self::TodoUpdated { session_id, .. }
            | Self::CommandExecuted { session_id, .. }
            | Self::PermissionAsked(PermissionRequest { session_id, .. })
            | Self::PermissionReplied { session_id, .. }
            | Self::QuestionAsked(QuestionRequest { session_id, .. })
            | Self::QuestionReplied { session_id, .. }
            | Self::QuestionRejected { session_id, .. } => Some(session_id),
            Self::PartRemoved(part) | Self::PartDelta { part, .. } | Self::AdviceDelta { part, .. } => {
                Some(&part.session_id)
            }
            Self::Notice { session_id, .. } => session_id.as_deref(),
            Self::FileEdited { .. } => None,
        }
    }
}

/// Names a part. Its methods make the events for what streams and is not in the log yet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartAddress {
    #[serde(rename = "sessionID")]
    pub session_id: String,
    #[serde(rename = "messageID")]
    pub message_id: String,
    #[serde(rename = "partID")]
    pub part_id: String,
}

impl PartAddress {
    pub fn new(session_id: &str, message_id: &str, part_id: &str) -> Self {
        Self { session_id: session_id.into(), message_id: message_id.into(), part_id: part_id.into() }
    }

    pub fn part(&self, kind: PartKind) -> Part {
        let Self { session_id, message_id, part_id } = self.clone();
        Part { id: part_id, session_id, message_id, kind }
    }

    pub fn text_opened(&self, time: Millis) -> Event {
        Event::part_updated(self.part(PartKind::Text(empty_text(time))), time)
    }

    pub fn reasoning_opened(&self, time: Millis) -> Event {
        Event::part_updated(self.part(PartKind::Reasoning(empty_text(time))), time)
    }

    pub fn delta(&self, delta: impl Into<String>) -> Event {
        Event::PartDelta { part: self.clone(), field: "text".into(), delta: delta.into() }
    }

    /// A call's name is known, and its arguments are still streaming.
    pub fn tool_pending(&self, call_id: &str, tool: &str, time: Millis) -> Event {
        let state = ToolState::Pending { input: Object::new(), raw: String::new() };
        let call = ToolPart { tool: tool.into(), call_id: call_id.into(), state };
        Event::part_updated(self.part(PartKind::Tool(call)), time)
    }

    pub fn advice_delta(&self, delta: impl Into<String>) -> Event {
        Event::AdviceDelta { part: self.clone(), delta: delta.into() }
    }

    /// Takes back a part that opened and never reached the log.
    pub fn removed(&self) -> Event {
        Event::PartRemoved(self.clone())
    }
}

fn empty_text(start: Millis) -> TextPart {
    TextPart { time: Some(Span { start, end: None }), ..TextPart::default() }
}
