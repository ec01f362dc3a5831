//! counsel's end of the pipe to the guardian, which starts with the first child.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use rustix::process::Pid;

use super::descendants::{MARK, is_alive};
use crate::lock::lock;

/// Tells this process's marks from those of any other, before or since.
static RUN: LazyLock<String> = LazyLock::new(|| {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{}-{}-", std::process::id(), now.as_nanos())
});

static GUARDIAN: Mutex<Guardian> =
    Mutex::new(Guardian { process: None, jobs: 0, held: Vec::new(), released: Vec::new() });

struct Guardian {
    process: Option<Child>,
    jobs: u64,
    held: Vec<Pid>,
    /// Groups that nobody waits for, and that still had members when last looked at.
    released: Vec<Pid>,
}

/// The mark for a child that is about to start, with the guardian running.
pub fn next_mark() -> io::Result<String> {
    let mut guardian = lock(&GUARDIAN);
    if !guardian.process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
        guardian.start()?;
    }
    guardian.jobs += 1;
    Ok(format!("{}{}", *RUN, guardian.jobs))
}

pub fn watch(group: Pid) {
    let mut guardian = lock(&GUARDIAN);
    guardian.held.push(group);
    guardian.tell('+', group);
}

/// Forgets each released group once it is empty, since the system may then reuse its number.
pub fn release(group: Pid) {
    let mut guardian = lock(&GUARDIAN);
    guardian.held.retain(|&held| held != group);
    guardian.released.push(group);
    let empty: Vec<Pid> = guardian.released.extract_if(.., |group| !is_alive(*group)).collect();
    for group in empty {
        guardian.tell('-', group);
    }
}

impl Guardian {
    fn start(&mut self) -> io::Result<()> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", include_str!("guardian.sh"), "counsel-guardian", &format!("{MARK}={}", *RUN)]);
        // Without a mark and in its own group, it survives whatever ends counsel, another counsel included.
        command.env_remove(MARK).process_group(0).current_dir("/");
        self.process =
            Some(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        for group in [self.held.as_slice(), &self.released].concat() {
            self.tell('+', group);
        }
        Ok(())
    }

    fn tell(&mut self, change: char, group: Pid) {
        if let Some(pipe) = self.process.as_mut().and_then(|process| process.stdin.as_mut()) {
            // If someone killed the guardian, the next child starts another, which is told everything.
            pipe.write_all(format!("{change} {}\n", group.as_raw_nonzero()).as_bytes()).ok();
        }
    }
}
