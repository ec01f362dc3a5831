//! Searching the project's files by name and by content.

use std::collections::BTreeSet;

use axum::Json;
use counsel_api::ids;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::{FileKind, inside, may_hold_secrets};
use crate::http::error::{Refusal, Reply};
use crate::http::extract::{Here, Query};
use crate::http::openapi::Routes;

const NAMES_BY_DEFAULT: usize = 10;
const LONGEST_QUERY: usize = 256;
const MOST_MATCHES: usize = 100;
/// Longer lines are generated code or data, and are not listed.
const LONGEST_LINE: usize = 16 << 10;

pub fn add(routes: &mut Routes) {
    routes.add("GET /find", "find.text", "Find lines by regular expression", lines);
    routes.add("GET /find/file", "find.files", "Find files and folders by a fuzzy name", names);
    routes.add("GET /api/fs/find", "v2.fs.find", "Find files and folders, for completion", entries);
}

#[derive(Deserialize, JsonSchema)]
struct NameQuery {
    query: String,
    /// `false` leaves out folders.
    dirs: Option<bool>,
    r#type: Option<FileKind>,
    /// 10 if absent.
    limit: Option<usize>,
}

/// The best matches first. A folder's name ends with a slash.
async fn names(Here(site): Here, Query(query): Query<NameQuery>) -> Reply<Vec<String>> {
    if query.query.len() > LONGEST_QUERY {
        return Err(Refusal::bad_request(format!("`query` is longer than {LONGEST_QUERY} bytes.")));
    }
    let files = site.workspace.files().await;
    let only = match (query.r#type, query.dirs) {
        (None, Some(false)) => Some(FileKind::File),
        (kind, _) => kind,
    };
    let mut names: Vec<&str> = Vec::new();
    if only != Some(FileKind::Directory) {
        names.extend(files.iter().map(String::as_str));
    }
    if only != Some(FileKind::File) {
        names.extend(files.iter().flat_map(|file| folders_of(file)).collect::<BTreeSet<_>>());
    }
    let found = counsel_api::fuzzy::by_letters(query.query.trim(), &names);
    let best = found.iter().filter_map(|&index| names.get(index));
    Ok(Json(best.take(query.limit.unwrap_or(NAMES_BY_DEFAULT)).map(|&name| name.to_owned()).collect()))
}

fn folders_of(file: &str) -> impl Iterator<Item = &str> {
    file.match_indices('/').filter_map(|(slash, _)| file.get(..=slash))
}

#[derive(Serialize, JsonSchema)]
struct FoundEntries {
    location: Value,
    data: Vec<FoundEntry>,
}

#[derive(Serialize, JsonSchema)]
struct FoundEntry {
    path: String,
    r#type: FileKind,
}

async fn entries(Here(site): Here, query: Query<NameQuery>) -> Reply<FoundEntries> {
    let project = json!({ "id": ids::project(&site.place.worktree), "directory": site.place.worktree });
    let location = json!({ "directory": site.place.directory, "project": project });
    let Json(names) = names(Here(site), query).await?;
    let entry = |path: String| FoundEntry {
        r#type: if path.ends_with('/') { FileKind::Directory } else { FileKind::File },
        path,
    };
    Ok(Json(FoundEntries { location, data: names.into_iter().map(entry).collect() }))
}

#[derive(Deserialize, JsonSchema)]
struct LineQuery {
    pattern: String,
}

#[derive(Serialize, JsonSchema)]
struct FoundLine {
    path: FoundText,
    lines: FoundText,
    line_number: u64,
    absolute_offset: u64,
    submatches: Vec<Submatch>,
}

#[derive(Serialize, JsonSchema)]
struct Submatch {
    r#match: FoundText,
    start: usize,
    end: usize,
}

#[derive(Serialize, JsonSchema)]
struct FoundText {
    text: String,
}

impl From<&[u8]> for FoundText {
    fn from(bytes: &[u8]) -> Self {
        Self { text: String::from_utf8_lossy(bytes).into_owned() }
    }
}

async fn lines(Here(site): Here, Query(query): Query<LineQuery>) -> Reply<Vec<FoundLine>> {
    let matcher = RegexMatcher::new_line_matcher(&query.pattern)
        .map_err(|error| Refusal::bad_request(format!("`pattern` is not a regular expression: {error}")))?;
    let files = site.workspace.files().await;
    let mut searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
    let mut found = Vec::new();
    for path in &files {
        let Ok(real) = inside(&site.place, path) else { continue };
        if real.is_file() && !may_hold_secrets(&site.place, &real) {
            // A file that cannot be read has no matches.
            let _ = searcher.search_path(
                &matcher,
                real,
                Collector { path, matcher: &matcher, found: &mut found },
            );
        }
        if found.len() >= MOST_MATCHES {
            break;
        }
    }
    Ok(Json(found))
}

struct Collector<'a> {
    path: &'a str,
    matcher: &'a RegexMatcher,
    found: &'a mut Vec<FoundLine>,
}

impl Sink for Collector<'_> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, hit: &SinkMatch<'_>) -> std::io::Result<bool> {
        let line = hit.bytes();
        if line.len() > LONGEST_LINE {
            return Ok(true);
        }
        let mut submatches = Vec::new();
        let _ = grep_matcher::Matcher::find_iter(self.matcher, line, |span| {
            submatches.push(Submatch { r#match: line[span].into(), start: span.start(), end: span.end() });
            true
        });
        self.found.push(FoundLine {
            path: self.path.as_bytes().into(),
            lines: line.into(),
            line_number: hit.line_number().unwrap_or_default(),
            absolute_offset: hit.absolute_byte_offset(),
            submatches,
        });
        Ok(self.found.len() < MOST_MATCHES)
    }
}
