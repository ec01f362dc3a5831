//! What the turns of one directory share.

use std::sync::{Arc, Once};

use counsel_provider::Client;
use counsel_tools::sandbox::Sandbox;
use counsel_tools::{Jobs, Toolbox};
use tokio_util::sync::CancellationToken;

use crate::guard::{Guard, SavedApprovals};
use crate::lineup::{self, Lineup};
use crate::sessions::{Sessions, snapshots};
use crate::toolset::Mcp;

pub struct Services {
    pub sessions: Sessions,
    pub mcp: Mcp,
    pub(super) client: Client,
    pub(super) approvals: Arc<SavedApprovals>,
    /// Whether a first snapshot has been started.
    warmed: Once,
}

impl Services {
    pub fn new(sessions: Sessions, client: Client, approvals: SavedApprovals) -> Self {
        let mcp = Mcp::new(sessions.clients.clone());
        Self { sessions, mcp, client, approvals: Arc::new(approvals), warmed: Once::new() }
    }

    pub fn guard(&self, lineup: &Lineup, session: &str, cancel: &CancellationToken) -> Guard {
        Guard {
            rules: lineup.rules.clone(),
            approvals: self.approvals.clone(),
            clients: self.sessions.clients.clone(),
            session: session.to_owned(),
            cancel: cancel.clone(),
        }
    }

    /// The tools of a session's models, with its sandbox and its jobs.
    pub(super) fn toolbox(&self, lineup: &Lineup, session: &str, root: &str) -> Toolbox {
        let mut toolbox = lineup::toolbox(&lineup.config);
        let table = self.sessions.jobs.clone();
        toolbox.jobs = Some(Jobs { table, session: session.to_owned(), root: root.to_owned() });
        if let Some(settings) = &lineup.sandbox {
            let policy = lineup::sandbox::policy(&lineup.config, settings, lineup.rules.planning);
            toolbox.sandbox = Some(Sandbox::new(policy, self.sessions.config.enclosure.clone()));
        }
        toolbox
    }

    /// A project's first snapshot is by far its slowest, so where someone waits, it is made while the model thinks.
    pub(super) fn warm_snapshots(&self, lineup: &Lineup) {
        if lineup.config.snapshot && self.sessions.clients.attend() {
            self.warmed.call_once(|| {
                let snapshots = snapshots(&lineup.config);
                tokio::spawn(async move { snapshots.take().await });
            });
        }
    }

    /// Cancels every turn, waits until each is closed in its log, and stops the MCP servers.
    pub async fn shutdown(&self) {
        self.sessions.shutdown().await;
        self.mcp.shutdown().await;
    }
}
