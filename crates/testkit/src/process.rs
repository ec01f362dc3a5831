//! One run of the binary.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::Terminal;
use crate::wait::eventually;

/// A command line that has not started yet. See [`App::command`](crate::App::command).
#[must_use]
pub struct Invocation {
    command: Command,
}

impl Invocation {
    pub(crate) fn new(command: Command) -> Self {
        Self { command }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs in this folder, which may be relative to the project.
    pub fn dir(mut self, folder: impl AsRef<Path>) -> Self {
        let folder = self.command.get_current_dir().unwrap_or(Path::new("")).join(folder);
        self.command.current_dir(folder);
        self
    }

    /// Gives it this as standard input.
    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().expect("a temporary file");
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).expect("the input is written");
        self.command.stdin(file);
        self
    }

    /// For a test that needs the pipes itself, and then also ends the process itself.
    pub fn into_command(self) -> Command {
        self.command
    }

    pub fn spawn(mut self) -> Process {
        let capture = || NamedTempFile::new().expect("a temporary file");
        let stdout = capture();
        let stderr = capture();
        let writer = |file: &NamedTempFile| File::options().append(true).open(file).expect("the file opens");
        // A group of its own keeps it away from the terminal that runs the tests.
        self.command.stdout(writer(&stdout)).stderr(writer(&stderr)).process_group(0);
        Process { child: self.command.spawn().expect("the binary starts"), stdout, stderr }
    }

    #[track_caller]
    pub fn output(self) -> Output {
        self.spawn().finish()
    }

    /// Starts it on a pseudo-terminal.
    pub fn terminal(self, rows: u16, columns: u16) -> Terminal {
        Terminal::start(&self.command, rows, columns)
    }
}

/// A running binary, which is killed when this is dropped.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        captured(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        captured(&self.stderr)
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().expect("the process can be waited for").is_some()
    }

    /// Does nothing once it has ended.
    pub fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.child), signal).expect("the signal is sent");
        }
    }

    /// Fails as soon as the process ends without the condition having come true.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        let mut met = false;
        eventually(|| {
            let ended = self.has_ended();
            met = condition(self);
            met || ended
        });
        assert!(met, "waited in vain until {what}\n{}", self.printed());
    }

    /// Waits for the text on standard output or standard error.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        self.wait_until(&format!("it prints {text:?}"), |it| {
            it.stdout().contains(text) || it.stderr().contains(text)
        });
    }

    #[track_caller]
    pub fn finish(mut self) -> Output {
        assert!(eventually(|| self.has_ended()), "the process did not end\n{}", self.printed());
        let status = self.child.wait().expect("the process has ended");
        let status = status.code().unwrap_or_else(|| -status.signal().unwrap_or_default());
        Output { status, stdout: self.stdout(), stderr: self.stderr() }
    }

    /// Presses Ctrl+C and waits for the end.
    #[track_caller]
    pub fn interrupt(mut self) -> Output {
        self.signal(Signal::INT);
        self.finish()
    }

    #[track_caller]
    pub fn kill(mut self) -> Output {
        self.signal(Signal::KILL);
        self.finish()
    }

    fn printed(&self) -> String {
        printed(&self.stdout(), &self.stderr())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// What a finished run left. The checks return it, so that they can be chained.
#[derive(Clone, Debug)]
pub struct Output {
    /// The exit status, or the negative number of the signal that killed it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert!(self.status == status, "exit status {} in place of {status}\n{self}", self.status);
        self
    }

    /// Standard output has the text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not on standard output\n{self}");
        self
    }

    /// Standard error has the text.
    #[track_caller]
    pub fn reports(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not on standard error\n{self}");
        self
    }

    /// Neither output has the text.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} was printed\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("not JSON: {error}\n{self}"))
    }

    /// Standard output as one JSON value a line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let lines: Result<_, _> = self.stdout.lines().map(serde_json::from_str).collect();
        lines.unwrap_or_else(|error| panic!("not JSON lines: {error}\n{self}"))
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&printed(&self.stdout, &self.stderr))
    }
}

/// Whether a process with this id exists and is more than a zombie.
pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).stdin(Stdio::null()).output();
    state.expect("ps runs").stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn captured(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).expect("the output can be read")).into_owned()
}

fn printed(stdout: &str, stderr: &str) -> String {
    format!("--- standard output\n{stdout}\n--- standard error\n{stderr}")
}
