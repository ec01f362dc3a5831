use super::*;

/// Costs thirty cents from `SONNET`.
fn dear(reply: Reply) -> Reply {
    reply.usage(100_000, 0)
}

#[track_caller]
fn assert_capped(app: &App, cap: &str) {
    assert_eq!(app.assistant_messages().pop().expect("a message")["error"]["data"]["cap"], cap);
}

#[test]
fn no_request_starts_once_the_turn_has_reached_its_cost_cap_and_the_next_turn_starts_afresh() {
    let app = app!();
    app.configure_user(json!({ "maxCost": 0.6 }));
    app.script(SONNET, [dear(bash("echo 1")), dear(bash("echo 2")), dear(bash("echo 3")), says("Done.")]);

    app.run("Go on for ever").reports("cost cap of $0.6");
    assert_eq!(app.requests().len(), 2);
    assert_capped(&app, "cost");

    app.resume("Go on").ok();
}

#[test]
fn the_cost_cap_counts_subagents_consultations_and_lost_usage() {
    let by_subagent = (vec![delegates("general", "Look"), dear(bash("echo a"))], None);
    let by_advice = (vec![asks_advisor("How?")], Some(says("So.").usage(30_000, 0)));
    let by_estimate = (vec![says("So").cut()], None);
    for (executor, advisor) in [by_subagent, by_advice, by_estimate] {
        let app = app!();
        app.configure_user(json!({ "maxCost": 0.1 }));
        app.advise(json!({ "model": LARGE }));
        app.script(SONNET, executor);
        app.script(LARGE, advisor);

        app.run("Go").reports("cost cap");
    }
}

#[test]
fn a_cost_cap_needs_a_price_for_every_model_that_it_may_pay() {
    let app = app!();
    app.configure_user(json!({ "maxCost": 1 }));
    app.counsel(["run", "-m", "local/other", "Go"]).exits(1).reports("no price");
    app.counsel(["run", "--advisor", "local/other", "Go"]).exits(1).reports("no price");
    assert!(app.requests().is_empty());
}

#[test]
fn the_time_cap_stops_a_subagents_command_and_the_changes_are_handed_on() {
    let app = app!();
    app.configure_user(json!({ "maxTime": "3s", "verify": { "check": "true" } }));
    app.script(SONNET, [delegates("general", "Wait"), bash("echo $$ > shell; sleep 600"), says("Done.")]);

    app.run("Wait").reports("time cap of 3s");
    assert_capped(&app, "time");
    assert!(!is_running(app.read("shell").trim()));

    app.configure_user(json!({ "verify": { "check": "true" } }));
    app.resume("Go on").ok();
    assert_eq!(result(&app)["verified"], true);
}
