//! Looks at the files and asks other programs, within one line's limits of time and effort.

use std::cell::Cell;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::Toolbox;
use crate::shell::word::{MAX_ENTRIES, Word};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_ANSWER: u64 = 16 << 20;

pub struct Inquiry<'a> {
    pub toolbox: &'a Toolbox,
    deadline: Instant,
    /// How many folder entries wildcards may still look at.
    entries: Cell<usize>,
}

impl<'a> Inquiry<'a> {
    pub fn new(toolbox: &'a Toolbox) -> Self {
        Self { toolbox, deadline: Instant::now() + TIME_LIMIT, entries: Cell::new(MAX_ENTRIES) }
    }

    /// The absolute paths that a word names; `None` if there is no telling.
    pub fn paths(&self, word: &Word, directories: &[PathBuf]) -> Option<Vec<PathBuf>> {
        if word.dynamic {
            return None;
        }
        let mut entries = self.entries.get();
        let paths = word.paths(directories, &mut entries);
        self.entries.set(entries);
        paths
    }

    /// What a program prints; `None` if it fails, prints too much or takes too long.
    pub fn ask(&self, mut program: Command) -> Option<Vec<u8>> {
        let time_left = self.deadline.checked_duration_since(Instant::now())?;
        program.env("LC_ALL", "C");
        match &self.toolbox.sandbox {
            Some(sandbox) => program = sandbox.confine_reader(program).ok()?,
            None => {
                program.process_group(0);
            }
        }
        program.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = program.spawn().ok()?;
        let mut stdout = child.stdout.take()?.take(MAX_ANSWER);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut answer = Vec::new();
            if stdout.read_to_end(&mut answer).is_ok() && stdout.limit() > 0 {
                sender.send(answer).ok();
            }
        });
        let answer = receiver.recv_timeout(time_left).ok();
        if answer.is_none() {
            child.kill().ok();
        }
        if child.wait().ok()?.success() { answer } else { None }
    }
}

pub fn is_empty_folder(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}
