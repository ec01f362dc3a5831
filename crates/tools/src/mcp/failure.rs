//! The SDK's errors, in words for the user.

use std::error::Error;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::http::root_cause;
use crate::limits::clip;

/// Why a server could not be greeted, or gave no answer.
pub struct Failure {
    pub reason: String,
    pub kind: Kind,
}

#[derive(PartialEq)]
pub enum Kind {
    /// It turned this request down, and may take another.
    Refused,
    /// It is overloaded or slow, and the connection is sound.
    Busy,
    /// It wants a token, with this `WWW-Authenticate` challenge, which may be empty.
    Unauthorized(String),
    /// The connection is of no more use.
    Broken,
}

impl Failure {
    fn new(kind: Kind, reason: &str) -> Self {
        Self { reason: clip(reason, 2000).to_owned(), kind }
    }

    fn unauthorized(challenge: &str) -> Self {
        let reason = "it refused access; check the token in its \"headers\"";
        Self::new(Kind::Unauthorized(challenge.to_owned()), reason)
    }

    /// Whether only a new connection can help. Some servers report a session that they have forgotten as they would
    /// any bad request.
    pub fn needs_reconnecting(&self) -> bool {
        match self.kind {
            Kind::Refused => {
                let reason = self.reason.to_lowercase();
                reason.starts_with(ANSWERED)
                    || reason.contains("session id")
                    || reason.contains("not initialized")
            }
            Kind::Busy => false,
            Kind::Unauthorized(_) | Kind::Broken => true,
        }
    }
}

const ANSWERED: &str = "it answered";

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self { reason, kind: Kind::Broken }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::TransportError { error, .. } => Self::from(&error),
            ClientInitializeError::ConnectionClosed(_) => {
                Self::new(Kind::Broken, "it stopped before it answered")
            }
            error => Self::new(Kind::Refused, &error.to_string()),
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::new(Kind::Refused, &error.message),
            ServiceError::Timeout { timeout } => {
                Self::new(Kind::Busy, &format!("it did not answer within {} s", timeout.as_secs_f64()))
            }
            ServiceError::TransportClosed => Self::new(Kind::Broken, "it stopped"),
            ServiceError::TransportSend(error) => Self::from(&error),
            ServiceError::ResponseTooLarge { max_line_length } => {
                Self::new(Kind::Refused, &format!("its answer is over {} MB", max_line_length >> 20))
            }
            error => Self::new(Kind::Refused, &error.to_string()),
        }
    }
}

impl From<&DynamicTransportError> for Failure {
    fn from(error: &DynamicTransportError) -> Self {
        match error.error.downcast_ref::<HttpError>() {
            Some(error) => Self::from(error),
            None => Self::new(Kind::Broken, &root_cause(&*error.error)),
        }
    }
}

pub type HttpError = StreamableHttpError<reqwest::Error>;

/// Leaves out the URL, which may hold a key.
impl From<&HttpError> for Failure {
    fn from(error: &HttpError) -> Self {
        match error {
            HttpError::AuthRequired(refusal) => Self::unauthorized(&refusal.www_authenticate_header),
            HttpError::InsufficientScope(refusal) => Self::unauthorized(&refusal.www_authenticate_header),
            HttpError::HttpStatus(refusal) => {
                Self::new(Kind::Busy, &format!("{ANSWERED} {}", refusal.status))
            }
            // The SDK gives other statuses only as text: `HTTP 404 Not Found: BODY`.
            HttpError::UnexpectedServerResponse(text) => match text.get(..8) {
                Some("HTTP 401" | "HTTP 403") => Self::unauthorized(""),
                _ => {
                    let status = clip(text.split(':').next().unwrap_or(text), 100);
                    Self::new(
                        Kind::Refused,
                        &format!("{ANSWERED} {status}; \"url\" must be its MCP endpoint"),
                    )
                }
            },
            HttpError::Client(error) => match (error.source(), error.status()) {
                (Some(cause), _) => Self::new(Kind::Broken, &root_cause(cause)),
                (None, Some(status)) if matches!(status.as_u16(), 401 | 403) => Self::unauthorized(""),
                (None, Some(status)) => Self::new(Kind::Refused, &format!("{ANSWERED} {status}")),
                (None, None) => Self::new(Kind::Broken, "the request failed"),
            },
            error => Self::new(Kind::Broken, &root_cause(error)),
        }
    }
}
