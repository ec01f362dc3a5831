//! Reading the project's files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use axum::Json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use counsel_api::Place;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::error::{Refusal, Reply};
use crate::http::extract::{Here, Query};
use crate::http::openapi::Routes;

const LARGEST_FILE: u64 = 16 << 20;

pub fn add(routes: &mut Routes) {
    routes.add("GET /file", "file.list", "List a folder", list);
    routes.add("GET /file/content", "file.read", "Read a file", read);
}

#[derive(Deserialize, JsonSchema)]
struct PathQuery {
    /// Relative to the directory, and inside the project.
    path: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Directory,
    File,
}

#[derive(Serialize, JsonSchema)]
struct FileNode {
    name: String,
    path: String,
    absolute: String,
    r#type: FileKind,
    ignored: bool,
}

async fn list(Here(site): Here, Query(query): Query<PathQuery>) -> Reply<Vec<FileNode>> {
    let folder = inside(&site.place, &query.path)?;
    let entries = fs::read_dir(&folder).map_err(|error| unreadable(&query.path, &error))?;
    let walk = ignore::WalkBuilder::new(&folder).hidden(false).max_depth(Some(1)).build();
    let kept: HashSet<PathBuf> = walk.flatten().map(ignore::DirEntry::into_path).collect();
    let mut nodes = Vec::new();
    for entry in entries.flatten().filter(|entry| entry.file_name() != ".git") {
        let path = entry.path();
        let relative = path.strip_prefix(&site.place.directory).unwrap_or(&path);
        nodes.push(FileNode {
            name: entry.file_name().to_string_lossy().into_owned(),
            path: relative.to_string_lossy().into_owned(),
            absolute: path.to_string_lossy().into_owned(),
            r#type: if path.is_dir() { FileKind::Directory } else { FileKind::File },
            ignored: !kept.contains(&path),
        });
    }
    nodes.sort_by(|a, b| (a.r#type, &a.name).cmp(&(b.r#type, &b.name)));
    Ok(Json(nodes))
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
enum FileContent {
    Text {
        content: String,
    },
    /// Anything that is not UTF-8 text. `encoding` is `base64`.
    Binary {
        content: String,
        encoding: &'static str,
    },
}

async fn read(Here(site): Here, Query(PathQuery { path }): Query<PathQuery>) -> Reply<FileContent> {
    let file = inside(&site.place, &path)?;
    if may_hold_secrets(&site.place, &file) {
        return Err(Refusal::forbidden(format!("{path} can hold keys, so it is not served.")));
    }
    let about = file.metadata().map_err(|error| unreadable(&path, &error))?;
    if !about.is_file() || about.len() > LARGEST_FILE {
        let most = LARGEST_FILE >> 20;
        return Err(Refusal::bad_request(format!("{path} is not a file of at most {most} MiB.")));
    }
    let bytes = fs::read(&file).map_err(|error| unreadable(&path, &error))?;
    Ok(Json(match std::str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => FileContent::Text { content: text.to_owned() },
        _ => FileContent::Binary { content: STANDARD.encode(bytes), encoding: "base64" },
    }))
}

/// The real path of a file in the project, with links followed.
pub fn inside(place: &Place, path: &str) -> Result<PathBuf, Refusal> {
    let real =
        Path::new(&place.directory).join(path).canonicalize().map_err(|error| unreadable(path, &error))?;
    if !real.starts_with(&place.worktree) {
        return Err(Refusal::forbidden(format!("{path} is outside the project.")));
    }
    Ok(real)
}

/// Whether the file is a config, a key store, an environment file, or in counsel's own store.
pub fn may_hold_secrets(place: &Place, real: &Path) -> bool {
    let name = real.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_environment = name.ends_with(".env") || (name.contains(".env.") && !name.ends_with(".example"));
    let in_folder =
        |folder: &String| Path::new(folder).canonicalize().is_ok_and(|folder| real.starts_with(folder));
    let is_opencodes = real.parent().is_some_and(|folder| folder.ends_with("opencode"))
        && (name.ends_with("auth.json") || name.starts_with("opencode.db"));
    is_environment
        || is_opencodes
        || name.starts_with("opencode.json")
        || name.starts_with("counsel.json")
        || [&place.state, &place.config].into_iter().any(in_folder)
}

fn unreadable(path: &str, error: &std::io::Error) -> Refusal {
    let message = format!("Cannot read {path}: {error}");
    match error.kind() {
        std::io::ErrorKind::NotFound => Refusal::not_found(message),
        _ => Refusal::bad_request(message),
    }
}
