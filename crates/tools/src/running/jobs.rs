//! Commands that run in the background, and outlive the call that started them.

use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::ending::{Ending, Report};
use super::printed::Transcript;
use super::shell::Running;
use crate::call::{Output, ToolError};
use crate::lock::lock;
use crate::sandbox::Sandbox;

const MAX_RUNNING: usize = 20;
/// Of the jobs that have ended, the latest are kept for their output.
const MAX_ENDED: usize = 50;

/// The jobs of one project. Dropping it stops them.
pub struct JobTable {
    state: Mutex<State>,
    /// Gets the root session of a job that has started or ended.
    on_change: Box<dyn Fn(&str) + Send + Sync>,
}

#[derive(Default)]
struct State {
    started: usize,
    jobs: Vec<Arc<Job>>,
    /// For each command that a call waits for: its root session, and the token that ends the wait.
    awaited: Vec<(String, Weak<CancellationToken>)>,
}

/// A session's way to the jobs. It shares them with the other sessions below its root.
#[derive(Clone, Debug)]
pub struct Jobs {
    pub table: Arc<JobTable>,
    pub session: String,
    pub root: String,
}

pub struct Job {
    pub id: String,
    pub command: String,
    pub started: SystemTime,
    /// The root session of the one that started it.
    pub root: String,
    transcript: Transcript,
    sandbox: Option<Sandbox>,
    ending: watch::Sender<Option<Ending>>,
    stop: CancellationToken,
    /// Cancelled once nothing of it is followed any more.
    gone: CancellationToken,
    /// The sessions whose models have yet to hear of its end.
    untold: Mutex<Vec<String>>,
}

impl JobTable {
    pub fn new(on_change: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { state: Mutex::default(), on_change: Box::new(on_change) }
    }

    /// The oldest first.
    pub fn all(&self) -> Vec<Arc<Job>> {
        lock(&self.state).jobs.clone()
    }

    /// The jobs of a root session and its subagents.
    pub fn list(&self, root: &str) -> Vec<Arc<Job>> {
        self.all().into_iter().filter(|job| job.root == root).collect()
    }

    /// `id` may be only the number.
    pub fn find(&self, id: &str) -> Option<Arc<Job>> {
        self.all().into_iter().find(|job| job.id == id || job.id.strip_prefix("job_") == Some(id))
    }

    /// Makes a job of each command that the session or its subagents wait for, and says whether there was one.
    pub fn send_to_background(&self, root: &str) -> bool {
        let mut found = false;
        for (owner, token) in &lock(&self.state).awaited {
            if let Some(token) = token.upgrade()
                && owner == root
            {
                token.cancel();
                found = true;
            }
        }
        found
    }

    /// Stops the jobs of one root session, or of all, and waits for that.
    pub async fn stop_all(&self, root: Option<&str>) {
        let mut jobs = self.all();
        jobs.retain(|job| root.is_none_or(|root| job.root == root));
        futures_util::future::join_all(jobs.iter().map(|job| job.stop())).await;
    }

    /// A sentence for each job that has ended and that this session's model has not heard of.
    pub fn take_news(&self, session: &str) -> Vec<String> {
        let mut news = Vec::new();
        for job in &lock(&self.state).jobs {
            if !job.is_running() && job.tell(session) {
                let (id, state) = (&job.id, job.state());
                let command = crate::limits::clip(job.command.lines().next().unwrap_or_default(), 100);
                news.push(format!(
                    "The background job {id} (`{command}`) {state}. The `job` tool reads its output."
                ));
            }
        }
        news
    }
}

impl Drop for JobTable {
    fn drop(&mut self) {
        for job in &lock(&self.state).jobs {
            job.stop.cancel();
        }
    }
}

impl fmt::Debug for JobTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobTable").finish_non_exhaustive()
    }
}

impl Jobs {
    pub(crate) fn require_room(&self) -> Result<(), ToolError> {
        if self.table.list(&self.root).iter().filter(|job| job.is_running()).count() < MAX_RUNNING {
            return Ok(());
        }
        Err(ToolError::failed(format!("{MAX_RUNNING} jobs are running already. Stop one first.")))
    }

    /// A token that [`JobTable::send_to_background`] cancels, for as long as it is held.
    pub(crate) fn background_signal(&self) -> Arc<CancellationToken> {
        let token = Arc::new(CancellationToken::new());
        let mut state = lock(&self.table.state);
        state.awaited.retain(|(_, token)| token.strong_count() > 0);
        state.awaited.push((self.root.clone(), Arc::downgrade(&token)));
        token
    }

    /// Makes a job of a command that has started.
    pub(crate) fn adopt(&self, running: Running, command: &str, sandbox: Option<Sandbox>) -> Arc<Job> {
        let mut state = lock(&self.table.state);
        state.started += 1;
        let job = Arc::new(Job {
            id: format!("job_{}", state.started),
            command: command.to_owned(),
            started: SystemTime::now(),
            root: self.root.clone(),
            transcript: running.transcript(),
            sandbox,
            ending: watch::Sender::new(None),
            stop: CancellationToken::new(),
            gone: CancellationToken::new(),
            untold: Mutex::new(vec![self.session.clone(), self.root.clone()]),
        });
        if state.jobs.iter().filter(|job| job.gone.is_cancelled()).count() >= MAX_ENDED
            && let Some(oldest) = state.jobs.iter().position(|job| job.gone.is_cancelled())
        {
            state.jobs.remove(oldest);
        }
        state.jobs.push(job.clone());
        drop(state);
        (self.table.on_change)(&self.root);
        tokio::spawn(job.clone().follow(running, Arc::downgrade(&self.table)));
        job
    }
}

impl Job {
    /// A job ends with its shell. What the shell leaves running can still be read and stopped.
    async fn follow(self: Arc<Self>, mut running: Running, table: Weak<JobTable>) {
        let _gone = self.gone.drop_guard_ref();
        let end = |ending| {
            if let Some(sandbox) = &self.sandbox {
                sandbox.enclosure.enforce();
            }
            self.ending.send_replace(Some(ending));
            if let Some(table) = table.upgrade() {
                (table.on_change)(&self.root);
            }
        };
        let Ok(ending @ Ending::Exited(_)) = running.watch(Duration::MAX, &self.stop, &|_| {}).await else {
            running.stop().await;
            return end(Ending::Cancelled);
        };
        running.read_rest().await;
        end(ending);
        match self.stop.run_until_cancelled(running.watch_leftovers()).await {
            Some(()) => running.release(),
            None => running.stop().await,
        }
    }

    pub fn is_running(&self) -> bool {
        self.ending.borrow().is_none()
    }

    /// `None` while it runs, and if it was stopped.
    pub fn exit_status(&self) -> Option<i32> {
        self.ending.borrow().as_ref()?.exit_status()
    }

    /// The last screenful of its output. Looking takes nothing from what the model is yet to read.
    pub fn latest_output(&self) -> String {
        self.transcript.latest()
    }

    /// Ends it with its descendants.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.gone.cancelled().await;
    }

    pub(crate) async fn ended(&self) {
        self.ending.subscribe().wait_for(Option::is_some).await.ok();
    }

    /// Completes a sentence that starts with the job.
    pub fn state(&self) -> String {
        let Some(ending) = *self.ending.borrow() else { return "is running".to_owned() };
        match ending.exit_status() {
            Some(status) => format!("ended with exit status {status}"),
            None => "was stopped".to_owned(),
        }
    }

    /// The output that is new, and its state, as a result for the session's model.
    pub(crate) fn report(&self, session: &str) -> Output {
        // The state is read first, so that a job which is said to have ended has no output left to come.
        let is_running = self.is_running();
        let (state, exit) = if is_running {
            // The time also tells one long wait from the next, which would otherwise look like going in circles.
            let seconds = self.started.elapsed().unwrap_or_default().as_secs();
            (format!("is running in the background, for {seconds} s so far"), None)
        } else {
            self.tell(session);
            (self.state(), self.exit_status())
        };
        let note = Some(format!("Job {} {state}", self.id));
        let report = Report { printed: self.transcript.take(), exit, sandbox: self.sandbox.as_ref(), note };
        let mut output = report.into_output();
        output.metadata["job"] = self.id.as_str().into();
        output.metadata["running"] = is_running.into();
        output
    }

    /// Notes that the session knows of its end, and says whether that is new.
    fn tell(&self, session: &str) -> bool {
        let mut untold = lock(&self.untold);
        let is_new = untold.iter().any(|other| other == session);
        untold.retain(|other| other != session);
        is_new
    }
}
