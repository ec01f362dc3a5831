//! Going on with another model when a route stays unavailable.

use counsel_testkit::*;

fn out_of_quota() -> Reply {
    raw(429, json!({ "error": { "code": "insufficient_quota", "message": "Spent" } }).to_string())
}

fn overloaded() -> Vec<Reply> {
    vec![fails(529, "Overloaded").header("retry-after-ms", "1"); 6]
}

fn with_fallback(fallback: &[&str]) -> App {
    let app = app!();
    app.configure_user(json!({ "agent": { "build": { "fallback": fallback } } }));
    app
}

#[test]
fn the_turn_goes_on_down_the_list_and_the_next_prompt_starts_at_its_top() {
    let app = with_fallback(&["groq/has-no-key", SONNET, SMALL, REASONER]);
    app.script(SONNET, [bash("echo once >> ran")].into_iter().chain(overloaded()).chain([says("Back.")]));
    app.script(SMALL, [out_of_quota()]);
    app.script(REASONER, [bash("true"), says("Finished.")]);

    let run = app.run("Work").ok().prints("Finished.").reports("groq/has-no-key is passed over");
    run.reports(&format!("goes on with {SMALL}")).reports(&format!("goes on with {REASONER}"));

    assert_eq!(app.read("ran"), "once\n");
    assert_eq!(app.sent_to(REASONER)[0].results().len(), 1);
    app.resume("Go on").ok().prints("Back.");
    app.assert_cost(app.billed());
}

#[test]
fn the_turn_fails_when_the_list_is_used_up_or_the_fault_is_no_outage() {
    let app = with_fallback(&[SMALL]);
    app.script(SONNET, [out_of_quota(), fails(401, "Key revoked"), fails(400, "No")]);
    app.script(SMALL, [out_of_quota()]);
    for cause in ["Spent", "Key revoked", "No"] {
        app.run("Work").exits(1).reports(cause);
    }
    assert_eq!(app.sent_to(SMALL).len(), 1);
}

#[test]
fn a_subagent_falls_back_as_its_parent_would() {
    let app = with_fallback(&[SMALL]);
    app.script(SONNET, [delegates("general", "Look"), out_of_quota(), says("Done.")]);
    app.script(SMALL, [says("Looked.")]);
    app.run("Work").ok();
    assert_has(app.last_request().last_result(), "Looked.");
}

#[test]
fn a_native_consultation_that_has_begun_is_not_bought_again_elsewhere() {
    for script in [vec![advisor_call().cut()], vec![advisor_call().paused(), out_of_quota()]] {
        let app = with_fallback(&[SMALL]);
        app.advise(json!({ "model": OPUS }));
        app.script(SONNET, script);
        app.run("Plan").exits(1);
        assert!(app.sent_to(SMALL).is_empty());
    }
}

#[test]
fn another_advisor_is_asked_only_if_the_first_has_billed_nothing() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "fallback": [REASONER] }));
    app.script(SONNET, [asks_advisor("How?"), asks_advisor("And now?"), says("Done.")]);
    app.script(LARGE, overloaded().into_iter().chain([says("Half of").cut()]));
    app.script(REASONER, [says("Use a queue.")]);

    app.run("Plan").ok().reports(&format!("{REASONER} is consulted instead"));

    assert_has(&app.last_request().results()[0].text, "Use a queue.");
    assert_eq!(app.sent_to(REASONER).len(), 1);
    let mut models = app.recorded(&["model"]);
    models.sort();
    assert_eq!(models, [LARGE, REASONER]);
}
