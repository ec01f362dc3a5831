//! Finds what a child has started: by its process group, and by a mark in the environment.

use std::fs;

use rustix::process::{Pid, test_kill_process_group};

/// The variable that holds a child's mark.
pub const MARK: &str = "COUNSEL_JOB";

pub fn is_alive(group: Pid) -> bool {
    test_kill_process_group(group).is_ok()
}

/// The processes that carry `mark`; none on a system without `/proc`.
pub fn marked(mark: &str) -> Vec<Pid> {
    let wanted = format!("{MARK}={mark}");
    let mut found = Vec::new();
    let Ok(entries) = fs::read_dir("/proc") else { return found };
    for entry in entries.flatten() {
        let Ok(number) = entry.file_name().to_string_lossy().parse() else { continue };
        let Ok(environment) = fs::read(entry.path().join("environ")) else { continue };
        if environment.split(|&byte| byte == 0).any(|variable| variable == wanted.as_bytes()) {
            found.extend(Pid::from_raw(number));
        }
    }
    found
}
