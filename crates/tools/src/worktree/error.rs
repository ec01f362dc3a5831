//! Why a worktree cannot be used or removed.

use std::io;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub hint: String,
}

impl Error {
    pub(super) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(
            format!("cannot use the folder of worktrees: {error}"),
            "check that counsel's data folder is writable",
        )
    }
}
