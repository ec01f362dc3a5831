//! Commands that take time run beside the screen, and report back.

use std::sync::Arc;

use counsel_api::{Error, FileDiff, Notice, Outcome, Result, Session, Turn, Workspace};
use tokio::sync::{mpsc, oneshot};

/// Why queued prompts are taken back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Edit,
    Interrupt,
    /// To interrupt, and then send them with the draft.
    SendNow,
}

pub enum Report {
    Nothing,
    Notices(Vec<Notice>),
    Failed(Error),
    TurnEnded(Option<Outcome>),
    /// The turn never began. What the user typed goes back to them.
    Refused(Error, String),
    Withdrawn(Vec<String>, Purpose),
    Files(Vec<String>),
    /// The MCP servers have started or stopped.
    Servers {
        notices: Vec<Notice>,
        resources: Vec<(String, String)>,
    },
    Changes(Vec<FileDiff>),
    /// An undo or a redo is done. This is the session as it was before.
    Reverted(Box<Session>),
}

pub struct Jobs {
    workspace: Arc<dyn Workspace>,
    reports: mpsc::UnboundedSender<Report>,
    /// Closes when the latest of the ordered jobs is done.
    latest: Option<oneshot::Receiver<()>>,
}

impl Jobs {
    pub fn new(workspace: Arc<dyn Workspace>, reports: mpsc::UnboundedSender<Report>) -> Self {
        Self { workspace, reports, latest: None }
    }

    pub fn spawn<F>(&self, job: impl FnOnce(Arc<dyn Workspace>) -> F)
    where
        F: Future<Output = Result<Report>> + Send + 'static,
    {
        let job = job(self.workspace.clone());
        let reports = self.reports.clone();
        tokio::spawn(async move { _ = reports.send(job.await.unwrap_or_else(Report::Failed)) });
    }

    /// Runs a job that changes the session, after the earlier such jobs.
    pub fn in_order<F>(&mut self, job: impl FnOnce(Arc<dyn Workspace>) -> F)
    where
        F: Future<Output = Result<Report>> + Send + 'static,
    {
        let job = self.queue(job(self.workspace.clone()));
        self.spawn(|_| job);
    }

    /// Starts a turn in order, and reports its end without holding up later jobs.
    pub fn turn<F>(&mut self, typed: String, start: impl FnOnce(Arc<dyn Workspace>) -> F)
    where
        F: Future<Output = Result<Turn>> + Send + 'static,
    {
        let start = self.queue(start(self.workspace.clone()));
        self.spawn(|_| async move {
            Ok(match start.await {
                Ok(turn) => Report::TurnEnded(turn.await.ok()),
                Err(error) => Report::Refused(error, typed),
            })
        });
    }

    /// Waits for the ordered jobs.
    pub async fn finish(&mut self) {
        wait(self.latest.take()).await;
    }

    fn queue<F: Future>(&mut self, job: F) -> impl Future<Output = F::Output> + use<F> {
        let (done, latest) = oneshot::channel();
        let earlier = self.latest.replace(latest);
        async move {
            let _done = done;
            wait(earlier).await;
            job.await
        }
    }
}

async fn wait(job: Option<oneshot::Receiver<()>>) {
    if let Some(job) = job {
        _ = job.await;
    }
}
