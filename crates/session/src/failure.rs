//! Why a request or a turn failed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The HTTP status, if a provider refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The user's next step, where the message does not name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, hint: None }
    }

    pub fn is_overflow(&self) -> bool {
        self.kind == FailureKind::ContextOverflow
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Api,
    /// The provider stayed overloaded, out of quota or out of reach, so another model may serve.
    Unavailable,
    Auth,
    /// A cancel or a crash.
    Aborted,
    OutputLength,
    ContextOverflow,
    ContentFilter,
    Other,
}
