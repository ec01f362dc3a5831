//! Only the user, or a rule that names the permission, lets a command out of the sandbox.

use counsel_testkit::*;

use super::{attempt, with_sandbox};
use crate::acp::editor::Editor;

fn outside(command: &str) -> Reply {
    calls("bash", json!({ "command": command, "outside": "It needs the home." }))
}

fn reviewed() -> App {
    let app = with_sandbox(json!(true));
    app.configure(json!({ "autoAdvisorMode": "full", "agent": { "advisor": { "model": LARGE } } }));
    app.script(LARGE, [judges("HOLDS", "It could write more.", "It makes one file.")]);
    app
}

#[test]
fn neither_auto_nor_a_wildcard_grants_it() {
    let app = with_sandbox(json!(true));
    app.script(SONNET, [outside("touch ~/made")]);
    app.counsel(["run", "--auto", "Go"])
        .exits(3)
        .reports("permission.unsandboxed")
        .reports("It needs the home.");
    assert!(!app.home.join("made").exists());
}

#[test]
fn a_rule_that_names_it_must_match_every_command() {
    let app = app!();
    let permission = json!({ "*": "allow", "unsandboxed": { "touch *": "allow", "rm *": "deny" } });
    app.configure_user(json!({ "sandbox": true, "permission": permission }));
    attempt(&app, outside("touch ~/made"), &[]);
    assert_has(attempt(&app, outside("rm ~/made"), &[]), "deny");
    for line in ["touch ~/other && sh script", "touch a > ~/other"] {
        app.script(SONNET, [outside(line)]);
        app.counsel(["run", "--auto", "Go"]).exits(3);
    }
    assert!(app.home.join("made").exists() && !app.home.join("other").exists());
}

#[test]
fn a_good_verdict_is_shown_and_grants_nothing() {
    let app = reviewed();
    app.script(SONNET, [outside("touch ~/made")]);
    app.counsel(["run", "--auto", "Go"]).exits(3).reports("It could write more.");
    assert!(!app.home.join("made").exists());
}

#[test]
fn the_interface_asks_even_with_auto_and_shows_the_reason_and_the_review() {
    let app = reviewed();
    app.script(SONNET, [outside("touch ~/made"), says("Made it.")]);
    let terminal = app.command(["--auto", "--prompt", "Go"]).terminal(50, 100);
    terminal.wait_for("outside the sandbox?");
    terminal.wait_for("The model's reason: It needs the home.");
    terminal.wait_for("The advisor's review:");
    terminal.wait_for("Allow once");
    assert!(!app.home.join("made").exists());

    terminal.send(keys::ENTER);

    terminal.wait_for("Made it.");
    assert!(app.home.join("made").exists());
}

#[test]
fn an_editor_is_asked_with_the_reason() {
    let app = with_sandbox(json!(true));
    app.script(SONNET, [outside("touch ~/made"), says("Done.")]);
    let mut editor = Editor::start(&app);
    let turn = editor.begin("Go");

    let asked = editor.press("Allow");

    editor.ends(turn, "end_turn");
    assert_has(asked["toolCall"]["title"].to_string(), "outside the sandbox");
    assert_has(asked["toolCall"]["content"].to_string(), "It needs the home.");
    assert!(app.home.join("made").exists());
}
