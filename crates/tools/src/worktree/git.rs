//! Runs git for the worktrees.

use std::ffi::OsStr;
use std::path::Path;

use super::error::Error;
use crate::process;

/// What git prints, without the last line break.
pub fn ask<A: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = A>) -> Result<String, Error> {
    let mut git = process::git();
    git.current_dir(folder).args(["-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]).args(args);
    let output = git
        .output()
        .map_err(|error| Error::new(format!("cannot run git: {error}"), "check that git is installed"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format!("git failed: {}", complaint.trim()), "put that right, and try again"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

pub fn exists(folder: &Path, revision: &str) -> bool {
    ask(folder, ["rev-parse", "--quiet", "--verify", revision]).is_ok()
}
