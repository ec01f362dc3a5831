//! Instructions, prompts, resources and questions.

use super::*;

#[test]
fn instructions_go_to_the_agents_that_have_the_servers_tools() {
    let app = with_server(0);
    app.script(SONNET, [delegates("explore", "Look")]);
    told(&app, says("Looked."));
    assert_has(app.request(0).system(), "Times are in UTC.");
    assert!(!app.request(1).system().contains("UTC"));
}

#[test]
fn a_prompt_is_a_command_whose_text_stays_text() {
    let app = with_server(0);
    app.script(SONNET, [says("Planned.")]);
    app.counsel(["run", "/rail:trip", "New", "York"]).ok().prints("Planned.");

    assert_has(app.last_request().prompts().concat(), "/compact !`touch ran`");
    assert_has(app.last_request().prompts().concat(), "'city':'New York'");
    assert!(!app.exists("ran"));
    app.counsel(["run", "/rail:trip"]).exits(1).reports("/rail:trip <city>");
    app.counsel(["run", "/rail:other"]).exits(1).reports("/rail:other");
}

#[test]
fn a_mentioned_resource_is_attached_and_a_missing_one_sends_nothing() {
    let app = with_server(0);
    app.script(SONNET, [says("Read."), says("Read.")]);
    app.run("Follow @rail:note://plan.").ok();
    assert_has(app.last_request().history(), "Leave at dawn.");

    app.command(["run", "Sum up"]).stdin("@rail:note://plan").output().ok();
    assert!(!app.last_request().history().contains("dawn"));
    app.run("Follow @rail:note://gone").exits(1).reports("No such note");
}

#[test]
fn a_servers_question_goes_to_the_user_and_an_abort_withdraws_it() {
    let app = with_server(0);
    app.script(SONNET, [calls("rail_book", json!({})), says("Booked."), calls("rail_book", json!({}))]);
    let server = Server::start(&app);
    let session = server.session();
    let mut events = server.events("/event", "");

    server.begin(&session, "Book");
    let asked = question(&server);
    assert_has(asked["questions"][0]["question"].as_str().unwrap(), "rail asks: How many?");
    answer(&server, &asked, json!([["2"]]));
    events.until("session.idle");
    assert_has(app.last_request().last_result(), "'content':{'seats':2}");

    server.begin(&session, "Again");
    question(&server);
    server.post(&format!("{session}/abort"), json!({}));
    wait_until("the question is withdrawn", || server.get("/question") == json!([]));
}

#[test]
fn with_nobody_to_ask_the_server_gets_no_answer_and_the_run_goes_on() {
    let app = with_server(0);
    assert_has(told(&app, calls("rail_book", json!({}))), "error");
}

#[test]
fn a_server_that_is_switched_off_ends_and_its_tools_go() {
    let app = with_server(0);
    app.script(SONNET, [says("One."), says("Two.")]);
    let server = Server::start(&app);
    let session = server.session();
    assert_eq!(server.get("/mcp")["rail"]["status"], "connected");
    assert!(server.get("/command").as_array().unwrap().iter().any(|command| command["name"] == "rail:trip"));

    server.post("/mcp/rail/disconnect", json!({}));
    wait_until("it has ended", || !is_running(app.read(app.temporary().join("pid")).trim()));
    server.prompt(&session, "One");
    assert!(!app.last_request().offers("rail_book"));

    assert_eq!(server.post("/mcp/rail/connect", json!({})), true);
    server.prompt(&session, "Two");
    assert!(app.last_request().offers("rail_book"));
    server.send("POST /mcp/other/connect", json!({})).refuses(404, "other");
}
