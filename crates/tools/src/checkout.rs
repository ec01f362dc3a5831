//! What git knows of the user's own checkout. Nothing here changes it.

use std::path::Path;

use tokio::process::{Child, Command};

use crate::process;
use crate::snapshot::{FileChange, FileStatus};

/// An untracked file that is larger than this is named without its content.
const LARGEST_NEW_FILE: u64 = 256 << 10;
/// Git's id for a tree with no files, which stands in for the first commit.
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const PLAIN_DIFF: [&str; 6] =
    ["diff", "--ignore-submodules=dirty", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color"];

pub struct Status {
    /// As git words it, with how far it is ahead of its upstream or behind.
    pub branch: String,
    /// A line for each file that is not committed: two letters for its state, and its path.
    pub files: Vec<String>,
}

/// `None` outside git. Git starts at once, so that it can work while the caller does.
pub fn status(root: &Path) -> impl Future<Output = Option<Status>> + use<> {
    let child = start_git(root, &["status", "--porcelain", "--branch", "--ignore-submodules=dirty"]);
    async move {
        let printed = printed_by(child?).await?;
        let mut lines = printed.lines();
        let branch = lines.next()?.trim_start_matches("## ").to_owned();
        Some(Status { branch, files: lines.map(str::to_owned).collect() })
    }
}

/// The changes since the last commit, staged and untracked files included. `None` outside git.
pub async fn uncommitted(root: &Path) -> Option<Vec<FileChange>> {
    let untracked = git(root, &["ls-files", "--others", "--exclude-standard", "-z"]).await?;
    let base =
        if git(root, &["rev-parse", "--verify", "HEAD"]).await.is_some() { "HEAD" } else { EMPTY_TREE };
    let listing = git(root, &[&PLAIN_DIFF[..], &["--name-status", "-z", base]].concat()).await?;
    let mut changes = Vec::new();
    let mut fields = listing.split_terminator('\0');
    while let (Some(letter), Some(path)) = (fields.next(), fields.next()) {
        let status = match letter {
            "A" => FileStatus::Added,
            "D" => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let only = format!(":(literal){path}");
        let patch = git(root, &[&PLAIN_DIFF[..], &[base, "--", &only]].concat()).await?;
        let mut before = String::new();
        if status != FileStatus::Added && patch.contains("\n@@") {
            before = git(root, &["cat-file", "blob", &format!("{base}:{path}")]).await.unwrap_or_default();
        }
        changes.push(FileChange { before, ..change(path, status, patch) });
    }
    for path in untracked.split_terminator('\0') {
        changes.push(change(path, FileStatus::Added, new_file_patch(root, path).await));
    }
    Some(changes)
}

async fn new_file_patch(root: &Path, path: &str) -> String {
    let file = root.join(path);
    let is_small =
        file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_NEW_FILE);
    let mut patch = format!("--- /dev/null\n+++ b/{path}\n");
    if is_small && let Ok(text) = tokio::fs::read_to_string(file).await {
        patch.extend(text.lines().map(|line| format!("+{line}\n")));
    } else {
        patch.push_str("[It is new, and large or not text.]\n");
    }
    patch
}

fn change(path: &str, status: FileStatus, patch: String) -> FileChange {
    FileChange {
        path: path.to_owned(),
        status,
        before: String::new(),
        after: String::new(),
        patch,
        additions: 0,
        deletions: 0,
    }
}

async fn git(root: &Path, arguments: &[&str]) -> Option<String> {
    printed_by(start_git(root, arguments)?).await
}

/// It starts no file watcher, and the callers keep it out of nested repositories, whose config a model can write.
fn start_git(root: &Path, arguments: &[&str]) -> Option<Child> {
    Command::from(process::git())
        .kill_on_drop(true)
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"])
        .arg(root)
        .args(arguments)
        .spawn()
        .ok()
}

async fn printed_by(child: Child) -> Option<String> {
    let output = child.wait_with_output().await.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
