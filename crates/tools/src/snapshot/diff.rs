//! What changed between snapshots, for people and advisors to read.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::compare::{Difference, Object, differences};
use super::error::Error;
use super::git::{Git, Reader};
use super::layout::{Reason, bytes, quote};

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
    /// Relative to the project's root, or absolute for a file outside it.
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

/// For each file that a span changed, the diff from before the first such span to after the last.
pub fn net_changes(git: &Git, spans: &[(String, String)]) -> Result<Vec<FileChange>, Error> {
    let mut files: BTreeMap<Vec<u8>, Difference> = BTreeMap::new();
    for file in differences(git, spans)?.into_iter().flat_map(|span| span.files) {
        // Of an ignored file, only its removal adds to what a file tool did to it.
        let is_ignored = file.left_out() == Some(Reason::Ignored);
        match files.get_mut(bytes(&file.path)) {
            Some(earlier) if !is_ignored || file.to.is_none() => earlier.to = file.to,
            None if !is_ignored => {
                files.insert(bytes(&file.path).to_vec(), file);
            }
            _ => {}
        }
    }
    let mut reader = git.reader();
    let mut room = MAX_TOTAL_BYTES;
    let mut changes = Vec::new();
    for file in files.values().filter(|file| file.from != file.to) {
        changes.push(describe(file, &mut reader, &mut room)?);
    }
    Ok(changes)
}

fn describe(file: &Difference, reader: &mut Reader<'_>, room: &mut usize) -> Result<FileChange, Error> {
    let status = match (&file.from, &file.to) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Deleted,
        _ => FileStatus::Modified,
    };
    let old = label("a/", &file.path, &file.from);
    let new = label("b/", &file.path, &file.to);
    let mut change = FileChange {
        path: file.path.to_string_lossy().into_owned(),
        status,
        before: String::new(),
        after: String::new(),
        patch: format!("Files {old} and {new} differ, and are too large to show\n"),
        additions: 0,
        deletions: 0,
    };
    if let Some(reason) = file.left_out() {
        change.patch = format!("Files {old} and {new} differ, but {}\n", reason.explain());
        return Ok(change);
    }
    let before = content(reader, &file.from)?;
    let after = content(reader, &file.to)?;
    if before.contains(&0) || after.contains(&0) {
        change.patch = format!("Binary files {old} and {new} differ\n");
        return Ok(change);
    }
    if before.len().max(after.len()) > MAX_TEXT_BYTES {
        return Ok(change);
    }
    let before = String::from_utf8_lossy(&before).into_owned();
    let after = String::from_utf8_lossy(&after).into_owned();
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
    let count = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count() as u64;
    change.additions = count(ChangeTag::Insert);
    change.deletions = count(ChangeTag::Delete);
    let patch = format!("--- {old}\n+++ {new}\n{}", diff.unified_diff());
    let size = before.len() + after.len() + patch.len();
    if size > *room {
        return Ok(change);
    }
    *room -= size;
    Ok(FileChange { before, after, patch, ..change })
}

fn content(reader: &mut Reader<'_>, side: &Option<Object>) -> Result<Vec<u8>, Error> {
    match side {
        Some(object) => reader.read(&object.id),
        None => Ok(Vec::new()),
    }
}

fn label(prefix: &str, path: &Path, side: &Option<Object>) -> String {
    if side.is_none() {
        return "/dev/null".to_owned();
    }
    // An absolute path takes the prefix's place.
    let path = Path::new(prefix).join(path);
    match path.to_str() {
        Some(path) if !path.contains(char::is_control) => path.to_owned(),
        _ => quote(bytes(&path)),
    }
}
