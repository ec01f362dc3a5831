use super::*;
use crate::http::client::{Server, said};

#[test]
fn the_advisor_takes_over_clean_with_rounds_of_its_own_and_one_undo_takes_all_back() {
    let app = verifying(json!({ "check": CHECK, "takeover": true, "rounds": 1 }));
    app.script(SONNET, attempt("a * b"));
    app.script(SONNET, [says("Trust me still.")]);
    app.script(
        LARGE,
        [attempt("a / b")[0].clone(), says("Divided."), attempt("a + b")[0].clone(), says("It multiplied.")],
    );
    let server = Server::start(&app);
    let session = server.session();

    let answer = server.prompt(&session, "Fix add, please");

    assert_has(said(&answer), "It multiplied.");
    let first = &app.sent_to(LARGE)[0];
    for needed in ["Fix add, please", "wrong:     return a * b", "+    return a * b"] {
        assert_has(first.history(), needed);
    }
    assert_lacks(first.history(), "Trust me");
    assert!(first.offers("edit") && !first.offers("advisor"));
    assert_has(app.sent_to(LARGE)[2].last_message(), "wrong:     return a / b");
    let ended = result(&app);
    assert_eq!(
        (&ended["verified"], &ended["rounds"], &ended["takeover"]),
        (&json!(true), &json!(2), &json!(true))
    );
    let [takeover] = &app.record()[..] else { panic!("one consultation") };
    assert_eq!(
        (&takeover["kind"], &takeover["cost"]),
        (&json!("takeover"), &app.export()["info"]["advisorCost"])
    );
    app.assert_cost(app.billed());

    app.script(SONNET, [says("You are welcome.")]);
    server.prompt(&session, "Thanks");
    assert_has(app.last_request().history(), "It multiplied.");
    server.post(&format!("{session}/revert"), json!({ "messageID": answer["info"]["parentID"] }));
    assert_eq!(app.sh("git status --porcelain"), "");
}

#[test]
fn a_takeover_has_the_executors_permissions_and_no_more() {
    let app = app!();
    let build = json!({ "permission": { "bash": { "touch *": "deny" } }, "advisor": { "model": LARGE } });
    app.configure_user(
        json!({ "verify": { "check": CHECK, "takeover": true, "rounds": 0 }, "agent": { "build": build } }),
    );
    app.script(SONNET, attempt("a * b"));
    app.script(LARGE, [bash("touch made"), says("I could not.")]);

    app.run("Fix add");

    assert!(!app.exists("made") && !app.last_request().offers("advisor"));
    assert_unverified(&app, "exit status 1");
}

#[test]
fn a_takeover_stops_at_the_budget() {
    let app = verifying(json!({ "check": CHECK, "takeover": true, "rounds": 0 }));
    app.advise(json!({ "model": LARGE, "budget": 1 }));
    app.script(SONNET, attempt("a * b"));
    app.script(LARGE, [reads("calc.py").usage(90_000, 100)]);

    app.run("Fix add");

    assert_unverified(&app, "budget of $1");
    assert_eq!(app.sent_to(LARGE).len(), 1);
}

#[test]
fn after_a_crash_in_a_takeover_nothing_is_bought_again_and_the_executor_goes_on() {
    let app = verifying(json!({ "check": CHECK, "takeover": true, "rounds": 0 }));
    app.script(SONNET, attempt("a * b"));
    app.script(LARGE, [says("So").stalled()]);
    let running = app.spawn(["run", "Fix add"]);
    app.wait_for_stalls(1);
    running.kill();

    app.script(SONNET, attempt("a + b"));
    app.resume("Go on").ok();

    assert_eq!(app.recorded(&["kind", "status"]), ["takeover abandoned"]);
    assert_eq!(result(&app)["takeover"], false);
}

#[test]
fn takeover_needs_an_advisor_and_something_that_can_fail() {
    let app = app!();
    app.configure_user(json!({ "verify": { "check": CHECK, "takeover": true } }));
    app.run("Fix add").exits(1).reports("no advisor is configured");
    verifying(json!({ "takeover": true })).run("Fix add").exits(1).reports("neither a check nor a review");
    assert!(app.requests().is_empty());
}
