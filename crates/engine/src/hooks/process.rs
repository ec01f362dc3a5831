//! Runs one hook's command.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use counsel_api::format::duration;
use counsel_config::{Config, Hook};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// An answer can hold a whole file, as an `updatedInput` does.
const MOST_BYTES: u64 = 16 << 20;
/// How long the output is awaited after the hook has exited, since a job of its own may hold the pipes.
const DRAIN: Duration = Duration::from_millis(200);

pub struct Exited {
    /// Absent if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The error is a clause. Dropping the future kills the hook.
pub async fn run(hook: &Hook, config: &Config, payload: &str) -> Result<Exited, String> {
    let shell =
        ["/bin/bash", "/usr/bin/bash"].into_iter().find(|path| Path::new(path).exists()).unwrap_or("sh");
    let mut command = Command::new(shell);
    command.args(["-c", &hook.command]).env("CLAUDE_PROJECT_DIR", &config.root);
    command.current_dir(if config.directory.is_dir() { &config.directory } else { &config.root });
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, guard) = counsel_tools::process::spawn(&mut command)
        .map_err(|error| format!("it could not start: {error}"))?;

    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut printed, mut reported) = (Vec::new(), Vec::new());
    let status = {
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A hook need not read its payload.
                stdin.write_all(payload.as_bytes()).await.ok();
            }
        };
        let mut streams = Box::pin(async {
            tokio::join!(feed, collect(stdout, &mut printed), collect(stderr, &mut reported))
        });
        let ending = async {
            tokio::select! {
                _ = &mut streams => child.wait().await,
                status = child.wait() => {
                    tokio::time::timeout(DRAIN, &mut streams).await.ok();
                    status
                }
            }
        };
        tokio::time::timeout(hook.timeout, ending).await
    };
    let Ok(status) = status else {
        tokio::join!(guard.terminate(), async { child.wait().await.ok() });
        return Err(format!("it timed out after {}", duration(hook.timeout)));
    };
    guard.release();
    Ok(Exited {
        code: status.map_err(|error| format!("it was lost: {error}"))?.code(),
        stdout: String::from_utf8_lossy(&printed).into_owned(),
        stderr: String::from_utf8_lossy(&reported).into_owned(),
    })
}

/// Reads to the end, so that the hook never waits on a full pipe, and keeps the start.
async fn collect(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(stream) = stream else { return };
    let mut start = stream.take(MOST_BYTES);
    while start.read_buf(kept).await.is_ok_and(|count| count > 0) {}
    tokio::io::copy(&mut start.into_inner(), &mut tokio::io::sink()).await.ok();
}
