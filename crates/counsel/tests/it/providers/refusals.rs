//! What real services refuse or leave out, and a turn gets past.

use counsel_testkit::*;

#[test]
fn a_pair_that_the_server_refuses_goes_portable_and_stays_so() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [fails(400, "It cannot be used as an advisor here"), says("One."), says("Two.")]);
    app.run("Plan").ok().reports("portable");
    app.run("Plan again").ok();
    let native: Vec<bool> = app.requests().iter().map(|request| request.advisor_tool().is_some()).collect();
    assert_eq!(native, [true, false, false]);
    assert!(app.last_request().offers("advisor"));
}

#[test]
fn a_call_that_the_provider_rejects_is_put_to_the_model_a_few_times() {
    let rejected = || {
        let error =
            json!({ "error": { "code": "tool_use_failed", "message": "missing properties: 'command'" } });
        raw(200, format!("data: {error}\n\n"))
    };
    let app = app!();
    app.script(SMALL, [rejected(), says("Done.")]);
    app.counsel(["run", "-m", SMALL, "Work"]).ok().prints("Done.");
    assert_has(app.last_request().last_message(), "missing properties");

    app.script(SMALL, vec![rejected(); 4]);
    app.counsel(["run", "-m", SMALL, "Work"]).exits(1).reports("missing properties");
}

#[test]
fn silence_after_a_call_is_asked_about_again_unless_the_model_has_spoken() {
    let app = app!();
    app.script(SMALL, [bash("true"), nothing(), says("Done."), says("Done too.") + bash("true"), nothing()]);
    app.counsel(["run", "-m", SMALL, "Work"]).ok().prints("Done.");
    app.counsel(["run", "-m", SMALL, "Work"]).ok();
    assert_eq!(app.requests().len(), 5);
}

#[test]
fn an_advisor_that_thinks_gets_room_for_it_as_far_as_the_budget_goes() {
    for (budget, cap) in [(Value::Null, 27_048), (json!(0.2), 6762)] {
        let app = app!();
        app.advise(json!({ "model": NEW_OPUS, "transport": "portable", "budget": budget }));
        app.script(SONNET, [asks_advisor("How?"), says("Done.")]);
        app.script(NEW_OPUS, [says("Use a queue.")]);
        app.run("Plan").ok();
        assert_eq!(app.sent_to(NEW_OPUS)[0].body["max_tokens"], cap);
    }
}
