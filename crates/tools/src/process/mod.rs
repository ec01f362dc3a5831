//! Starts programs so that they and their descendants end when counsel does, even on SIGKILL.
//!
//! Each child has no terminal and leads a new process group, which can be signalled as one. It
//! also gets a mark in its environment, by which descendants that leave the group are found on Linux. One
//! small shell, the guardian, is told the groups through a pipe and ends them when that pipe closes.

mod descendants;
mod guardian;

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

pub(crate) use descendants::is_alive;
use descendants::{MARK, marked};

/// How long a program gets to clean up, for example to remove its lock files.
const GRACE: Duration = Duration::from_millis(500);

/// Only a new session takes the terminal from a child. That needs a fork, whose cost grows with our memory, so
/// it is done only when there is a terminal.
static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::fs::File::open("/dev/tty").is_ok());

/// A child and its descendants. Dropping it kills them all.
#[derive(Debug)]
#[must_use = "dropping the guard kills the process"]
pub struct Guard {
    /// Absent once released.
    group: Option<Pid>,
    mark: String,
}

/// Starts `command` under the guardian. Set its standard streams first.
pub fn spawn(command: &mut tokio::process::Command) -> io::Result<(tokio::process::Child, Guard)> {
    detach(command.as_std_mut());
    spawn_detached(command)
}

/// As [`spawn`], for a command that [`detach`] has been applied to.
pub(crate) fn spawn_detached(
    command: &mut tokio::process::Command,
) -> io::Result<(tokio::process::Child, Guard)> {
    let mark = guardian::next_mark()?;
    // With the server's password, a command could grant its own permissions.
    let child = command.env(MARK, &mark).env_remove("OPENCODE_SERVER_PASSWORD").spawn()?;
    let guard = Guard::new(child.id().unwrap_or_default(), mark);
    Ok((child, guard))
}

/// Has the command lead a new process group, with no terminal.
#[allow(unsafe_code)]
pub(crate) fn detach(command: &mut Command) {
    if *HAS_TERMINAL {
        // SAFETY: the closure makes one system call, which is async-signal-safe, and does not allocate.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    } else {
        command.process_group(0);
    }
}

/// git, deaf to inherited `GIT_*` variables and to Ctrl-C. It needs no guardian: each use is short, or ends
/// when its input closes.
pub(crate) fn git() -> Command {
    let mut command = plain_git();
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// git, deaf to inherited `GIT_*` variables.
pub(crate) fn plain_git() -> Command {
    let mut command = Command::new("git");
    for (name, _) in std::env::vars_os() {
        if name.as_bytes().starts_with(b"GIT_") {
            command.env_remove(name);
        }
    }
    command
}

impl Guard {
    fn new(pid: u32, mark: String) -> Self {
        let group = i32::try_from(pid).ok().and_then(Pid::from_raw);
        if let Some(group) = group {
            guardian::watch(group);
        }
        Self { group, mark }
    }

    pub(crate) fn group(&self) -> Option<Pid> {
        self.group
    }

    /// Lets whatever still runs, such as a background job, go on until counsel ends.
    pub fn release(mut self) {
        if let Some(group) = self.group.take() {
            guardian::release(group);
        }
    }

    /// Asks the processes to end, and kills those that have not after half a second. It returns sooner if
    /// the child is waited for meanwhile.
    pub async fn terminate(self) {
        self.signal(Signal::TERM);
        let deadline = tokio::time::Instant::now() + GRACE;
        while self.group.is_some_and(is_alive) && tokio::time::Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    fn signal(&self, signal: Signal) {
        let Some(group) = self.group else { return };
        // An error means that they are gone already.
        kill_process_group(group, signal).ok();
        for pid in marked(&self.mark) {
            kill_process(pid, signal).ok();
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        if let Some(group) = self.group {
            guardian::release(group);
        }
    }
}
