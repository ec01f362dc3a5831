//! Stop reasons, the limit on steps, and a model that goes in circles.

use counsel_testkit::*;

use super::{PROTOCOLS, using};

#[test]
fn an_ordinary_or_unknown_stop_ends_the_turn_and_an_empty_response_does_not_replay() {
    let app = app!();
    app.script(SONNET, [says("One.").stop("stop_sequence"), says("Two.").stop("reason_from_the_future")]);
    app.script(SONNET, [nothing(), thinks("Only thought."), says(" \n"), says("Last.")]);

    app.run("Hi").ok().prints("One.");
    app.resume("Go on").ok().prints("Two.");
    app.resume("Go on").exits(1).reports("empty answer");
    app.resume("Go on").ok().prints("Last.");

    assert_eq!(app.last_request().blocks("assistant").len(), 2);
}

#[test]
fn calls_run_whatever_the_stop_reason_says() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [bash("touch made").stop("end_turn"), says("No call.").stop("tool_use")]);

        app.run("Work").ok().prints("No call.");

        assert!(app.exists("made"));
    }
}

#[test]
fn a_response_cut_by_the_output_limit_goes_on_and_its_call_does_not_run() {
    for model in PROTOCOLS {
        let app = using(model);
        let partial = calls("bash", json!("{\"command\": \"touch made; echo hal"));
        app.script(
            model,
            [says("First half").stop("max_tokens"), partial.stop("max_tokens"), says("Second half.")],
        );

        app.run("Write").ok().prints("First half").prints("Second half.");

        assert_has(app.request(1).last_message(), "cut off");
        assert_has(app.request(2).last_message(), "cut off");
        assert!(!app.exists("made"));
    }
}

#[test]
fn a_model_that_always_hits_the_output_limit_is_stopped() {
    let app = app!();
    app.script(SONNET, (0..3).map(|_| says("And on").stop("max_tokens")));

    app.run("Write").exits(1).reports("output limit");
}

#[test]
fn a_refusal_is_an_error_and_its_output_is_discarded_but_paid() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [(says("Here is how") + bash("touch made")).stop("refusal"), says("Gladly.")]);

        app.run("Something bad").exits(1);
        app.resume("Something good").ok();

        assert_lacks(app.last_request().history(), "Here is how");
        assert_eq!(app.assistant_messages()[0]["error"]["name"], "ContentFilterError");
        assert!(!app.exists("made"));
        app.assert_cost(app.billed());
    }
}

#[test]
fn output_that_broke_its_schema_runs_no_call() {
    let app = app!();
    app.script(SONNET, [bash("touch made").stop("schema_enforcement_failed")]);

    app.run("Work").exits(1);

    assert!(!app.exists("made"));
}

#[test]
fn a_response_with_no_usage_makes_the_cost_partial() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [says("Hello.").passes([])]);

        app.run("Hi").ok().reports("partial");
    }
}

#[test]
fn a_wrong_tool_or_broken_arguments_are_errors_for_the_model() {
    for model in PROTOCOLS {
        let app = using(model);
        let wrong = calls("teleport", json!({}))
            + calls("bash", json!("{not json"))
            + calls("read", json!({ "filePath": [7] }));
        app.script(model, [wrong, says("Sorry.")]);

        app.run("Work").ok();

        let results = app.last_request().results();
        assert_has(&results[0].text, "bash");
        assert_has(&results[1].text, "JSON");
        assert_has(&results[2].text, "filePath");
    }
}

#[test]
fn a_block_from_the_future_replays_untouched() {
    let app = app!();
    app.script(SONNET, [block(json!({ "type": "hologram", "depth": [1, 2] })) + says("See."), says("Next.")]);

    app.run("Hi").ok();
    app.resume("Go on").ok();

    assert_eq!(app.last_request().blocks("assistant"), app.request(0).answer);
}

#[test]
fn steps_is_enforced_and_counts_from_each_prompt() {
    let app = app!();
    app.configure(json!({ "agent": { "build": { "steps": 2 } } }));
    app.script(SONNET, [bash("touch one"), bash("touch two"), bash("touch three"), says("Done.")]);

    let run = app.run("Work").reports("steps");
    assert!(app.exists("one") && !app.exists("two"), "{run}");
    app.resume("Go on").ok();

    assert_has(app.request(1).last_result(), "last step");
    assert!(app.exists("three"));
    assert!(app.requests().windows(2).all(|pair| pair[1].extends(&pair[0])));
}

#[test]
fn the_third_identical_call_of_a_response_stops_the_run() {
    let app = app!();
    let count = || bash("echo ran >> count");
    app.script(SONNET, [count() + count() + count()]);

    app.run("Work").exits(3).reports("doom_loop");

    assert_eq!(app.read("count"), "ran\nran\n");
}

#[test]
fn the_same_call_with_the_same_result_step_after_step_stops_the_run() {
    let app = app!();
    app.script(SONNET, (0..5).map(|_| bash("ls")));

    app.run("Work").exits(3).reports("doom_loop");
}

#[test]
fn polling_that_makes_progress_is_no_loop() {
    let app = app!();
    app.script(SONNET, (0..8).map(|_| bash("echo x >> polls; wc -l < polls")).chain([says("Done.")]));

    app.run("Wait for it").ok();
}

#[test]
fn doom_loop_can_be_allowed_or_denied() {
    for (action, status, runs) in [("allow", 0, 3), ("deny", 3, 2)] {
        let app = app!();
        app.configure_user(json!({ "permission": { "doom_loop": action } }));
        let count = || bash("echo ran >> count");
        app.script(SONNET, [count() + count() + count()]);
        app.respond(|_| says("Done."));

        app.run("Work").exits(status);

        assert_eq!(app.read("count").lines().count(), runs);
    }
}

#[test]
fn a_prompt_queued_behind_a_turn_that_fails_is_named_and_goes_with_the_next() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [fails(401, "Key revoked").after(&latch), says("Both done.")]);
    let server = crate::http::client::Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.begin(&session, "One");
    latch.reached();
    server.begin(&session, "Two");

    latch.release();
    events.until("session.idle");
    server.prompt(&session, "Three");

    assert_has(json!(events.seen).to_string(), "what you queued");
    assert_has(app.last_request().history(), "Two");
}
