//! The only agent loop: one task per running session, with commands in and events out.
//!
//! What to do next is decided by `counsel_session` and `counsel_advisor`. This crate acts on it.

mod advice;
mod calls;
mod catalog;
mod ceiling;
mod context;
mod engine;
mod exchange;
mod guard;
mod intake;
mod journal;
mod lineup;
pub mod models;
mod project;
mod running;
mod sessions;
mod snapshots;
mod toolbox;
mod turn;
mod waiting;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

pub use counsel_config::schema as config_schema;
use counsel_session::{Failure, FailureKind, Millis, Outcome};
pub use engine::{Attendance, Engine, Options};

/// A value, or else the way in which the turn ends.
type Flow<T = ()> = Result<T, Outcome>;

fn failed(cause: impl ToString) -> Outcome {
    Outcome::Failed(Failure::new(FailureKind::Other, cause.to_string()))
}

/// A turn that panics is closed like any other, so its locks stay usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

fn refused(cause: impl ToString) -> counsel_api::Error {
    counsel_api::Error::invalid(cause.to_string())
}

fn broken(cause: impl ToString) -> counsel_api::Error {
    counsel_api::Error::internal(cause.to_string())
}

fn store_error(error: counsel_store::Error) -> counsel_api::Error {
    match error {
        counsel_store::Error::NotFound(_) => counsel_api::Error::not_found(error.to_string()),
        counsel_store::Error::Locked(_) => counsel_api::Error::busy(error.to_string()),
        _ => broken(error),
    }
}
