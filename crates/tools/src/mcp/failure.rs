//! The SDK's errors, in words for the user.

use std::error::Error;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::http::root_cause;
use crate::limits::clip;

/// How the reason starts when a remote server gave an HTTP error.
const ANSWERED: &str = "it answered";

/// Why a server could not be greeted.
pub struct Failure {
    pub reason: String,
    /// It answered, so it may speak another revision of the protocol.
    pub is_refusal: bool,
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self { reason, is_refusal: false }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::TransportError { error, .. } => {
                let reason = explain_transport(&error);
                Self { is_refusal: reason.starts_with(ANSWERED), reason }
            }
            ClientInitializeError::ConnectionClosed(_) => "it stopped before it answered".to_owned().into(),
            error => Self { reason: clip(&error.to_string(), 500).to_owned(), is_refusal: true },
        }
    }
}

pub fn explain(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => clip(&error.message, 2000).to_owned(),
        ServiceError::Timeout { timeout } => format!("it did not answer within {} s", timeout.as_secs_f64()),
        ServiceError::TransportClosed => "it stopped".to_owned(),
        ServiceError::TransportSend(error) => explain_transport(error),
        ServiceError::ResponseTooLarge { max_line_length } => {
            format!("its answer is over {} MB", max_line_length >> 20)
        }
        error => clip(&error.to_string(), 500).to_owned(),
    }
}

/// Leaves out the URL, which may hold a key.
fn explain_transport(error: &DynamicTransportError) -> String {
    const REFUSED: &str = "it refused access; give it a token in \"headers\" (counsel has no OAuth login)";
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            REFUSED.to_owned()
        }
        Some(StreamableHttpError::HttpStatus(refusal)) => format!("{ANSWERED} {}", refusal.status),
        // The SDK gives other statuses only as text: `HTTP 404 Not Found: BODY`.
        Some(StreamableHttpError::UnexpectedServerResponse(text)) => match text.get(..8) {
            Some("HTTP 401" | "HTTP 403") => REFUSED.to_owned(),
            _ => format!(
                "{ANSWERED} {}; \"url\" must be its streamable HTTP endpoint",
                clip(text.split(':').next().unwrap_or(text), 100)
            ),
        },
        Some(StreamableHttpError::Client(error)) => match (error.source(), error.status()) {
            (Some(cause), _) => root_cause(cause),
            (None, Some(status)) => format!("{ANSWERED} {status}"),
            (None, None) => "the request failed".to_owned(),
        },
        _ => clip(&root_cause(&*error.error), 500).to_owned(),
    }
}
