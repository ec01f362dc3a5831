//! How a command is refused, and how a turn is cut short.

pub use counsel_api::{Error, Result};
use counsel_config::ConfigError;
use counsel_session::{Cap, Failure, FailureKind, Outcome};

/// Why a turn cannot go on. An ending that is part of normal work, such as a stop for the user, is a [`Then`].
#[derive(Clone, Debug, PartialEq)]
pub enum Abort {
    Cancelled,
    Capped(Cap),
    Failed(Failure),
}

/// What follows a piece of a turn's work.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Then {
    GoOn,
    End(Outcome),
}

impl Abort {
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(Failure::new(FailureKind::Other, cause.to_string()))
    }
}

impl Then {
    /// The turn ends because it needs the user.
    pub fn stop(why: impl Into<String>) -> Self {
        Self::End(Outcome::Stopped(why.into()))
    }
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Failed(Failure { hint: error.hint, ..Failure::new(FailureKind::Other, error.message) })
    }
}

impl From<Abort> for Outcome {
    fn from(abort: Abort) -> Self {
        match abort {
            Abort::Cancelled => Self::Cancelled,
            Abort::Capped(cap) => Self::Capped(cap),
            Abort::Failed(failure) => Self::Failed(failure),
        }
    }
}

pub fn of_config(error: ConfigError) -> Error {
    let one_line = |text: &str| counsel_api::printable(&text.replace(char::is_control, " ")).into_owned();
    Error::invalid(one_line(&format!("{}: {}", error.place, error.message))).with_hint(one_line(&error.hint))
}

pub fn of_store(error: counsel_store::Error) -> Error {
    match error {
        counsel_store::Error::NotFound(_) => Error::not_found(error),
        counsel_store::Error::Locked(_) => Error::busy(error),
        _ => Error::internal(error),
    }
}
