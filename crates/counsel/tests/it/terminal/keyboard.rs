//! Key bindings, the clipboard and notifications.

use super::*;

#[test]
fn opencodes_leader_key_runs_a_command_and_keeps_the_draft() {
    let app = app!();
    let terminal = open(&app, &[]);

    terminal.send(format!("A draft{}a", keys::ctrl('x')));
    terminal.enter("plan");

    terminal.wait_for("plan · ");
    assert_has(terminal.screen(), "› A draft\n");
}

#[test]
fn an_image_in_the_clipboard_is_attached() {
    let app = app!();
    app.write("bin/xclip", "#!/bin/sh\n[ -e image ] && cat image\n");
    app.sh("chmod +x bin/xclip");
    app.script(SONNET, [says("A dot.")]);
    let path = app.path("bin");
    app.sh("for tool in git cat; do ln -s \"$(command -v $tool)\" bin/; done");
    let terminal = ready(app.command([""; 0]).env("PATH", path).terminal(24, 80));
    terminal.send(keys::ctrl('v'));
    terminal.wait_for("No image came from the clipboard.");

    app.write("image", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0");
    terminal.send(keys::ctrl('v'));
    terminal.wait_for("pasted-");
    ask(&terminal, "What is it?", "A dot.");

    assert_has(app.last_request().body.to_string(), "iVBORw0KGgo");
}

#[test]
fn a_notification_comes_only_while_the_window_has_lost_the_focus() {
    let app = app!();
    app.configure_user(json!({ "permission": { "bash": "ask" } }));
    app.script(SONNET, [says("Hello."), bash("true")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Hi", "Hello.");
    assert_lacks(terminal.written(), "\x1b]9;");

    terminal.send("Run it\r\x1b[O");

    terminal.wait_until("it notifies", |terminal| terminal.written().contains("\x1b]9;counsel waits"));
}

#[test]
fn the_users_keybinds_are_used() {
    let app = app!();
    let keybinds = "\u{feff}{ \"keybinds\": { // Mine\r\n \"input_newline\": \"return\", \"input_submit\": [\"ctrl+t\"], \
                    \"theme_list\": \"f3\", } }";
    app.write(app.user_config().with_file_name("tui.jsonc"), keybinds);
    app.script(SONNET, [says("Two lines.")]);
    let terminal = open(&app, &[]);

    terminal.send(format!("One\rTwo{}", keys::ctrl('t')));

    settle(&terminal, "Two lines.");
    assert_eq!(app.last_request().prompts(), ["One\nTwo"]);
    assert_has(terminal.transcript(), "no effect in counsel: theme_list");
}
