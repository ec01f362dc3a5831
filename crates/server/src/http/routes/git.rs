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

use super::blocking;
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
    blocking(move || {
        let mut fields = letters.split('\0');
        let letters: HashMap<_, _> = std::iter::from_fn(|| Some((fields.next()?, fields.next()?)))
            .map(|(letter, path)| (path, letter))
            .collect();
        let tracked = counts.split('\0').filter_map(|row| {
            let (added, rest) = row.split_once('\t')?;
            let (removed, path) = rest.split_once('\t')?;
            let status = match letters.get(path).copied() {
                Some("A") => FileStatus::Added,
                Some("D") => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            // A binary file has a dash for each count.
            let (added, removed) = (added.parse().unwrap_or(0), removed.parse().unwrap_or(0));
            Some(ChangedFile { path: path.to_owned(), added, removed, status })
        });
        let new = untracked.split_terminator('\0').map(|path| {
            let added = count_lines(&Path::new(&site.place.directory).join(path));
            ChangedFile { path: path.to_owned(), added, removed: 0, status: FileStatus::Added }
        });
        Ok(tracked.chain(new).collect())
    })
    .await
}

fn count_lines(path: &Path) -> usize {
    let Some(Ok(file)) = path.is_file().then(|| File::open(path)) else { return 0 };
    let mut reader = BufReader::new(file);
    std::iter::from_fn(|| reader.skip_until(b'\n').ok().filter(|&read| read > 0)).count()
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
