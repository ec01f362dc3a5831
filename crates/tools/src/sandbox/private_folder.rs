//! The temporary folder of confined commands.

use std::env;
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

use rustix::io::Errno;
use rustix::process::{Pid, geteuid, test_kill_process};
use tempfile::TempDir;

use crate::paths::resolve;

/// Makes one such as `/tmp/counsel-1000/4711-Ab3xYz`, and removes those of processes that have ended. No part of its
/// name starts with a dot, since many tools pass over such paths.
pub fn make() -> io::Result<TempDir> {
    let user = geteuid().as_raw();
    let parent = resolve(&env::temp_dir()).join(format!("counsel-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&parent)?;
    let metadata = parent.symlink_metadata()?;
    if !metadata.is_dir() || metadata.uid() != user {
        return Err(io::Error::other(format!("{} is a link or belongs to another user", parent.display())));
    }
    for entry in fs::read_dir(&parent)?.flatten() {
        if owner(&entry.file_name().to_string_lossy())
            .is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
    let prefix = format!("{}-", std::process::id());
    tempfile::Builder::new().prefix(&prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

fn owner(name: &str) -> Option<Pid> {
    Pid::from_raw(name.split_once('-')?.0.parse().ok()?)
}
