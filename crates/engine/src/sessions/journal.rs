//! A session that this process holds: the only way to add to a log.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use counsel_api::{Event, Notice, SessionStatus, ids, project};
use counsel_session::{Body, Entry, Header, Log, Note, Outcome, Pos, recovery, turn};
use counsel_store::SessionLock;

use super::storage::{Storage, shown};
use crate::clients::Clients;
use crate::error::Result;
use crate::runtime::{lock, now, off_runtime};

/// Dropping it frees the session for other processes.
pub struct Journal {
    pub clients: Arc<Clients>,
    pub storage: Arc<Storage>,
    /// As it was when the session was taken. Its title and rules may have changed since.
    pub header: Header,
    /// Nobody who reads it waits for the disk.
    log: RwLock<Log>,
    /// How many entries the store has; held while they are written. After a failed write, the next one brings
    /// the rest.
    stored: Mutex<Pos>,
    status: Mutex<SessionStatus>,
    held: SessionLock,
}

impl Journal {
    /// Takes the session's lock, and closes whatever a crash left open.
    pub fn take(storage: &Arc<Storage>, clients: &Arc<Clients>, id: &str) -> Result<Self> {
        let header = storage.session(id)?.header;
        let held = storage.with(|store| store.lock(id))?;
        let log = storage.load(id)?;
        let journal = Self {
            clients: clients.clone(),
            storage: storage.clone(),
            header,
            stored: Mutex::new(log.len()),
            log: RwLock::new(log),
            status: Mutex::default(),
            held,
        };
        // A host's turn stays open between the processes that add to it.
        if !journal.header.is_a_hosts() && journal.read(recovery::is_open) {
            journal.recover()?;
        }
        Ok(journal)
    }

    fn recover(&self) -> Result<()> {
        // The events of an old turn would look like the new one's failure.
        self.commit(self.read(|log| recovery::close(log, Outcome::Cancelled, ids::part)), false)?;
        for child in self.storage.with(|store| store.children(self.id()))? {
            // One that someone else holds is running, and is theirs to close.
            Self::take(&self.storage, &self.clients, &child.header.id).ok();
        }
        if self.header.parent.is_none() {
            self.notify(Notice::info("The last turn was cut short. It is closed, and nothing is run again."));
        }
        Ok(())
    }

    pub fn id(&self) -> &str {
        &self.header.id
    }

    /// `look` must not use this journal.
    pub fn read<T>(&self, look: impl FnOnce(&Log) -> T) -> T {
        look(&self.log.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn append(&self, body: Body) -> Result<Pos> {
        self.append_all(vec![body])
    }

    /// Commits the entries together, tells the clients, and returns the position of the first.
    pub fn append_all(&self, bodies: Vec<Body>) -> Result<Pos> {
        self.commit(bodies, true)
    }

    /// Adds text for the model to the next request.
    pub fn remind(&self, text: impl Into<String>) -> Result<()> {
        let reminder = self.read(|log| turn::remind(log, text));
        self.append(Body::Reminder(reminder))?;
        Ok(())
    }

    /// Shows `text` to the user alone, as the reply to the prompt at `prompt`.
    pub fn note(&self, prompt: Pos, message_id: String, text: String) -> Result<()> {
        self.append(Body::Note(Note { id: ids::part(), message_id, prompt, text }))?;
        Ok(())
    }

    fn commit(&self, bodies: Vec<Body>, announce: bool) -> Result<Pos> {
        if bodies.is_empty() {
            return Ok(self.read(Log::len));
        }
        let changes_summary =
            bodies.iter().any(|body| matches!(body, Body::Charge(_) | Body::Prompt(_) | Body::Revert { .. }));
        off_runtime(|| {
            let mut stored = lock(&self.stored);
            let (first, events) = self.push(bodies, announce);
            let written = self.read(|log| {
                self.storage.with(|store| store.append(&self.held, *stored, log))?;
                *stored = log.len();
                Ok(())
            });
            for event in events {
                self.clients.send(event);
            }
            if changes_summary && written.is_ok() {
                self.announce_session();
            }
            written.map(|()| first)
        })
    }

    fn push(&self, bodies: Vec<Body>, announce: bool) -> (Pos, Vec<Event>) {
        let mut log = self.log.write().unwrap_or_else(PoisonError::into_inner);
        let first = log.len();
        let time = now();
        let mut events = Vec::new();
        for body in bodies {
            let pos = log.push(Entry { time, body });
            if announce {
                events.extend(project::events_for(&self.header, &log, pos));
            }
        }
        (first, events)
    }

    /// A subagent's cost is its ancestors' too.
    pub fn announce_session(&self) {
        for session in self.storage.lineage(self.id()).unwrap_or_default() {
            self.clients.send(Event::session_updated(shown(&session)));
        }
    }

    pub fn announce_todos(&self) {
        let todos = self.read(project::todos);
        self.clients.send(Event::TodoUpdated { session_id: self.id().to_owned(), todos });
    }

    pub fn status(&self) -> SessionStatus {
        lock(&self.status).clone()
    }

    pub fn set_status(&self, status: SessionStatus) {
        *lock(&self.status) = status.clone();
        self.clients.send(Event::SessionStatus { session_id: self.id().to_owned(), status });
    }

    pub fn notify(&self, notice: Notice) {
        self.clients.notify(self.id(), notice);
    }

    /// For a standing fact, which the session hears once while this process runs.
    pub fn notify_once(&self, notice: Notice) {
        self.clients.notify_once(self.id(), notice);
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let log = std::mem::take(self.log.get_mut().unwrap_or_else(PoisonError::into_inner));
        if self.header.parent.is_none() && *lock(&self.stored) == log.len() {
            self.storage.keep(&self.header.id, log);
        }
    }
}
