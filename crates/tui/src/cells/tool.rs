//! A tool call: one row that says what it did, and under it as much of the result as is worth a glance.

use counsel_api::format::{bad_ending, between, counted, duration, progress};
use counsel_api::{Todo, ToolPart, ToolState, printable};
use serde::Deserialize;
use serde_json::Value;

use super::{View, checklist};
use crate::diff::Diff;
use crate::layout::{
    Row, Span, chop, clip, indent, omitted, paragraph, prefix, spaces, span, truncate, width_of, wrap,
};
use crate::theme::{ACCENT, BAD, BOLD, GOOD, MUTED, PLAIN, WARNING};

const OUTPUT_LINES: usize = 5;
const OWN_OUTPUT_LINES: usize = 60;
const DIFF_LINES: usize = 40;

#[derive(Clone, Debug)]
pub struct Call {
    pub part: ToolPart,
    /// The user ran it with `!`, so its output is what they came for.
    pub own: bool,
    /// For a `task`: how many calls the subagent has made, and its latest.
    pub progress: Option<(usize, ToolPart)>,
}

impl Call {
    pub fn new(part: ToolPart) -> Self {
        Self { part, own: false, progress: None }
    }

    fn input(&self, key: &str) -> &str {
        self.part.state.input().get(key).and_then(Value::as_str).unwrap_or_default()
    }

    fn output(&self) -> &str {
        let view = self.part.view();
        if self.part.state.is_final() { view.printed() } else { view.live_output().unwrap_or_default() }
    }

    fn diff(&self) -> Option<Diff> {
        if !matches!(self.part.state, ToolState::Completed { .. }) {
            return None;
        }
        Some(Diff::parse(self.part.view().diff()?)).filter(|diff| !diff.is_empty())
    }

    fn todos(&self) -> Vec<Todo> {
        self.part
            .state
            .input()
            .get("todos")
            .and_then(|todos| Vec::deserialize(todos).ok())
            .unwrap_or_default()
    }

    /// Whether it takes one row, so that a run of such calls needs no gaps.
    pub fn is_brief(&self) -> bool {
        match &self.part.state {
            ToolState::Completed { .. } => {
                matches!(&*self.part.tool, "read" | "grep" | "glob" | "skill" | "webfetch")
            }
            ToolState::Error { .. } => false,
            _ => self.output().is_empty() && self.progress.is_none(),
        }
    }

    pub fn rows(&self, view: View) -> Vec<Row> {
        let inner = view.width.saturating_sub(2);
        let diff = self.diff();
        let name = self.name(view);
        let result = self.result(diff.as_ref(), view);
        let heading = if view.full || (self.part.tool == "bash" && self.part.state.is_final()) {
            let rows = wrap(&[name, result].concat(), inner);
            if view.full { rows } else { clip(rows, 4, inner) }
        } else {
            let mut row = truncate(name, inner.saturating_sub(width_of(&result)));
            row.spans.extend(result);
            vec![row]
        };
        let mut rows = prefix(heading, &self.mark(view), &spaces(2));
        rows.extend(match diff {
            Some(diff) => indent(diff.rows(inner, if view.full { usize::MAX } else { DIFF_LINES }), 2),
            None => self.body(view),
        });
        rows.extend(self.error(view));
        rows
    }

    fn mark(&self, view: View) -> Span {
        match &self.part.state {
            ToolState::Running { title: None, .. } => span("○ ", MUTED),
            ToolState::Pending { .. } | ToolState::Running { .. } => span(view.spinner(), ACCENT),
            ToolState::Completed { .. } if !self.part.view().command_failed() => span("● ", GOOD),
            _ if self.part.never_ran() || self.part.was_interrupted() => span("⊘ ", WARNING),
            _ => span("✗ ", BAD),
        }
    }

    /// What is done to what.
    fn name(&self, view: View) -> Vec<Span> {
        let searched = || match self.input("path") {
            path if path.is_empty() || path == view.place.directory => self.input("pattern").to_owned(),
            path => format!("{} in {}", self.input("pattern"), view.path(path)),
        };
        let (verb, object) = match &*self.part.tool {
            "bash" if !self.input("outside").trim().is_empty() => {
                ("Outside the sandbox $", self.input("command").trim().to_owned())
            }
            "job" => ("Job", format!("{} {}", self.input("action"), self.input("id"))),
            "bash" => ("$", self.input("command").trim().to_owned()),
            "read" => ("Read", view.path(self.input("filePath"))),
            "edit" => ("Edit", view.path(self.input("filePath"))),
            "write" => ("Write", view.path(self.input("filePath"))),
            "apply_patch" => ("Patch", patched_files(self.input("patchText"))),
            "grep" => ("Search", searched()),
            "glob" => ("Find", searched()),
            "webfetch" => ("Fetch", self.input("url").to_owned()),
            "skill" => ("Skill", self.input("name").to_owned()),
            "task" => ("Agent", format!("{}: {}", self.input("subagent_type"), self.input("description"))),
            "todowrite" => ("To do", String::new()),
            "question" => ("Question", String::new()),
            "advisor" => ("Advisor", self.input("question").to_owned()),
            "decide" => ("Decision", self.input("question").to_owned()),
            "red_team" => ("Red team", self.input("proposal").to_owned()),
            other => (other, self.arguments()),
        };
        let object = if object == ": " || object.is_empty() { String::new() } else { format!(" {object}") };
        vec![span(verb, BOLD), span(object, PLAIN)]
    }

    fn arguments(&self) -> String {
        let pairs = self.part.state.input().iter().map(|(key, value)| format!("{key}={value}"));
        pairs.collect::<Vec<_>>().join(" ")
    }

    /// The outcome in a few words.
    fn result(&self, diff: Option<&Diff>, view: View) -> Vec<Span> {
        if let Some(diff) = diff {
            return [vec![spaces(1)], diff.summary()].concat();
        }
        let found = self.part.view().found();
        let amount = match &*self.part.tool {
            "grep" => found.map(|matches| format!("{matches} found")),
            "glob" => found.map(|files| counted(files as usize, "file")),
            "task" => self.progress.as_ref().map(|(calls, _)| counted(*calls, "call")),
            "read" => self.part.state.input().get("offset").map(|line| format!("from line {line}")),
            "todowrite" if self.part.state.is_final() => Some(progress(&self.todos())),
            _ => None,
        };
        let mut spans = Vec::new();
        if let Some(amount) = amount {
            spans.push(span(format!(" · {amount}"), MUTED));
        }
        if matches!(&*self.part.tool, "bash" | "task")
            && self.part.state.title().is_some()
            && let Some(time) = self.part.state.time()
        {
            let took = between(time.start, time.end.unwrap_or(view.now));
            if took.as_secs() >= 3 {
                spans.push(span(format!(" · {}", duration(took)), MUTED));
            }
        }
        if let Some(ending) = bad_ending(&self.part) {
            spans.extend([span(" · ", MUTED), span(ending, BAD)]);
        }
        spans
    }

    fn body(&self, view: View) -> Vec<Row> {
        let inner = view.width.saturating_sub(4);
        let rows = match &*self.part.tool {
            "todowrite" => {
                let todos = self.todos();
                // Until then the list stands above the prompt.
                let finished = todos.iter().all(|todo| matches!(&*todo.status, "completed" | "cancelled"));
                return if view.full || finished {
                    checklist(&todos, todos.len(), view.width)
                } else {
                    Vec::new()
                };
            }
            "task" if !self.part.state.is_final() => {
                let Some((_, latest)) = &self.progress else { return Vec::new() };
                let name = Self::new(latest.clone()).name(view);
                vec![truncate(name.into_iter().map(|span| span.style(MUTED)).collect(), inner)]
            }
            _ if view.full => chop(&[span(self.output().trim_end(), MUTED)], inner),
            "bash" => tail(self.output(), if self.own { OWN_OUTPUT_LINES } else { OUTPUT_LINES }, inner),
            "task" | "question" | "edit" | "write" | "apply_patch" => Vec::new(),
            _ if self.is_brief() => Vec::new(),
            _ => clip(wrap(&[span(self.output().trim(), MUTED)], inner), 3, inner),
        };
        if rows.iter().all(|row| row.width() == 0) {
            return Vec::new();
        }
        prefix(rows, &span("  │ ", MUTED), &span("  │ ", MUTED))
    }

    fn error(&self, view: View) -> Vec<Row> {
        let ToolState::Error { error, .. } = &self.part.state else { return Vec::new() };
        if self.part.was_interrupted() {
            return Vec::new();
        }
        let (text, style) = if self.part.never_ran() && !view.full {
            (error.lines().next().unwrap_or_default(), MUTED)
        } else {
            (error.as_str(), BAD)
        };
        let rows = paragraph(text, style, view.prose());
        indent(if view.full { rows } else { clip(rows, 4, view.prose()) }, 2)
    }
}

fn patched_files(patch: &str) -> String {
    let files = patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once("File: "));
    files.map(|(_, file)| file.trim()).collect::<Vec<_>>().join(", ")
}

/// The last lines of a command's output, where its verdict usually is.
pub fn tail(output: &str, limit: usize, width: usize) -> Vec<Row> {
    let lines: Vec<&str> = output.trim_end().trim_start_matches('\n').lines().collect();
    let hidden = if lines.len() > limit + 1 { lines.len() - limit } else { 0 };
    let mut rows = Vec::new();
    if hidden > 0 {
        rows.push(omitted(hidden, width));
    }
    for line in &lines[hidden..] {
        // A progress bar redraws its line after each carriage return.
        let line = printable(line.trim_end().rsplit('\r').next().unwrap_or_default());
        rows.push(truncate(vec![span(line, MUTED)], width));
    }
    rows
}
