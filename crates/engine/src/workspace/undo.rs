//! Undo, redo and diffs. They cover what the session's calls changed, and nobody else's work.

use std::collections::BTreeSet;
use std::ops::Range;

use counsel_api::{FileDiff, FileStatus, Notice};
use counsel_config::Config;
use counsel_session::undo::{self, Change, Changes};
use counsel_session::{Answer, Body, Log, Pos};
use counsel_tools::snapshot::{self, FileChange, Snapshots};

use super::listings::no_message;
use crate::error::{Error, Result};
use crate::lineup::{ReadFilter, Rules};
use crate::sessions::{Journal, Sessions, snapshots};

/// The most files that one notice names.
const MOST_NAMED: usize = 10;

/// Goes back to before a message, or one turn further back.
pub async fn revert(sessions: &Sessions, id: &str, message: Option<&str>) -> Result<()> {
    let handle = sessions.handle(id);
    let _door = handle.hold().await;
    let journal = sessions.take_idle(&handle)?;
    let to = journal.read(|log| match message {
        Some(message) => undo::prompt_of(log, message).ok_or_else(|| no_message(message)),
        None => {
            let earlier =
                undo::points(log).into_iter().rfind(|&point| log.entrance(point) < hidden_from(log));
            earlier.ok_or_else(|| Error::invalid("There is nothing to undo."))
        }
    })?;
    move_to(&journal, &sessions.config.latest(), Some(to)).await
}

pub async fn unrevert(sessions: &Sessions, id: &str, all: bool) -> Result<()> {
    let handle = sessions.handle(id);
    let _door = handle.hold().await;
    let journal = sessions.take_idle(&handle)?;
    let Some(from) = journal.read(Log::revert) else {
        return if all { Ok(()) } else { Err(Error::invalid("There is nothing to redo.")) };
    };
    let next = journal.read(|log| undo::points(log).into_iter().find(|&point| log.entrance(point) > from));
    move_to(&journal, &sessions.config.latest(), if all { None } else { next }).await
}

fn hidden_from(log: &Log) -> Pos {
    log.revert().unwrap_or(log.len())
}

/// The files move first. If that fails the log is as it was, and trying again does no harm.
async fn move_to(journal: &Journal, config: &Config, to: Option<Pos>) -> Result<()> {
    let snapshots = snapshots(config);
    let old = journal.read(hidden_from);
    let new = journal.read(|log| to.map_or(log.len(), |to| log.entrance(to)));
    let changes = journal.read(|log| undo::changes(log, old.min(new)..old.max(new)));
    let mut restored = BTreeSet::new();
    if new < old {
        for Change { before, after, .. } in changes.recorded.iter().rev() {
            restored.extend(restore(journal, &snapshots, after, before).await?);
        }
        warn_of_the_unrecorded(journal, config, &changes).await;
    } else {
        for Change { before, after, .. } in &changes.recorded {
            restored.extend(restore(journal, &snapshots, before, after).await?);
        }
    }
    if !restored.is_empty() {
        let paths: Vec<String> = restored.into_iter().collect();
        journal.notify(Notice::info(format!("Files restored: {}.", first_few(&paths))));
    }

    let asks: Vec<(Pos, String)> =
        journal.read(|log| log.open_asks().into_iter().map(|(pos, ask)| (pos, ask.id.clone())).collect());
    let dismissed = asks.iter().map(|&(ask, _)| Body::Answer(Answer { ask, text: None }));
    journal.append_all(dismissed.chain([Body::Revert { to }]).collect())?;
    for (_, ask) in &asks {
        journal.clients.announce_answers(journal.id(), ask, None);
    }
    journal.announce_todos();
    Ok(())
}

/// Returns the paths that it restored.
async fn restore(journal: &Journal, snapshots: &Snapshots, from: &str, to: &str) -> Result<Vec<String>> {
    let outcome = snapshots.restore(from, to).await.map_err(Error::internal)?;
    for kept in outcome.kept {
        journal.notify(Notice::warning(format!("{} is left as it is: {}.", kept.path, kept.reason)));
    }
    Ok(outcome.restored)
}

fn first_few(paths: &[String]) -> String {
    let more = if paths.len() > MOST_NAMED { ", and more" } else { "" };
    paths[..paths.len().min(MOST_NAMED)].join(", ") + more
}

/// Of a call that a crash cut short, nobody can tell its changes from those made since.
async fn warn_of_the_unrecorded(journal: &Journal, config: &Config, changes: &Changes) {
    if changes.missed && config.snapshot {
        journal.notify(Notice::warning(
            "Some calls ran with no snapshot, so what they changed is left as it is.",
        ));
    }
    let Some(before) = changes.unfinished.first() else { return };
    let mut text = "A crash cut a call short, so what that call changed is left as it is.".to_owned();
    let paths = changed_since(&snapshots(config), before).await.unwrap_or_default();
    if !paths.is_empty() {
        text.push_str(&format!(" It, or someone after it, changed {}.", first_few(&paths)));
    }
    journal.notify(Notice::warning(text));
}

async fn changed_since(
    snapshots: &Snapshots,
    tree: &str,
) -> std::result::Result<Vec<String>, snapshot::Error> {
    let changes = snapshots.changes(tree, &snapshots.take().await?).await?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}

/// What the session's turns changed, or the turn of one message. A file that the read rules hide has no patch.
pub async fn diff(sessions: &Sessions, id: &str, message: Option<&str>) -> Result<Vec<FileDiff>> {
    let changes = sessions.read(id, |log| span_of(log, message).map(|span| undo::changes(log, span)))??;
    if changes.recorded.is_empty() {
        return Ok(Vec::new());
    }
    let config = sessions.config.latest();
    let files = snapshots(&config).net_changes(&changes.spans()).await.map_err(Error::internal)?;
    let filter = read_filter(sessions, &config, id)?;
    Ok(files.into_iter().map(|file| file_diff(file, &filter)).collect())
}

fn span_of(log: &Log, message: Option<&str>) -> Result<Range<Pos>> {
    let Some(message) = message else { return Ok(0..hidden_from(log)) };
    let prompt = undo::prompt_of(log, message).ok_or_else(|| no_message(message))?;
    Ok(log.entrance(prompt)..undo::turn_end(log, prompt))
}

/// By the rules of the agent that ran the session last.
fn read_filter(sessions: &Sessions, config: &Config, id: &str) -> Result<ReadFilter> {
    let stored = sessions.storage.session(id)?;
    let last = stored.summary.agent.as_ref().and_then(|name| config.agent(name));
    let Some(agent) = last.or(config.agent(&config.default_agent)) else {
        return Ok(ReadFilter::strict(&[&[]]));
    };
    Ok(ReadFilter::by_name(&[&Rules::new(config, agent, &stored.header, &[], None).own]))
}

fn file_diff(change: FileChange, filter: &ReadFilter) -> FileDiff {
    let status = match change.status {
        snapshot::FileStatus::Added => FileStatus::Added,
        snapshot::FileStatus::Deleted => FileStatus::Deleted,
        snapshot::FileStatus::Modified => FileStatus::Modified,
    };
    let patch = if filter.allows(&change.path) { change.patch } else { String::new() };
    FileDiff { file: change.path, patch, additions: change.additions, deletions: change.deletions, status }
}
