//! A session that this process holds: the only way to add to a log.

use std::sync::{Arc, Mutex};

use counsel_api::{Event, Notice, Result, ids, project};
use counsel_session::{Body, Entry, Header, Log, Outcome, Pos, recovery};
use counsel_store::SessionLock;

use crate::project::Project;
use crate::{Flow, broken, failed, lock, now, store_error};

pub struct Journal {
    pub project: Arc<Project>,
    /// As it was when the session was taken.
    pub header: Header,
    state: Mutex<State>,
    held: SessionLock,
}

struct State {
    log: Log,
    /// How many entries the store has. After a failed write, the next one brings the rest.
    stored: Pos,
}

impl Journal {
    /// Takes the session's lock, and closes whatever a crash left open.
    pub fn take(project: &Arc<Project>, id: &str) -> Result<Self> {
        let store = project.store()?;
        let header = store.session(id).map_err(store_error)?.header;
        let held = store.lock(id).map_err(store_error)?;
        let log = store.load(id).map_err(store_error)?;
        let crashed = recovery::is_open(&log);
        let state = Mutex::new(State { stored: log.len(), log });
        let journal = Self { project: project.clone(), header, state, held };
        if crashed {
            // The events of an old turn would look like the new one's failure.
            let closing = journal.read(|log| recovery::close(log, Outcome::Cancelled, ids::part));
            journal.commit(closing, false)?;
            for child in store.children(id).map_err(store_error)? {
                // One that someone else holds is running, and is theirs to close.
                Self::take(project, &child.header.id).ok();
            }
            if journal.header.parent.is_none() {
                journal.notify(Notice::info(
                    "The last turn was cut short. It is closed, and nothing is run again.",
                ));
            }
        }
        Ok(journal)
    }

    pub fn id(&self) -> &str {
        &self.header.id
    }

    pub fn read<T>(&self, look: impl FnOnce(&Log) -> T) -> T {
        look(&lock(&self.state).log)
    }

    pub fn append(&self, body: Body) -> Flow<Pos> {
        self.append_all(vec![body])
    }

    /// Commits the entries together, tells the clients, and returns the position of the first.
    pub fn append_all(&self, bodies: Vec<Body>) -> Flow<Pos> {
        self.commit(bodies, true).map_err(failed)
    }

    /// As [`Self::append_all`], outside a turn.
    pub fn record(&self, bodies: Vec<Body>) -> Result<Pos> {
        self.commit(bodies, true)
    }

    fn commit(&self, bodies: Vec<Body>, announce: bool) -> Result<Pos> {
        let changes_summary =
            bodies.iter().any(|body| matches!(body, Body::Charge(_) | Body::Prompt(_) | Body::Revert { .. }));
        let mut state = lock(&self.state);
        let (first, time) = (state.log.len(), now());
        let mut events = Vec::new();
        for body in bodies {
            let pos = state.log.push(Entry { time, body });
            if announce {
                events.extend(project::events_for(&self.header, &state.log, pos));
            }
        }
        let State { log, stored } = &mut *state;
        let written =
            self.project.store()?.append(&self.held, *stored, &log.entries()[*stored..], log.summary());
        if written.is_ok() {
            *stored = log.len();
        }
        events.into_iter().for_each(|event| self.project.send(event));
        written.map_err(broken)?;
        if changes_summary {
            self.announce_session();
        }
        Ok(first)
    }

    /// A subagent's cost is its ancestors' too.
    pub fn announce_session(&self) {
        let mut next = Some(self.header.id.clone());
        for _ in 0..crate::sessions::MOST_ANCESTORS {
            let Some(Ok(info)) = next.map(|id| crate::sessions::get(&self.project, &id)) else { return };
            next = info.parent_id.clone();
            self.project.send(Event::session_updated(info));
        }
    }

    pub fn notify(&self, notice: Notice) {
        self.project.notify(self.id(), notice);
    }
}
