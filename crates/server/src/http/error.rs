//! Errors in the two shapes that OpenCode's clients read.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use counsel_api::{Error, ErrorKind};
use serde_json::json;

use super::BODY_LIMIT;

pub type Reply<T> = Result<Json<T>, Refusal>;

#[derive(Debug)]
pub struct Refusal {
    status: StatusCode,
    name: &'static str,
    message: String,
    /// The field that names what it is about. With one, the body has the `_tag` shape.
    subject: Option<(&'static str, String)>,
}

impl Refusal {
    fn new(status: StatusCode, name: &'static str, message: impl Into<String>) -> Self {
        Self { status, name, message: message.into(), subject: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BadRequest", message)
    }

    pub fn unauthorized() -> Self {
        let message = "The password is missing or wrong. Send the one that the server printed, or the one in \
                       its OPENCODE_SERVER_PASSWORD, by HTTP Basic authentication.";
        Self::new(StatusCode::UNAUTHORIZED, "UnauthorizedError", message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "ForbiddenError", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NotFoundError", message)
    }

    pub fn wrong_method(message: impl Into<String>) -> Self {
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "MethodNotAllowedError", message)
    }

    pub fn too_large() -> Self {
        let message = format!("The request's body is over the limit of {} MiB.", BODY_LIMIT >> 20);
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "PayloadTooLargeError", message)
    }

    pub fn internal(message: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "UnknownError", message.to_string())
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_IMPLEMENTED, "NotImplementedError", message)
    }

    /// The refusal of a command for this session.
    pub fn of_session(error: Error, session: &str) -> Self {
        match error.kind {
            ErrorKind::Busy => Self { subject: Some(("sessionID", session.to_owned())), ..error.into() },
            _ => error.into(),
        }
    }

    /// The refusal of a reply to a permission or a question; `missing` names the error for an unknown one.
    pub fn of_request(error: Error, missing: &'static str, request: &str) -> Self {
        match error.kind {
            ErrorKind::NotFound => {
                Self { name: missing, subject: Some(("requestID", request.to_owned())), ..error.into() }
            }
            _ => error.into(),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error.kind {
            ErrorKind::NotFound => Self::not_found(message),
            ErrorKind::Busy => Self::new(StatusCode::CONFLICT, "SessionBusyError", message),
            ErrorKind::Invalid | ErrorKind::NoModel => Self::bad_request(message),
            ErrorKind::Internal => Self::internal(message),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = match self.subject {
            Some((field, id)) => json!({ "_tag": self.name, field: id, "message": self.message }),
            None => json!({ "name": self.name, "data": { "message": self.message } }),
        };
        (self.status, Json(body)).into_response()
    }
}
