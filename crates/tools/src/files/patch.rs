//! The `apply_patch` tool, in the format that OpenAI's models are trained on.

use std::io;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{Changes, Draft, Style};
use super::document::{BOM, Document, normalize};
use super::edit::{line_numbers, overwritten};
use super::matcher::{Lines, joined};
use crate::call::Plan;
use crate::limits::clip;
use crate::paths::Place;
use crate::{ToolError, Toolbox};

const MOVE_TO: &str = "*** Move to:";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    patch_text: String,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "apply_patch",
        "Add, change, move and delete files. Either the whole patch applies or none of it.\n\n\
         *** Begin Patch\n*** Add File: new.txt\n+each line\n*** Update File: old.py\n\
         *** Move to: renamed.py\n@@ def heading():\n unchanged\n-removed\n+added\n\
         *** Delete File: gone.txt\n*** End Patch\n\n\
         `Move to` is optional. Start each hunk with `@@`, in the file's order. Give three unchanged lines around \
         a change, and if that fits several places, put the enclosing function's line after `@@`.",
    )
}

enum Operation<'a> {
    Add(Vec<&'a str>),
    Delete,
    Update { move_to: Option<&'a str>, hunks: Vec<Hunk<'a>> },
}

#[derive(Default)]
struct Hunk<'a> {
    /// Lines that come before it, outermost first.
    headings: Vec<&'a str>,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    at_end: bool,
}

pub fn plan(toolbox: &Toolbox, input: &Input) -> Result<Plan<Changes>, ToolError> {
    let text = normalize(&input.patch_text);
    let files =
        parse(&text).map_err(|cause| ToolError::failed(format!("The patch is not valid: {cause}.")))?;
    let mut places = Vec::new();
    for (path, operation) in &files {
        places.push(toolbox.find(path));
        if let Operation::Update { move_to: Some(target), .. } = operation {
            places.push(destination(toolbox, target));
        }
    }
    let mut draft = Draft::new(toolbox, places, Style::Patch)?;
    let outcome = apply(toolbox, &files, &mut draft);
    Ok(draft.plan(outcome))
}

fn apply(toolbox: &Toolbox, files: &[(&str, Operation<'_>)], draft: &mut Draft<'_>) -> Result<(), ToolError> {
    let missing = || io::Error::other("it does not exist");
    for (path, operation) in files {
        let place = toolbox.find(path);
        match operation {
            Operation::Add(lines) => {
                draft.update(&place, |old| Ok(Some(overwritten(old, &joined(lines))?)))?
            }
            Operation::Delete => {
                draft.update(&place, |old| if old.is_some() { Ok(None) } else { Err(missing()) })?
            }
            Operation::Update { move_to, hunks } => {
                draft.update(&place, |old| Ok(Some(patched(old.ok_or_else(missing)?, hunks)?)))?;
                if let Some(target) = move_to {
                    draft.rename(&place, &destination(toolbox, target))?;
                }
            }
        }
    }
    Ok(())
}

/// The new name is taken as it is typed, since a move may be meant to rid a name of an invisible character.
fn destination(toolbox: &Toolbox, path: &str) -> Place {
    match path.rsplit_once('/') {
        Some((folder, name)) => Place::of(&toolbox.find(&format!("{folder}/")).real.join(name)),
        None => toolbox.place(path),
    }
}

/// Text around the markers, such as a code fence, is ignored.
fn parse(text: &str) -> Result<Vec<(&str, Operation<'_>)>, String> {
    let mut lines = text.split('\n').zip(1..);
    lines.find(|(line, _)| line.trim() == "*** Begin Patch").ok_or("`*** Begin Patch` is missing")?;
    let mut body: Vec<(&str, usize)> = lines.collect();
    let end = body.iter().rposition(|(line, _)| line.trim() == "*** End Patch");
    body.truncate(end.ok_or("`*** End Patch` is missing")?);
    let mut files = Vec::new();
    for section in body.chunk_by(|_, (line, _)| header(line).is_none()) {
        // Blank lines between files are layout.
        let length = section.iter().rposition(|(line, _)| !line.is_empty()).map_or(0, |last| last + 1);
        let [(first, number), rest @ ..] = &section[..length] else { continue };
        let (path, mut operation) =
            header(first).ok_or_else(|| unexpected(first, *number, "a file's header"))?;
        for &(line, number) in rest {
            operation.take(line).map_err(|wanted| unexpected(line, number, wanted))?;
        }
        if matches!(&operation, Operation::Update { move_to: None, hunks } if hunks.iter().all(Hunk::is_empty))
        {
            return Err(format!("the update of {path} has no changes"));
        }
        files.push((path, operation));
    }
    if files.is_empty() { Err("it names no file".to_owned()) } else { Ok(files) }
}

/// Each file that a patch names, whether or not the patch is valid.
pub fn patched_files(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_start).filter_map(|line| match header(line) {
        Some((path, _)) => Some(path),
        None => line.strip_prefix(MOVE_TO).map(str::trim),
    })
}

fn unexpected(line: &str, number: usize, wanted: &str) -> String {
    format!("line {number} should be {wanted}, but is `{}`", clip(line, 200))
}

fn header(line: &str) -> Option<(&str, Operation<'_>)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(" File:")?;
    let operation = match verb {
        "Add" => Operation::Add(Vec::new()),
        "Delete" => Operation::Delete,
        "Update" => Operation::Update { move_to: None, hunks: Vec::new() },
        _ => return None,
    };
    Some((path.trim(), operation))
}

impl<'a> Operation<'a> {
    /// Adds a line of the patch, or says what was expected instead.
    fn take(&mut self, line: &'a str) -> Result<(), &'static str> {
        match self {
            Self::Add(lines) if line.is_empty() => lines.push(line),
            Self::Add(lines) => lines.push(line.strip_prefix('+').ok_or("a line that starts with `+`")?),
            Self::Delete => return Err("a file's header"),
            Self::Update { move_to, hunks } => match line.strip_prefix(MOVE_TO) {
                Some(target) => *move_to = Some(target.trim()),
                None => {
                    let is_open = |hunk: &mut Hunk<'_>| hunk.is_empty() || !line.starts_with("@@");
                    let mut hunk = hunks.pop_if(is_open).unwrap_or_default();
                    hunk.take(line)?;
                    hunks.push(hunk);
                }
            },
        }
        Ok(())
    }
}

impl<'a> Hunk<'a> {
    fn is_empty(&self) -> bool {
        self.old.is_empty() && self.new.is_empty()
    }

    fn take(&mut self, line: &'a str) -> Result<(), &'static str> {
        // An empty line is an unchanged one that has lost its space.
        let marked = if line.is_empty() { " " } else { line };
        match marked.split_at_checked(1).unwrap_or_default() {
            (" ", text) => {
                self.old.push(text);
                self.new.push(text);
            }
            ("-", text) => self.old.push(text),
            ("+", text) => self.new.push(text),
            ("@", rest) if rest.starts_with('@') => {
                // The line numbers of a unified diff say nothing reliable.
                let heading = rest[1..].trim();
                if !heading.is_empty() && !rest.starts_with("@ -") {
                    self.headings.push(heading);
                }
            }
            _ if line.trim_end() == "*** End of File" => self.at_end = true,
            _ => return Err("a line that starts with a space, `-`, `+` or `@@`"),
        }
        Ok(())
    }

    /// The line where it starts, which is not before `from`.
    fn locate(&self, file: &Lines<'_>, mut from: usize) -> Result<usize, String> {
        for heading in &self.headings {
            let find = |alike: fn(&str, &str) -> bool, start: usize| {
                file.lines
                    .iter()
                    .skip(start)
                    .position(|line| alike(line.trim(), heading))
                    .map(|at| start + at)
            };
            // Several hunks of one function may each name it, so the heading can lie behind.
            let found = find(|line, heading| line == heading, from)
                .or_else(|| find(|line, heading| line.starts_with(heading), from))
                .or_else(|| find(|line, heading| line.starts_with(heading), 0));
            from =
                from.max(found.ok_or_else(|| format!("has the heading `{heading}`, which was not found"))?);
        }
        if self.old.is_empty() {
            let at_end = self.at_end || self.headings.is_empty();
            return Ok(if at_end { file.lines.len() } else { file.lines.len().min(from + 1) });
        }
        if self.at_end {
            from = from.max(file.lines.len().saturating_sub(self.old.len()));
        }
        match file.find(&self.old, from)[..] {
            [] => Err(format!(
                "was not found. It expects:\n{}Read the file again",
                clip(&joined(&self.old), 2000)
            )),
            [first, ref others @ ..] if others.is_empty() || !self.headings.is_empty() => Ok(first),
            ref several => Err(format!(
                "fits several places, such as lines {}. Give more unchanged lines, or a heading after `@@`",
                line_numbers(several.iter().copied())
            )),
        }
    }
}

fn patched(content: &[u8], hunks: &[Hunk<'_>]) -> io::Result<Vec<u8>> {
    if hunks.is_empty() {
        return Ok(content.to_vec());
    }
    if !content.ends_with(b"\n") && !content.is_empty() && content != BOM.as_bytes() {
        // Hunks deal in whole lines, so a last line without an ending borrows one.
        let ending: &[u8] = if memchr::memmem::find(content, b"\r\n").is_some() { b"\r\n" } else { b"\n" };
        let result = patched(&[content, ending].concat(), hunks)?;
        return Ok(result.strip_suffix(ending).or(result.strip_suffix(b"\n")).unwrap_or(&result).to_vec());
    }
    let document = Document::new(content)?;
    let file = Lines::new(&document.text);
    let (mut splices, mut from) = (Vec::new(), 0);
    for (hunk, number) in hunks.iter().filter(|hunk| !hunk.is_empty()).zip(1..) {
        let failed = |cause: &str| io::Error::other(format!("hunk {number} {cause}"));
        let start = hunk.locate(&file, from).map_err(|cause| failed(&cause))?;
        let splice = file.replace(start, &hunk.old, &hunk.new);
        splices
            .push(splice.ok_or_else(|| failed("is indented differently from the file; quote it exactly"))?);
        from = start + hunk.old.len();
    }
    document.apply(splices)
}
