//! How a command fails: a message, the next step, and an exit status.

use std::fmt::Display;

use crate::style::{self, Tone};

/// Exit statuses.
pub mod status {
    pub const OK: u8 = 0;
    pub const FAILED: u8 = 1;
    pub const USAGE: u8 = 2;
    /// A decision or a permission waits for the user.
    pub const NEEDS_USER: u8 = 3;

    /// As a shell reports a process that a signal ended.
    pub fn of_signal(number: i32) -> u8 {
        u8::try_from(128 + number).unwrap_or(FAILED)
    }
}

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub message: String,
    /// Absent when the message names the next step itself, as those of the library crates do.
    pub hint: Option<String>,
    pub status: u8,
}

impl Error {
    pub fn new(message: impl Display, hint: impl Display) -> Self {
        Self { message: message.to_string(), hint: Some(hint.to_string()), status: status::FAILED }
    }

    pub fn usage(message: impl Display, hint: impl Display) -> Self {
        Self { status: status::USAGE, ..Self::new(message, hint) }
    }

    pub fn interrupted(status: u8, consequence: &str) -> Self {
        Self { message: format!("interrupted; {consequence}"), hint: None, status }
    }

    /// The lines for standard error. A hint inside the message knows the cause better, and wins.
    pub fn render(&self) -> String {
        let (message, hint) = match self.message.split_once("\nhint: ") {
            Some((message, hint)) => (message, Some(hint)),
            None => (self.message.as_str(), self.hint.as_deref()),
        };
        let hint = hint.map(|hint| style::labelled(Tone::Accent, "hint", hint));
        style::labelled(Tone::Bad, "error", message) + &hint.unwrap_or_default()
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self { message: error.to_string(), hint: None, status: status::FAILED }
    }
}
