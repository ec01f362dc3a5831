//! Opening sessions, and what can be chosen in them.

use counsel_testkit::*;

use super::editor::Editor;

#[test]
fn a_session_from_the_command_line_is_listed_replayed_and_continued() {
    let app = app!();
    app.script(SONNET, [says("Looking.") + bash("echo found"), says("Done."), says("More.")]);
    app.run("Look around").ok();
    let mut editor = Editor::connect(&app, json!({}));

    let listed = editor.call("session/list", json!({ "cwd": app.project }))["result"]["sessions"][0].clone();
    editor.session = listed["sessionId"].clone();
    editor.open("session/load", json!([]));

    assert_eq!((&listed["title"], &listed["cwd"]), (&json!("Look around"), &json!(app.project)));
    assert_eq!(editor.text("user_message_chunk"), "Look around");
    assert_eq!(editor.text("agent_message_chunk"), "Looking.Done.");
    assert_has(editor.calls()[0]["content"].to_string(), "found");
    editor.prompt("Go on");
    assert_eq!(app.last_request().prompts(), ["Look around", "Go on"]);
}

#[test]
fn a_session_can_be_closed_resumed_and_deleted() {
    let app = app!();
    app.script(SONNET, [says("One.")]);
    let mut editor = Editor::start(&app);
    editor.prompt("One");

    editor.call("session/close", json!({}));
    let turn = editor.begin("Two");
    assert_has(editor.response(turn)["error"]["message"].to_string(), "is not open");
    assert_eq!(editor.open("session/resume", json!([]))["result"]["modes"]["currentModeId"], "build");
    assert_eq!(editor.text("user_message_chunk"), "");
    editor.call("session/delete", json!({}));

    assert!(app.sessions().is_empty());
}

#[test]
fn the_chosen_agent_and_model_answer_and_a_wrong_choice_changes_nothing() {
    let app = app!();
    app.script(SMALL, [says("Planned.")]);
    let mut editor = Editor::connect(&app, json!({}));
    let opened = editor.open("session/new", json!([]))["result"].clone();
    let modes: Vec<&Value> =
        opened["modes"]["availableModes"].as_array().unwrap().iter().map(|mode| &mode["id"]).collect();
    assert_eq!(modes, ["build", "plan"]);
    assert_eq!(opened["configOptions"][1]["currentValue"], SONNET);
    assert_has(opened["configOptions"][1]["options"].to_string(), SMALL);

    editor.call("session/set_mode", json!({ "modeId": "plan" }));
    let chosen = editor.call("session/set_config_option", json!({ "configId": "model", "value": SMALL }));
    for (option, value) in
        [("model", "nobody/nothing"), ("mode", "explore"), ("effort", "heroic"), ("colour", "red")]
    {
        let refused = editor.call("session/set_config_option", json!({ "configId": option, "value": value }));
        assert!(refused["error"]["message"].is_string(), "{refused}");
    }
    editor.prompt("Plan");

    assert_eq!(chosen["result"]["configOptions"][0]["currentValue"], "plan");
    assert_eq!(app.assistant_messages()[0]["agent"], "plan");
}

#[test]
fn the_editors_mcp_servers_serve_its_session_alone_and_end_with_it() {
    let app = app!();
    app.script(SONNET, [calls("tracker_tool_1", json!({})), says("One."), says("Two.")]);
    let mut editor = Editor::connect(&app, json!({}));
    let pid = app.temporary().join("pid");
    let variables = json!([{ "name": "TOOLS", "value": "1" }, { "name": "PID", "value": pid }]);
    let server =
        json!({ "name": "tracker", "command": "sh", "args": ["-c", crate::mcp::SERVER], "env": variables });
    let first = editor.open("session/new", json!([server]))["result"]["sessionId"].clone();

    editor.prompt("One");
    assert_has(app.last_request().last_result(), "Called");
    editor.open("session/new", json!([]));
    editor.prompt("Two");
    assert!(!app.last_request().offers("tracker_tool_1"));

    editor.session = first;
    editor.call("session/close", json!({}));
    wait_until("the server has ended", || !is_running(app.read(&pid).trim()));
}

#[test]
fn without_a_key_the_editor_is_told_to_log_in_and_can_go_on_after_that() {
    let app = app!();
    app.write(app.user_config(), "{}");
    let mut editor = Editor::connect(&app, json!({}));

    assert_eq!(editor.open("session/new", json!([]))["error"]["code"], -32000);
    app.configure_user(json!({}));
    editor.call("authenticate", json!({ "methodId": "api-key" }));

    assert!(editor.open("session/new", json!([]))["result"]["sessionId"].is_string());
}

#[test]
fn bad_messages_get_errors_and_the_connection_lasts() {
    let app = app!();
    app.script(SONNET, [says("Still here.")]);
    let mut editor = Editor::start(&app);

    editor.write("not json");
    assert_eq!(editor.wait_for(|message| message["error"].is_object())["error"]["code"], -32700);
    let requests = [
        ("session/dance", json!({}), -32601),
        ("_vendor/thing", json!({}), -32601),
        ("session/prompt", json!({ "prompt": 7 }), -32602),
        ("session/prompt", json!({ "prompt": [] }), -32602),
        ("session/new", json!({ "cwd": app.path("absent"), "mcpServers": [] }), -32602),
    ];
    for (method, params, code) in requests {
        assert_eq!(editor.call(method, params)["error"]["code"], code, "{method}");
    }

    editor.prompt("Hello?");
}
