//! The `bash` tool: what a line would do, and running it.

mod gate;
mod line;
mod needs;
mod options;
mod parse;
mod read_only;
mod run;
mod scope;
mod sql;
mod streams;
mod word;
mod wrappers;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;

pub use gate::irreversible;
use line::Line;

use crate::call::Plan;
use crate::{Need, ToolError, Toolbox};

/// Linux takes no single argument over 128 KiB.
const MAX_COMMAND: usize = 120_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    command: String,
    /// In milliseconds; by default 120000
    timeout: Option<u64>,
    /// Folder to run in, instead of using `cd`
    workdir: Option<String>,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "bash",
        "Run a command line in a new shell, with no input and no terminal; variables and `cd` do not carry over. \
         Gives its output, and its exit status unless that is 0. Long output is cut in the middle and saved to a \
         file. Start a server with `COMMAND > LOG 2>&1 &`. To read, search and change files, prefer the other \
         tools.",
    )
}

pub struct Job {
    command: String,
    directory: PathBuf,
    timeout: Duration,
    pub line: Arc<Line>,
    /// `read` for the files that the line names, other than `.env` files.
    pub reads: Option<Need>,
}

pub fn plan(toolbox: &Toolbox, input: Input) -> Result<Plan<Job>, ToolError> {
    let command = input.command;
    if command.trim().is_empty() || command.contains('\0') {
        return Err(ToolError::failed("The command is empty or holds a NUL character."));
    }
    if command.len() > MAX_COMMAND {
        return Err(ToolError::failed("The command is over 120,000 bytes. Write it to a file and run that."));
    }
    let place = toolbox.place(input.workdir.as_deref().unwrap_or_default());
    let line = parse::analyse(&command, &place.real);
    let (needs, reads) = needs::of(toolbox, &command, &line, &place);
    let timeout = input.timeout.filter(|&ms| ms > 0).map_or(DEFAULT_TIMEOUT, Duration::from_millis);
    let job = Job { command: command.clone(), directory: place.real, timeout, line: Arc::new(line), reads };
    Ok(Plan::new(needs, command, job))
}

impl Job {
    pub fn is_read_only(&self) -> bool {
        !self.line.opaque && self.line.commands.iter().all(read_only::is_read_only)
    }
}
