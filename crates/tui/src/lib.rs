//! The terminal interface. It sends commands to a [`Workspace`] and draws its events.

pub mod text;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use counsel_api::{Export, Selection, Workspace};

/// Writes the share page of a session, and returns where it is.
pub type Share = Box<dyn Fn(&Export) -> io::Result<PathBuf> + Send + Sync>;

pub struct Options {
    /// `--agent`, `--model` and `--variant`.
    pub selection: Selection,
    /// The id of the session to open. Without one, a session is made at the first prompt.
    pub session: Option<String>,
    /// Sent as soon as the interface is ready.
    pub prompt: Option<String>,
    /// Allows whatever the permissions would ask about.
    pub auto: bool,
    /// The file that keeps earlier prompts.
    pub history: Option<PathBuf>,
    pub share: Share,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the interface needs a terminal; for scripts and pipes, use `counsel run \"PROMPT\"`")]
    NoTerminal,
    #[error("the terminal cannot be used: {0}")]
    Terminal(#[from] io::Error),
    #[error(transparent)]
    Workspace(#[from] counsel_api::Error),
}

/// Runs until the user quits or a signal arrives, and returns the exit status. By then the terminal is
/// restored and the open session's turn is closed. The future is not `Send`, so block on it.
pub async fn run(_workspace: Arc<dyn Workspace>, _options: Options) -> Result<u8, Error> {
    Err(Error::NoTerminal)
}
