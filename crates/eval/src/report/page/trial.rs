//! One trial on the page: its diff, its grade and its transcript. Its files are read one at a time.

use std::fs::File;
use std::io::{Read, Result, Write};
use std::path::Path;
use std::time::Duration;

use counsel_api::format::{dollars, duration};
use serde_json::Value;

use super::text::{Excerpt, Text};
use crate::report::evidence::Attempt;

/// The most of a diff, or of the tests' output, that is read.
const FILE_BYTES: u64 = 500_000;

pub fn outcome(trial: &Attempt) -> (&'static str, &'static str) {
    match trial.solved {
        Some(true) => ("solved", "✓ solved"),
        Some(false) => ("failed", "✗ failed"),
        None => ("open", "– not finished"),
    }
}

pub fn write(page: &mut impl Write, id: &str, setup: &str, trial: &Attempt) -> Result<()> {
    let (class, word) = outcome(trial);
    let mut facts = vec![trial.cost.map(dollars).unwrap_or("cost unknown".into())];
    facts.extend(trial.seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()).map(duration));
    write!(
        page,
        r#"<details class="trial"><summary><b>{}</b> <span class="{class}">{word}</span> "#,
        Text(setup)
    )?;
    writeln!(page, r#"<span class="quiet">{}</span></summary>"#, Text(&facts.join(" · ")))?;
    // A link to something inside a closed `details` opens it.
    writeln!(page, r#"<div id="{id}" tabindex="-1">"#)?;
    if let Some(ending) = &trial.ending {
        writeln!(page, "<p>It ended early: {}</p>", Excerpt(ending))?;
    }
    if let Some(diff) = read(&trial.diff) {
        write_diff(page, &diff, trial)?;
    }
    if let Some(output) = read(&trial.output).filter(|output| !output.trim().is_empty()) {
        writeln!(page, "<h4>Grading</h4><pre>{}</pre>", Excerpt(&output))?;
    }
    writeln!(page, "<h4>Transcript</h4>")?;
    match std::fs::read(&trial.trajectory).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        Some(trajectory) => write_steps(page, &trajectory)?,
        None => writeln!(page, r#"<p class="quiet">It left none.</p>"#)?,
    }
    writeln!(page, r##"<p><a href="#grid">Back to the grid</a></p></div></details>"##)
}

fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn write_diff(page: &mut impl Write, diff: &str, trial: &Attempt) -> Result<()> {
    writeln!(page, "<h4>Changes</h4>")?;
    if diff.is_empty() {
        return writeln!(page, r#"<p class="quiet">It changed nothing.</p>"#);
    }
    if !trial.left_out.is_empty() {
        let files = trial.left_out.join(", ");
        writeln!(page, r#"<p class="open">Grading left out its changes to {}.</p>"#, Excerpt(&files))?;
    }
    write!(page, r#"<pre class="diff">"#)?;
    let mut is_in_hunk = false;
    for line in diff.lines() {
        is_in_hunk = line.starts_with("@@") || (is_in_hunk && !line.starts_with("diff "));
        let class = match line.chars().next() {
            Some('+') if is_in_hunk => "added",
            Some('-') if is_in_hunk => "removed",
            Some(' ') if is_in_hunk => "kept",
            _ => "quiet",
        };
        writeln!(page, r#"<span class="{class}">{}</span>"#, Text(line))?;
    }
    writeln!(page, "</pre>")?;
    if diff.len() as u64 >= FILE_BYTES {
        writeln!(page, r#"<p class="open">The diff goes on. All of it is in the trial's changes.diff.</p>"#)?;
    }
    Ok(())
}

/// Reads ATIF loosely, since on Harbor any agent may have written it.
fn write_steps(page: &mut impl Write, trajectory: &Value) -> Result<()> {
    for step in list(&trajectory["steps"]) {
        let who = step["model_name"].as_str().or(step["source"].as_str()).unwrap_or_default();
        writeln!(page, r#"<div class="step"><p class="who">{}</p>"#, Text(who))?;
        let said = [("said quiet", &step["reasoning_content"]), ("said", &step["message"])];
        for (class, text) in said.into_iter().chain([("said failed", &step["extra"]["error"])]) {
            if !words(text).trim().is_empty() {
                writeln!(page, r#"<p class="{class}">{}</p>"#, Excerpt(&words(text)))?;
            }
        }
        let (calls, results) = (list(&step["tool_calls"]), list(&step["observation"]["results"]));
        for call in calls {
            let (name, arguments) = (words(&call["function_name"]), words(&call["arguments"]));
            writeln!(
                page,
                r#"<pre class="call"><b>{}</b>{}{}</pre>"#,
                Text(&name),
                '\n',
                Excerpt(&arguments)
            )?;
            for result in results.iter().filter(|result| result["source_call_id"] == call["tool_call_id"]) {
                write_result(page, result, trajectory)?;
            }
        }
        for result in results.iter().filter(|result| result["source_call_id"].is_null()) {
            write_result(page, result, trajectory)?;
        }
        writeln!(page, "</div>")?;
    }
    Ok(())
}

fn write_result(page: &mut impl Write, result: &Value, trajectory: &Value) -> Result<()> {
    let references = list(&result["subagent_trajectory_ref"]);
    let mut is_told = false;
    for embedded in list(&trajectory["subagent_trajectories"]) {
        if references.iter().any(|reference| reference["trajectory_id"] == embedded["trajectory_id"]) {
            writeln!(page, r#"<div class="embedded">"#)?;
            write_steps(page, embedded)?;
            writeln!(page, "</div>")?;
            is_told |= list(&embedded["steps"]).iter().any(|step| step["message"] == result["content"]);
        }
    }
    let content = words(&result["content"]);
    if is_told || content.trim().is_empty() {
        return Ok(());
    }
    writeln!(page, "<pre>{}</pre>", Excerpt(&content))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// A text as it is, and an object as a line for each field.
fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, field)| format!("{name}: {}", words(field)))
            .collect::<Vec<_>>()
            .join("\n"),
        other => other.to_string(),
    }
}
