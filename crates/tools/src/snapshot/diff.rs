//! What changed between two snapshots, for people and advisors to read.

use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::Error;
use super::git::{Difference, Git, Object};
use super::take::quote;

/// Larger files are named and not compared.
const MAX_TEXT_BYTES: usize = 1 << 20;
/// Once the changes hold this much text, the remaining files only have their lines counted.
const MAX_TOTAL_BYTES: usize = 16 << 20;
/// After this, a file's diff is finished coarsely.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Deleted,
    Modified,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Relative to the project's root.
    pub path: String,
    pub status: FileStatus,
    /// Like `after`, empty if the file is absent, binary or past a limit.
    pub before: String,
    pub after: String,
    /// A unified diff, or a line that says why there is none.
    pub patch: String,
    pub additions: u64,
    pub deletions: u64,
}

pub fn changes(git: &Git, from: &str, to: &str) -> Result<Vec<FileChange>, Error> {
    let mut reader = git.reader();
    let mut read = |side: &Option<Object>| side.as_ref().map_or(Ok(Vec::new()), |object| reader.read(object));
    let mut room = MAX_TOTAL_BYTES;
    let describe = |file: &Difference| Ok(compare(file, &read(&file.from)?, &read(&file.to)?, &mut room));
    git.differences(from, to)?.files.iter().map(describe).collect()
}

fn compare(file: &Difference, before: &[u8], after: &[u8], room: &mut usize) -> FileChange {
    let status = match (&file.from, &file.to) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Deleted,
        _ => FileStatus::Modified,
    };
    let old = label("a/", file, file.from.is_some());
    let new = label("b/", file, file.to.is_some());
    let mut change = FileChange {
        path: file.path.to_string_lossy().into_owned(),
        status,
        before: String::new(),
        after: String::new(),
        patch: format!("Files {old} and {new} differ, and are too large to show\n"),
        additions: 0,
        deletions: 0,
    };
    if before.contains(&0) || after.contains(&0) {
        change.patch = format!("Binary files {old} and {new} differ\n");
    } else if before.len().max(after.len()) <= MAX_TEXT_BYTES {
        let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(before.as_ref(), after.as_ref());
        let count = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count() as u64;
        (change.additions, change.deletions) = (count(ChangeTag::Insert), count(ChangeTag::Delete));
        let patch = format!("--- {old}\n+++ {new}\n{}", diff.unified_diff());
        if let Some(left) = room.checked_sub(before.len() + after.len() + patch.len()) {
            *room = left;
            (change.before, change.after, change.patch) = (before.to_string(), after.to_string(), patch);
        }
    }
    change
}

fn label(prefix: &str, file: &Difference, exists: bool) -> String {
    match file.path.to_str() {
        _ if !exists => "/dev/null".to_owned(),
        Some(path) if !path.contains(char::is_control) => format!("{prefix}{path}"),
        _ => quote(&[prefix.as_bytes(), file.path.as_os_str().as_bytes()].concat()),
    }
}
