//! How a call has a subagent work, without knowing what a turn is.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_session::{Outcome, Spend};

use super::call::CallError;
use crate::error::Result;
use crate::lineup::Lineup;
use crate::sessions::Submission;

/// How a subagent's turn ended.
pub struct Report {
    pub outcome: Outcome,
    /// The last thing that it said in that turn.
    pub last_words: String,
    /// What that turn cost.
    pub spend: Spend,
    /// What it has left to the user, if it stopped for them. Their answer comes to the root session.
    pub waits_for: Option<String>,
}

#[async_trait]
pub trait Delegate: Send + Sync {
    /// Makes a session below this one, and returns its id.
    fn new_child(&self, title: String) -> Result<String>;

    /// Whether `id` names a session below this one.
    fn has_child(&self, id: &str) -> bool;

    /// Runs one turn of a child session, under `parent`. An error means that it did not start.
    async fn run(&self, parent: &Arc<Lineup>, submission: Submission) -> Result<Report>;
}

/// The `task_id` that a model gave, if it gave one.
pub fn check_child(
    delegate: &dyn Delegate,
    task_id: Option<String>,
) -> std::result::Result<Option<String>, CallError> {
    match task_id {
        Some(id) if id.is_empty() => Ok(None),
        Some(id) if !delegate.has_child(&id) => Err(CallError::failed(format!(
            "`task_id` {id} names no task of this session. Leave it out to start afresh."
        ))),
        known => Ok(known),
    }
}
