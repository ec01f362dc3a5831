//! Guidance from any model, and its limits.

use counsel_testkit::*;

fn advised_with(advisor: Value) -> App {
    let app = app!();
    app.advise(advisor);
    app
}

#[test]
fn every_protocol_can_advise_every_other() {
    let app = app!();
    let pairs =
        [(PROXIED, LARGE), (SMALL, REASONER), (REASONER, OPUS), (REASONER, LARGE), (SONNET, REASONER)];
    for (executor, advisor) in pairs {
        app.script(executor, [thinks("Hard.") + asks_advisor("Queue or lock?"), says("Done.")]);
        app.script(advisor, [thinks("Private.") + says("Use a queue.")]);

        let run = app
            .counsel(["run", "--model", executor, "--advisor", advisor, "Plan"])
            .ok()
            .reports("Use a queue.");

        assert_eq!(run.stdout.trim(), "Done.");
        assert_has(app.last_request().last_result(), "Use a queue.");
        assert_lacks(app.last_request().text(), "Private.");
    }
    assert_eq!(app.recorded(&["model"]), pairs.map(|(_, advisor)| advisor));
}

#[test]
fn advice_streams_to_the_user_as_it_is_written() {
    let (app, latch) = (advised_with(json!({ "model": LARGE })), Latch::new());
    app.script(SONNET, [asks_advisor("How?"), says("Done.")]);
    app.script(LARGE, [says("First, a queue.\n") + holds(&latch) + says("Then a test.")]);
    let mut run = app.spawn(["run", "Plan"]);

    run.wait_for("First, a queue.");
    latch.release();

    assert_eq!(run.finish().ok().reports("Then a test.").stderr.matches("First, a queue.").count(), 1);
}

#[test]
fn the_executor_cannot_choose_the_advisor_or_lift_its_cap() {
    let app = advised_with(json!({ "model": OPUS, "transport": "portable", "maxTokens": 1500 }));
    app.script(SONNET, [calls("advisor", json!({ "model": LARGE, "maxTokens": 9000 })), says("Done.")]);
    app.script(OPUS, [says("Use a queue.")]);

    app.run("Plan").ok();

    assert_eq!(app.sent_to(OPUS)[0].body["max_tokens"], 1500);
}

#[test]
fn a_second_consultation_starts_with_the_transcript_of_the_first() {
    let app = advised_with(json!({ "model": OPUS, "transport": "portable", "caching": "5m" }));
    app.script(
        SONNET,
        [reads("calc.py"), asks_advisor("How?"), bash("ls"), asks_advisor("And now?"), says("Done.")],
    );
    app.script(OPUS, [says("Fix add."), says("Test it.")]);

    app.run("Plan").ok();

    let (first, second) = (&app.sent_to(OPUS)[0], &app.sent_to(OPUS)[1]);
    let sent = first.body["messages"][0]["content"].as_array().unwrap();
    let cached = sent.iter().position(|block| block.get("cache_control").is_some()).expect("a cache mark");
    assert_eq!(second.system(), first.system());
    assert_eq!(second.blocks("user")[..=cached], first.blocks("user")[..=cached]);
    assert_has(second.history(), "Fix add.");
}

#[test]
fn calls_over_the_limit_send_nothing_even_in_one_response() {
    let app = advised_with(json!({ "model": LARGE, "maxUses": 2 }));
    let three = asks_advisor("Before?") + asks_advisor("During?") + asks_advisor("After?");
    app.script(SONNET, [three, writes("a.txt", "a"), says("Done.")]);
    app.script(LARGE, [says("One."), says("Two.")]);

    app.run("A routine edit").ok().prints("Done.");

    assert_has(app.sent_to(SONNET)[1].last_result(), "2");
    assert!(app.exists("a.txt"));
    assert_eq!(app.record().len(), 2);
}

#[test]
fn a_call_whose_estimate_passes_the_budget_is_not_made() {
    let app = advised_with(json!({ "model": LARGE, "budget": 0.01 }));
    app.script(SONNET, [asks_advisor("How?"), says("Alone.")]);

    app.run("Plan").ok().prints("Alone.");

    assert_has(app.last_request().last_result(), "budget");
}

#[test]
fn one_budget_covers_every_kind_and_every_subagent() {
    let app = app!();
    let advised = json!({ "advisor": { "model": LARGE, "budget": 1 } });
    app.configure(json!({ "agent": { "build": advised, "general": advised } }));
    app.script(LARGE, [says("A dear answer.").usage(99_900, 10)]);
    app.run("@advisor which store?").ok();
    app.script(SONNET, [delegates("general", "Work"), asks_advisor("How?"), says("Worked."), says("Done.")]);

    app.resume("Do it").ok();

    assert_has(app.sent_to(SONNET)[2].last_result(), "budget");
}

#[test]
fn an_overloaded_advisor_is_retried_and_recorded_once() {
    let app = advised_with(json!({ "model": LARGE }));
    app.script(SONNET, [asks_advisor("How?"), says("Done.")]);
    app.script(LARGE, [fails(429, "Slow down"), says("Use a queue.")]);

    app.run("Plan").ok().omits("partial");

    assert_eq!(app.recorded(&["status", "advice"]), ["completed Use a queue."]);
    app.assert_cost(app.billed());
}

#[test]
fn an_advisor_that_says_nothing_or_refuses_gives_no_advice_but_is_paid() {
    for (reply, status) in
        [(thinks("Only thought."), "malformed"), (says("I will not").stop("refusal"), "failed")]
    {
        let app = advised_with(json!({ "model": OPUS, "transport": "portable" }));
        app.script(SONNET, [asks_advisor("How?"), says("Alone.")]);
        app.script(OPUS, [reply]);

        app.run("Plan").ok().prints("Alone.");

        assert!(app.last_request().results()[0].is_error);
        assert_eq!(app.recorded(&["status", "cost"]), [format!("{status} 0.00075")]);
    }
}

#[test]
fn a_cancelled_or_crashed_consultation_is_abandoned_and_not_bought_again() {
    for (signal, status) in [(Signal::INT, 130), (Signal::KILL, -9)] {
        let app = advised_with(json!({ "model": LARGE }));
        app.script(SONNET, [asks_advisor("How?"), says("Back.")]);
        app.script(LARGE, [says("Use a").stalled()]);
        let mut run = app.spawn(["run", "Plan"]);
        app.wait_for_stalls(1);

        run.signal(signal);
        run.finish().exits(status);

        app.resume("Go on").ok();
        assert_eq!(app.recorded(&["status", "cost"]), ["abandoned null"]);
    }
}

#[test]
fn a_transcript_past_the_advisors_window_keeps_task_and_latest_work_and_marks_the_gap() {
    let app = advised_with(json!({ "model": LARGE }));
    let window = json!({ "limit": { "context": 262_000 } });
    app.configure_user(json!({ "provider": { "local": { "models": { "large": window } } } }));
    let chapter =
        |number| says(format!("Chapter {number}. {}", "word ".repeat(6000))) + bash(format!("echo {number}"));
    app.script(SONNET, (1..=40).map(chapter).chain([asks_advisor("What now?"), says("Done.")]));
    app.script(LARGE, [says("Stop writing.")]);

    app.run("Write the book").ok().reports("Stop writing.");

    let sent = app.sent_to(LARGE)[0].text();
    assert!(sent.len() < 262_000 * 4, "{} bytes", sent.len());
    for kept in ["Write the book", "left out", "Chapter 40.", "What now?"] {
        assert!(sent.contains(kept), "{kept} is missing");
    }
}
