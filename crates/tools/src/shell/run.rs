//! Runs a line, and words how it ended.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::json;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::editors;
use super::printed::Printed;
use crate::paths::find_program;
use crate::process::{self, Guard};
use crate::{Bounded, Output, Progress, ToolError, Toolbox};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

static DEFAULT_SHELL: LazyLock<PathBuf> = LazyLock::new(|| {
    find_program("bash", &[])
        .or_else(|| find_program("bash", &["/bin".into()]))
        .unwrap_or_else(|| "/bin/sh".into())
});

pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Cancelled,
}

/// A shell that has started. Dropping it kills the shell and its descendants.
pub struct Running {
    child: Child,
    guard: Guard,
    printed: Printed,
}

impl Running {
    pub fn start(toolbox: &Toolbox, line: &str, directory: &Path) -> Result<Self, ToolError> {
        if !directory.is_dir() {
            let directory = directory.display();
            return Err(ToolError::failed(format!("Cannot run in {directory}: there is no such folder.")));
        }
        let program = toolbox.shell.as_ref().unwrap_or_else(|| &DEFAULT_SHELL);
        let mut shell = Command::new(program);
        shell.arg("-c").arg(line).current_dir(directory).env("PWD", directory);
        editors::disable(&mut shell);
        Self::spawn(toolbox, shell).map_err(|error| {
            ToolError::failed(format!("Cannot run the shell {}: {error}.", program.display()))
        })
    }

    fn spawn(toolbox: &Toolbox, mut shell: Command) -> io::Result<Self> {
        let (printed, writer) = Printed::new(toolbox)?;
        shell.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let (child, guard) = process::spawn(&mut shell)?;
        Ok(Self { child, guard, printed })
    }

    /// Collects the output until the shell exits, the time is up or the call is cancelled.
    pub async fn watch(
        &mut self,
        limit: Duration,
        cancel: &CancellationToken,
        progress: Progress<'_>,
    ) -> io::Result<Ending> {
        let deadline = sleep(limit);
        let next_report = sleep(PROGRESS_INTERVAL);
        tokio::pin!(deadline, next_report);
        let mut has_news = false;
        loop {
            tokio::select! {
                biased;
                status = self.child.wait() => return status.map(Ending::Exited),
                () = cancel.cancelled() => return Ok(Ending::Cancelled),
                () = &mut deadline => return Ok(Ending::TimedOut(limit)),
                () = &mut next_report, if has_news => {
                    progress(self.printed.latest());
                    next_report.set(sleep(PROGRESS_INTERVAL));
                    has_news = false;
                }
                () = self.printed.read(), if self.printed.is_open => has_news |= self.printed.is_open,
            }
        }
    }

    /// Stops the shell unless it has exited, and gives all that it printed.
    pub async fn finish(mut self, ending: &Ending) -> Bounded {
        match ending {
            Ending::Exited(_) => self.guard.release(),
            Ending::TimedOut(_) | Ending::Cancelled => {
                let reaped = timeout(Duration::from_secs(1), self.child.wait());
                let ((), _) = tokio::join!(self.guard.terminate(), reaped);
            }
        }
        self.printed.finish().await
    }
}

impl Ending {
    /// As a shell would give it; `None` if the command did not end by itself.
    fn exit_status(&self) -> Option<i32> {
        let Self::Exited(status) = self else { return None };
        status.code().or(status.signal().map(|signal| 128 + signal))
    }

    /// `None` for a success.
    fn note(&self) -> Option<String> {
        match self {
            Self::Exited(status) => match (status.signal(), status.code()) {
                (Some(signal), _) => Some(format!("Killed by signal {signal}")),
                (None, Some(0) | None) => None,
                (None, Some(code)) => Some(format!("Exit status {code}")),
            },
            Self::TimedOut(limit) => Some(format!(
                "Timed out after {} ms and was stopped. Give a longer timeout, or run it in the background",
                limit.as_millis()
            )),
            Self::Cancelled => Some("Interrupted; it may have had part of its effect".to_owned()),
        }
    }
}

pub fn report(printed: Bounded, ending: &Ending) -> Result<Output, ToolError> {
    let mut text = if printed.text.is_empty() { "(no output)".to_owned() } else { printed.text };
    if let Some(note) = ending.note() {
        text = format!("{}\n\n[{note}]", text.trim_end_matches('\n'));
    }
    if matches!(ending, Ending::Cancelled) {
        return Err(ToolError::Interrupted(text));
    }
    let mut metadata =
        json!({ "output": text, "exit": ending.exit_status(), "truncated": printed.truncated });
    if let Some(path) = printed.spill {
        metadata["outputPath"] = path.to_string_lossy().into();
    }
    Ok(Output { text, metadata, ..Output::default() })
}
