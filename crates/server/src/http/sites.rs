//! The directories that clients have named so far.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use counsel_api::{Error, Events, Place, Result, Workspace, ids, printable};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::hub::{Hub, Source};
use crate::{Open, lock};

pub struct Site {
    pub workspace: Arc<dyn Workspace>,
    pub place: Place,
}

pub struct Sites {
    open: Open,
    /// For requests that name no directory.
    default: PathBuf,
    opened: Mutex<HashMap<PathBuf, Arc<Site>>>,
    pub hub: Arc<Hub>,
    relays: TaskTracker,
    closing: CancellationToken,
}

impl Sites {
    pub fn new(open: Open, default: PathBuf) -> Self {
        Self {
            open,
            default,
            opened: Mutex::default(),
            hub: Arc::new(Hub::new()),
            relays: TaskTracker::new(),
            closing: CancellationToken::new(),
        }
    }

    /// Opens the directory on first use. From then on its events go to the hub.
    pub fn get(&self, directory: Option<&str>) -> Result<Arc<Site>> {
        let named = self.default.join(directory.unwrap_or_default());
        let folder = named.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
            Error::invalid(format!("The directory {} does not exist on the server.", named.display()))
        })?;
        let mut opened = lock(&self.opened);
        if let Some(site) = opened.get(&folder) {
            return Ok(site.clone());
        }
        let workspace = (self.open)(&folder)?;
        for notice in workspace.notices() {
            let _ = writeln!(std::io::stderr(), "{}", printable(&notice.message));
        }
        let place = workspace.place();
        let source = Source::new(&place.directory, &ids::project(&place.worktree));
        self.relays.spawn(relay(workspace.subscribe(), source, self.hub.clone(), self.closing.clone()));
        Ok(opened.entry(folder).or_insert(Arc::new(Site { workspace, place })).clone())
    }

    pub fn all(&self) -> Vec<Arc<Site>> {
        lock(&self.opened).values().cloned().collect()
    }

    /// Passes on the events that were already sent, and then ends every stream.
    pub async fn close(&self) {
        self.closing.cancel();
        self.relays.close();
        self.relays.wait().await;
        self.hub.close();
    }
}

async fn relay(mut events: Events, source: Arc<Source>, hub: Arc<Hub>, closing: CancellationToken) {
    while let Some(Some(event)) = closing.run_until_cancelled(events.recv()).await {
        hub.publish(&source, &event);
    }
    while let Ok(event) = events.try_recv() {
        hub.publish(&source, &event);
    }
}
