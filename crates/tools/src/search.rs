//! The `glob` and `grep` tools, which walk folders as ripgrep does.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use counsel_session::ToolSpec;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::call::Plan;
use crate::limits::clip;
use crate::paths::{Place, is_secret};
use crate::{Need, Output, ToolError, Toolbox};

const MAX_RESULTS: usize = 100;
const MAX_SHOWN_LINE: usize = 400;
/// For each thread of a search.
const MAX_SEARCHED_LINE: usize = 4 << 20;

#[derive(Deserialize, JsonSchema)]
pub struct GlobInput {
    /// Such as `*.rs` (at any depth) or `src/**/*.{ts,tsx}`
    pattern: String,
    /// Folder to search; by default the working directory
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct GrepInput {
    /// Regular expression in ripgrep's syntax; `(?i)` ignores case
    pattern: String,
    /// Folder or file to search; by default the working directory
    path: Option<String>,
    /// Only files that match this glob, such as `*.{ts,tsx}`
    include: Option<String>,
}

pub fn glob_spec() -> ToolSpec {
    crate::spec::<GlobInput>(
        "glob",
        "Find files by name. Gives up to 100 paths, newest first. Skips what git ignores.",
    )
}

pub fn grep_spec() -> ToolSpec {
    crate::spec::<GrepInput>(
        "grep",
        "Search the content of files, line by line. Gives up to 100 matching lines with their numbers, grouped \
         by file. Skips binary files and what git ignores.",
    )
}

pub struct Glob {
    folder: PathBuf,
    wanted: Override,
}

pub struct Grep {
    path: PathBuf,
    matcher: RegexMatcher,
    wanted: Override,
    pub may_read: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

pub fn plan_glob(toolbox: &Toolbox, input: GlobInput) -> Result<Plan<Glob>, ToolError> {
    // The pattern's leading folders say where to look, and may lead out of the project.
    let literal = input.pattern.split(['*', '?', '[', '{', '!']).next().unwrap_or_default();
    let (folders, rest) = input.pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
    let start = Path::new(input.path.as_deref().unwrap_or_default()).join(folders);
    let place = toolbox.place(&start.to_string_lossy());
    let anchor = if folders.is_empty() { "" } else { "/" };
    let wanted = name_filter(&place.real, &format!("{anchor}{}", if rest.is_empty() { "**" } else { rest }))?;
    let needs = vec![toolbox.external([&place]), Some(search_need("glob", &input.pattern, &place))];
    Ok(Plan::new(needs, input.pattern, Glob { folder: place.real, wanted }))
}

pub fn plan_grep(toolbox: &Toolbox, input: GrepInput) -> Result<Plan<Grep>, ToolError> {
    let place = toolbox.place(input.path.as_deref().unwrap_or_default());
    let mut builder = RegexMatcherBuilder::new();
    builder
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .size_limit(10 << 20)
        .dfa_size_limit(4 << 20);
    let matcher = builder.build(&input.pattern).map_err(|error| {
        ToolError::failed(format!("The pattern is not valid: {}", clip(&error.to_string(), 1000)))
    })?;
    let wanted = name_filter(&place.real, input.include.as_deref().unwrap_or_default())?;
    let needs = vec![
        toolbox.external([&place]),
        toolbox.need("read", Some(&place).filter(|place| !place.real.is_dir())),
        Some(search_need("grep", &input.pattern, &place)),
    ];
    let grep =
        Grep { path: place.real, matcher, wanted, may_read: Box::new(|file| !is_secret(file.as_ref())) };
    Ok(Plan::new(needs, input.pattern, grep))
}

fn search_need(permission: &str, pattern: &str, place: &Place) -> Need {
    let metadata = json!({ "pattern": pattern, "path": place.real.to_string_lossy() });
    Need { metadata, ..Need::new(permission, vec![pattern.to_owned()]) }
}

fn name_filter(folder: &Path, glob: &str) -> Result<Override, ToolError> {
    let glob = glob.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(glob);
    let filter = OverrideBuilder::new(folder).add(glob).and_then(|builder| builder.build());
    filter.map_err(|error| ToolError::failed(format!("The glob is not valid: {error}")))
}

fn walker(path: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(path);
    // In a repository, the rules of the folders above it do not count. Outside one, `.gitignore` still does.
    let in_git = path.ancestors().any(|folder| folder.join(".git").exists());
    walker.hidden(false).require_git(in_git).filter_entry(|entry| entry.file_name() != ".git");
    walker
}

/// Shows each wanted entry below `path` that is not a folder to a visitor, of which each thread makes one.
fn walk<Visitor: FnMut(&DirEntry) + Send>(
    path: &Path,
    wanted: &Override,
    cancel: &CancellationToken,
    visitor: impl Fn() -> Visitor,
) -> Result<(), ToolError> {
    path.metadata()
        .map_err(|error| ToolError::failed(format!("Cannot search {}: {error}.", path.display())))?;
    let met_a_file = &AtomicBool::new(false);
    let run = |walker: &WalkBuilder| {
        walker.build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| {
                if let Ok(entry) = entry
                    && entry.file_type().is_some_and(|kind| !kind.is_dir())
                {
                    met_a_file.store(true, Relaxed);
                    if entry.depth() == 0 || !wanted.matched(entry.path(), false).is_ignore() {
                        visit(&entry);
                    }
                }
                if cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
    };
    run(&walker(path));
    if !met_a_file.load(Relaxed) {
        // All of it is ignored, as in a `.venv`, and the call asked for it by name.
        run(walker(path).standard_filters(false));
    }
    if cancel.is_cancelled() { Err(ToolError::interrupted()) } else { Ok(()) }
}

/// Counts results and keeps the least, so that the answer does not depend on which thread was first.
struct Results<T>(Mutex<(BTreeSet<T>, usize)>);

impl<T: Ord> Results<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn add(&self, results: impl IntoIterator<Item = T>, count: usize) {
        let (kept, total) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *total += count;
        for result in results {
            kept.insert(result);
            if kept.len() > MAX_RESULTS {
                kept.pop_last();
            }
        }
    }

    fn take(&self) -> (BTreeSet<T>, usize) {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Glob {
    pub fn run(&self, cancel: &CancellationToken) -> Result<Output, ToolError> {
        let results = Results::new();
        walk(&self.folder, &self.wanted, cancel, || {
            |entry: &DirEntry| {
                let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
                results.add([(Reverse(modified), entry.path().to_string_lossy().into_owned())], 1);
            }
        })?;
        let (newest, total) = results.take();
        let mut lines: Vec<String> = newest.into_iter().map(|(_, path)| path).collect();
        let metadata = json!({ "count": lines.len(), "truncated": total > MAX_RESULTS });
        match total {
            0 => lines.push("No files found.".to_owned()),
            1..=MAX_RESULTS => {}
            _ => lines
                .push(format!("\n(The newest {MAX_RESULTS} of {total} files. Narrow the pattern or path.)")),
        }
        Ok(Output { text: lines.join("\n"), metadata, ..Output::default() })
    }
}

impl Grep {
    pub fn run(&self, toolbox: &Toolbox, cancel: &CancellationToken) -> Result<Output, ToolError> {
        let (results, withheld, failed) = (&Results::new(), &AtomicUsize::new(0), &AtomicUsize::new(0));
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_SEARCHED_LINE));
        walk(&self.path, &self.wanted, cancel, || {
            let mut searcher = builder.build();
            move |entry: &DirEntry| {
                if !entry.file_type().is_some_and(|kind| kind.is_file()) {
                    return;
                }
                // A file that the call names has been judged by the `read` permission.
                if entry.depth() > 0 && !(self.may_read)(&toolbox.label(entry.path())) {
                    withheld.fetch_add(1, Relaxed);
                    return;
                }
                let (mut first, mut count) = (Vec::new(), 0);
                let sink = sinks::Bytes(|number, line| {
                    count += 1;
                    if count <= MAX_RESULTS {
                        first.push((entry.path().to_owned(), number, shorten(line)));
                    }
                    Ok(!cancel.is_cancelled())
                });
                failed.fetch_add(
                    searcher.search_path(&self.matcher, entry.path(), sink).is_err().into(),
                    Relaxed,
                );
                results.add(first, count);
            }
        })?;
        let (matches, total) = results.take();
        let mut text = report(&matches, total);
        for (count, why) in
            [(withheld, "need permission to be read"), (failed, "are unreadable or have a line over 4 MB")]
        {
            if let count @ 1.. = count.load(Relaxed) {
                text += &format!("\n(Files not searched because they {why}: {count})");
            }
        }
        let metadata = json!({ "matches": total, "truncated": total > MAX_RESULTS });
        Ok(Output { text: toolbox.bound(&text).text, metadata, ..Output::default() })
    }
}

fn shorten(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line.trim_ascii_end());
    if line.len() > MAX_SHOWN_LINE {
        format!("{}...", clip(&line, MAX_SHOWN_LINE))
    } else {
        line.into_owned()
    }
}

fn report(matches: &BTreeSet<(PathBuf, u64, String)>, total: usize) -> String {
    let mut text = match total {
        0 => "No matches found.".to_owned(),
        1 => "Found 1 match".to_owned(),
        2..=MAX_RESULTS => format!("Found {total} matches"),
        _ => format!("Found {total} matches; these are the first {MAX_RESULTS}. Narrow the pattern or path."),
    };
    let mut current = None;
    for (path, number, line) in matches {
        if current.replace(path) != Some(path) {
            text += &format!("\n{}:", path.display());
        }
        text += &format!("\n  Line {number}: {line}");
    }
    text
}

/// Up to `limit` files below `directory` that git does not ignore, as sorted relative paths. Blocks.
pub fn list_files(directory: &Path, limit: usize) -> Vec<String> {
    let entries = walker(directory).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let files =
        files.filter_map(|entry| Some(entry.path().strip_prefix(directory).ok()?.to_str()?.to_owned()));
    let mut files: Vec<String> = files.take(limit).collect();
    files.sort_unstable();
    files
}
