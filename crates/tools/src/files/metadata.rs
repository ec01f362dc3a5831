//! The metadata from which clients draw a change.

use std::path::Path;

use serde_json::{Value, json};
use similar::DiffTag;

use super::commit::Change;
use super::document::{diff_lines, normalize};
use super::require_text;
use crate::Toolbox;
use crate::limits::clip;

/// A diff goes into the log and to every client.
const MAX_DIFF: usize = 256 << 10;

/// For `edit` and `write`. There is no change if the call is going to fail. Files that are `hidden` are named,
/// without their lines.
pub fn of_one_file(change: Option<&Change>, hidden: &[&Path]) -> Value {
    let mut metadata = json!({ "diagnostics": {}, "diff": "", "truncated": false });
    if let Some(change) = change {
        let file = file_diff(change, hidden);
        metadata["diff"] = file["patch"].clone();
        metadata["filepath"] = file["file"].clone();
        metadata["exists"] = change.before.is_some().into();
        metadata["filediff"] = file;
    }
    metadata
}

pub fn of_patch(toolbox: &Toolbox, changes: &[Change], hidden: &[&Path]) -> Value {
    let mut diff = String::new();
    let mut files = Vec::new();
    for change in changes {
        let mut file = file_diff(change, hidden);
        diff += file["patch"].as_str().unwrap_or_default();
        file["filePath"] = file["file"].clone();
        file["relativePath"] = toolbox.label(&change.path).into();
        file["type"] = change.kind().into();
        files.push(file);
    }
    json!({ "diagnostics": {}, "diff": diff, "truncated": false, "files": files })
}

fn text_of(content: Option<&[u8]>) -> String {
    match content {
        Some(content) if require_text(content).is_ok() => normalize(&String::from_utf8_lossy(content)),
        _ => String::new(),
    }
}

fn file_diff(change: &Change, hidden: &[&Path]) -> Value {
    let before = text_of(change.before.as_deref());
    let after = text_of(change.after.as_deref());
    let diff = diff_lines(&before, &after);
    let changed = || diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let additions: usize = changed().map(|op| op.new_range().len()).sum();
    let deletions: usize = changed().map(|op| op.old_range().len()).sum();
    let file = change.path.to_string_lossy();
    let mut patch = format!("Index: {file}\n{}\n--- {file}\n+++ {file}\n", "=".repeat(67));
    let is_hidden = hidden.contains(&change.path.as_path()) || hidden.contains(&change.like.as_path());
    for hunk in diff.unified_diff().iter_hunks().take_while(|_| !is_hidden) {
        patch += &hunk.to_string();
        if patch.len() > MAX_DIFF {
            patch = format!("{}\n\\ The rest of the diff is left out\n", clip(&patch, MAX_DIFF));
            break;
        }
    }
    json!({ "file": file, "patch": patch, "additions": additions, "deletions": deletions })
}
