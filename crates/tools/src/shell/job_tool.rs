//! The `job` tool: reads, waits for or stops a background job.

use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::call::Plan;
use crate::running::{Job, Jobs};
use crate::{Output, ToolError, Toolbox};

const DEFAULT_WAIT: Duration = Duration::from_secs(120);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    id: String,
    action: Action,
    /// How long to wait, in milliseconds; by default 120000
    timeout: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Read,
    Wait,
    Stop,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "job",
        "Get a background job's new output: at once (read), when it ends (wait), or after ending it (stop).",
    )
}

pub struct JobCall {
    job: Arc<Job>,
    session: String,
    action: Action,
    patience: Duration,
}

pub fn plan(toolbox: &Toolbox, input: &Input) -> Result<Plan<JobCall>, ToolError> {
    let Some(jobs) = &toolbox.jobs else {
        return Err(ToolError::failed("There are no background jobs here."));
    };
    let job = jobs
        .table
        .find(input.id.trim())
        .filter(|job| job.root == jobs.root)
        .ok_or_else(|| no_such_job(jobs))?;
    let verb = match input.action {
        Action::Read => "Read",
        Action::Wait => "Wait for",
        Action::Stop => "Stop",
    };
    let patience = input.timeout.map_or(DEFAULT_WAIT, Duration::from_millis);
    let title = format!("{verb} {}: {}", job.id, job.command);
    let call = JobCall { job, session: jobs.session.clone(), action: input.action, patience };
    Ok(Plan { needs: Vec::new(), title, action: call })
}

fn no_such_job(jobs: &Jobs) -> ToolError {
    let mut message = "There is no such job. Jobs end when counsel does.".to_owned();
    for job in jobs.table.list(&jobs.root) {
        message += &format!("\n{} {}: {}", job.id, job.state(), crate::limits::clip(&job.command, 100));
    }
    ToolError::failed(message)
}

impl JobCall {
    /// Whether the job can change files while the call runs.
    pub fn takes_time(&self) -> bool {
        self.action != Action::Read
    }

    pub async fn run(self, cancel: &CancellationToken) -> Result<Output, ToolError> {
        match self.action {
            Action::Read => {}
            Action::Stop => self.job.stop().await,
            Action::Wait => {
                if cancel.run_until_cancelled(timeout(self.patience, self.job.ended())).await.is_none() {
                    return Err(ToolError::Interrupted(
                        "The wait was interrupted. The job goes on.".to_owned(),
                    ));
                }
            }
        }
        Ok(self.job.report(&self.session))
    }
}
