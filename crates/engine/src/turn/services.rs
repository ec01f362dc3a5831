//! What the turns of one directory share.

use std::sync::{Arc, Once};

use counsel_provider::Client;
use tokio_util::sync::CancellationToken;

use crate::guard::{Guard, SavedApprovals};
use crate::lineup::Lineup;
use crate::sessions::{Sessions, snapshots};
use crate::toolset::Mcp;

pub struct Services {
    pub sessions: Sessions,
    pub mcp: Mcp,
    pub(super) client: Client,
    approvals: Arc<SavedApprovals>,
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
