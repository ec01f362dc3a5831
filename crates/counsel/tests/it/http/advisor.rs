//! Consultations through the API.

use counsel_testkit::*;

use super::client::{Server, column, said, text};

const STORES: &[&str] = &["sqlite", "postgres"];

fn advised_in_mode(mode: &str) -> App {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": mode, "agent": { "advisor": { "model": LARGE } } }));
    app
}

fn command(server: &Server, session: &str, name: &str, arguments: &str) -> Value {
    server.post(&format!("{session}/command"), json!({ "command": name, "arguments": arguments }))
}

#[test]
fn native_advice_survives_a_restart_with_the_advisor_switched_off() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [consults("Use a queue.") + says("Planned."), says("Built.")]);
    let server = Server::start(&app);
    let session = server.session();
    let reply = server.prompt(&session, "Plan the importer");
    assert_eq!(column(&reply["parts"], "/tool"), ["advisor"]);
    assert_eq!(column(&reply["parts"], "/state/output"), ["Use a queue."]);
    server.stop();

    app.advise(json!(false));
    let server = Server::start(&app);
    assert_eq!(said(&server.prompt(&session, "Go on")), "Built.");

    let (first, second) = (app.request(0), app.request(1));
    assert!(first.advisor_tool().is_some() && second.advisor_tool().is_none() && second.has_advisor_beta());
    let replayed = column(&json!(second.blocks("assistant")), "/type");
    assert_eq!(replayed, ["server_tool_use", "advisor_tool_result", "text"]);
    assert_eq!(column(&server.get("/advisor/log"), "/advice"), ["Use a queue."]);
    assert!((server.get(&session)["cost"].as_f64().unwrap() - app.billed()).abs() < 1e-9);
}

#[test]
fn a_prompt_and_commands_in_the_middle_of_a_native_consultation_do_not_part_call_and_result() {
    let (app, latch) = (app!(), Latch::new());
    app.advise(json!({ "model": OPUS }));
    app.write(".opencode/command/lint.md", "Lint $ARGUMENTS");
    app.script(
        SONNET,
        [advisor_call() + holds(&latch) + advice("Use a queue.") + says("Planned."), says("Done.")],
    );
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.begin(&session, "Plan");
    latch.reached();

    assert_has(said(&command(&server, &session, "auto-advisor", "")), "off");
    server.begin(&session, "Mind the BOM");
    let body = json!({ "command": "lint", "arguments": "everything" }).to_string();
    let linting = server.open(&format!("POST {session}/command"), &[], &body);
    events.find(|event| event["properties"]["part"]["text"] == "Lint everything").unwrap();
    latch.release();
    assert_eq!(said(&linting.finish().ok()), "Done.");

    let next = app.request(1);
    assert_eq!(
        column(&json!(next.blocks("assistant")), "/type"),
        ["server_tool_use", "advisor_tool_result", "text"]
    );
    assert_eq!(
        ["Mind the BOM", "Lint everything", "auto-advisor"].map(|sent| next.history().matches(sent).count()),
        [1, 1, 0]
    );
}

#[test]
fn a_prompt_waits_while_the_provider_owes_advice_after_a_tool_call() {
    let (app, latch) = (app!(), Latch::new());
    app.advise(json!({ "model": OPUS }));
    let mixed = advisor_call() + holds(&latch) + bash("ls");
    app.script(SONNET, [mixed, advice("Use a queue.") + says("Planned."), says("Done.")]);
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.begin(&session, "Plan");
    latch.reached();

    server.begin(&session, "Mind the BOM");
    latch.release();
    events.until("session.idle");
    assert_eq!([1, 2].map(|n| app.request(n).history().matches("Mind the BOM").count()), [0, 1]);
}

#[test]
fn a_prompt_in_the_middle_of_a_portable_consultation_is_delivered_once_after_it() {
    let (app, latch) = (app!(), Latch::new());
    app.advise(json!({ "model": LARGE }));
    app.script(SONNET, [asks_advisor("How?"), says("Done.")]);
    app.script(LARGE, [says("Use a queue.") + holds(&latch)]);
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.begin(&session, "Plan");
    latch.reached();

    assert_eq!(column(&server.get("/advisor/log"), "/status"), ["running"]);
    server.begin(&session, "Mind the BOM");
    latch.release();
    events.until("session.idle");
    assert_eq!(app.last_request().history().matches("Mind the BOM").count(), 1);
    assert_has(app.last_request().last_result(), "Use a queue.");
    let shown = column(&json!(events.seen), "/type");
    assert!(
        shown.contains(&json!("counsel.advice.delta")) && shown.contains(&json!("tui.toast.show")),
        "{shown:?}"
    );
}

#[test]
fn a_decision_is_a_question_with_both_views_and_its_answer_reaches_the_executor() {
    let app = advised_in_mode("off");
    app.script(SONNET, [decides("Which store?", STORES, "It needs no server."), says("Built.")]);
    app.script(LARGE, [opines("FACTUAL", "postgres", 9, "There are many writers.")]);
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    assert_has(said(&command(&server, &session, "auto-advisor", "lite")), "lite");
    server.begin(&session, "Add storage");

    let asked = events.until("question.asked");
    for shown in ["It needs no server.", "There are many writers.", "They disagree."] {
        assert_has(text(&asked["questions"][0]["question"]), shown);
    }
    server.post(&format!("/question/{}/reply", text(&asked["id"])), json!({ "answers": [["postgres"]] }));
    events.until("session.idle");

    assert_has(app.last_request().last_result(), "postgres");
    let recorded = &server.get(&format!("/advisor/log?sessionID={}", text(&asked["sessionID"])))[0];
    assert_eq!((text(&recorded["outcome"]), text(&recorded["answer"])), ("asked-user", "postgres"));
}

#[test]
fn a_decision_keeps_waiting_through_a_restart() {
    let app = advised_in_mode("lite");
    app.script(SONNET, [decides("Which store?", STORES, "It needs no server."), says("Built.")]);
    app.script(LARGE, [opines("PREFERENCE", "postgres", 5, "There are many writers.")]);
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    server.begin(&server.session(), "Add storage");
    let asked = events.until("question.asked");
    server.stop();

    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    assert_eq!(server.get("/question"), json!([asked]));
    server.post(&format!("/question/{}/reply", text(&asked["id"])), json!({ "answers": [["postgres"]] }));
    events.until("session.idle");
    assert_has(app.last_request().last_message(), "postgres");
    assert_eq!(server.get("/question"), json!([]));
}

#[test]
fn a_command_that_fails_its_red_team_is_put_to_the_user_who_can_stop_it() {
    let app = advised_in_mode("lite");
    app.write("notes.txt", "Unsaved.");
    app.script(SONNET, [bash("git clean -f"), says("They are copies.")]);
    app.script(LARGE, [judges("FAILS", "The notes are lost.", "It is quick.")]);
    app.respond(|_| says("Left alone."));
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    server.begin(&server.session(), "Clean up");

    let asked = events.until("question.asked");
    for shown in ["git clean -f", "FAILS", "The notes are lost.", "They are copies."] {
        assert_has(text(&asked["questions"][0]["question"]), shown);
    }
    assert_eq!(column(&asked["questions"][0]["options"], "/label"), ["Proceed", "Revise", "Stop"]);
    server.post(&format!("/question/{}/reply", text(&asked["id"])), json!({ "answers": [["Stop"]] }));
    events.until("session.idle");
    assert!(app.exists("notes.txt"));
}

#[test]
fn the_red_team_command_answers_with_the_verdict() {
    let app = advised_in_mode("off");
    app.script(LARGE, [judges("HOLDS WITH CAVEATS", "Keys can leak.", "They expire.")]);
    let server = Server::start(&app);
    let reply = command(&server, &server.session(), "red-team", "Put tokens in the URL");

    assert_eq!(column(&reply["parts"], "/tool"), ["red_team"]);
    assert_has(said(&reply), "HOLDS WITH CAVEATS");
}
