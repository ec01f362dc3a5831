//! Commands in the background.

use std::sync::Arc;

use counsel_tools::{JobTable, Jobs, Output, ToolError};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Project, assert_has, wait_until};

const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.05; done";

fn project() -> (Project, Arc<JobTable>) {
    let table = Arc::new(JobTable::new(|_| {}));
    let mut project = Project::new();
    project.tools.jobs = Some(Jobs { table: table.clone(), session: "child".into(), root: "root".into() });
    (project, table)
}

async fn start(project: &Project, command: &str) -> Output {
    project.ok("bash", json!({ "command": command, "background": true, "timeout": 1 })).await
}

async fn job(project: &Project, action: &str) -> Output {
    project.ok("job", json!({ "id": "job_1", "action": action })).await
}

/// Whether some process holds the lock on the file `lock`.
fn is_held(project: &Project) -> bool {
    std::fs::File::open(project.path("lock")).is_ok_and(|file| file.try_lock().is_err())
}

#[tokio::test]
async fn each_look_gives_only_what_is_new() {
    let (project, table) = project();
    let started = start(&project, &format!("echo first; {UNTIL_GO}; echo second; exit 37")).await;
    assert_has(&started.text, "[Job job_1 is running");
    wait_until("it prints", || table.list("root")[0].latest_output() == "first\n").await;
    let waited = project.ok("job", json!({ "id": "1", "action": "wait", "timeout": 10 })).await;
    assert_eq!((started.text + &waited.text).matches("first").count(), 1);
    assert_eq!(waited.metadata["running"], true);

    project.write("go", "");
    let ended = job(&project, "wait").await;
    assert_eq!(ended.text, "second\n\n[Job job_1 ended with exit status 37]");
    assert_eq!(ended.metadata["exit"], 37);
    assert_eq!(table.list("root")[0].latest_output(), "first\nsecond\n");
}

#[tokio::test]
async fn each_session_hears_of_the_end_once() {
    let (project, table) = project();
    start(&project, &format!("{UNTIL_GO}; exit 37")).await;
    assert!(table.take_news("child").is_empty());
    project.write("go", "");
    job(&project, "wait").await;
    assert!(table.take_news("child").is_empty() && table.take_news("other").is_empty());
    assert_has(&table.take_news("root")[0], "exit status 37");
    assert!(table.take_news("root").is_empty());
}

#[tokio::test]
async fn stopping_ends_the_descendants_even_once_the_shell_is_gone() {
    for line in ["flock lock sleep 300 & wait", "flock lock sleep 300 &", "flock lock sleep 300 > log 2>&1 &"]
    {
        let (project, _table) = project();
        start(&project, line).await;
        wait_until("it runs", || is_held(&project)).await;
        assert_eq!(job(&project, "stop").await.metadata["running"], false);
        wait_until("it ends", || !is_held(&project)).await;
    }
}

#[tokio::test]
async fn an_interrupted_wait_leaves_the_job_running() {
    let (project, table) = project();
    start(&project, "echo up; sleep 300").await;
    let waiting = project.prepare("job", json!({ "id": "job_1", "action": "wait" })).await.unwrap();
    let cancel = CancellationToken::new();
    let (ended, ()) = tokio::join!(biased; waiting.run(cancel.clone(), &|_| {}), async { cancel.cancel() });
    assert!(matches!(ended, Err(ToolError::Interrupted(_))));
    assert!(table.list("root")[0].is_running());
    assert_has(&project.error("job", json!({ "id": "job_2", "action": "read" })).await, "job_1 is running");
}

#[tokio::test]
async fn a_running_command_can_be_sent_to_the_background() {
    let (project, table) = project();
    assert!(!table.send_to_background("root"));
    let prepared = project.line(&format!("echo first; {UNTIL_GO}; echo second")).await;
    let once_it_prints =
        |_: &str| assert!(!table.send_to_background("other") && table.send_to_background("root"));
    let output = prepared.run(CancellationToken::new(), &once_it_prints).await.unwrap();
    assert_has(&output.text, "first\n\n[Job job_1 is running");
    project.write("go", "");
    assert_has(&job(&project, "wait").await.text, "second\n\n[Job job_1 ended with exit status 0]");
}

#[tokio::test]
async fn a_jobs_output_is_bounded_like_any_other() {
    let (project, _table) = project();
    start(&project, &format!("{UNTIL_GO}; seq 200000")).await;
    project.write("go", "");
    let output = job(&project, "wait").await;
    assert!(output.text.len() < 52_000 && output.text.contains("\n200000\n"));
    assert_eq!(output.metadata["truncated"], true);
}
