//! The terminal interface. It sends commands to a [`Workspace`] and draws its events.

mod app;
mod attention;
mod cells;
mod clipboard;
mod commands;
mod composer;
mod dialogs;
mod diff;
mod driver;
mod external_editor;
mod highlight;
mod keymap;
mod layout;
mod list;
mod markdown;
mod pager;
mod signals;
mod status;
mod terminal;
mod theme;
mod transcript;
mod usage;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use counsel_api::{Export, Millis, Selection, Workspace};

use crate::app::App;
use crate::driver::Driver;

/// Writes the share page of a session, and returns where it is.
pub type Share = Box<dyn Fn(&Export) -> io::Result<PathBuf> + Send + Sync>;

pub struct Options {
    /// `--agent`, `--model` and `--variant`.
    pub selection: Selection,
    /// The id of the session to open. Without one, a session is made at the first prompt.
    pub session: Option<String>,
    /// Sent as soon as the interface is ready.
    pub prompt: Option<String>,
    /// The name of the worktree that it works in, if it is one of counsel's.
    pub worktree: Option<String>,
    /// Allows whatever the permissions would ask about.
    pub auto: bool,
    /// The file that keeps earlier prompts.
    pub history: Option<PathBuf>,
    /// OpenCode's `keybinds`: the name of an action, and its keys.
    pub keybinds: Vec<(String, String)>,
    pub share: Share,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the terminal cannot be used: {0}")]
    Terminal(#[from] io::Error),
    #[error(transparent)]
    Workspace(#[from] counsel_api::Error),
}

/// Whether the standard streams are a terminal that [`run`] can draw on.
pub fn has_terminal() -> bool {
    let dumb = std::env::var("TERM").is_ok_and(|term| term == "dumb");
    !dumb && io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Runs until the user quits or a signal arrives, and returns the exit status. By then the terminal is
/// restored and the open session's turn is closed. The future is not `Send`, so block on it.
pub async fn run(workspace: Arc<dyn Workspace>, options: Options) -> Result<u8, Error> {
    let events = workspace.subscribe();
    let (reporter, reports) = tokio::sync::mpsc::unbounded_channel();
    let app = App::new(workspace, options, reporter)?;
    Ok(Driver::new(app, events, reports)?.run().await?)
}

fn now() -> Millis {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis
}
