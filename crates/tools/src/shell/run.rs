//! Runs a line and collects what it prints.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Job;
use crate::limits::Collector;
use crate::paths::find_program;
use crate::process::{self, Guard};
use crate::{Bounded, Output, Progress, ToolError, Toolbox};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// How long output may trail the shell's end. A background job can hold the pipe open for good.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

static DEFAULT_SHELL: LazyLock<PathBuf> = LazyLock::new(|| {
    find_program("bash", &[])
        .or_else(|| find_program("bash", &["/bin".into()]))
        .unwrap_or_else(|| "/bin/sh".into())
});

enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

/// Standard output and standard error, in the order in which they were written.
struct Printed {
    pipe: Receiver,
    is_open: bool,
    chunk: Vec<u8>,
    collector: Collector,
}

impl Printed {
    async fn read(&mut self) {
        self.chunk.clear();
        self.is_open = self.pipe.read_buf(&mut self.chunk).await.is_ok_and(|count| count > 0);
        self.collector.push(&self.chunk);
    }

    async fn finish(mut self) -> Bounded {
        let rest = async {
            while self.is_open {
                self.read().await;
            }
        };
        if timeout(LAST_OUTPUT, rest).await.is_err() {
            // A background job would die of a closed pipe, or block on a full one.
            tokio::spawn(async move { tokio::io::copy(&mut self.pipe, &mut tokio::io::sink()).await });
        }
        self.collector.finish()
    }
}

impl Job {
    pub async fn run(
        &self,
        toolbox: &Toolbox,
        cancel: &CancellationToken,
        progress: Progress<'_>,
    ) -> Result<Output, ToolError> {
        let shell = toolbox.shell.as_ref().unwrap_or_else(|| &DEFAULT_SHELL);
        let failed = |error: io::Error| {
            let directory = self.directory.display();
            ToolError::failed(match self.directory.is_dir() {
                true => format!("Cannot run the shell {}: {error}.", shell.display()),
                false => format!("Cannot run in {directory}: there is no such folder."),
            })
        };
        let (mut child, guard, pipe) = self.start(Command::new(shell)).map_err(failed)?;
        let collector = Collector::new(toolbox.limits, &toolbox.spill);
        let mut printed = Printed { pipe, is_open: true, chunk: Vec::with_capacity(64 << 10), collector };
        let ending = self.watch(&mut child, &mut printed, cancel, progress).await.map_err(failed)?;
        match ending {
            Ending::Exited(_) => guard.release(),
            Ending::TimedOut | Ending::Cancelled => {
                tokio::join!(guard.terminate(), timeout(Duration::from_secs(1), child.wait())).0;
            }
        }
        self.report(printed.finish().await, &ending)
    }

    fn start(&self, mut shell: Command) -> io::Result<(Child, Guard, Receiver)> {
        let (reader, writer) = io::pipe()?;
        let pipe = Receiver::from_owned_fd(reader.into())?;
        shell.arg("-c").arg(&self.command).current_dir(&self.directory).env("PWD", &self.directory);
        // Nobody could close an editor.
        shell.env("GIT_EDITOR", "true").stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let (child, guard) = process::spawn(&mut shell)?;
        Ok((child, guard, pipe))
    }

    async fn watch(
        &self,
        child: &mut Child,
        printed: &mut Printed,
        cancel: &CancellationToken,
        progress: Progress<'_>,
    ) -> io::Result<Ending> {
        let (deadline, next_report) = (sleep(self.timeout), sleep(PROGRESS_INTERVAL));
        tokio::pin!(deadline, next_report);
        let mut has_news = false;
        loop {
            tokio::select! {
                biased;
                status = child.wait() => return status.map(Ending::Exited),
                () = cancel.cancelled() => return Ok(Ending::Cancelled),
                () = &mut deadline => return Ok(Ending::TimedOut),
                () = &mut next_report, if has_news => {
                    progress(&printed.collector.latest());
                    next_report.set(sleep(PROGRESS_INTERVAL));
                    has_news = false;
                }
                () = printed.read(), if printed.is_open => has_news |= printed.is_open,
            }
        }
    }

    fn report(&self, printed: Bounded, ending: &Ending) -> Result<Output, ToolError> {
        let exit = match ending {
            Ending::Exited(status) => status.code().or(status.signal().map(|signal| 128 + signal)),
            Ending::TimedOut | Ending::Cancelled => None,
        };
        let note = match ending {
            Ending::Exited(status) => match status.signal() {
                Some(signal) => Some(format!("Killed by signal {signal}")),
                None => exit.filter(|&code| code != 0).map(|code| format!("Exit status {code}")),
            },
            Ending::TimedOut => Some(format!(
                "Timed out after {} ms and was stopped. Give a longer timeout, or run it in the background",
                self.timeout.as_millis()
            )),
            Ending::Cancelled => Some("Interrupted; it may have had part of its effect".to_owned()),
        };
        let mut text = if printed.text.is_empty() { "(no output)".to_owned() } else { printed.text };
        if let Some(note) = note {
            text = format!("{}\n\n[{note}]", text.trim_end_matches('\n'));
        }
        if matches!(ending, Ending::Cancelled) {
            return Err(ToolError::Interrupted(text));
        }
        let mut metadata = json!({ "output": text, "exit": exit, "truncated": printed.truncated });
        if let Some(path) = printed.spill {
            metadata["outputPath"] = path.to_string_lossy().into();
        }
        Ok(Output { text, metadata, ..Output::default() })
    }
}
