//! What the tools that write have in common: new content is drafted in memory, shown as a diff, and committed.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use counsel_session::FileStamp;
use serde_json::{Value, json};
use similar::DiffTag;
use tokio_util::sync::CancellationToken;

use super::commit::{Change, commit};
use super::document::{diff_lines, normalize, require_small};
use super::{MAX_FILE, load, load_existing, stamp};
use crate::call::{Plan, blocking};
use crate::formatter;
use crate::limits::clip;
use crate::paths::{Place, distinct};
use crate::{Need, Output, Seen, ToolError, Toolbox};

/// A diff goes into the log and to every client.
const MAX_DIFF: usize = 256 << 10;

/// Which tool reports the change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Edit,
    Write,
    Patch,
}

pub struct Draft<'a> {
    toolbox: &'a Toolbox,
    places: Vec<Place>,
    style: Style,
    changes: Vec<Change>,
}

/// The changes of one call, ready to be made.
pub struct Changes {
    style: Style,
    /// The files as they were when drafted.
    bases: Vec<FileStamp>,
    drafted: Result<Vec<Change>, ToolError>,
    /// A failure tells something of a file's content, so for a guarded file it waits for the permission.
    guarded: bool,
    metadata: Value,
}

pub fn cannot_change(path: &Path, cause: impl std::fmt::Display) -> ToolError {
    ToolError::failed(format!("Cannot change {}: {cause}. Nothing was written.", path.display()))
}

impl<'a> Draft<'a> {
    /// `places` are all the files that the call names.
    pub fn new(toolbox: &'a Toolbox, places: Vec<Place>, style: Style) -> Self {
        Self { toolbox, places, style, changes: Vec::new() }
    }

    /// Gives `update` the file's content so far, and takes its new content. `None` is a file that is absent.
    pub fn update(
        &mut self,
        place: &Place,
        update: impl FnOnce(Option<&[u8]>) -> io::Result<Option<Vec<u8>>>,
    ) -> Result<(), ToolError> {
        let updated = self.change(&place.real).and_then(|change| {
            change.after = update(change.after.as_deref())?;
            match &change.after {
                None if place.named != place.real => Err(io::Error::other("it is a symlink; use bash")),
                content => require_small(content.as_deref().unwrap_or_default()),
            }
        });
        updated.map_err(|error| cannot_change(&place.named, error))
    }

    pub fn rename(&mut self, from: &Place, to: &Place) -> Result<(), ToolError> {
        let mut content = None;
        self.update(from, |old| {
            content = old.map(<[u8]>::to_vec);
            Ok(None)
        })?;
        self.update(to, |old| {
            if old.is_some() { Err(io::Error::other("it exists already")) } else { Ok(content) }
        })?;
        self.change(&to.real).map_err(|error| cannot_change(&to.named, error))?.like = from.real.clone();
        Ok(())
    }

    fn change(&mut self, path: &Path) -> io::Result<&mut Change> {
        if let Some(index) = self.changes.iter().position(|change| change.path == path) {
            return Ok(&mut self.changes[index]);
        }
        if self.changes.iter().filter_map(|change| change.before.as_ref()).map(Vec::len).sum::<usize>()
            > MAX_FILE
        {
            return Err(io::Error::other("the files before it hold over 10 MB; split the patch"));
        }
        let before = load_existing(path)?;
        Ok(self.changes.push_mut(Change {
            path: path.into(),
            like: path.into(),
            after: before.clone(),
            before,
        }))
    }

    pub fn plan(self, outcome: Result<(), ToolError>) -> Plan<Changes> {
        let Self { toolbox, places, style, mut changes } = self;
        let bases =
            changes.iter().filter_map(|change| Some(stamp(&change.path, change.before.as_ref()?))).collect();
        changes.retain(|change| outcome.is_ok() && (change.before.is_some() || change.after.is_some()));
        let title = distinct(places.iter().map(|place| toolbox.label(&place.named))).join(", ");
        let filepath = places.first().map(|place| place.real.to_string_lossy());
        let metadata = describe(toolbox, &changes, style);
        let asked = json!({ "filepath": filepath, "diff": metadata["diff"] });
        let secrets = places.iter().filter(|place| style != Style::Write && place.is_secret());
        let mut needs = vec![toolbox.external(&places), toolbox.need("read", secrets)];
        let guarded = needs.iter().any(Option::is_some);
        needs.push(toolbox.need("edit", &places).map(|need| Need { metadata: asked, ..need }));
        let changes = Changes { style, bases, drafted: outcome.map(|()| changes), guarded, metadata };
        Plan::new(needs, title, changes)
    }
}

/// The metadata from which clients draw the change.
fn describe(toolbox: &Toolbox, changes: &[Change], style: Style) -> Value {
    let diffs: Vec<Value> = changes.iter().map(file_diff).collect();
    let diff: String = diffs.iter().filter_map(|diff| diff["patch"].as_str()).collect();
    let mut metadata = json!({ "diagnostics": {}, "diff": diff, "truncated": false });
    let mut files = changes.iter().zip(diffs);
    if style == Style::Patch {
        let files = files.map(|(change, mut file)| {
            file["filePath"] = file["file"].clone();
            file["relativePath"] = toolbox.label(&change.path).into();
            file["type"] = change.kind().into();
            file
        });
        metadata["files"] = files.collect();
    } else if let Some((change, file)) = files.next() {
        metadata["filepath"] = file["file"].clone();
        metadata["exists"] = change.before.is_some().into();
        metadata["filediff"] = file;
    }
    metadata
}

fn file_diff(change: &Change) -> Value {
    let [before, after] = [&change.before, &change.after].map(|content| {
        let text = content.as_deref().filter(|content| super::require_text(content).is_ok());
        normalize(&String::from_utf8_lossy(text.unwrap_or_default()))
    });
    let diff = diff_lines(&before, &after);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let (additions, deletions) = changed
        .fold((0, 0), |(added, removed), op| (added + op.new_range().len(), removed + op.old_range().len()));
    let file = change.path.to_string_lossy();
    let mut patch = format!("Index: {file}\n{}\n--- {file}\n+++ {file}\n", "=".repeat(67));
    for hunk in diff.unified_diff().iter_hunks() {
        patch += &hunk.to_string();
        if patch.len() > MAX_DIFF {
            patch = format!("{}\n\\ The rest of the diff is left out\n", clip(&patch, MAX_DIFF));
            break;
        }
    }
    json!({ "file": file, "patch": patch, "additions": additions, "deletions": deletions })
}

impl Changes {
    pub fn paths(&self) -> Vec<PathBuf> {
        let Ok(changes) = &self.drafted else { return Vec::new() };
        changes.iter().map(|change| change.path.clone()).collect()
    }

    /// Fails if the call should go no further than being prepared.
    pub fn check(&self, seen: Seen<'_>) -> Result<(), ToolError> {
        let is_stale = |base: &&FileStamp| seen(&base.path).is_some_and(|stamp| stamp != base.stamp);
        if let Some(base) = self.bases.iter().find(is_stale) {
            return Err(cannot_change(base.path.as_ref(), "it has changed since you read it. Read it again"));
        }
        match &self.drafted {
            Err(error) if !self.guarded => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub async fn run(self, toolbox: Arc<Toolbox>, cancel: &CancellationToken) -> Result<Output, ToolError> {
        let changes = self.drafted?;
        let changes = blocking(move || commit(&changes).map(|()| changes)).await?;
        let (mut lines, mut seen) = (Vec::new(), Vec::new());
        for change in &changes {
            let verb = match (change.kind(), self.style) {
                ("add", _) => "Created",
                ("delete", _) => "Deleted",
                (_, Style::Write) => "Overwrote",
                _ => "Edited",
            };
            lines.push(format!("{verb} {}.", toolbox.label(&change.path)));
            let Some(written) = &change.after else { continue };
            let formatted =
                formatter::format(&toolbox.formatters, &change.path, toolbox.site(), cancel).await;
            lines.extend(formatted.remarks);
            let path = change.path.clone();
            let now = if formatted.ran { blocking(move || Ok(load(&path).ok())).await? } else { None };
            if now.as_ref().is_some_and(|now| now != written) {
                lines
                    .push("A formatter then changed it, so its text differs from what you wrote.".to_owned());
            }
            seen.push(stamp(&change.path, now.as_ref().unwrap_or(written)));
        }
        let changed: Vec<PathBuf> = changes.into_iter().map(|change| change.path).collect();
        Ok(Output { text: lines.join("\n"), metadata: self.metadata, seen, changed, ..Output::default() })
    }
}
