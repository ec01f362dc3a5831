//! The sandbox and the background jobs.

use axum::Json;
use counsel_api::{Job, SandboxStatus};
use schemars::JsonSchema;
use serde::Serialize;

use crate::http::error::Reply;
use crate::http::extract::{Here, Id, InSession};
use crate::http::openapi::Routes;

pub fn add(routes: &mut Routes) {
    routes.add(
        "GET /session/{sessionID}/sandbox",
        "session.sandbox",
        "Try the sandbox, and say if it is on",
        sandbox,
    );
    routes.add(
        "POST /session/{sessionID}/background",
        "session.background",
        "Send the running command to the background",
        background,
    );
    routes.add("GET /job", "job.list", "List the background jobs", list);
    routes.add("GET /job/{jobID}", "job.output", "Get the end of a job's output", output);
    routes.add("POST /job/{jobID}/stop", "job.stop", "Stop a job with its descendants", stop);
}

#[derive(Serialize, JsonSchema)]
struct JobOutput {
    output: String,
}

async fn sandbox(at: InSession) -> Reply<SandboxStatus> {
    Ok(Json(at.workspace.sandbox(Some(at.id()))?))
}

async fn background(at: InSession) -> Json<bool> {
    Json(at.workspace.send_to_background(at.id()))
}

async fn list(Here(site): Here) -> Json<Vec<Job>> {
    Json(site.workspace.jobs())
}

async fn output(Here(site): Here, Id(job): Id) -> Reply<JobOutput> {
    Ok(Json(JobOutput { output: site.workspace.job_output(&job)? }))
}

async fn stop(Here(site): Here, Id(job): Id) -> Reply<bool> {
    site.workspace.stop_job(&job).await?;
    Ok(Json(true))
}
