//! What the turns of one directory share.

use std::sync::{Arc, Mutex, Once};

use counsel_provider::Client;
use counsel_tools::sandbox::Sandbox;
use counsel_tools::{Jobs, Toolbox};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::situation::{self, Look};
use crate::advice::Consultations;
use crate::calls::Pipeline;
use crate::exchange::{Exchange, Meter};
use crate::guard::{Guard, SavedApprovals};
use crate::hooks::Lifecycle;
use crate::lineup::{self, Lineup};
use crate::runtime::lock;
use crate::sessions::{Family, Journal, Sessions, snapshots, tidying};
use crate::toolset::{self, Mcp};

pub struct Services {
    pub sessions: Sessions,
    pub mcp: Mcp,
    pub lifecycle: Lifecycle,
    pub(super) client: Client,
    pub approvals: Arc<SavedApprovals>,
    /// Whether a first snapshot has been started.
    warmed: Once,
    tidying: TaskTracker,
    early_look: Mutex<Option<Look>>,
}

impl Services {
    pub fn new(sessions: Sessions, client: Client, approvals: SavedApprovals) -> Self {
        let mcp = Mcp::new(sessions.clients.clone());
        Self {
            sessions,
            mcp,
            lifecycle: Lifecycle::default(),
            client,
            approvals: Arc::new(approvals),
            warmed: Once::new(),
            tidying: TaskTracker::new(),
            early_look: Mutex::default(),
        }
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
    pub fn toolbox(&self, lineup: &Lineup, session: &str, root: &str) -> Toolbox {
        let mut toolbox = lineup::toolbox(&lineup.config);
        let table = self.sessions.jobs.clone();
        toolbox.jobs = Some(Jobs { table, session: session.to_owned(), root: root.to_owned() });
        if let Some(settings) = &lineup.sandbox {
            let policy = lineup::sandbox::policy(&lineup.config, settings, lineup.only_plans);
            toolbox.sandbox = Some(Sandbox::new(policy, self.sessions.config.enclosure.clone()));
        }
        toolbox
    }

    /// The advisors of a lineup, with their way to the models and their read-only tools.
    pub fn consultations(
        &self,
        lineup: Arc<Lineup>,
        journal: &Arc<Journal>,
        family: &Arc<Family>,
        cancel: &CancellationToken,
    ) -> Consultations {
        let meter = Meter {
            journal: journal.clone(),
            family: family.clone(),
            config: lineup.config.clone(),
            budget: lineup.advisors.budget,
            native_advisor: lineup.native_advisor().cloned(),
        };
        let exchange = Exchange { client: self.client.clone(), meter, cancel: cancel.clone() };
        let guard = self.guard(&lineup, journal.id(), cancel);
        let toolbox = Arc::new(self.toolbox(&lineup, journal.id(), family.root.id()));
        let readers = Pipeline::new(toolset::for_advisor(&lineup.config, &toolbox), guard.clone());
        Consultations {
            lineup,
            journal: journal.clone(),
            family: family.clone(),
            exchange,
            guard,
            readers,
            seen: None,
        }
    }

    /// Asks git what the next turn will need to know, unless a hook could change the answer first.
    pub fn look_early(&self) {
        let config = self.sessions.config.loaded();
        if config.hooks.is_empty() {
            *lock(&self.early_look) = Some(situation::look(&config));
        }
    }

    pub(super) fn take_early_look(&self) -> Option<Look> {
        lock(&self.early_look).take()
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

    /// For the end of a turn. It goes on in the background, and a shutdown waits for it.
    pub(super) fn tidy_snapshots(&self) {
        let config = self.sessions.config.loaded();
        self.tidying.spawn(async move { tidying::tidy_if_due(&config.environment, &config.root).await });
    }

    /// Cancels every turn, waits until each is closed in its log, and stops the MCP servers.
    pub async fn shutdown(&self) {
        self.sessions.shutdown().await;
        if let Some(unused) = self.take_early_look() {
            // Git must not outlive counsel.
            _ = unused.await;
        }
        self.lifecycle.end().await;
        self.mcp.shutdown().await;
        self.tidying.close();
        self.tidying.wait().await;
    }
}
