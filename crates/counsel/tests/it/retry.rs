//! What a retry takes over from the turn that was cut short.

use counsel_testkit::*;

use crate::http::client::{Server, column, saying};

#[test]
fn it_keeps_the_prompts_tools_and_system_text() {
    let app = app!();
    app.script(SONNET, [fails(400, "No"), fails(400, "Not yet"), says("Done.")]);
    let server = Server::start(&app);
    let session = server.session();
    let mut prompt = saying("Look");
    prompt["tools"] = json!({ "bash": false });
    prompt["system"] = json!("Answer in rhyme.");
    server.post(&format!("{session}/message"), prompt);

    server.prompt(&session, "/retry");
    server.prompt(&session, "/retry");

    let body = app.request(2).body.clone();
    let tools = column(&body["tools"], "/name");
    assert!(tools.contains(&json!("read")) && !tools.contains(&json!("bash")), "{tools:?}");
    assert_has(body["system"].to_string(), "Answer in rhyme.");
}

#[test]
fn text_added_to_its_parts_goes_through_the_hook() {
    let app = app!();
    let hook = json!({ "type": "command", "command": "cat >> judged" });
    app.configure_user(json!({ "hooks": { "UserPromptSubmit": [{ "hooks": [hook] }] } }));
    app.script(SONNET, [fails(400, "No"), fails(400, "Not yet"), says("Done.")]);
    let server = Server::start(&app);
    let session = server.session();
    server.prompt(&session, "Look");
    server.prompt(&session, "/retry");
    let retry = &server.get(&format!("{session}/message"))[2]["parts"][0];
    assert_eq!(retry["synthetic"], true);

    let parts = json!([
        { "type": "text", "text": retry["text"], "synthetic": true },
        { "type": "text", "text": "And one more thing" },
    ]);
    server.post(&format!("{session}/message"), json!({ "parts": parts }));

    assert_has(app.read("judged"), "And one more thing");
}
