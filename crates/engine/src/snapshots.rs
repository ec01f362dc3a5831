//! The project's files before and after a turn, and undo, redo and diffs on top of them.

use std::sync::Arc;

use counsel_advisor::checkpoint;
use counsel_api::{Error, Event, FileDiff, FileStatus, Notice, Result};
use counsel_config::Config;
use counsel_session::{Answer, Body, Log, Pos, Snapshot, undo};
use counsel_tools::snapshot::{self, FileChange, Snapshots};

use crate::journal::Journal;
use crate::project::Project;
use crate::turn::Turn;
use crate::{Attendance, Flow, broken, refused, sessions};

/// The files as they were before the turn first changed any.
#[derive(Default)]
pub enum Baseline {
    #[default]
    NotTaken,
    Taken(String),
    Unavailable,
}

fn snapshots(config: &Config) -> Snapshots {
    Snapshots::new(&config.environment.data_dir(), &config.root, Some(config.environment.home()))
}

impl Turn {
    /// A project's first snapshot is by far its slowest, so where someone waits, it is made while the model thinks.
    pub fn warm_snapshots(&self) {
        let (project, config) = (self.project(), &self.lineup.config);
        if config.snapshot && project.options.attendance == Attendance::Attended {
            let snapshots = snapshots(config);
            project.warmed.call_once(|| drop(tokio::spawn(async move { snapshots.take().await })));
        }
    }

    /// Called before anything that can change files. Only the turn's first call has work to do.
    pub async fn open_snapshot(&self) -> Flow {
        let mut baseline = self.family.baseline.lock().await;
        if !self.lineup.config.snapshot || !matches!(*baseline, Baseline::NotTaken) {
            return Ok(());
        }
        let snapshots = snapshots(&self.lineup.config);
        let taken = self.cancel.run_until_cancelled(snapshots.take()).await;
        *baseline = match taken.ok_or(counsel_session::Outcome::Cancelled)? {
            Ok(tree) => {
                self.family.root.append(Body::Snapshot(Snapshot::Before(tree.clone())))?;
                Baseline::Taken(tree)
            }
            Err(error) => {
                self.notify_once(Notice::warning(format!("Undo will not restore files: {error}")));
                Baseline::Unavailable
            }
        };
        Ok(())
    }

    pub async fn close_snapshot(&self) -> Flow {
        let baseline = std::mem::take(&mut *self.family.baseline.lock().await);
        if !matches!(baseline, Baseline::Taken(_)) {
            return Ok(());
        }
        match snapshots(&self.lineup.config).take().await {
            Ok(tree) => drop(self.family.root.append(Body::Snapshot(Snapshot::After(tree)))?),
            Err(error) => {
                self.notify_once(Notice::warning(format!("The turn's changes were not recorded: {error}")))
            }
        }
        Ok(())
    }

    /// What the turn has changed so far. Without snapshots, and in a subagent, that is what its edits did.
    pub async fn turn_diff(&self) -> String {
        if let (0, Baseline::Taken(before)) = (self.lineup.depth, &*self.family.baseline.lock().await) {
            let snapshots = snapshots(&self.lineup.config);
            if let Ok(diff) = async { snapshots.unified(before, &snapshots.take().await?).await }.await {
                return diff;
            }
        }
        self.journal
            .read(|log| checkpoint::edits(log).filter_map(|end| end.metadata["diff"].as_str()).collect())
    }
}

/// Goes back to before a message, or one turn further back.
pub async fn revert(project: &Arc<Project>, id: &str, message: Option<&str>) -> Result<()> {
    let journal = sessions::take_idle(project, id)?;
    let to = journal.read(|log| match message {
        Some(message) => undo::prompt_of(log, message).ok_or_else(|| sessions::no_message(message)),
        None => {
            let earlier =
                undo::points(log).into_iter().rfind(|&point| log.entrance(point) < hidden_from(log));
            earlier.ok_or_else(|| refused("There is nothing to undo."))
        }
    })?;
    move_to(&journal, Some(to)).await
}

pub async fn unrevert(project: &Arc<Project>, id: &str, all: bool) -> Result<()> {
    let journal = sessions::take_idle(project, id)?;
    let Some(from) = journal.read(Log::revert) else {
        return if all { Ok(()) } else { Err(refused("There is nothing to redo.")) };
    };
    let next =
        journal.read(|log| undo::points(log).into_iter().find(|&point| !all && log.entrance(point) > from));
    move_to(&journal, next).await
}

fn hidden_from(log: &Log) -> Pos {
    log.revert().unwrap_or(log.len())
}

/// The files move first. If that fails the log is as it was, and trying again does no harm.
async fn move_to(journal: &Journal, to: Option<Pos>) -> Result<()> {
    let snapshots = snapshots(&journal.project.config());
    if journal.read(undo::changes).last().is_some_and(|change| change.after.is_none()) {
        journal.record(vec![Body::Snapshot(Snapshot::After(snapshots.take().await.map_err(broken)?))])?;
    }
    let (old, new, mut changes) = journal
        .read(|log| (hidden_from(log), to.map_or(log.len(), |to| log.entrance(to)), undo::changes(log)));
    changes.retain(|change| (old.min(new)..old.max(new)).contains(&change.pos));
    if new < old {
        changes.reverse();
    }
    for change in changes {
        let (before, after) = (&change.before, change.after.as_ref().unwrap_or(&change.before));
        let (from, to) = if new < old { (after, before) } else { (before, after) };
        for kept in snapshots.restore(from, to).await.map_err(broken)?.kept {
            journal.notify(Notice::warning(format!("{} is left as it is: {}.", kept.path, kept.reason)));
        }
    }
    let asks: Vec<_> =
        journal.read(|log| log.open_asks().into_iter().map(|(pos, ask)| (pos, ask.id.clone())).collect());
    let dismissed = asks.iter().map(|&(ask, _)| Body::Answer(Answer { ask, text: None }));
    journal.record(dismissed.chain([Body::Revert { to }]).collect())?;
    asks.iter().for_each(|(_, ask)| journal.project.announce_answers(journal.id(), ask, None));
    let todos = journal.read(counsel_api::project::todos);
    journal.project.send(Event::TodoUpdated { session_id: journal.id().to_owned(), todos });
    Ok(())
}

/// From the session's first snapshot to its last, for the files that its turns changed.
pub async fn diff(project: &Project, id: &str, message: Option<&str>) -> Result<Vec<FileDiff>> {
    let log = sessions::log(project, id)?;
    let span = match message {
        Some(message) => {
            let prompt = undo::prompt_of(&log, message).ok_or_else(|| sessions::no_message(message))?;
            log.entrance(prompt)..undo::turn_end(&log, prompt)
        }
        None => 0..hidden_from(&log),
    };
    let snapshots = snapshots(&project.config());
    let failed = |error: snapshot::Error| Error::internal(error.to_string());
    let (mut whole, mut touched) = (None, Vec::new());
    for change in undo::changes(&log).into_iter().filter(|change| span.contains(&change.pos)) {
        let after = match change.after {
            Some(after) => after,
            None => snapshots.take().await.map_err(failed)?,
        };
        touched.extend(
            snapshots
                .changes(&change.before, &after)
                .await
                .map_err(failed)?
                .into_iter()
                .map(|file| file.path),
        );
        whole = Some((whole.map_or(change.before, |(first, _)| first), after));
    }
    let Some((first, last)) = whole else { return Ok(Vec::new()) };
    touched.sort();
    let files = snapshots.changes(&first, &last).await.map_err(failed)?.into_iter();
    Ok(files.filter(|file| touched.binary_search(&file.path).is_ok()).map(file_diff).collect())
}

fn file_diff(change: FileChange) -> FileDiff {
    let status = match change.status {
        snapshot::FileStatus::Added => FileStatus::Added,
        snapshot::FileStatus::Deleted => FileStatus::Deleted,
        snapshot::FileStatus::Modified => FileStatus::Modified,
    };
    FileDiff {
        file: change.path,
        patch: change.patch,
        additions: change.additions,
        deletions: change.deletions,
        status,
    }
}
