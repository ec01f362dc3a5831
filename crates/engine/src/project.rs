//! One working directory: its config, its subscribers and what runs in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};

use counsel_api::{Event, Events, Notice, Result};
use counsel_config::Config;
use counsel_store::Store;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::calls::mcp::Mcp;
use crate::engine::Shared;
use crate::guard::Grants;
use crate::running::Running;
use crate::waiting::Waiting;
use crate::{Options, lock, refused};

pub struct Project {
    pub shared: Arc<Shared>,
    pub options: Options,
    pub running: Running,
    pub waiting: Waiting,
    pub grants: Grants,
    pub mcp: Mcp,
    /// The parent of every turn's token.
    pub cancel: CancellationToken,
    /// Whether a first snapshot has been started.
    pub warmed: Once,
    directory: PathBuf,
    config: Mutex<Arc<Config>>,
    subscribers: Mutex<Vec<mpsc::UnboundedSender<Arc<Event>>>>,
    said: Mutex<HashSet<(String, String)>>,
}

impl Project {
    pub fn open(shared: Arc<Shared>, directory: &Path, options: Options) -> Result<Self> {
        let config = counsel_config::load(&shared.environment, directory, options.trust).map_err(refused)?;
        Ok(Self {
            shared,
            options,
            running: Running::default(),
            waiting: Waiting::default(),
            grants: Grants::default(),
            mcp: Mcp::default(),
            cancel: CancellationToken::new(),
            warmed: Once::new(),
            directory: directory.to_owned(),
            config: Mutex::new(Arc::new(config)),
            subscribers: Mutex::default(),
            said: Mutex::default(),
        })
    }

    pub fn store(&self) -> Result<&Store> {
        self.shared.store()
    }

    /// The config as its files are now.
    pub fn fresh_config(&self) -> Result<Arc<Config>> {
        let mut config = lock(&self.config);
        if config.is_stale() {
            let loaded = counsel_config::load(&self.shared.environment, &self.directory, self.options.trust);
            let loaded = loaded.map_err(refused)?;
            for notice in loaded.notices.iter().filter(|notice| !config.notices.contains(notice)) {
                self.send(Event::Notice { session_id: None, notice: Notice::warning(notice) });
            }
            *config = Arc::new(loaded);
        }
        Ok(config.clone())
    }

    /// The latest config that loaded. A prompt reports a broken file; a listing goes on without it.
    pub fn config(&self) -> Arc<Config> {
        self.fresh_config().unwrap_or_else(|_| self.loaded_config())
    }

    /// The config that clients were last shown, which is the one that the user can have chosen to trust.
    pub fn loaded_config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    /// The folder that groups this project's sessions.
    pub fn root(&self) -> String {
        lock(&self.config).root.to_string_lossy().into_owned()
    }

    pub fn directory(&self) -> String {
        self.directory.to_string_lossy().into_owned()
    }

    pub fn subscribe(&self) -> Events {
        let (sender, events) = mpsc::unbounded_channel();
        lock(&self.subscribers).push(sender);
        events
    }

    pub fn send(&self, event: Event) {
        let event = Arc::new(event);
        lock(&self.subscribers).retain(|subscriber| subscriber.send(event.clone()).is_ok());
    }

    pub fn notify(&self, session: &str, notice: Notice) {
        self.send(Event::Notice { session_id: Some(session.to_owned()), notice });
    }

    /// For a standing fact, which a session hears once while this process runs.
    pub fn notify_once(&self, session: &str, notice: Notice) {
        if lock(&self.said).insert((session.to_owned(), notice.message.clone())) {
            self.notify(session, notice);
        }
    }

    pub async fn shutdown(&self) {
        self.cancel.cancel();
        self.running.all_closed().await;
        self.mcp.shutdown().await;
    }
}
