//! Several processes on one store.

use counsel_testkit::*;

#[test]
fn a_running_session_can_be_read_and_forked_but_not_prompted() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says("Started.") + bash("ls"), holds(&latch) + says("Finished."), says("Forked.")]);
    let run = app.spawn(["run", "The long task"]);
    latch.reached();
    let session = app.session();

    app.counsel(["run", "--session", &session, "Hurry"]).exits(1).reports("busy");
    app.counsel(["session", "delete", &session]).exits(1);
    app.counsel(["export", &session]).ok().prints("Started.");
    app.counsel(["run", "--session", &session, "--fork", "Meanwhile"]).ok().prints("Forked.");
    latch.release();

    run.finish().ok().prints("Finished.").omits("partial");
    app.counsel(["export", &session]).ok().omits("Hurry").omits("Meanwhile").omits("Aborted");
}

#[test]
fn eight_runs_that_start_together_on_an_empty_store_all_finish_whole() {
    let (app, latch) = (app!(), Latch::new());
    let together = latch.clone();
    app.respond(move |request| match (request.prompts().concat(), request.results().len()) {
        (job, step @ ..5) => bash(format!("echo {job} step {step} >> log.txt")).after(&together),
        (job, _) => says(format!("{job} is done.")),
    });

    let runs: Vec<Process> = (0..8).map(|job| app.spawn(["run", &format!("job{job}")])).collect();
    wait_until("all eight have asked", || latch.arrivals() == 8);
    latch.release();

    for (job, run) in runs.into_iter().enumerate() {
        run.finish().ok().prints(&format!("job{job} is done."));
    }
    let lengths =
        app.sessions().into_iter().map(|id| app.export_of(&id)["messages"].as_array().unwrap().len());
    assert_eq!(lengths.collect::<Vec<_>>(), [7; 8]);
    assert_eq!(app.read("log.txt").lines().count(), 40);
}
