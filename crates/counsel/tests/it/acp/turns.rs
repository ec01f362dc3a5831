//! What an editor sees of a turn.

use counsel_testkit::*;

use super::editor::Editor;

#[test]
fn thoughts_text_a_plan_and_the_usage_come_before_the_response() {
    let app = app!();
    let todos = json!({ "todos": [{ "content": "Fix add", "status": "in_progress", "priority": "high" }] });
    app.script(
        SONNET,
        [thinks("Hm.") + calls("todowrite", todos.clone()), says("Héllo there.").in_deltas_of(2)],
    );
    let mut editor = Editor::start(&app);

    editor.prompt("Greet me");

    assert_eq!(editor.text("agent_thought_chunk"), "Hm.");
    assert_eq!(editor.text("agent_message_chunk"), "Héllo there.");
    assert_eq!(editor.all("plan")[0]["entries"], todos["todos"]);
    assert_eq!(editor.all("session_info_update")[0]["title"], "Greet me");
    let usage = editor.all("usage_update").pop().unwrap();
    assert_eq!(usage["used"], 110);
    assert!(usage["size"].as_u64() >= Some(200_000));
    assert!((usage["cost"]["amount"].as_f64().unwrap() - app.billed()).abs() < 1e-9, "{usage}");
}

#[test]
fn a_turn_that_the_advisor_answers_alone_reports_its_cost() {
    let app = app!();
    app.configure(json!({ "agent": { "advisor": { "model": LARGE } } }));
    app.script(SONNET, [says("Hello.")]);
    app.script(LARGE, [says("Use a queue."), says("Test it.")]);
    let mut editor = Editor::start(&app);

    for (prompt, used) in [("@advisor How?", 0), ("Greet me", 110), ("@advisor And now?", 110)] {
        editor.prompt(prompt);

        let usage = editor.all("usage_update").pop().unwrap();
        assert_eq!(usage["used"], used);
        assert!((usage["cost"]["amount"].as_f64().unwrap() - app.billed()).abs() < 1e-9, "{usage}");
    }
}

#[test]
fn an_edit_is_a_diff_and_output_cannot_leave_its_fence() {
    let app = app!();
    let work = edits("calc.py", "a - b", "a + b")
        + writes("new.txt", "one\n")
        + bash("echo '```'")
        + reads("absent");
    app.script(SONNET, [reads("calc.py"), work, says("Done.")]);
    let mut editor = Editor::start(&app);

    editor.prompt("Fix add");

    let calls = editor.calls();
    let states: Vec<String> =
        calls.iter().map(|call| format!("{} {}", call["kind"], call["status"]).replace('"', "")).collect();
    assert_eq!(
        states,
        ["read completed", "edit completed", "edit completed", "execute completed", "read failed"]
    );
    let (old, new) = ("def add(a, b):\n    return a - b\n", app.read("calc.py"));
    assert_eq!(
        calls[1]["content"],
        json!([{ "type": "diff", "path": app.path("calc.py"), "oldText": old, "newText": new }])
    );
    assert_eq!(calls[1]["locations"], json!([{ "path": app.path("calc.py"), "line": 2 }]));
    assert_eq!(
        (&calls[2]["content"][0]["oldText"], &calls[2]["content"][0]["newText"]),
        (&Value::Null, &json!("one\n"))
    );
    assert_has(calls[3]["content"][0]["content"]["text"].as_str().unwrap(), "````\n```");
}

#[test]
fn a_consultation_is_a_tool_call_and_its_ciphertext_stays_out() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.script(
        SONNET,
        [consults("Use a queue.") + advisor_call() + encrypted_advice("CIPHERTEXT") + says("Done.")],
    );
    let mut editor = Editor::start(&app);

    editor.prompt("Plan");

    let calls = editor.calls();
    assert_eq!(calls[0]["title"], format!("Advisor · {OPUS} · $0.0075"));
    assert_eq!(
        (&calls[0]["status"], &calls[0]["content"][0]["content"]["text"]),
        (&json!("completed"), &json!("Use a queue."))
    );
    assert_has(calls[1].to_string(), "encrypted");
    assert_lacks(json!(editor.updates).to_string(), "CIPHERTEXT");
}

#[test]
fn a_cancel_ends_the_turn_and_the_prompt_behind_it_and_the_session_goes_on() {
    let app = app!();
    app.script(SONNET, [says("Half").stalled(), says("Again.")]);
    let mut editor = Editor::start(&app);
    let (first, second) = (editor.begin("One"), editor.begin("Two"));
    app.wait_for_stalls(1);

    editor.cancel();

    editor.ends(first, "cancelled");
    editor.ends(second, "cancelled");
    editor.prompt("Three");
    assert_lacks(app.last_request().history(), "Two");
}

#[test]
fn a_retry_is_announced_and_a_failure_is_the_response() {
    let app = app!();
    app.script(SONNET, [fails(529, "Busy now"), fails(400, "No good")]);
    let mut editor = Editor::connect(&app, json!({ "session": { "notices": {} } }));
    editor.open("session/new", json!([]));

    let turn = editor.begin("Work");

    assert_has(editor.response(turn)["error"]["message"].to_string(), "No good");
    assert_has(json!(editor.all("notice")).to_string(), "Busy now");
    assert_eq!(editor.text("agent_message_chunk"), "");
}

#[test]
fn mentions_stay_in_their_sentence_and_their_content_is_attached() {
    let app = app!();
    app.script(SONNET, [says("Seen.")]);
    let mut editor = Editor::start(&app);
    let uri = |name| format!("file://{}", app.path(name).display());
    let prompt = json!([
        { "type": "text", "text": "Compare " },
        { "type": "resource_link", "uri": uri("calc.py"), "name": "calc.py" },
        { "type": "text", "text": " with " },
        { "type": "resource", "resource": { "uri": uri("draft.py"), "text": "not saved yet" } },
    ]);

    editor.call("session/prompt", json!({ "prompt": prompt }));

    let history = app.last_request().history();
    assert_has(&history, &format!("Compare {0}/calc.py with {0}/draft.py", app.project.display()));
    assert!(history.contains("return a - b") && history.contains("not saved yet"), "{history}");
}

#[test]
fn commands_are_offered_and_run_and_a_path_is_no_command() {
    let app = app!();
    app.configure(json!({ "command": { "greet": { "template": "Say hello to $ARGUMENTS" } } }));
    app.script(SONNET, [says("Hello."), says("A folder.")]);
    let mut editor = Editor::start(&app);

    editor.prompt("/greet the team");
    editor.prompt("/usr/bin is what?");
    editor.prompt("/auto-advisor lite");

    let offered = editor.all("available_commands_update")[0].to_string();
    ["greet", "red-team", "auto-advisor", "compact"]
        .iter()
        .for_each(|name| assert_has(&offered, &format!("\"{name}\"")));
    assert_eq!(app.last_request().prompts(), ["Say hello to the team", "/usr/bin is what?"]);
    assert_has(editor.text("agent_message_chunk"), "Auto-advisor mode: lite");
}

#[test]
fn hanging_up_in_mid_turn_ends_the_binary_and_its_command() {
    let app = app!();
    app.script(SONNET, [bash("echo $$ > pid.new; mv pid.new pid; exec sleep 600")]);
    let mut editor = Editor::start(&app);
    editor.begin("Wait");
    wait_until("the command runs", || app.exists("pid"));

    assert!(editor.hang_up());

    wait_until("the command ends", || !is_running(&app.read("pid")));
    assert_eq!(app.tool_parts("bash")[0]["state"]["metadata"]["interrupted"], true);
}
