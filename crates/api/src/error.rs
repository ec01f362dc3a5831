//! How a command fails, and how a turn ends.

use std::fmt;

use counsel_session::{Cap, Failure, FailureKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// Why a command was refused. It displays as its message, and then a `hint:` line if it has a hint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The user's next step, where the message does not name it.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    NotFound,
    /// A turn is running, in this process or another.
    Busy,
    /// The request or the config is wrong.
    Invalid,
    /// No provider has a key.
    NoModel,
    Internal,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), hint: None }
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn busy(message: impl ToString) -> Self {
        Self::new(ErrorKind::Busy, message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn internal(message: impl ToString) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub fn with_hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hint {
            Some(hint) => write!(f, "{}\nhint: {hint}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Finished,
    /// It needs the user: a decision or a permission, named in the text.
    Stopped(String),
    Cancelled,
    Capped(Cap),
    Failed(MessageError),
}

impl From<counsel_session::Outcome> for Outcome {
    fn from(outcome: counsel_session::Outcome) -> Self {
        match outcome {
            counsel_session::Outcome::Finished => Self::Finished,
            counsel_session::Outcome::Stopped(text) => Self::Stopped(text),
            counsel_session::Outcome::Cancelled => Self::Cancelled,
            counsel_session::Outcome::Capped(cap) => Self::Capped(cap),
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
    /// The user's next step, where the message does not name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// `cost` or `time`, if the turn reached that cap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cap: Option<String>,
}

impl MessageError {
    pub fn new(name: ErrorName, message: impl Into<String>) -> Self {
        Self { name, data: ErrorData { message: message.into(), ..ErrorData::default() } }
    }

    /// The end of a turn that was cancelled.
    pub fn interrupted() -> Self {
        Self::new(ErrorName::Aborted, "The turn was interrupted.")
    }

    /// The end of a turn that reached a cap.
    pub fn capped(cap: Cap) -> Self {
        let mut error = Self::new(ErrorName::Aborted, cap.to_string());
        error.data.cap = Some(cap.name().to_owned());
        error
    }

    /// A failure of a request to `provider`.
    pub fn of(failure: &Failure, provider: &str) -> Self {
        let name = match failure.kind {
            FailureKind::Api | FailureKind::Unavailable => ErrorName::Api,
            FailureKind::Auth => ErrorName::Auth,
            FailureKind::Aborted => ErrorName::Aborted,
            FailureKind::OutputLength => ErrorName::OutputLength,
            FailureKind::ContextOverflow => ErrorName::ContextOverflow,
            FailureKind::ContentFilter => ErrorName::ContentFilter,
            FailureKind::Other => ErrorName::Unknown,
        };
        let mut error = Self::new(name, &failure.message);
        error.data.hint.clone_from(&failure.hint);
        if name == ErrorName::Api {
            error.data.status_code = failure.status;
            error.data.is_retryable = Some(false);
        }
        if name == ErrorName::Auth {
            error.data.provider_id = Some(provider.to_owned());
        }
        error
    }

    /// What went wrong in a turn that ended so, if anything did. `provider` served its last request.
    pub(crate) fn of_turn(outcome: &counsel_session::Outcome, provider: &str) -> Option<Self> {
        match outcome {
            counsel_session::Outcome::Failed(failure) => Some(Self::of(failure, provider)),
            counsel_session::Outcome::Cancelled => Some(Self::interrupted()),
            counsel_session::Outcome::Capped(cap) => Some(Self::capped(*cap)),
            counsel_session::Outcome::Finished | counsel_session::Outcome::Stopped(_) => None,
        }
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
