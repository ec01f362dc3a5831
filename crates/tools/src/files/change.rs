//! What the tools that write have in common: new content is drafted in memory, shown as a diff, and committed.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use counsel_session::FileStamp;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::commit::{Change, cannot_change, commit};
use super::cuts::require_no_new_notice;
use super::document::require_small;
use super::{MAX_FILE, load, load_existing, metadata, stamp};
use crate::call::{Plan, blocking};
use crate::formatter;
use crate::paths::{Place, distinct};
use crate::{Need, Output, Seen, ToolError, Toolbox};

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
    places: Vec<Place>,
    style: Style,
    /// The files as they were when drafted.
    bases: Vec<FileStamp>,
    drafted: Result<Vec<Change>, ToolError>,
    /// A failure tells something of a file's content, so for a guarded file it waits for the permission.
    guarded: bool,
    metadata: Value,
}

impl<'a> Draft<'a> {
    /// `places` are all the files that the call names.
    pub fn new(toolbox: &'a Toolbox, places: Vec<Place>, style: Style) -> Result<Self, ToolError> {
        toolbox.view().check_writable(places.iter().map(|place| place.real.as_path()))?;
        Ok(Self { toolbox, places, style, changes: Vec::new() })
    }

    /// Gives `update` the file's content so far, and takes its new content. `None` is a file that is absent.
    pub fn update(
        &mut self,
        place: &Place,
        update: impl FnOnce(Option<&[u8]>) -> io::Result<Option<Vec<u8>>>,
    ) -> Result<(), ToolError> {
        self.try_update(place, update).map_err(|error| cannot_change(&place.named, error))
    }

    fn try_update(
        &mut self,
        place: &Place,
        update: impl FnOnce(Option<&[u8]>) -> io::Result<Option<Vec<u8>>>,
    ) -> io::Result<()> {
        let change = self.change(&place.real)?;
        let updated = update(change.after.as_deref())?;
        match &updated {
            Some(content) => {
                require_small(content)?;
                require_no_new_notice(change.after.as_deref().unwrap_or_default(), content)?;
            }
            None if place.named != place.real => return Err(io::Error::other("it is a symlink; use bash")),
            None => {}
        }
        change.after = updated;
        Ok(())
    }

    pub fn rename(&mut self, from: &Place, to: &Place) -> Result<(), ToolError> {
        let mut content = None;
        self.update(from, |old| {
            content = old.map(<[u8]>::to_vec);
            Ok(None)
        })?;
        let target = self.change(&to.real).map_err(|error| cannot_change(&to.named, error))?;
        if target.after.is_some() {
            return Err(cannot_change(&to.named, "it exists already"));
        }
        target.after = content;
        target.like = from.real.clone();
        Ok(())
    }

    fn change(&mut self, path: &Path) -> io::Result<&mut Change> {
        if let Some(index) = self.changes.iter().position(|change| change.path == path) {
            return Ok(&mut self.changes[index]);
        }
        let held: usize = self.changes.iter().flat_map(|change| &change.before).map(Vec::len).sum();
        if held > MAX_FILE {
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
        let metadata = describe(toolbox, &changes, style, &[]);
        let asked = json!({ "filepath": filepath, "diff": metadata["diff"] });
        let secrets = places.iter().filter(|place| style != Style::Write && place.is_secret());
        let mut needs = vec![toolbox.external(&places), toolbox.need("read", secrets)];
        let guarded = needs.iter().any(Option::is_some);
        needs.push(toolbox.need("edit", &places).map(|need| Need { metadata: asked, ..need }));
        let changes = Changes { places, style, bases, drafted: outcome.map(|()| changes), guarded, metadata };
        Plan::new(needs, title, changes)
    }
}

fn describe(toolbox: &Toolbox, changes: &[Change], style: Style, hidden: &[&Path]) -> Value {
    match style {
        Style::Patch => metadata::of_patch(toolbox, changes, hidden),
        Style::Edit | Style::Write => metadata::of_one_file(changes.first(), hidden),
    }
}

impl Changes {
    /// Keeps the files that `may_read` refuses out of the result's diffs. Returns the need to read those that the
    /// call would look into, since a match or a move reveals their content.
    pub fn guard_reads(&mut self, toolbox: &Toolbox, may_read: impl Fn(&str) -> bool) -> Option<Need> {
        let is_guarded = |place: &&Place| {
            toolbox
                .need("read", [*place])
                .is_some_and(|need| !need.patterns.iter().all(|name| may_read(name)))
        };
        let guarded: Vec<&Place> = self.places.iter().filter(is_guarded).collect();
        if let Ok(changes) = &self.drafted
            && !guarded.is_empty()
        {
            let hidden: Vec<&Path> = guarded.iter().map(|place| place.real.as_path()).collect();
            self.metadata = describe(toolbox, changes, self.style, &hidden);
        }
        // A secret is among the call's needs already.
        let is_looked_into =
            |place: &&Place| self.style != Style::Write && place.real.exists() && !place.is_secret();
        let need = toolbox.need("read", guarded.into_iter().filter(is_looked_into));
        self.guarded |= need.is_some();
        need
    }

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
        // A job may have turned a folder into a link since the call was prepared.
        toolbox.view().check_writable(changes.iter().map(|change| change.path.as_path()))?;
        let (other_links, changes) = blocking(move || Ok((commit(&changes)?, changes))).await?;
        let mut lines = Vec::new();
        let mut seen = Vec::new();
        for (change, other_links) in changes.iter().zip(other_links) {
            let verb = match (change.kind(), self.style) {
                ("add", _) => "Created",
                ("delete", _) => "Deleted",
                (_, Style::Write) => "Overwrote",
                _ => "Edited",
            };
            lines.push(format!("{verb} {}.", toolbox.label(&change.path)));
            let Some(written) = &change.after else { continue };
            if other_links > 0 {
                lines.push(format!(
                    "It had other hard links ({other_links}). They keep the old content, and are no longer linked to it."
                ));
            }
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
