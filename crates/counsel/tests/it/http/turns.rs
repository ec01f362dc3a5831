//! Prompts, and what can happen while one is answered.

use counsel_testkit::*;

use super::client::{Server, column, said, saying, text};

#[test]
fn a_prompt_returns_the_last_reply_with_its_cost() {
    let app = app!();
    app.script(SONNET, [bash("echo hi"), says("Done.").usage(1000, 200)]);
    let server = Server::start(&app);
    let reply = server.prompt(&server.session(), "Go");

    assert_eq!(column(&reply["parts"], "/type"), ["step-start", "text", "step-finish"]);
    assert_eq!((said(&reply).as_str(), &reply["info"]["cost"]), ("Done.", &json!(0.006)));
}

#[test]
fn a_providers_refusal_is_the_replys_error() {
    let app = app!();
    app.script(SONNET, [fails(401, "The key is not valid.")]);
    let server = Server::start(&app);
    let error = &server.prompt(&server.session(), "Go")["info"]["error"];

    assert_eq!(error["name"], "ProviderAuthError");
    assert_has(text(&error["data"]["message"]), "not valid");
}

#[test]
fn context_with_no_reply_and_a_shell_command_reach_the_model_with_the_next_prompt() {
    let app = app!();
    app.script(SONNET, [says("Noted.")]);
    let server = Server::start(&app);
    let session = server.session();
    let context = json!({ "noReply": true, "parts": [{ "type": "text", "text": "We use tabs." }] });

    assert_eq!(server.post(&format!("{session}/message"), context)["info"]["role"], "user");
    let ran =
        server.post(&format!("{session}/shell"), json!({ "agent": "build", "command": "echo $((6 * 7))" }));
    assert_has(json!(column(&ran["parts"], "/state/output")).to_string(), "42");
    assert!(app.requests().is_empty());
    server.prompt(&session, "Go");
    assert_has(app.request(0).history(), "We use tabs.");
    assert_has(app.request(0).history(), "42");
}

#[test]
fn a_summary_replaces_the_history() {
    let app = app!();
    app.script(SONNET, [says("Planned."), says("A plan was made."), says("Next.")]);
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.prompt(&session, "Plan");

    let model = json!({ "providerID": "anthropic", "modelID": wire_id(SONNET) });
    assert_eq!(server.post(&format!("{session}/summarize"), model), true);
    events.until("session.compacted");
    assert_eq!(said(&server.prompt(&session, "Go on")), "Next.");
    assert_has(app.last_request().history(), "A plan was made.");
}

#[test]
fn a_busy_session_queues_a_prompt_and_refuses_an_undo() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [holds(&latch) + says("First."), says("Second.")]);
    let server = Server::start(&app);
    let session = server.session();
    let id = session.trim_start_matches("/session/");
    let first = server.open(&format!("POST {session}/message"), &[], &saying("One").to_string());
    latch.reached();

    server.begin(&session, "Two");
    assert_eq!(server.get("/session/status"), json!({ id: { "type": "busy" } }));
    let asked = &server.get(&format!("{session}/message"))[0]["info"]["id"];
    let refused = server.send(&format!("POST {session}/revert"), json!({ "messageID": asked })).is(409);
    assert_eq!((text(&refused["_tag"]), text(&refused["sessionID"])), ("SessionBusyError", id));
    latch.release();

    assert_eq!(said(&first.finish().ok()), "First.");
    wait_until("the session is idle", || server.get("/session/status") == json!({}));
    assert_eq!(app.last_request().prompts(), ["One", "Two"]);
}

#[test]
fn many_sessions_run_at_once() {
    let (app, latch) = (app!(), Latch::new());
    let held = latch.clone();
    app.respond(move |request| holds(&held) + says(request.prompts().concat()));
    let server = Server::start(&app);
    let start = |n: usize| {
        server.open(
            &format!("POST {}/message", server.session()),
            &[],
            &saying(&format!("Task {n}")).to_string(),
        )
    };
    let waiting: Vec<_> = (0..20).map(start).collect();

    wait_until("all twenty stream", || latch.arrivals() == 20);
    latch.release();
    for (n, response) in waiting.into_iter().enumerate() {
        assert_eq!(said(&response.finish().ok()), format!("Task {n}"));
    }
}

#[test]
fn a_turn_goes_on_when_its_client_hangs_up() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [holds(&latch) + writes("done.txt", "Yes."), says("Done.")]);
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    let request = server.open(&format!("POST {}/message", server.session()), &[], &saying("Go").to_string());
    latch.reached();

    drop(request);
    server.get("/global/health");
    latch.release();
    events.until("session.idle");
    assert!(app.exists("done.txt"));
}

#[test]
fn a_permission_waits_for_its_reply_and_a_rejection_can_say_why() {
    let app = app!();
    app.configure(json!({ "permission": { "bash": "ask" } }));
    app.script(SONNET, [bash("touch no"), bash("touch yes"), says("Done.")]);
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.begin(&session, "Go");

    let first = events.until("permission.asked");
    assert_eq!(server.get("/permission"), json!([first]));
    let reply = format!("POST /permission/{}/reply", text(&first["id"]));
    server.send(&reply, json!({ "reply": "reject", "message": "Name it yes." })).ok();
    assert_eq!(server.send(&reply, json!({ "reply": "once" })).is(404)["_tag"], "PermissionNotFoundError");
    let second = events.until("permission.asked");
    server.post(&format!("{session}/permissions/{}", text(&second["id"])), json!({ "response": "once" }));
    events.until("session.idle");

    assert_eq!((app.exists("no"), app.exists("yes")), (false, true));
    assert_has(app.request(1).last_result(), "Name it yes.");
}

#[test]
fn sigterm_closes_a_running_turn_and_tells_its_clients() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says("Half") + holds(&latch), says("Whole.")]);
    let server = Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    let waiting = server.open(&format!("POST {session}/message"), &[], &saying("Go").to_string());
    latch.reached();

    server.stop();
    assert_eq!(waiting.finish().ok()["info"]["error"]["name"], "MessageAbortedError");
    events.until("session.idle");
    assert_eq!(said(&Server::start(&app).prompt(&session, "Again")), "Whole.");
}

#[test]
fn the_model_gets_only_the_chosen_lines_of_a_file_and_no_ignored_text() {
    let app = app!();
    app.write("list.txt", "apple\nbanana\ncherry\ndamson\n");
    app.script(SONNET, [says("Noted.")]);
    let server = Server::start(&app);
    let messages = format!("{}/message", server.session());
    let url = format!("file://{}?start=2&end=3", app.path("list.txt").display());
    let parts = json!([
        { "type": "text", "text": "Look" },
        { "type": "text", "text": "A client's own note", "ignored": true },
        { "type": "file", "mime": "text/plain", "url": url },
    ]);

    server.post(&messages, json!({ "parts": parts }));

    let sent = app.request(0).history();
    ["2: banana", "3: cherry"].into_iter().for_each(|line| assert_has(&sent, line));
    ["apple", "damson", "own note"].into_iter().for_each(|text| assert_lacks(&sent, text));
    assert_eq!(server.get(&messages)[0]["parts"][1]["ignored"], true);
}

/// The model stalls on `One`, and `Two` and `Three` are queued.
fn with_queue(app: &App) -> (Server, String) {
    app.script(SONNET, [says("Thinking aloud").stalled()]);
    let server = Server::start(app);
    let session = server.session();
    server.begin(&session, "One");
    app.wait_for_stalls(1);
    for prompt in ["Two", "Three"] {
        server.begin(&session, prompt);
    }
    (server, session)
}

#[test]
fn queued_prompts_can_be_taken_back() {
    let app = app!();
    let (server, session) = with_queue(&app);
    app.script(SONNET, [says("Done.")]);

    assert_eq!(server.post(&format!("{session}/withdraw"), json!({})), json!(["Two", "Three"]));

    server.post(&format!("{session}/abort"), json!({}));
    server.prompt(&session, "Four");
    assert_lacks(app.last_request().history(), "Three");
}

#[test]
fn a_revert_goes_back_no_further_than_the_message_that_it_names() {
    let app = app!();
    let (server, session) = with_queue(&app);
    app.script(SONNET, [says("All done."), says("Afresh.")]);
    server.post(&format!("{session}/abort"), json!({}));
    let reply = server.prompt(&session, "Four");
    assert_has(app.last_request().history(), "Three");

    server.post(&format!("{session}/revert"), json!({ "messageID": reply["info"]["parentID"] }));

    server.prompt(&session, "Five");
    assert_has(app.last_request().history(), "Three");
    assert_lacks(app.last_request().history(), "Four");
}

#[test]
fn a_queued_prompt_with_no_response_has_an_empty_diff() {
    let app = app!();
    let (server, session) = with_queue(&app);
    app.script(SONNET, [writes("made", "new"), says("Done.")]);
    server.post(&format!("{session}/abort"), json!({}));
    server.prompt(&session, "Four");

    let messages = server.get(&format!("{session}/message"));
    let changed = ["Two", "Three", "Four"].map(|prompt| {
        let message = messages.as_array().unwrap().iter().find(|message| said(message) == prompt).unwrap();
        column(&server.get(&format!("{session}/diff?messageID={}", text(&message["info"]["id"]))), "/file")
    });

    assert_eq!(json!(changed), json!([[], [], ["made"]]));
}
