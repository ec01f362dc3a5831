//! What an editor's user is asked.

use counsel_testkit::*;

use super::editor::Editor;

fn asking(permission: &str) -> App {
    let app = app!();
    app.configure_user(json!({ "permission": { permission: "ask" } }));
    app
}

fn in_lite_mode() -> App {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "advisor": { "model": LARGE } } }));
    app
}

fn with_a_decision() -> App {
    let app = in_lite_mode();
    app.script(
        SONNET,
        [decides("Which store?", &["SQLite", "Files"], "It has transactions."), says("Noted.")],
    );
    app.script(LARGE, [opines("PREFERENCE", "Files", 6, "They are simpler.")]);
    app
}

#[test]
fn an_edit_is_shown_as_a_diff_before_it_is_allowed() {
    let app = asking("edit");
    app.script(SONNET, [writes("new.txt", "one\n"), says("Done.")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Write");

    let asked = editor.press("Allow");

    editor.ends(turn, "end_turn");
    assert_eq!(asked["toolCall"]["toolCallId"], editor.calls()[0]["toolCallId"]);
    assert_eq!(asked["toolCall"]["content"][0]["newText"], app.read("new.txt"));
}

#[test]
fn always_is_not_asked_again_and_a_rejected_command_does_not_run() {
    let app = asking("bash");
    app.script(SONNET, [bash("touch one"), bash("touch two"), bash("mkdir three")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Work");

    editor.press("Always");
    let rejected = editor.press("Reject");

    editor.ends(turn, "end_turn");
    assert_eq!(rejected["toolCall"]["title"], "mkdir three");
    assert_eq!(["one", "two", "three"].map(|name| app.exists(name)), [true, true, false]);
}

#[test]
fn an_answer_that_was_not_offered_allows_nothing() {
    let app = asking("bash");
    app.script(SONNET, [bash("touch ran")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Work");

    let request = editor.asked();
    editor.answer(&request, json!({ "outcome": { "outcome": "selected", "optionId": "sure" } }));

    editor.ends(turn, "end_turn");
    assert!(!app.exists("ran"));
}

#[test]
fn a_cancel_ends_a_turn_whose_permission_is_never_answered() {
    let app = asking("bash");
    app.script(SONNET, [bash("touch ran")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Work");
    editor.asked();

    editor.cancel();

    editor.ends(turn, "cancelled");
    assert_eq!(editor.calls()[0]["status"], "failed");
    assert!(!app.exists("ran"));
}

#[test]
fn a_subagents_calls_and_permissions_reach_the_editor_and_its_words_only_as_the_result() {
    let app = asking("bash");
    app.script(
        SONNET,
        [delegates("general", "Touch it"), bash("touch ran"), says("Touched."), says("Done.")],
    );
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Delegate");

    let asked = editor.press("Allow");

    editor.ends(turn, "end_turn");
    assert_eq!(
        (&asked["sessionId"], &asked["toolCall"]["toolCallId"]),
        (&editor.session, &editor.calls()[1]["toolCallId"])
    );
    assert_has(editor.calls()[0]["content"].to_string(), "Touched.");
    assert_eq!(editor.text("agent_message_chunk"), "Done.");
}

#[test]
fn a_decision_shows_both_sides_and_its_options_are_buttons() {
    let app = with_a_decision();
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Choose");

    let asked = editor.press("Files").to_string();

    editor.ends(turn, "end_turn");
    ["It has transactions.", "They are simpler.", "They disagree."]
        .iter()
        .for_each(|side| assert_has(&asked, side));
    assert_has(app.last_request().last_result(), "Files");
    assert_eq!(app.recorded(&["answer"]), ["Files"]);
}

#[test]
fn a_decision_can_wait_for_the_users_own_words_even_across_a_restart() {
    let app = with_a_decision();
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Choose");
    editor.press("Answer in my own words");
    editor.ends(turn, "end_turn");
    assert!(editor.hang_up());

    let mut editor = Editor::connect(&app, json!({}));
    editor.session = json!(app.session());
    editor.open("session/load", json!([]));
    assert_has(editor.text("agent_message_chunk"), "Your next message answers this: SQLite, Files.");
    editor.prompt("Use Postgres");

    assert_eq!(app.recorded(&["answer"]), ["Use Postgres"]);
}

#[test]
fn an_editor_with_forms_gets_a_decision_as_one() {
    let app = with_a_decision();
    let mut editor = Editor::connect(&app, json!({ "elicitation": { "form": {} } }));
    editor.open("session/new", json!([]));
    let turn = editor.begin("Choose");

    let form = editor.asked();
    editor.answer(&form, json!({ "action": "accept", "content": { "choice": "SQLite", "words": "" } }));

    editor.ends(turn, "end_turn");
    assert_eq!(form["params"]["requestedSchema"]["properties"]["choice"]["oneOf"][1]["const"], "Files");
    assert_eq!(app.recorded(&["answer"]), ["SQLite"]);
}

#[test]
fn closing_the_form_ends_the_turn_and_the_decision_keeps_waiting() {
    let app = with_a_decision();
    let mut editor = Editor::connect(&app, json!({ "elicitation": { "form": {} } }));
    editor.open("session/new", json!([]));
    let turn = editor.begin("Choose");

    let form = editor.asked();
    editor.answer(&form, json!({ "action": "cancel" }));

    editor.ends(turn, "end_turn");
    editor.prompt("Files");
    assert_eq!(app.recorded(&["answer"]), ["Files"]);
}

#[test]
fn a_failed_red_team_shows_attack_and_rebuttal_and_stop_holds_the_command() {
    let app = in_lite_mode();
    app.script(SONNET, [bash("touch ran && git push --force"), says("Nobody else pushes.")]);
    app.script(LARGE, [judges("FAILS", "It drops commits.", "It is quick.")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Push");

    let asked = editor.press("Stop").to_string();

    editor.ends(turn, "end_turn");
    ["git push --force", "It drops commits.", "Nobody else pushes."]
        .iter()
        .for_each(|said| assert_has(&asked, said));
    assert_lacks(editor.text("agent_message_chunk"), "Nobody else pushes.");
    assert!(!app.exists("ran"));
}

#[test]
fn a_question_that_takes_several_answers_is_asked_until_the_user_is_done() {
    let app = app!();
    let options = ["Linux", "macOS", "BSD"].map(|label| json!({ "label": label, "description": "" }));
    let question =
        json!({ "question": "Which systems?", "header": "Systems", "options": options, "multiple": true });
    app.script(SONNET, [calls("question", json!({ "questions": [question] })), says("Noted.")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Ask me");

    ["Linux", "BSD", "Only"].iter().for_each(|name| _ = editor.press(name));

    editor.ends(turn, "end_turn");
    assert_has(app.last_request().last_result(), "Linux, BSD");
}
