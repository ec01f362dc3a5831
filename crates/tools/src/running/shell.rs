//! Starts a line, and follows it to its end.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use tokio::process::Child;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::ending::Ending;
use super::printed::{Printed, Transcript};
use super::unattended;
use crate::call::{Progress, ToolError};
use crate::limits::Limits;
use crate::paths::find_program;
use crate::process::{self, Guard};
use crate::sandbox::{self, Sandbox, Unavailable};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const LEFTOVER_INTERVAL: Duration = Duration::from_secs(1);

static DEFAULT_SHELL: LazyLock<PathBuf> = LazyLock::new(|| {
    find_program("bash", &[])
        .or_else(|| find_program("bash", &["/bin".into()]))
        .unwrap_or_else(|| "/bin/sh".into())
});

/// A line, and all that starting it takes.
pub struct Launch<'a> {
    pub line: &'a str,
    pub directory: &'a Path,
    pub shell: Option<&'a Path>,
    pub sandbox: Option<&'a Sandbox>,
    pub limits: Limits,
    /// The folder for output that passes the limits.
    pub spill: &'a Path,
}

/// A shell that has started. Dropping it kills the shell and its descendants.
pub struct Running {
    child: Child,
    guard: Guard,
    printed: Printed,
}

impl Launch<'_> {
    pub fn start(&self) -> Result<Running, ToolError> {
        if !self.directory.is_dir() {
            let directory = self.directory.display();
            return Err(ToolError::failed(format!("Cannot run in {directory}: there is no such folder.")));
        }
        let program = self.shell.unwrap_or_else(|| &DEFAULT_SHELL);
        self.spawn(program).map_err(|error| match error.downcast::<Unavailable>() {
            Ok(unavailable) => ToolError::failed(unavailable.to_string()),
            Err(error) => {
                let place = if self.sandbox.is_some() { " in the sandbox" } else { "" };
                ToolError::failed(format!("Cannot run the shell {}{place}: {error}.", program.display()))
            }
        })
    }

    fn spawn(&self, program: &Path) -> io::Result<Running> {
        let mut shell = Command::new(program);
        shell.arg("-c").arg(self.line).current_dir(self.directory).env("PWD", self.directory);
        unattended::set_variables(&mut shell);
        let (printed, writer) = Printed::new(self.limits, self.spill)?;
        let (child, guard) = sandbox::spawn(self.sandbox, shell, writer.try_clone()?.into(), writer.into())?;
        Ok(Running { child, guard, printed })
    }
}

impl Running {
    pub fn transcript(&self) -> Transcript {
        self.printed.transcript.clone()
    }

    /// Collects the output until the shell exits, the time is up or the call is cancelled. Nothing is lost if the
    /// wait is given up.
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
                    progress(&self.printed.transcript.latest());
                    next_report.set(sleep(PROGRESS_INTERVAL));
                    has_news = false;
                }
                () = self.printed.read(), if self.printed.is_open => has_news |= self.printed.is_open,
            }
        }
    }

    /// Reads the output that trails the shell's exit.
    pub async fn read_rest(&mut self) {
        self.printed.read_rest().await;
    }

    /// After the shell's exit, collects output until all that it left running has ended too.
    pub async fn watch_leftovers(&mut self) {
        while self.printed.is_open {
            self.printed.read().await;
        }
        while self.guard.group().is_some_and(process::is_alive) {
            sleep(LEFTOVER_INTERVAL).await;
        }
    }

    /// Lets whatever the shell left running go on until counsel ends.
    pub fn release(self) {
        self.guard.release();
        self.printed.ignore_the_rest();
    }

    /// Ends the shell and its descendants, and reads their last output.
    pub async fn stop(mut self) {
        let reaped = timeout(Duration::from_secs(1), self.child.wait());
        let ((), _) = tokio::join!(self.guard.terminate(), reaped);
        self.printed.read_rest().await;
        self.printed.ignore_the_rest();
    }
}
