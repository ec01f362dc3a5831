//! Records the files around each call that can change them, so that nobody else's work counts as the turn's.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use counsel_api::Notice;
use counsel_config::Config;
use counsel_session::undo::Changes;
use counsel_session::{Body, Pos, Snapshot};
use counsel_tools::snapshot::{self, FileChange, Snapshots};
use tokio_util::sync::CancellationToken;

use super::journal::Journal;
use crate::error::{Abort, Result};
use crate::runtime::unless_cancelled;

pub fn snapshots(config: &Config) -> Snapshots {
    Snapshots::new(&config.environment.data_dir(), &config.root, Some(config.environment.home()))
}

pub struct Recorder {
    /// The root session's, since an undo takes back the work of its subagents too.
    journal: Arc<Journal>,
    /// Absent when config turns snapshots off.
    snapshots: Option<Snapshots>,
    /// The whole project could not be recorded, which this turn does not try again.
    gave_up: AtomicBool,
}

/// A snapshot from before a call, which must be closed after it.
pub struct Opened {
    pos: Pos,
    files: Option<Vec<PathBuf>>,
}

impl Recorder {
    pub(super) fn new(journal: &Arc<Journal>, config: &Config) -> Self {
        let snapshots = if config.snapshot { Some(snapshots(config)) } else { None };
        Self { journal: journal.clone(), snapshots, gave_up: AtomicBool::new(false) }
    }

    /// `files` are those that the call can change; `None` means any.
    pub async fn open(
        &self,
        files: Option<Vec<PathBuf>>,
        cancel: &CancellationToken,
    ) -> std::result::Result<Option<Opened>, Abort> {
        let Some(tree) = unless_cancelled(cancel, self.take(files.as_deref())).await? else {
            self.journal.append(Body::Snapshot(Snapshot::Missed))?;
            return Ok(None);
        };
        let pos = self.journal.append(Body::Snapshot(Snapshot::Opened(tree)))?;
        Ok(Some(Opened { pos, files }))
    }

    pub async fn close(&self, opened: Opened) -> Result<()> {
        let snapshot = match self.take(opened.files.as_deref()).await {
            Some(tree) => Snapshot::Closed { opened: opened.pos, tree },
            None => Snapshot::Missed,
        };
        self.journal.append(Body::Snapshot(snapshot))?;
        Ok(())
    }

    /// The tree of these files, or of all, if it can be had. The user is told why not.
    pub async fn take(&self, files: Option<&[PathBuf]>) -> Option<String> {
        let snapshots = self.snapshots.as_ref()?;
        let taken: std::result::Result<String, snapshot::Error> = match files {
            Some(files) => snapshots.take_files(files).await,
            None if self.gave_up.load(Ordering::Relaxed) => return None,
            None => snapshots.take().await,
        };
        match taken {
            Ok(tree) => Some(tree),
            Err(error) => {
                self.gave_up.fetch_or(files.is_none(), Ordering::Relaxed);
                self.journal.notify_once(Notice::warning(format!("Undo will not restore files: {error}")));
                None
            }
        }
    }

    /// What `changes` come to, file by file. `None` if they are not all recorded.
    pub async fn net_changes(&self, changes: &Changes) -> Option<Vec<FileChange>> {
        if changes.missed {
            return None;
        }
        if changes.recorded.is_empty() {
            return Some(Vec::new());
        }
        self.snapshots.as_ref()?.net_changes(&changes.spans()).await.ok()
    }

    /// Whether any file now differs from the snapshot `tree`. If nobody can tell, it may.
    pub async fn changed_since(&self, tree: &str) -> bool {
        let (Some(snapshots), Some(now)) = (&self.snapshots, self.take(None).await) else { return true };
        now != tree && !snapshots.changes(tree, &now).await.is_ok_and(|changes| changes.is_empty())
    }
}
