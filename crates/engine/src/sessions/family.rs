//! What the turn of a root session shares with its subagents.

use std::sync::Arc;

use counsel_config::Config;
use tokio::sync::Mutex;

use super::journal::Journal;
use super::snapshots::Recorder;

pub struct Family {
    /// Questions, reviews and snapshots are logged here, and standing notices go here.
    pub root: Arc<Journal>,
    pub recorder: Recorder,
    /// Held while advice is bought, so that two consultations cannot spend the same dollar.
    pub buying_advice: Mutex<()>,
    /// Held while the gate reviews a command.
    pub reviewing: Mutex<()>,
}

impl Family {
    pub fn new(root: &Arc<Journal>, config: &Config) -> Self {
        Self {
            root: root.clone(),
            recorder: Recorder::new(root, config),
            buying_advice: Mutex::new(()),
            reviewing: Mutex::new(()),
        }
    }
}
