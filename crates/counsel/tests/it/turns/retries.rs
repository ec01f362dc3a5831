//! Requests that fail, break off or stall.

use counsel_testkit::*;

use super::{PROTOCOLS, using};

fn with_timeout(option: &str) -> App {
    let app = app!();
    app.configure_user(json!({ "provider": { "anthropic": { "options": { option: 2000 } } } }));
    app
}

#[test]
fn a_passing_fault_is_retried_with_the_same_request_and_costs_nothing() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [408, 409, 429, 500, 529].map(|status| fails(status, "Busy now")));
        app.script(model, [says("Through.")]);

        let run = app.run("Hi").ok().reports("Busy now").omits("partial");

        assert_eq!(run.stdout.trim(), "Through.");
        assert!(app.requests().iter().all(|request| request.body == app.request(0).body));
        app.assert_cost(app.billed());
    }
}

#[test]
fn a_servers_own_failure_that_sounds_like_an_overflow_is_retried_and_nothing_is_compacted() {
    let app = app!();
    app.script(SONNET, [fails(503, "The input queue had an overflow"), says("Through.")]);

    app.run("Hi").ok().prints("Through.");

    assert_eq!(app.request(1).body, app.request(0).body);
}

#[test]
fn retries_are_bounded_and_the_session_goes_on_afterwards() {
    let app = app!();
    app.script(SONNET, (0..6).map(|_| fails(529, "Overloaded")).chain([says("Back.")]));

    app.run("The first task").exits(1).reports("Overloaded");
    app.resume("Try again").ok().prints("Back.");

    assert_has(app.last_request().history(), "The first task");
}

#[test]
fn a_fault_that_waiting_cannot_cure_is_not_retried() {
    let app = app!();
    let details = json!({ "error_code": "enforced_spend_limit_reached" });
    let limit = json!({ "type": "error", "error": { "type": "rate_limit_error", "message": "No use", "details": details } });
    let lasting = [400, 402, 403, 404, 413].map(|status| fails(status, "No use")).into_iter().chain([
        fails(500, "No use").header("x-should-retry", "false"),
        fails(429, "No use").header("retry-after", "86400"),
        raw(429, limit.to_string()),
    ]);
    for reply in lasting {
        app.script(SONNET, [reply]);
        app.run("Hi").exits(1).reports("No use");
    }
}

#[test]
fn a_wait_is_announced_and_can_be_cancelled() {
    let app = app!();
    app.script(SONNET, [fails(429, "Slow down").header("retry-after", "115")]);
    let mut run = app.spawn(["run", "Hi"]);

    run.wait_for("Slow down");

    run.interrupt().exits(130).omits("partial");
}

#[test]
fn a_broken_stream_is_retried_and_nothing_of_it_runs_or_replays() {
    let error = Fault::Error("overloaded_error".into(), "Overloaded".into());
    let faults = PROTOCOLS.into_iter().flat_map(|model| [(model, Fault::Cut), (model, Fault::Reset)]);
    for (model, fault) in faults.chain([(SONNET, error)]) {
        let app = using(model);
        let broken = (thinks("Lost thought.") + says("Lost words.") + bash("touch made")).then(fault);
        app.script(model, [broken, says("Whole."), says("Next.")]);

        app.run("Hi").ok().prints("Whole.").reports("partial");
        app.resume("Go on").ok();

        assert_lacks(app.last_request().history(), "Lost");
        assert!(!app.exists("made"));
    }
}

#[test]
fn garbage_in_a_stream_is_an_error_that_runs_nothing_and_leaves_the_session_usable() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [bash("touch made").then(Fault::Garbage), says("Back.")]);

        app.run("Hi").exits(1).reports("cannot read").reports("partial").omits("\u{1b}");
        app.resume("Go on").ok();

        assert!(!app.exists("made"));
    }
}

#[test]
fn a_retry_does_not_run_the_tools_before_it_again() {
    let app = app!();
    app.script(SONNET, [bash("echo ran >> count"), says("Hal").cut(), fails(500, "Oops"), says("Done.")]);

    app.run("Work").ok();

    assert_eq!(app.read("count"), "ran\n");
}

#[test]
fn a_stalled_stream_is_noticed_and_retried() {
    let app = with_timeout("chunkTimeout");
    app.script(SONNET, [says("Hal").stalled(), says("Whole.")]);

    app.run("Hi").ok().prints("Whole.");
}

#[test]
fn a_response_that_never_starts_is_noticed_and_retried() {
    let app = with_timeout("headerTimeout");
    app.script(SONNET, [says("Never.").after(&Latch::new()), says("Whole.")]);

    app.run("Hi").ok().prints("Whole.");
}

#[test]
fn a_gateways_web_page_is_an_error_that_cannot_drive_the_terminal() {
    let app = app!();
    app.script(SONNET, [raw(403, "<html>\u{1b}[2JSign in first</html>").header("content-type", "text/html")]);

    app.run("Hi").exits(1).reports("403").omits("\u{1b}");
}

#[test]
fn a_cancelled_response_keeps_its_words_and_runs_none_of_its_calls() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [(says("I will start.\n") + bash("touch made")).stalled(), says("Back.")]);
        let mut run = app.spawn(["run", "Work"]);
        run.wait_for("I will start.");

        run.interrupt().exits(130).reports("partial");
        app.resume("Go on").ok();

        assert_has(app.last_request().history(), "I will start.");
        assert!(!app.exists("made"));
    }
}

#[test]
fn a_cancel_ends_the_running_command_and_skips_the_ones_behind_it() {
    let app = app!();
    app.script(
        SONNET,
        [bash("echo $$ > pid.tmp; mv pid.tmp pid; sleep 600") + bash("touch made"), says("Back.")],
    );
    let mut run = app.spawn(["run", "Work"]);
    run.wait_until("the command starts", |_| app.exists("pid"));

    run.interrupt().exits(130).omits("partial");
    app.resume("Go on").ok();

    let results = app.last_request().results();
    assert_has(results[0].text.to_lowercase(), "interrupted");
    assert_has(results[1].text.to_lowercase(), "not run");
    assert!(!is_running(&app.read("pid")) && !app.exists("made"));
}

#[test]
fn an_image_that_the_provider_refuses_is_left_out_for_good() {
    let app = app!();
    app.write("broken.gif", "GIF89a and no more");
    let refusal = fails(400, "Could not process image");
    app.script(SONNET, [reads("broken.gif"), refusal.clone(), says("It is damaged."), refusal]);

    app.counsel(["run", "Look", "-f", "broken.gif"]).ok().reports("Could not process image");
    app.resume("Go on").exits(1);

    let images = app.requests().into_iter().map(|request| request.history().matches("R0lGODlh").count());
    assert_eq!(images.collect::<Vec<_>>(), [1, 2, 0, 0]);
    assert_has(app.last_request().last_result(), "left out");
}
