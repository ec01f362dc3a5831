//! Jobs outlive their turn, and never counsel.

use counsel_testkit::*;

use super::{in_background, is_held, with_sandbox};
use crate::http::client::{Server, said};

const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.05; done";
const HOLD: &str = "echo holding; flock lock sleep 300";

#[test]
fn a_job_outlives_its_turn_and_its_end_comes_with_the_next_request() {
    let app = with_sandbox(json!(false));
    app.script(SONNET, [in_background(&format!("{UNTIL_GO}; echo last words; exit 37")), says("Started.")]);
    let server = Server::start(&app);
    let session = server.session();
    server.prompt(&session, "Start it");
    assert_eq!(server.get("/job")[0]["running"], true);

    app.write("go", "");
    wait_until("the job ends", || server.get("/job")[0]["exit"] == 37);
    assert_eq!(server.get("/job/job_1")["output"], "last words\n");
    app.script(SONNET, [calls("job", json!({ "id": "job_1", "action": "read" })), says("It failed.")]);
    server.prompt(&session, "And now?");

    assert_has(app.request(2).last_message(), "ended with exit status 37");
    assert!(app.request(2).extends(&app.request(1)));
    assert_has(app.last_request().last_result(), "last words");
    assert_eq!(app.last_request().history().matches("The background job").count(), 1);
}

#[test]
fn the_user_lists_shows_and_stops_jobs_and_deleting_a_session_stops_its_own() {
    let app = with_sandbox(json!(false));
    let server = Server::start(&app);
    let session = server.session();
    let start = || {
        app.script(SONNET, [in_background(HOLD), says("Started.")]);
        server.prompt(&session, "Start it");
        wait_until("the job runs", || is_held(&app));
    };

    start();
    assert_has(said(&server.prompt(&session, "/jobs")), "is running");
    assert_has(said(&server.prompt(&session, "/jobs 1")), "\n    holding");
    assert_has(said(&server.prompt(&session, "/jobs stop job_1")), "was stopped");
    wait_until("the job ends", || !is_held(&app));

    start();
    server.post("/job/job_2/stop", json!({}));
    wait_until("the job ends", || !is_held(&app));

    start();
    server.send(&format!("DELETE {session}"), json!({})).ok();
    wait_until("the job ends", || !is_held(&app));
}

#[cfg(target_os = "linux")]
#[test]
fn no_job_outlives_counsel_however_that_ends() {
    for (sandbox, daemon) in [(false, "setsid"), (true, "setsid env -i")] {
        for is_killed in [false, true] {
            let app = with_sandbox(json!(sandbox));
            let latch = Latch::default();
            app.script(
                SONNET,
                [in_background(&format!("{daemon} flock lock sleep 300 & wait")), says("Up.").after(&latch)],
            );
            let mut run = app.spawn(["run", "Go"]);
            run.wait_until("the job runs", |_| is_held(&app) && app.requests().len() == 2);
            if is_killed {
                run.kill();
            } else {
                latch.release();
                run.finish().ok().reports("stopping 1 background job");
            }
            wait_until("the job ends", || !is_held(&app));
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn in_the_sandbox_a_later_command_reaches_a_job() {
    let app = with_sandbox(json!(true));
    let fetch = "until exec 3<> /dev/tcp/127.0.0.1/8000; do sleep 0.05; done; printf 'GET /calc.py\\r\\n\\r\\n' >&3; cat <&3";
    app.script(
        SONNET,
        [in_background("python3 -m http.server -b 127.0.0.1 8000"), bash(fetch), says("Done.")],
    );
    app.counsel(["run", "--auto", "Go"]).ok();
    assert_has(app.last_request().last_result(), "a - b");
}

#[test]
fn a_key_sends_a_command_to_the_background_and_the_status_line_counts_it() {
    let app = with_sandbox(json!(false));
    app.script(SONNET, [bash(HOLD), says("It goes on.")]);
    let terminal = app.command(["--prompt", "Go"]).terminal(30, 120);
    wait_until("the command runs", || is_held(&app));
    terminal.wait_for("ctrl+b");

    terminal.send(keys::ctrl('b'));

    terminal.wait_for("It goes on.");
    terminal.wait_for("1 job");
    assert_has(app.last_request().last_result(), "job_1");
    terminal.enter("/jobs stop all");
    terminal.wait_for("was stopped");
    terminal.wait_until_gone("1 job");
    wait_until("the job ends", || !is_held(&app));
}
