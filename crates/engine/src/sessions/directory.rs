//! Finds the sessions of one directory, and makes new ones.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use counsel_api::{Event, NewSession, Notice, Session, SessionStatus, ids, project as view};
use counsel_session::{Header, Log, ModelRef, Summary, VerifyChoice};
use counsel_tools::JobTable;
use futures_util::future::join_all;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::handle::SessionHandle;
use super::journal::Journal;
use super::moved;
use super::storage::Storage;
use crate::clients::Clients;
use crate::error::{Error, Result};
use crate::lineup::{AdvisorChoice, Caps, ConfigSource};
use crate::runtime::{lock, now};

/// What the command line sets for every session of this process.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub advisor: AdvisorChoice,
    pub sandbox: Option<bool>,
    pub verify: VerifyChoice,
    pub caps: Caps,
}

pub struct Sessions {
    pub storage: Arc<Storage>,
    pub clients: Arc<Clients>,
    pub config: ConfigSource,
    pub jobs: Arc<JobTable>,
    pub(super) overrides: Overrides,
    shutdown: CancellationToken,
    has_followed: AtomicBool,
    /// It only finds handles, and is never held across I/O.
    handles: Mutex<HashMap<String, Arc<SessionHandle>>>,
}

impl Sessions {
    pub fn new(
        storage: Arc<Storage>,
        clients: Arc<Clients>,
        config: ConfigSource,
        overrides: Overrides,
    ) -> Self {
        let listeners = clients.clone();
        let jobs =
            JobTable::new(move |root| listeners.send(Event::JobsChanged { session_id: root.to_owned() }));
        Self {
            jobs: Arc::new(jobs),
            storage,
            clients,
            config,
            overrides,
            shutdown: CancellationToken::new(),
            has_followed: AtomicBool::new(false),
            handles: Mutex::default(),
        }
    }

    pub fn handle(&self, id: &str) -> Arc<SessionHandle> {
        let mut handles = lock(&self.handles);
        if let Some(handle) = handles.get(id) {
            return handle.clone();
        }
        handles.retain(|_, handle| Arc::strong_count(handle) > 1 || !handle.is_blank());
        let handle = Arc::new(SessionHandle::new(id, self.clients.clone(), &self.shutdown));
        handles.insert(id.to_owned(), handle.clone());
        handle
    }

    /// The sessions that are not idle.
    pub fn statuses(&self) -> IndexMap<String, SessionStatus> {
        lock(&self.handles).iter().filter_map(|(id, handle)| Some((id.clone(), handle.status()?))).collect()
    }

    pub fn is_shutting_down(&self) -> bool {
        self.shutdown.is_cancelled()
    }

    /// Cancels every turn, waits until each is closed in its log, and ends what their commands left running.
    pub async fn shutdown(&self) {
        self.shutdown.cancel();
        let handles: Vec<_> = lock(&self.handles).values().cloned().collect();
        join_all(handles.iter().map(|handle| handle.abort())).await;
        self.jobs.stop_all(None).await;
        for finding in self.config.enclosure.close() {
            self.clients.notify_all(Notice::warning(finding));
        }
    }

    /// The journal of a session that has no turn under way. The caller holds its handle.
    pub fn take_idle(&self, handle: &SessionHandle) -> Result<Journal> {
        let id = &handle.id;
        if handle.status().is_some() {
            return Err(Error::busy(format!(
                "Session {id} is busy. Wait for its turn to end, or interrupt it."
            )));
        }
        Journal::take(&self.storage, &self.clients, id)
    }

    /// The journal of the turn under way, or else of the idle session. The caller holds its handle.
    pub fn journal(&self, handle: &SessionHandle) -> Result<Arc<Journal>> {
        match handle.running() {
            Some(journal) => Ok(journal),
            None => Ok(Arc::new(self.take_idle(handle)?)),
        }
    }

    /// Looks at a log. That of a running session is in memory, and is not read again.
    pub fn read<T>(&self, id: &str, look: impl FnOnce(&Log) -> T) -> Result<T> {
        if let Some(journal) = self.handle(id).running() {
            return Ok(journal.read(look));
        }
        let log = self.storage.load(id)?;
        let seen = look(&log);
        self.storage.keep(id, log);
        Ok(seen)
    }

    /// As [`Self::read`]. With no session, the log is that of one which has yet to begin.
    pub fn read_or_new<T>(&self, session: Option<&str>, look: impl FnOnce(&Log) -> T) -> Result<T> {
        match session {
            Some(id) => self.read(id, look),
            None => Ok(look(&Log::default())),
        }
    }

    /// A child keeps its parent's rules, unless it is given its own.
    pub fn create(&self, new: NewSession) -> Result<Session> {
        let inherited = match &new.parent_id {
            Some(parent) => self.storage.session(parent)?.header.permission,
            None => Value::Null,
        };
        let permission = match new.permission {
            Some(rules) => json!(rules),
            None => inherited,
        };
        let header = Header {
            parent: new.parent_id,
            title: new.title.unwrap_or_default(),
            permission,
            metadata: json!(new.metadata),
            ..self.new_header()
        };
        let summary = Summary {
            updated: header.created,
            agent: new.agent,
            variant: new.model.as_ref().and_then(|model| model.variant.clone()),
            model: new.model.map(|model| ModelRef::new(model.provider_id, model.id)),
            ..Summary::default()
        };
        self.add(&header, &summary, &Log::default())
    }

    /// Brings the project's sessions here, if its folder has been renamed. Once in a process is enough.
    pub fn follow_folder(&self) -> Result<()> {
        if !self.has_followed.load(Ordering::Acquire) {
            self.storage.store()?;
            moved::follow(&self.storage, &self.config.loaded())?;
            self.has_followed.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// The header of a session that begins here and now.
    pub fn new_header(&self) -> Header {
        Header {
            id: ids::session(),
            project: self.config.root(),
            directory: self.config.directory(),
            created: now(),
            ..Header::default()
        }
    }

    pub fn add(&self, header: &Header, summary: &Summary, log: &Log) -> Result<Session> {
        self.storage.with(|store| store.create(header, summary, log.entries()))?;
        self.follow_folder()?;
        let session = view::session(header, summary, summary.spend);
        self.clients.send(Event::session_created(session.clone()));
        Ok(session)
    }
}
