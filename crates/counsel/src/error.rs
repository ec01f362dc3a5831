//! How a command fails: a message, the next step, and an exit status.

use std::fmt::Display;

use counsel_config::ConfigError;
use counsel_server::http::StartError;

use crate::style::{self, Tone};

/// Exit statuses.
pub mod status {
    pub const OK: u8 = 0;
    pub const FAILED: u8 = 1;
    pub const USAGE: u8 = 2;
    /// A decision or a permission waits for the user.
    pub const NEEDS_USER: u8 = 3;
    pub const NOT_VERIFIED: u8 = 4;
    /// The turn reached its cap on cost or time.
    pub const CAPPED: u8 = 5;

    /// As a shell reports a process that a signal ended.
    pub fn of_signal(number: i32) -> u8 {
        u8::try_from(128 + number).unwrap_or(FAILED)
    }
}

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    message: String,
    /// Absent when the message names the next step itself.
    hint: Option<String>,
    /// What JSON output says. There the hint of a library's error follows its message.
    pub for_programs: String,
    pub status: u8,
}

impl Error {
    pub fn new(message: impl Display, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..Self::plain(message) }
    }

    /// For a message that names the next step itself.
    pub fn plain(message: impl Display) -> Self {
        let message = message.to_string();
        Self { for_programs: message.clone(), message, hint: None, status: status::FAILED }
    }

    pub fn usage(message: impl Display, hint: impl Display) -> Self {
        Self { status: status::USAGE, ..Self::new(message, hint) }
    }

    pub fn interrupted(status: u8, consequence: &str) -> Self {
        Self { status, ..Self::plain(format!("interrupted; {consequence}")) }
    }

    /// The lines for standard error.
    pub fn render(&self) -> String {
        let mut lines = style::labelled(Tone::Bad, "error", &self.message);
        if let Some(hint) = &self.hint {
            lines += &style::labelled(Tone::Accent, "hint", hint);
        }
        lines
    }
}

impl From<counsel_api::Error> for Error {
    fn from(error: counsel_api::Error) -> Self {
        Self {
            for_programs: error.to_string(),
            message: error.message,
            hint: error.hint,
            status: status::FAILED,
        }
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        counsel_engine::of_config(error).into()
    }
}

impl From<counsel_tools::worktree::Error> for Error {
    fn from(error: counsel_tools::worktree::Error) -> Self {
        Self::new(error.message, error.hint)
    }
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Workspace(error) => error.into(),
            other => Self::plain(other),
        }
    }
}

impl From<counsel_tui::Error> for Error {
    fn from(error: counsel_tui::Error) -> Self {
        match error {
            counsel_tui::Error::Workspace(error) => error.into(),
            other => Self::plain(other),
        }
    }
}

impl From<counsel_store::Error> for Error {
    fn from(error: counsel_store::Error) -> Self {
        Self::plain(error)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::plain(error)
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(error: rustix::io::Errno) -> Self {
        Self::plain(error)
    }
}
