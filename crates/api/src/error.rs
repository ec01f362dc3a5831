//! How a command fails, and how a turn ends.

use std::fmt;

use counsel_session::{Failure, FailureKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a command was refused. Each holds a message for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    /// A turn is running, in this process or another.
    #[error("{0}")]
    Busy(String),
    #[error("{0}")]
    BadRequest(String),
    /// No provider has a key.
    #[error("{0}")]
    NoModel(String),
    #[error("{0}")]
    Other(String),
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Finished,
    /// It needs the user: a decision or a permission, named in the text.
    Stopped(String),
    Cancelled,
    Failed(MessageError),
}

impl From<counsel_session::Outcome> for Outcome {
    fn from(outcome: counsel_session::Outcome) -> Self {
        match outcome {
            counsel_session::Outcome::Finished => Self::Finished,
            counsel_session::Outcome::Stopped(text) => Self::Stopped(text),
            counsel_session::Outcome::Cancelled => Self::Cancelled,
            counsel_session::Outcome::Failed(failure) => Self::Failed(MessageError::of(&failure, "")),
        }
    }
}

/// What ended a turn. It displays as its message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MessageError {
    pub name: ErrorName,
    #[serde(default)]
    pub data: ErrorData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ErrorName {
    #[serde(rename = "APIError")]
    Api,
    #[serde(rename = "ProviderAuthError")]
    Auth,
    #[serde(rename = "MessageAbortedError")]
    Aborted,
    #[serde(rename = "MessageOutputLengthError")]
    OutputLength,
    #[serde(rename = "ContextOverflowError")]
    ContextOverflow,
    #[serde(rename = "ContentFilterError")]
    ContentFilter,
    #[serde(rename = "UnknownError", other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ErrorData {
    #[serde(default)]
    pub message: String,
    #[serde(rename = "statusCode", default, skip_serializing_if = "Option::is_none")]
    pub status_code: Option<u16>,
    #[serde(rename = "isRetryable", default, skip_serializing_if = "Option::is_none")]
    pub is_retryable: Option<bool>,
    #[serde(rename = "providerID", default, skip_serializing_if = "Option::is_none")]
    pub provider_id: Option<String>,
}

impl MessageError {
    pub fn new(name: ErrorName, message: impl Into<String>) -> Self {
        Self { name, data: ErrorData { message: message.into(), ..ErrorData::default() } }
    }

    /// The end of a turn that was cancelled.
    pub fn interrupted() -> Self {
        Self::new(ErrorName::Aborted, "The turn was interrupted.")
    }

    /// A failure of a request to `provider`.
    pub fn of(failure: &Failure, provider: &str) -> Self {
        let name = match failure.kind {
            FailureKind::Api => ErrorName::Api,
            FailureKind::Auth => ErrorName::Auth,
            FailureKind::Aborted => ErrorName::Aborted,
            FailureKind::OutputLength => ErrorName::OutputLength,
            FailureKind::ContextOverflow => ErrorName::ContextOverflow,
            FailureKind::ContentFilter => ErrorName::ContentFilter,
            FailureKind::Other => ErrorName::Unknown,
        };
        let data = ErrorData {
            message: failure.message.clone(),
            status_code: failure.status.filter(|_| name == ErrorName::Api),
            is_retryable: (name == ErrorName::Api).then_some(false),
            provider_id: (name == ErrorName::Auth).then(|| provider.to_owned()),
        };
        Self { name, data }
    }

    /// Whether the turn was cancelled, and nothing failed.
    pub fn is_abort(&self) -> bool {
        self.name == ErrorName::Aborted
    }
}

impl fmt::Display for MessageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.data.message)
    }
}
