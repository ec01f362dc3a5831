//! Errors as the editor gets them.

use agent_client_protocol::{Error, ErrorCode};
use counsel_api::ErrorKind;

pub fn refusal(error: counsel_api::Error) -> Error {
    let code = match error.kind {
        ErrorKind::NotFound => ErrorCode::RESOURCE_NOT_FOUND,
        ErrorKind::Invalid => ErrorCode::INVALID_PARAMS,
        ErrorKind::NoModel => ErrorCode::AUTH_REQUIRED,
        ErrorKind::Busy | ErrorKind::Internal => ErrorCode::INTERNAL_ERROR,
    };
    Error::new(code, error.to_string())
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INVALID_PARAMS, message.into())
}
