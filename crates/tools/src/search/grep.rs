//! The `grep` tool.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use counsel_session::ToolSpec;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{
    BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkMatch,
};
use ignore::DirEntry;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::excerpt::excerpt;
use super::opener::Opener;
use super::results::{Found, MAX_RESULTS, Results};
use super::walk::Scope;
use crate::call::Plan;
use crate::files::{SAMPLE_BYTES, is_binary};
use crate::limits::clip;
use crate::lock::lock;
use crate::paths::is_secret;
use crate::{Output, ToolError, Toolbox};

/// For each thread of a search.
const MAX_SEARCHED_LINE: usize = 4 << 20;
/// A larger binary file is searched only if the call names it.
const MAX_BINARY_BYTES: u64 = 1 << 20;
const MAX_CONTEXT: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// Regular expression in ripgrep's syntax; `(?i)` ignores case
    pattern: String,
    /// Folder or file to search; by default the working directory
    path: Option<String>,
    /// Only files that match this glob, such as `*.{ts,tsx}`
    include: Option<String>,
    /// Lines to show before and after each match, up to 50
    context: Option<usize>,
    /// Only name the files that match
    files_only: Option<bool>,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "grep",
        "Search the content of files, line by line. Gives up to 100 matching lines with their numbers, grouped \
         by file. Skips binary files and what git ignores.",
    )
}

pub struct Grep {
    scope: Scope,
    matcher: RegexMatcher,
    context: usize,
    files_only: bool,
    pub may_read: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Match {
    path: PathBuf,
    /// The line that matches, and those around it that no other match has.
    lines: Vec<Line>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    number: u64,
    text: String,
    matches: bool,
}

/// Why nobody knows whether a file has a match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NotSearched {
    Withheld,
    Failed,
    LargeBinary,
    NotRegular,
}

impl NotSearched {
    fn explain(self) -> &'static str {
        match self {
            Self::Withheld => "need permission to be read",
            Self::Failed => "are unreadable or have a line over 4 MB",
            Self::LargeBinary => "are binary and over 1 MB",
            Self::NotRegular => "are symlinks, pipes or devices",
        }
    }
}

pub fn plan(toolbox: &Toolbox, input: Input) -> Result<Plan<Grep>, ToolError> {
    let place = toolbox.find(input.path.as_deref().unwrap_or_default());
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
    builder.size_limit(10 << 20).dfa_size_limit(4 << 20);
    let matcher = builder.build(&input.pattern).map_err(|error| {
        ToolError::failed(format!("The pattern is not valid: {}", clip(&error.to_string(), 1000)))
    })?;
    let scope = Scope::new(place.real.clone(), input.include.as_deref().unwrap_or_default(), toolbox.view())?;
    let read = if place.real.is_dir() { None } else { toolbox.need("read", [&place]) };
    let needs = [toolbox.external([&place]), read, Some(scope.need("grep", &input.pattern))];
    let files_only = input.files_only.unwrap_or(false);
    let context = if files_only { 0 } else { input.context.unwrap_or(0).min(MAX_CONTEXT) };
    let grep =
        Grep { scope, matcher, context, files_only, may_read: Box::new(|file| !is_secret(file.as_ref())) };
    Ok(Plan::new(needs, input.pattern, grep))
}

impl Grep {
    pub fn run(&self, toolbox: &Toolbox, cancel: &CancellationToken) -> Result<Output, ToolError> {
        let results = Results::new();
        let not_searched = Mutex::new(BTreeMap::<NotSearched, usize>::new());
        let remark = self.scope.walk(cancel, || {
            let mut searcher = SearcherBuilder::new()
                .heap_limit(Some(MAX_SEARCHED_LINE))
                .before_context(self.context)
                .after_context(self.context)
                .build();
            let mut opener = Opener::default();
            let (results, not_searched) = (&results, &not_searched);
            move |entry: &DirEntry| {
                let mut file = FileSearch::new(self, entry.path(), cancel);
                if let Err(why) = file.search(&mut searcher, &mut opener, entry, toolbox) {
                    *lock(not_searched).entry(why).or_default() += 1;
                }
                if file.count > 0 {
                    results.add(file.matches, file.count);
                }
            }
        })?;
        let found = results.finish();
        let mut lines = if self.files_only { report_files(&found) } else { report_lines(&found) };
        for (why, count) in not_searched.into_inner().unwrap_or_else(PoisonError::into_inner) {
            // Most projects have a few, and they seldom hold what was looked for.
            let is_routine = matches!(why, NotSearched::LargeBinary | NotSearched::NotRegular);
            if found.total == 0 || !is_routine {
                lines.push(format!("(Files not searched because they {}: {count})", why.explain()));
            }
        }
        lines.extend(remark);
        let metadata = json!({ "matches": found.total, "truncated": found.total > MAX_RESULTS });
        Ok(Output { text: toolbox.bound(&lines.join("\n")).text, metadata, ..Output::default() })
    }
}

/// The search of one file.
struct FileSearch<'a> {
    grep: &'a Grep,
    path: &'a Path,
    cancel: &'a CancellationToken,
    /// The first of `count`.
    matches: Vec<Match>,
    count: usize,
    /// The lines before a match that is yet to come.
    before: Vec<Line>,
    met_nul: bool,
    /// Its lines mean nothing, so one match is enough.
    is_binary: bool,
}

impl<'a> FileSearch<'a> {
    fn new(grep: &'a Grep, path: &'a Path, cancel: &'a CancellationToken) -> Self {
        Self {
            grep,
            path,
            cancel,
            matches: Vec::new(),
            count: 0,
            before: Vec::new(),
            met_nul: false,
            is_binary: false,
        }
    }

    fn search(
        &mut self,
        searcher: &mut Searcher,
        opener: &mut Opener,
        entry: &DirEntry,
        toolbox: &Toolbox,
    ) -> Result<(), NotSearched> {
        let (matcher, path) = (&self.grep.matcher, self.path);
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            return Err(NotSearched::NotRegular);
        }
        // A file that the call names has been judged by the `read` permission.
        let is_named = entry.depth() == 0;
        if !is_named && !(self.grep.may_read)(&toolbox.label(path)) {
            return Err(NotSearched::Withheld);
        }
        searcher.set_binary_detection(BinaryDetection::quit(0));
        let file = if is_named { File::open(path) } else { opener.open(path) };
        // The searcher first reads three bytes, to look for a byte order mark. The buffer saves that call.
        file.and_then(|file| searcher.search_reader(matcher, BufReader::new(file), &mut *self))
            .map_err(|_| NotSearched::Failed)?;
        if !self.met_nul {
            return Ok(());
        }

        *self = Self::new(self.grep, path, self.cancel);
        self.is_binary = is_binary(&sample(path).map_err(|_| NotSearched::Failed)?);
        if self.is_binary && !is_named && entry.metadata().is_ok_and(|file| file.len() > MAX_BINARY_BYTES) {
            return Err(NotSearched::LargeBinary);
        }
        searcher.set_binary_detection(BinaryDetection::none());
        searcher.search_path(matcher, path, self).map_err(|_| NotSearched::Failed)
    }
}

fn sample(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(SAMPLE_BYTES as u64).read_to_end(&mut start)?;
    Ok(start)
}

impl Sink for FileSearch<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.count += 1;
        if self.count <= MAX_RESULTS {
            let text = if self.is_binary {
                "(a match in a binary file, not shown)".to_owned()
            } else {
                excerpt(line.bytes(), &self.grep.matcher)
            };
            let mut lines = std::mem::take(&mut self.before);
            lines.push(Line { number: line.line_number().unwrap_or(0), text, matches: true });
            self.matches.push(Match { path: self.path.to_owned(), lines });
        }
        Ok(!self.is_binary && !self.grep.files_only && !self.cancel.is_cancelled())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        if self.is_binary || self.count > MAX_RESULTS {
            return Ok(true);
        }
        let text = excerpt(line.bytes(), &self.grep.matcher);
        let shown = Line { number: line.line_number().unwrap_or(0), text, matches: false };
        match (line.kind(), self.matches.last_mut()) {
            (SinkContextKind::After, Some(latest)) => latest.lines.push(shown),
            _ => self.before.push(shown),
        }
        Ok(true)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.met_nul = true;
        Ok(false)
    }
}

fn report_files(found: &Found<Match>) -> Vec<String> {
    let mut lines = vec![match found.total {
        0 => "No matches found.".to_owned(),
        1 => "Found 1 file".to_owned(),
        total @ 2..=MAX_RESULTS => format!("Found {total} files"),
        total => {
            format!("Found {total} files; these are the first {MAX_RESULTS}. Narrow the pattern or path.")
        }
    }];
    lines.extend(found.kept.iter().map(|found| found.path.display().to_string()));
    lines
}

/// As in grep, a line of context has `-` in place of `:`.
fn report_lines(found: &Found<Match>) -> Vec<String> {
    let total = found.total;
    let mut lines = vec![match total {
        0 => "No matches found.".to_owned(),
        1 => "Found 1 match".to_owned(),
        2..=MAX_RESULTS => format!("Found {total} matches"),
        _ => format!("Found {total} matches; these are the first {MAX_RESULTS}. Narrow the pattern or path."),
    }];
    let mut current = None;
    for Match { path, lines: shown } in &found.kept {
        if current != Some(path) {
            current = Some(path);
            lines.push(format!("{}:", path.display()));
        }
        for Line { number, text, matches } in shown {
            lines.push(format!("  Line {number}{} {text}", if *matches { ':' } else { '-' }));
        }
    }
    lines
}
