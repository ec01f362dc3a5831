//! The sessions that have a turn under way.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard};

use counsel_api::{Event, Notice, SessionStatus, ids};
use counsel_session::{Outcome, recovery};
use futures_util::FutureExt;
use indexmap::IndexMap;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::journal::Journal;
use crate::turn::{Job, Turn};
use crate::{failed, lock};

const UNANSWERED: &str = "The turn ended before what you queued was answered. It goes with your next prompt.";

/// A prompt joins a turn, and a turn ends, under one lock, so that no prompt is left behind.
#[derive(Default)]
pub struct Running(Mutex<Turns>);

pub type Turns = HashMap<String, Active>;

pub struct Active {
    pub journal: Arc<Journal>,
    pub cancel: CancellationToken,
    status: SessionStatus,
    watchers: Vec<Box<dyn FnOnce(Outcome) + Send>>,
}

impl Active {
    /// Resolves when the turn is closed.
    pub fn watch<T: From<Outcome> + Send + 'static>(&mut self) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        self.watchers.push(Box::new(move |outcome| drop(sender.send(outcome.into()))));
        receiver
    }
}

impl Running {
    pub fn lock(&self) -> MutexGuard<'_, Turns> {
        lock(&self.0)
    }

    pub fn statuses(&self) -> IndexMap<String, SessionStatus> {
        self.lock().iter().map(|(id, active)| (id.clone(), active.status.clone())).collect()
    }

    pub fn set_status(&self, journal: &Journal, status: SessionStatus) {
        if let Some(active) = self.lock().get_mut(journal.id()) {
            active.status = status.clone();
        }
        journal.project.send(Event::SessionStatus { session_id: journal.id().to_owned(), status });
    }

    /// Returns once the session's turn, if it has one, is closed.
    pub async fn abort(&self, id: &str) {
        let closed = self.lock().get_mut(id).map(|active| {
            active.cancel.cancel();
            active.watch::<Outcome>()
        });
        if let Some(closed) = closed {
            closed.await.ok();
        }
    }

    pub async fn all_closed(&self) {
        let closing: Vec<_> = self.lock().values_mut().map(Active::watch::<Outcome>).collect();
        futures_util::future::join_all(closing).await;
    }
}

/// Gives the turn a task of its own.
pub fn start(turns: &mut Turns, turn: Turn, job: Job) -> &mut Active {
    let (journal, cancel) = (turn.journal.clone(), turn.cancel.clone());
    let id = journal.id().to_owned();
    journal.project.send(Event::SessionStatus { session_id: id.clone(), status: SessionStatus::Busy });
    tokio::spawn(drive(turn, job));
    let active = Active { journal, cancel, status: SessionStatus::Busy, watchers: Vec::new() };
    turns.entry(id).insert_entry(active).into_mut()
}

async fn drive(mut turn: Turn, mut job: Job) {
    let project = turn.journal.project.clone();
    loop {
        let ran = AssertUnwindSafe(turn.run(job)).catch_unwind().await;
        let outcome =
            ran.unwrap_or_else(|_| failed("counsel hit a bug of its own. The session is safe; go on."));
        let mut turns = project.running.lock();
        match (turn.journal.read(|log| log.queued().is_empty()), &outcome) {
            (false, Outcome::Finished) => {
                job = Job::Work;
                continue;
            }
            (false, Outcome::Stopped(_) | Outcome::Failed(_)) => {
                turn.journal.notify(Notice::warning(UNANSWERED))
            }
            _ => {}
        }
        // After a panic, subagents may still be at work.
        turn.cancel.cancel();
        let closing = turn.journal.read(|log| recovery::close(log, outcome.clone(), ids::part));
        let outcome = match turn.journal.append_all(closing) {
            Err(unsaved) if !matches!(outcome, Outcome::Failed(_)) => unsaved,
            _ => outcome,
        };
        let session_id = turn.journal.id().to_owned();
        let watchers = turns.remove(&session_id).map(|active| active.watchers);
        // The session's lock is free before anyone hears that it is idle.
        drop(turn);
        project.send(Event::SessionStatus { session_id: session_id.clone(), status: SessionStatus::Idle });
        project.send(Event::SessionIdle { session_id });
        watchers.into_iter().flatten().for_each(|watcher| watcher(outcome.clone()));
        return;
    }
}
