//! Every way in which a run ends early.

use super::*;

fn stalled_run(app: &App) -> Process {
    app.script(SONNET, [says("Starting.").stalled()]);
    let mut running = app.spawn(["run", "Go"]);
    running.wait_for("Starting.");
    running
}

#[test]
fn a_signal_closes_the_turn_and_is_told_by_the_exit_status() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        let app = app!();
        let mut running = stalled_run(&app);
        running.signal(signal);
        let stopped = running.finish().exits(status).reports("interrupted: ");
        assert_has(last_line(&stopped.stderr), "cost ");
        assert_eq!(app.assistant_messages()[0]["error"]["name"], "MessageAbortedError");
    }
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says("Starting.") + holds(&latch)]);
    let mut running = shell(&app, "exec nohup \"$0\" run Go").spawn();
    running.wait_for("Starting.");
    running.signal(Signal::HUP);
    latch.release();
    running.finish().ok();
}

#[test]
fn a_second_signal_ends_a_run_whose_reader_is_stuck() {
    let app = app!();
    app.script(SONNET, [says("x".repeat(1 << 20))]);
    app.sh("mkfifo ../unread");
    let mut running = shell(&app, "exec \"$0\" run Go 1<> ../unread").spawn();
    app.sh("head -c 1 ../unread");
    running.signal(Signal::TERM);
    let stopped = running.interrupt();
    assert!([130, 143].contains(&stopped.status), "{stopped}");
}

#[test]
fn a_reader_that_leaves_stops_the_turn() {
    let app = app!();
    app.script(SONNET, [says("line\n".repeat(100_000)).stalled()]);
    let done = shell(&app, "set -o pipefail; \"$0\" run Go | head -n 1").output().exits(141).omits("panic");
    assert_eq!(done.stdout, "line\n");
    assert_eq!(app.assistant_messages()[0]["error"]["name"], "MessageAbortedError");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_behind_standard_output_is_an_error() {
    let app = app!();
    app.script(SONNET, [says("Lost.")]);
    for command in ["run Go", "export"] {
        let line = format!("\"$0\" {command} > /dev/full");
        shell(&app, &line).output().exits(1).reports("cannot write to standard output");
    }
}

#[test]
fn a_limit_on_file_size_is_an_error_and_no_silent_death() {
    shell(&app!(), "ulimit -f 1; \"$0\" run Go").output().exits(1).reports("error: ");
}

#[test]
fn a_permission_stops_the_run_and_auto_grants_it() {
    let app = app!();
    app.configure_user(json!({ "permission": { "bash": "ask" } }));
    app.script(SONNET, [bash("touch made"), bash("touch made"), bash("touch made"), says("Made.")]);
    app.run("Go").exits(3).reports("stopped: ").reports("touch made").reports("--auto");
    let last = app.counsel(["run", "--format", "json", "Go"]).exits(3).json_lines().pop().unwrap();
    assert_eq!(last["type"], "stopped");
    assert!(!app.exists("made"));
    app.counsel(["run", "--auto", "Go"]).ok();
    assert!(app.exists("made"));
}

#[test]
fn a_session_that_runs_elsewhere_is_busy_and_stays() {
    let app = app!();
    let running = stalled_run(&app);
    let session = app.session();
    app.resume("Me too").exits(1).reports("busy");
    app.counsel(["session", "delete", &session]).exits(1).reports("busy");
    running.interrupt().exits(130);
    assert_eq!(app.sessions(), [session]);
}
