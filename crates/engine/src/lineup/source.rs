//! The config of one directory, loaded again when its files change.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use counsel_api::Notice;
use counsel_config::{Config, Environment};
use counsel_tools::sandbox::Enclosure;

use crate::clients::Clients;
use crate::error::{Result, of_config};
use crate::runtime::lock;

pub struct ConfigSource {
    environment: Environment,
    directory: PathBuf,
    trust: bool,
    clients: Arc<Clients>,
    loaded: Mutex<Arc<Config>>,
    /// What the directory's confined commands share. It keeps them from changing the config.
    pub enclosure: Arc<Enclosure>,
}

impl ConfigSource {
    /// `trust` trusts the project for as long as this process runs.
    pub fn new(config: Config, trust: bool, clients: Arc<Clients>) -> Self {
        Self {
            environment: config.environment.clone(),
            directory: config.directory.clone(),
            trust,
            clients,
            loaded: Mutex::new(Arc::new(config)),
            enclosure: Arc::default(),
        }
    }

    /// The config as its files are now.
    pub fn fresh(&self) -> Result<Arc<Config>> {
        let mut loaded = lock(&self.loaded);
        if loaded.is_stale() {
            self.enclosure.enforce();
            let config =
                counsel_config::load(&self.environment, &self.directory, self.trust).map_err(of_config)?;
            for notice in &config.notices {
                if !loaded.notices.contains(notice) {
                    self.clients.notify_all(Notice::warning(notice));
                }
            }
            *loaded = Arc::new(config);
        }
        Ok(loaded.clone())
    }

    /// Changes the project's config for the user, in a way that the sandbox does not take for a command's doing.
    pub fn edit<T>(&self, write: impl FnOnce() -> T) -> T {
        self.enclosure.enforce();
        let written = write();
        self.enclosure.accept_changes();
        written
    }

    /// The latest config that loads. A prompt reports a broken file; a listing goes on without it.
    pub fn latest(&self) -> Arc<Config> {
        self.fresh().unwrap_or_else(|_| self.loaded())
    }

    /// The config that clients were last shown, which is the one that the user can have chosen to trust.
    pub fn loaded(&self) -> Arc<Config> {
        lock(&self.loaded).clone()
    }

    /// The folder that groups this project's sessions.
    pub fn root(&self) -> String {
        self.loaded().origin.root.to_string_lossy().into_owned()
    }

    pub fn directory(&self) -> String {
        self.directory.to_string_lossy().into_owned()
    }
}
