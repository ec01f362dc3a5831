//! A tool call, folded to one line unless it changed something.

use counsel_api::format::{bad_ending, between, counted, duration, progress, subject};
use counsel_api::{FilePart, PartKind, Todo, ToolPart, ToolState};
use serde::Deserialize;

use super::diff::Diff;
use super::html::Html;

/// A longer diff starts folded.
const LONGEST_OPEN_DIFF: usize = 80;
/// How much of a failed command's output is in view.
const LAST_LINES: usize = 15;

pub fn write(html: &mut Html, call: &ToolPart) {
    let is_done = matches!(call.state, ToolState::Completed { .. });
    let todos = call.view().todos().and_then(|todos| Vec::<Todo>::deserialize(todos).ok());
    if let Some(diff) = diff(call).filter(|_| is_done) {
        let summary = |html: &mut Html| diff.write_counts(name(html, call));
        html.fold("tool whole", diff.len() <= LONGEST_OPEN_DIFF, summary, |html| diff.write(html));
    } else if let Some(todos) = todos.filter(|_| is_done) {
        let summary =
            |html: &mut Html| _ = html.leaf("b", "", "To do").leaf("span", "title", &progress(&todos));
        html.fold("tool", true, summary, |html| checklist(html, &todos));
    } else if call.view().command_failed() {
        html.fold("tool whole", true, |html| ending(name(html, call), call), |html| last_lines(html, call));
    } else {
        let summary = |html: &mut Html| ending(name(html, call), call);
        html.fold("tool", call.tool == "question", summary, |html| exchange(html, call));
    }
}

pub fn changed_files(call: &ToolPart) -> Vec<&str> {
    let (ToolState::Completed { .. }, Some(diff)) = (&call.state, diff(call)) else { return Vec::new() };
    match argument(call, "filePath") {
        Some(file) => vec![file],
        None => diff.files(),
    }
}

pub fn last_lines(html: &mut Html, call: &ToolPart) {
    let lines: Vec<&str> = call.view().printed().trim_end().lines().collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LAST_LINES));
    if !earlier.is_empty() {
        let summary = |html: &mut Html| _ = html.text(&counted(earlier.len(), "earlier line"));
        html.fold("earlier", false, summary, |html| _ = html.leaf("pre", "output", &earlier.join("\n")));
    }
    html.leaf("pre", "output", &last.join("\n"));
}

fn argument<'a>(call: &'a ToolPart, key: &str) -> Option<&'a str> {
    call.state.input().get(key)?.as_str()
}

fn diff(call: &ToolPart) -> Option<Diff<'_>> {
    match call.view().diff() {
        Some(patch) => Some(Diff::parse(patch)),
        None if call.tool == "write" => argument(call, "content").map(Diff::of_new_file),
        None => None,
    }
}

pub fn name<'h>(html: &'h mut Html, call: &ToolPart) -> &'h mut Html {
    html.leaf("b", "", &call.tool).element("span", "title", |html| _ = html.text(subject(call)))
}

/// How the call ended, if not well, and how long it took.
pub fn ending(html: &mut Html, call: &ToolPart) {
    match call.state {
        ToolState::Error { .. } if call.never_ran() => html.leaf("span", "badge warn", "not run"),
        ToolState::Error { .. } if call.was_interrupted() => html.leaf("span", "badge warn", "interrupted"),
        ToolState::Error { .. } => html.leaf("span", "badge bad", "failed"),
        ToolState::Pending { .. } | ToolState::Running { .. } => html.leaf("span", "badge warn", "running"),
        ToolState::Completed { .. } => html.leaf("span", "badge bad", &bad_ending(call).unwrap_or_default()),
    };
    let elapsed = call.state.time().and_then(|time| Some(between(time.start, time.end?)));
    html.facts(elapsed.filter(|elapsed| elapsed.as_secs() > 0).map(duration));
}

fn exchange(html: &mut Html, call: &ToolPart) {
    html.element("dl", "arguments", |html| {
        for (key, value) in call.state.input().iter().filter(|_| call.tool != "question") {
            let text = match value.as_str() {
                Some(text) => text.to_owned(),
                None => format!("{value:#}"),
            };
            html.leaf("dt", "", key).element("dd", "", |html| _ = html.text(&text));
        }
    });
    match &call.state {
        ToolState::Completed { output, attachments, .. } => {
            html.leaf("pre", "output", output.trim_end());
            for part in attachments {
                if let PartKind::File(file) = &part.kind {
                    attachment(html, file);
                }
            }
        }
        // After its first line, a refusal repeats to the model what a card here shows.
        ToolState::Error { error, .. } if call.never_ran() => {
            html.leaf("pre", "output", error.lines().next().unwrap_or_default());
        }
        ToolState::Error { error, .. } => _ = html.leaf("pre", "output", error.trim_end()),
        ToolState::Pending { .. } | ToolState::Running { .. } => {}
    }
}

fn checklist(html: &mut Html, todos: &[Todo]) {
    html.element("ul", "todos", |html| {
        for todo in todos {
            let class = match todo.status.as_str() {
                "completed" => "done",
                "in_progress" => "doing",
                "cancelled" => "dropped",
                _ => "",
            };
            html.leaf("li", class, &todo.content);
        }
    });
}

/// A bitmap that the session holds is shown. Anything else, SVG included, is only named.
pub fn attachment(html: &mut Html, file: &FilePart) {
    let name = file.filename.as_deref().unwrap_or(&file.mime);
    let is_bitmap = |kind| file.url.starts_with(&format!("data:image/{kind};base64,"));
    if ["png", "jpeg", "gif", "webp"].into_iter().any(is_bitmap) {
        html.markup("<img alt=\"").text(name).markup("\" src=\"").text(&file.url).markup("\">\n");
    } else {
        html.leaf("span", "attached", name);
    }
}
