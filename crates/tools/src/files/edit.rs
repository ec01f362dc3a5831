//! The `edit` and `write` tools.

use std::io;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MAX_FILE;
use super::change::{Changes, Draft, Style};
use super::document::{BOM, Document, Splice, normalize, too_large};
use super::matcher::Lines;
use crate::Toolbox;
use crate::call::{Plan, ToolError};
use crate::limits::clip;

const MAX_REPLACEMENTS: usize = 100_000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditInput {
    file_path: String,
    /// The exact text to replace, without line numbers
    old_string: String,
    new_string: String,
    /// Replace every occurrence
    replace_all: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WriteInput {
    file_path: String,
    content: String,
}

pub fn edit_spec() -> ToolSpec {
    crate::spec::<EditInput>(
        "edit",
        "Replace text in a file. `oldString` must match in one place only: add neighbouring lines until it \
         does, or set `replaceAll`. Line endings are kept for you. If the file has changed since you read it, \
         read it again first.",
    )
}

pub fn write_spec() -> ToolSpec {
    crate::spec::<WriteInput>(
        "write",
        "Create a file, with any missing folders, or replace all of its content. To change part of a file, use \
         edit.",
    )
}

pub fn plan_edit(toolbox: &Toolbox, input: &EditInput) -> Result<Plan<Changes>, ToolError> {
    let place = toolbox.find(&input.file_path);
    let mut draft = Draft::new(toolbox, vec![place.clone()], Style::Edit)?;
    let outcome = draft.update(&place, |content| edited(content, input).map(Some));
    Ok(draft.plan(outcome))
}

pub fn plan_write(toolbox: &Toolbox, input: &WriteInput) -> Result<Plan<Changes>, ToolError> {
    let place = toolbox.find(&input.file_path);
    let mut draft = Draft::new(toolbox, vec![place.clone()], Style::Write)?;
    let outcome = draft.update(&place, |content| overwritten(content, &input.content).map(Some));
    Ok(draft.plan(outcome))
}

/// `text` in the style of the file that it replaces.
pub fn overwritten(content: Option<&[u8]>, text: &str) -> io::Result<Vec<u8>> {
    let Some(content) = content else { return Ok(text.into()) };
    let document = Document::new(content)?;
    if !document.text.contains('\n') && text.contains("\r\n") {
        // The file has no line ending to keep, so the text's own stand.
        let bom = if content.starts_with(BOM.as_bytes()) && !text.starts_with(BOM) { BOM } else { "" };
        return Ok([bom, text].concat().into());
    }
    document.apply(vec![Splice { range: 0..document.text.len(), text: normalize(text) }])
}

fn edited(content: Option<&[u8]>, input: &EditInput) -> io::Result<Vec<u8>> {
    let (old, new) = (normalize(&input.old_string), normalize(&input.new_string));
    if old == new {
        return Err(io::Error::other("oldString and newString are the same"));
    }
    let document = Document::new(content.unwrap_or_default())?;
    if old.is_empty() && document.text.is_empty() {
        return overwritten(content, &input.new_string);
    }
    if content.is_none() {
        return Err(io::Error::other("it does not exist; create it with write"));
    }
    if old.is_empty() {
        return Err(io::Error::other("oldString is empty; quote the text to replace, or use write"));
    }
    let all = input.replace_all.unwrap_or(false);
    let mut splices = exact(&document.text, &old, &new, all)?;
    if splices.is_empty() {
        splices = tolerant(&document.text, &old, &new, all)?;
    }
    document.apply(splices)
}

fn exact(text: &str, old: &str, new: &str, all: bool) -> io::Result<Vec<Splice>> {
    let mut found: Vec<usize> =
        text.match_indices(old).map(|(at, _)| at).take(MAX_REPLACEMENTS + 1).collect();
    if !all && let [only] = found[..] {
        // A second occurrence may overlap the first.
        let after = text.ceil_char_boundary(only + 1);
        if let Some(at) = text[after..].find(old) {
            found.push(after + at);
        }
    }
    if !all && found.len() > 1 {
        return Err(ambiguous(found.iter().map(|&at| text[..at].matches('\n').count())));
    }
    require_few(found.len(), new)?;
    Ok(found.into_iter().map(|at| Splice { range: at..at + old.len(), text: new.to_owned() }).collect())
}

fn tolerant(text: &str, old: &str, new: &str, all: bool) -> io::Result<Vec<Splice>> {
    let file = Lines::new(text);
    let old_lines: Vec<&str> = old.split_terminator('\n').collect();
    let new_lines: Vec<&str> =
        if old.ends_with('\n') { new.split_terminator('\n').collect() } else { new.split('\n').collect() };
    let found = if old.trim().is_empty() { Vec::new() } else { file.find(&old_lines, 0) };
    if found.is_empty() {
        return Err(not_found(&file, &old_lines));
    }
    let overlap = found.array_windows().any(|[first, second]| first + old_lines.len() > *second);
    if found.len() > 1 && (!all || overlap) {
        return Err(ambiguous(found.into_iter()));
    }
    require_few(found.len(), new)?;
    let mut splices = Vec::new();
    for start in found {
        let Some(splice) = file.replace(start, &old_lines, &new_lines) else {
            let line = start + 1;
            return Err(io::Error::other(format!(
                "oldString is indented differently at line {line}; quote it exactly"
            )));
        };
        splices.push(splice);
    }
    Ok(splices)
}

fn require_few(replacements: usize, new: &str) -> io::Result<()> {
    if replacements > MAX_REPLACEMENTS {
        return Err(io::Error::other("there are more than 100,000 occurrences; use bash"));
    }
    if replacements.saturating_mul(new.len()) > MAX_FILE { Err(too_large()) } else { Ok(()) }
}

/// The numbers of the first few of `lines`, which count from 0.
pub fn line_numbers(lines: impl Iterator<Item = usize>) -> String {
    lines.take(5).map(|line| (line + 1).to_string()).collect::<Vec<_>>().join(", ")
}

fn ambiguous(lines: impl Iterator<Item = usize>) -> io::Error {
    io::Error::other(format!(
        "oldString matches in several places, such as lines {}. Add neighbouring lines, or set replaceAll",
        line_numbers(lines)
    ))
}

/// Shows where the quote most probably belongs, which often saves reading the file again.
fn not_found(file: &Lines<'_>, old: &[&str]) -> io::Error {
    let mut telling = old.iter().enumerate().filter(|(_, line)| line.trim().len() > 3).take(5);
    let start = telling.find_map(|(index, line)| match file.find(&[line], 0)[..] {
        [only] => Some(only.saturating_sub(index)),
        _ => None,
    });
    let Some(start) = start else {
        return io::Error::other("oldString was not found. Read the file and quote it exactly");
    };
    let shown = file.lines.iter().zip(1..).skip(start).take(old.len().min(20));
    let shown: String = shown.map(|(line, number)| format!("{number}: {}\n", clip(line, 300))).collect();
    io::Error::other(format!("oldString was not found. The nearest text is:\n{shown}Quote it exactly"))
}
