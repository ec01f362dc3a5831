//! Temporary files and folders. Each is named after its process, so that what a killed one left can be removed.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

const PREFIX: &str = ".counsel-";
const SUFFIX: &str = ".tmp";

/// Makes names such as `.counsel-4711-Ab3xYz.tmp`.
pub fn builder() -> tempfile::Builder<'static, 'static> {
    static OWN_PREFIX: LazyLock<String> = LazyLock::new(|| format!("{PREFIX}{}-", std::process::id()));
    let mut builder = tempfile::Builder::new();
    builder.prefix(OWN_PREFIX.as_str()).suffix(SUFFIX);
    builder
}

pub fn is_temporary(name: &OsStr) -> bool {
    owner(name).is_some()
}

fn owner(name: &OsStr) -> Option<Pid> {
    let middle = name.to_str()?.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?;
    let (pid, _) = middle.split_once('-')?;
    Pid::from_raw(pid.parse().ok()?)
}

/// Removes `path` if it is the temporary file or folder of a process that has ended.
pub fn remove_if_abandoned(path: &Path) {
    let Some(owner) = path.file_name().and_then(owner) else { return };
    if test_kill_process(owner) == Err(Errno::SRCH) && fs::remove_file(path).is_err() {
        fs::remove_dir_all(path).ok();
    }
}

/// Removes what processes that have ended left in `folder`.
pub fn sweep(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        remove_if_abandoned(&entry.path());
    }
}
