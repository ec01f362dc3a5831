//! What a tool call asks for and what it gives back.

use std::path::PathBuf;

use counsel_session::{Attachment, FileStamp};
use serde_json::{Value, json};

/// A permission that a call needs for each of `patterns`.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub permission: String,
    pub patterns: Vec<String>,
    /// The patterns that the answer "always" grants.
    pub always: Vec<String>,
    /// For clients: an object.
    pub metadata: Value,
    /// The patterns may not show all that the call does, so a rule for a specific pattern must not allow it.
    pub force_ask: bool,
}

impl Need {
    /// A need for which "always" grants the whole permission.
    pub fn new(permission: impl Into<String>, patterns: Vec<String>) -> Self {
        let always = vec!["*".to_owned()];
        Self { permission: permission.into(), patterns, always, metadata: json!({}), force_ask: false }
    }
}

/// What a tool makes of its arguments, before anything has happened.
pub(crate) struct Plan<Action> {
    pub needs: Vec<Need>,
    pub title: String,
    pub action: Action,
}

impl<Action> Plan<Action> {
    /// Each of `needs` is absent if the call does not have it.
    pub fn new(needs: impl IntoIterator<Item = Option<Need>>, title: String, action: Action) -> Self {
        Self { needs: needs.into_iter().flatten().collect(), title, action }
    }

    pub fn map<Other>(self, wrap: impl FnOnce(Action) -> Other) -> Plan<Other> {
        Plan { needs: self.needs, title: self.title, action: wrap(self.action) }
    }
}

/// What running a call can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, so it can run beside other such calls.
    Read,
    Edit,
    /// `read_only` when every command of the line is known to write nothing.
    Shell {
        read_only: bool,
    },
}

/// A call's result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// What the model is told, already within the limits.
    pub text: String,
    pub title: String,
    /// For clients: an object, or null. A command's `exit` is null if it did not end by itself.
    pub metadata: Value,
    pub attachments: Vec<Attachment>,
    /// The files whose content the model now knows, by absolute path.
    pub seen: Vec<FileStamp>,
    /// The files that a file tool wrote or removed.
    pub changed: Vec<PathBuf>,
}

/// Why a call gave no result. The text is written for the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Failed(String),
    /// Cancelled; the text holds any output up to then.
    #[error("{0}")]
    Interrupted(String),
}

impl ToolError {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }

    pub fn interrupted() -> Self {
        Self::Interrupted("The call was interrupted.".to_owned())
    }
}

/// Gets the latest output of a running command, at most ten times a second.
pub type Progress<'a> = &'a (dyn Fn(&str) + Send + Sync);

/// Gives the stamp of the latest [`FileStamp`] that the session has for a path.
pub type Seen<'a> = &'a (dyn Fn(&str) -> Option<String> + Send + Sync);

/// Runs `work` off the runtime's threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.map_err(|error| ToolError::failed(format!("The tool stopped unexpectedly: {error}")))?
}
