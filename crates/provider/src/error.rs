//! Why an attempt failed, in terms that the caller can act on.

use std::time::Duration;

use counsel_session::{Failure, FailureKind};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// For the user: one line with the cause and the next step, and no secret.
    pub message: String,
    /// The HTTP status, if the provider refused.
    pub status: Option<u16>,
    /// The provider may have done work that it bills: its response started, or it took the request and
    /// fell silent.
    pub may_have_billed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The same request may work later.
    Transient {
        retry_after: Option<Duration>,
    },
    /// The route will not serve for now, and trying again at once is of no use: its quota is spent, or it is stuck.
    Unavailable,
    Auth,
    ContextOverflow,
    /// The provider will not take stored advisor blocks back.
    RefusedAdvice,
    /// The provider will not take stored reasoning back.
    RefusedReasoning,
    /// The provider blames an image or a PDF.
    RefusedMedia,
    /// The route does not know the advisor tool, or rejects this pair of models.
    AdvisorUnsupported,
    /// The provider checked a call that the model made, and withheld it as invalid.
    RejectedCall,
    Other,
}

impl ErrorKind {
    pub(crate) const TRANSIENT: Self = Self::Transient { retry_after: None };
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, may_have_billed: false }
    }

    pub fn is_retryable(&self) -> bool {
        matches!(self.kind, ErrorKind::Transient { .. })
    }

    /// The fault lies with the route and not with the request, so another model may serve.
    pub fn is_outage(&self) -> bool {
        matches!(self.kind, ErrorKind::Transient { .. } | ErrorKind::Unavailable)
    }

    pub fn to_failure(&self) -> Failure {
        let kind = match self.kind {
            ErrorKind::Auth => FailureKind::Auth,
            ErrorKind::ContextOverflow => FailureKind::ContextOverflow,
            _ if self.is_outage() => FailureKind::Unavailable,
            _ => FailureKind::Api,
        };
        Failure { status: self.status, ..Failure::new(kind, &self.message) }
    }
}
