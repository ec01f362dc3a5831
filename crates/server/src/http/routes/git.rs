//! What git says of the directory. Outside a repository the answers are empty.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use axum::Json;
use counsel_api::FileStatus;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::process::Command;

use crate::http::error::Reply;
use crate::http::extract::Here;
use crate::http::openapi::Routes;

pub fn add(routes: &mut Routes) {
    routes.add("GET /vcs", "vcs.get", "Get the current branch", branch);
    routes.add("GET /file/status", "file.status", "List the files that differ from the last commit", changes);
}

#[derive(Serialize, JsonSchema)]
struct Branch {
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
}

async fn branch(Here(site): Here) -> Json<Branch> {
    let name = git(&site.place.directory, &["branch", "--show-current"]).await;
    Json(Branch { branch: name.lines().next().map(str::to_owned) })
}

#[derive(Serialize, JsonSchema)]
struct ChangedFile {
    path: String,
    added: usize,
    removed: usize,
    status: FileStatus,
}

async fn changes(Here(site): Here) -> Reply<Vec<ChangedFile>> {
    let directory = &site.place.directory;
    let diff = |format| ["diff", "HEAD", format, "--no-renames", "--no-textconv", "--relative", "-z", "--"];
    let counts = git(directory, &diff("--numstat")).await;
    let letters = git(directory, &diff("--name-status")).await;
    let untracked = git(directory, &["ls-files", "--others", "--exclude-standard", "-z"]).await;
    let mut files = tracked_changes(&counts, &letters);
    for path in untracked.split_terminator('\0') {
        let added = count_lines(&Path::new(directory).join(path));
        files.push(ChangedFile { path: path.to_owned(), added, removed: 0, status: FileStatus::Added });
    }
    Ok(Json(files))
}

/// Joins the output of `--numstat` with that of `--name-status`.
fn tracked_changes(counts: &str, letters: &str) -> Vec<ChangedFile> {
    let mut statuses = HashMap::new();
    let mut fields = letters.split('\0');
    while let (Some(letter), Some(path)) = (fields.next(), fields.next()) {
        let status = match letter {
            "A" => FileStatus::Added,
            "D" => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        statuses.insert(path, status);
    }
    let mut files = Vec::new();
    for row in counts.split('\0') {
        let fields: Vec<&str> = row.splitn(3, '\t').collect();
        let [added, removed, path] = fields[..] else { continue };
        // A binary file has a dash for each count.
        files.push(ChangedFile {
            path: path.to_owned(),
            added: added.parse().unwrap_or(0),
            removed: removed.parse().unwrap_or(0),
            status: statuses.get(path).copied().unwrap_or_default(),
        });
    }
    files
}

fn count_lines(path: &Path) -> usize {
    // Opening a named pipe would wait for its writer.
    if !path.is_file() {
        return 0;
    }
    let Ok(file) = File::open(path) else { return 0 };
    let mut reader = BufReader::new(file);
    let mut lines = 0;
    while let Ok(1..) = reader.skip_until(b'\n') {
        lines += 1;
    }
    lines
}

/// What git prints, or nothing if it fails or is not installed.
async fn git(directory: &str, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    // A repository's own config can name a monitor, which is a program to run.
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments).current_dir(directory);
    match git.stdin(Stdio::null()).kill_on_drop(true).output().await {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).into_owned(),
        _ => String::new(),
    }
}
