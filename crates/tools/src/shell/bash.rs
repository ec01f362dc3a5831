//! The `bash` tool.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::line::Line;
use super::{gate, needs, parse, read_only};
use crate::call::{Plan, blocking};
use crate::paths::is_secret;
use crate::running::{Ending, Job, Jobs, Launch, Report, Running};
use crate::sandbox::Sandbox;
use crate::{Need, Output, Progress, ToolError, Toolbox};

/// The permission to run a command outside the sandbox.
pub const UNSANDBOXED: &str = "unsandboxed";

/// Linux takes no single argument over 128 KiB.
const MAX_COMMAND: usize = 120_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a new job gets to print its first output, and the pause that ends that output.
const FIRST_OUTPUT: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Default, Deserialize, JsonSchema)]
pub struct Input {
    command: String,
    /// In milliseconds; by default 120000
    timeout: Option<u64>,
    /// Folder to run in, instead of using `cd`
    workdir: Option<String>,
    /// Run it as a job with no time limit, for a server or long work. You are told when it ends
    background: Option<bool>,
    /// Commands run in a sandbox, which may keep them from the network, from credentials, and from writing outside
    /// the project and $TMPDIR. Only if that blocks this one, say here why it must run outside; the user is asked
    outside: Option<String>,
}

/// Without a sandbox, there is no `outside` to offer.
pub fn spec(is_sandboxed: bool) -> ToolSpec {
    let mut spec = crate::spec::<Input>(
        "bash",
        "Run a command line in a new shell, with no input and no terminal; variables and `cd` do not carry over. \
         Gives its output, and its exit status unless that is 0. Long output is cut in the middle and saved to a \
         file. To read, search and change files, prefer the other tools.",
    );
    if !is_sandboxed && let Some(properties) = spec.parameters["properties"].as_object_mut() {
        properties.shift_remove("outside");
    }
    spec
}

/// A line that is understood, and has not run.
pub struct Invocation {
    command: String,
    directory: PathBuf,
    timeout: Duration,
    in_background: bool,
    /// The user may send it to the background while it runs.
    is_movable: bool,
    /// The sandbox that it runs in.
    sandbox: Option<Sandbox>,
    line: Arc<Line>,
    /// `read` for the files that the line names, other than `.env` files.
    reads: Option<Need>,
    /// Says by a file's label whether the caller may see its content.
    may_read: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

pub fn plan(toolbox: &Toolbox, input: Input) -> Result<Plan<Invocation>, ToolError> {
    let command = input.command;
    if command.trim().is_empty() || command.contains('\0') {
        return Err(ToolError::failed("The command is empty or holds a NUL character."));
    }
    if command.len() > MAX_COMMAND {
        return Err(ToolError::failed("The command is over 120,000 bytes. Write it to a file and run that."));
    }
    let place = toolbox.place(input.workdir.as_deref().unwrap_or_default());
    let line = parse::analyse(&command, &place.real);
    // Some models fill in every argument.
    let outside = input.outside.filter(|reason| toolbox.sandbox.is_some() && !reason.trim().is_empty());
    let mut needs = needs::of(toolbox, &command, &line, &place);
    if let Some(reason) = &outside {
        // A rule's `*` would match a redirection too, and so grant a write to any file.
        let force_ask = needs.is_unsure || needs::redirects_to_a_file(&line);
        let mut need =
            Need { permission: UNSANDBOXED.to_owned(), ..needs::to_run(&command, &line, force_ask) };
        need.metadata["reason"] = reason.as_str().into();
        needs.all.insert(0, need);
    }
    let timeout = match input.timeout {
        None | Some(0) => DEFAULT_TIMEOUT,
        Some(milliseconds) => Duration::from_millis(milliseconds),
    };
    let invocation = Invocation {
        command: command.clone(),
        directory: place.real,
        timeout,
        in_background: input.background.unwrap_or(false),
        is_movable: true,
        sandbox: if outside.is_some() { None } else { toolbox.sandbox.clone() },
        line: Arc::new(line),
        reads: needs.reads,
        may_read: Arc::new(|file| !is_secret(file.as_ref())),
    };
    Ok(Plan { needs: needs.all, title: command, action: invocation })
}

impl Toolbox {
    /// Runs a line that needs nobody's permission, in the sandbox if there is one.
    pub async fn run_command(
        &self,
        command: &str,
        limit: Duration,
        cancel: &CancellationToken,
    ) -> Result<Output, ToolError> {
        let planned = plan(self, Input { command: command.to_owned(), ..Input::default() })?;
        Invocation { timeout: limit, is_movable: false, ..planned.action }.run(self, cancel, &|_| {}).await
    }
}

impl Invocation {
    pub fn is_read_only(&self) -> bool {
        !self.line.opaque && self.line.commands.iter().all(read_only::is_read_only)
    }

    /// For a line that the user wrote.
    pub fn leave_sandbox(&mut self) {
        self.sandbox = None;
    }

    /// For a line whose exit status is needed.
    pub fn keep_in_foreground(&mut self) {
        self.is_movable = false;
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
        let reason = blocking(move || {
            let view = toolbox.view();
            let may_show = |label: &str| may_read(label) && !view.hides(&toolbox.place(label).real);
            Ok(gate::irreversible(&line, &toolbox, &may_show))
        });
        reason.await.unwrap_or_else(|_| Some("the command could not be checked".to_owned()))
    }

    pub async fn run(
        &self,
        toolbox: &Toolbox,
        cancel: &CancellationToken,
        progress: Progress<'_>,
    ) -> Result<Output, ToolError> {
        let (None, Some(left)) = (&self.sandbox, &toolbox.sandbox) else {
            return self.start_and_follow(toolbox, cancel, progress).await;
        };
        // What a command outside does to the guarded settings is meant, even while a job runs inside.
        left.enclosure.enforce();
        let output = self.start_and_follow(toolbox, cancel, progress).await;
        left.enclosure.accept_changes();
        output
    }

    async fn start_and_follow(
        &self,
        toolbox: &Toolbox,
        cancel: &CancellationToken,
        progress: Progress<'_>,
    ) -> Result<Output, ToolError> {
        let launch = Launch {
            line: &self.command,
            directory: &self.directory,
            shell: toolbox.shell.as_deref(),
            sandbox: self.sandbox.as_ref(),
            limits: toolbox.limits,
            spill: &toolbox.spill,
        };
        if self.in_background {
            let Some(jobs) = &toolbox.jobs else {
                return Err(ToolError::failed("No background job can run here."));
            };
            jobs.require_room()?;
            let job = jobs.adopt(launch.start()?, &self.command, self.sandbox.clone());
            cancel.run_until_cancelled(first_output(&job)).await;
            return Ok(job.report(&jobs.session));
        }
        let mut running = launch.start()?;
        let ending = tokio::select! {
            ending = running.watch(self.timeout, cancel, progress) => ending,
            jobs = sent_to_background(toolbox.jobs.as_ref()), if self.is_movable => {
                let mut output = jobs.adopt(running, &self.command, self.sandbox.clone()).report(&jobs.session);
                output.text += "\nThe user sent this command there. You are told when it ends.";
                return Ok(output);
            }
        };
        let ending =
            ending.map_err(|error| ToolError::failed(format!("Cannot wait for the shell: {error}.")))?;
        self.finish(running, ending).await
    }

    async fn finish(&self, mut running: Running, ending: Ending) -> Result<Output, ToolError> {
        let transcript = running.transcript();
        if matches!(ending, Ending::Exited(_)) {
            running.read_rest().await;
            running.release();
        } else {
            running.stop().await;
        }
        let printed = transcript.take();
        if matches!(ending, Ending::Cancelled) {
            // An interrupted call carries no warnings, so the sandbox keeps its findings for later.
            let report = Report { printed, exit: None, sandbox: None, note: ending.note() };
            if let Some(sandbox) = &self.sandbox {
                sandbox.enclosure.enforce();
            }
            return Err(ToolError::Interrupted(report.into_output().text));
        }
        let report = Report {
            printed,
            exit: ending.exit_status(),
            sandbox: self.sandbox.as_ref(),
            note: ending.note(),
        };
        Ok(report.into_output())
    }
}

/// Never resolves where there are no jobs.
async fn sent_to_background(jobs: Option<&Jobs>) -> &Jobs {
    let Some(jobs) = jobs else { return std::future::pending().await };
    jobs.background_signal().cancelled().await;
    jobs
}

/// Waits until the job has ended, has printed something and paused, or has had its time.
async fn first_output(job: &Job) {
    let deadline = Instant::now() + FIRST_OUTPUT;
    let mut seen = String::new();
    while Instant::now() < deadline && timeout(PAUSE, job.ended()).await.is_err() {
        let now = job.latest_output();
        if !now.is_empty() && now == seen {
            return;
        }
        seen = now;
    }
}
