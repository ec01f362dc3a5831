//! The store, opened when first needed and used off the runtime's threads.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use counsel_api::{Session, project as view};
use counsel_session::Log;
use counsel_store::{Session as Stored, Store};

use crate::error::{Result, of_store};
use crate::runtime::{lock, off_runtime};

/// Bounds a walk up the parents, which an import could have made circular.
pub const MOST_ANCESTORS: usize = 32;
/// How many idle sessions keep their log in memory.
const KEPT_LOGS: usize = 2;

pub struct Storage {
    folder: PathBuf,
    store: OnceLock<Store>,
    /// The logs that were used last, by session.
    kept: Mutex<VecDeque<(String, Log)>>,
}

impl Storage {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, store: OnceLock::new(), kept: Mutex::default() }
    }

    pub fn store(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = Store::open(&self.folder).map_err(of_store)?;
        Ok(self.store.get_or_init(|| store))
    }

    pub fn with<T>(&self, work: impl FnOnce(&Store) -> counsel_store::Result<T>) -> Result<T> {
        off_runtime(|| work(self.store()?).map_err(of_store))
    }

    pub fn session(&self, id: &str) -> Result<Stored> {
        self.with(|store| store.session(id))
    }

    /// The session, its parent and so on.
    pub fn lineage(&self, id: &str) -> Result<Vec<Stored>> {
        let mut lineage = vec![self.session(id)?];
        while lineage.len() < MOST_ANCESTORS
            && let Some(parent) = lineage.last().and_then(|session| session.header.parent.as_ref())
            && let Ok(parent) = self.session(parent)
        {
            lineage.push(parent);
        }
        Ok(lineage)
    }

    /// A session's whole log. Of one that was kept, only what any process has added since is read.
    pub fn load(&self, id: &str) -> Result<Log> {
        if let Some(mut log) = self.take_kept(id)
            && let Some(last_time) = log.entries().last().map(|entry| entry.time)
        {
            let mut entries = self.with(|store| store.load_from(id, log.len() - 1))?.into_iter();
            // Otherwise the session was deleted, and an import has made another with its id.
            if entries.next().is_some_and(|entry| entry.time == last_time) {
                for entry in entries {
                    log.push(entry);
                }
                return Ok(log);
            }
        }
        self.with(|store| store.load(id))
    }

    /// Keeps a log, all of which is in the store, for the next [`Self::load`].
    pub fn keep(&self, id: &str, log: Log) {
        let mut kept = lock(&self.kept);
        kept.retain(|(other, _)| other != id);
        kept.push_front((id.to_owned(), log));
        kept.truncate(KEPT_LOGS);
    }

    fn take_kept(&self, id: &str) -> Option<Log> {
        let mut kept = lock(&self.kept);
        let index = kept.iter().position(|(other, _)| other == id)?;
        kept.remove(index).map(|(_, log)| log)
    }
}

/// A session as clients see it.
pub fn shown(stored: &Stored) -> Session {
    view::session(&stored.header, &stored.summary, stored.family_spend)
}
