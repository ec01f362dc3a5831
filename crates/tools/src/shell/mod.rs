//! The `bash` tool: what a line would do, and running it.

mod editors;
mod expansion;
mod gate;
mod line;
mod needs;
mod options;
mod parse;
mod printed;
mod read_only;
mod run;
mod scope;
mod screen;
mod streams;
mod syntax;
mod word;
mod wrappers;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use line::Line;
use run::Running;

use crate::call::{Plan, blocking};
use crate::paths::is_secret;
use crate::{Need, Output, Progress, ToolError, Toolbox};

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

/// A line that is understood, and has not run.
pub struct Job {
    command: String,
    directory: PathBuf,
    timeout: Duration,
    line: Arc<Line>,
    /// `read` for the files that the line names, other than `.env` files.
    reads: Option<Need>,
    /// Says by a file's label whether the caller may see its content.
    may_read: Arc<dyn Fn(&str) -> bool + Send + Sync>,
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
    let needs = needs::of(toolbox, &command, &line, &place);
    let timeout = match input.timeout {
        None | Some(0) => DEFAULT_TIMEOUT,
        Some(milliseconds) => Duration::from_millis(milliseconds),
    };
    let job = Job {
        command: command.clone(),
        directory: place.real,
        timeout,
        line: Arc::new(line),
        reads: needs.reads,
        may_read: Arc::new(|file| !is_secret(file.as_ref())),
    };
    Ok(Plan { needs: needs.all, title: command, action: job })
}

impl Job {
    pub fn is_read_only(&self) -> bool {
        !self.line.opaque && self.line.commands.iter().all(read_only::is_read_only)
    }

    /// Keeps what `may_read` refuses out of the gate's report. Gives the need to read those that the line names.
    pub fn guard_reads(&mut self, may_read: Arc<dyn Fn(&str) -> bool + Send + Sync>) -> Option<Need> {
        self.may_read = may_read;
        let mut need = self.reads.take()?;
        need.patterns.retain(|file| !(self.may_read)(file));
        if need.patterns.is_empty() { None } else { Some(need) }
    }

    pub async fn irreversible(&self, toolbox: Arc<Toolbox>) -> Option<String> {
        let line = self.line.clone();
        let may_read = self.may_read.clone();
        let reason = blocking(move || Ok(gate::irreversible(&line, &toolbox, &*may_read))).await;
        reason.unwrap_or_else(|_| Some("the command could not be checked".to_owned()))
    }

    pub async fn run(
        &self,
        toolbox: &Toolbox,
        cancel: &CancellationToken,
        progress: Progress<'_>,
    ) -> Result<Output, ToolError> {
        let mut running = Running::start(toolbox, &self.command, &self.directory)?;
        let ending = running.watch(self.timeout, cancel, progress).await;
        let ending =
            ending.map_err(|error| ToolError::failed(format!("Cannot wait for the shell: {error}.")))?;
        run::report(running.finish(&ending).await, &ending)
    }
}
