//! What `counsel run` takes: the prompt, files, and the choice of session.

use super::*;

#[test]
fn words_are_joined_without_quotes_and_piped_input_follows() {
    let app = app!();
    app.script(SONNET, [says("Ok.")]);
    app.command(["run", "Explain this", "--pure", "log", "--", "-v"])
        .stdin("\u{feff}line one\n")
        .output()
        .ok();
    assert_has(app.last_request().history(), "Explain this log -v\nline one");
}

#[test]
fn piped_input_alone_is_a_prompt_even_if_it_is_not_utf8() {
    let app = app!();
    app.script(SONNET, [says("Ok.")]);
    app.command(["run"]).stdin(b"caf\xe9 menu").output().ok();
    assert_has(app.last_request().history(), "caf\u{fffd} menu");
}

#[test]
fn endless_or_binary_input_is_refused() {
    let app = app!();
    shell(&app, "yes | \"$0\" run Read").output().exits(1).reports("limit of 8 MiB").reports("hint: ");
    app.command(["run", "Read"]).stdin(b"\x89PNG\0\0").output().exits(1).reports("--file");
    assert!(app.sessions().is_empty());
}

#[test]
fn a_pipe_that_stays_open_is_named() {
    let app = app!();
    app.sh("mkfifo ../silent");
    shell(&app, "exec \"$0\" run Go <> ../silent").spawn().wait_for("waiting for standard input");
}

#[test]
fn what_cannot_start_leaves_no_session() {
    let app = app!();
    app.counsel(["run", " "]).exits(2).reports("there is no prompt");
    app.counsel(["run", "--fork", "Go"]).exits(2).reports("--continue");
    for (flag, value) in [
        ("--agent", "nobody"),
        ("--model", "nowhere/model"),
        ("--advisor", "nowhere/model"),
        ("--session", "ses_missing"),
        ("--command", "missing"),
        ("--file", "missing.txt"),
        ("--dir", "missing"),
    ] {
        app.counsel(["run", flag, value, "Go"]).exits(1).reports(value.trim_end_matches("/model"));
    }
    assert!(app.sessions().is_empty() && app.requests().is_empty());
}

#[test]
fn with_no_key_it_says_how_to_add_one() {
    without_config().run("Go").exits(1).reports("counsel auth login");
}

#[test]
fn files_are_attached_relative_to_the_working_folder() {
    let app = app!();
    app.write("docs/a plan #1 100%.md", "The secret is a queue.");
    app.script(SONNET, [bash("pwd"), says("Ok.")]);
    app.counsel(["run", "--dir", "docs", "-f", "a plan #1 100%.md", "-f", "../calc.py", "Read these"]).ok();
    assert_has(app.request(0).history(), "The secret is a queue.");
    assert_has(app.request(0).history(), "return a - b");
    assert_has(app.last_request().last_result(), "project/docs");
}

#[test]
fn a_command_gets_the_prompt_as_its_arguments() {
    let app = app!();
    app.configure_user(json!({ "command": { "greet": { "template": "Greet $ARGUMENTS warmly" } } }));
    app.script(SONNET, [says("Hello.")]);
    app.counsel(["run", "--command", "greet", "the", "team"]).ok().prints("Hello.");
    assert_has(app.last_request().history(), "Greet the team warmly");
}

#[test]
fn continue_takes_the_latest_session_and_fork_copies_a_named_one() {
    let app = app!();
    app.script(SONNET, ["One.", "Two.", "Three.", "Four."].map(says));
    app.resume("First").ok().reports("no session yet");
    let first = app.session();
    app.run("Second").ok();
    assert_eq!(app.resume("Third").ok().stdout, "Three.\n");
    assert_has(app.last_request().history(), "Two.");

    let forked = app.counsel(["run", "-s", &first, "--fork", "--title", "Other way", "Fourth"]).ok();
    assert_eq!(forked.stdout, "Four.\n");
    assert_has(app.last_request().history(), "One.");
    assert_eq!(app.export()["info"]["title"], "Other way");
    assert_lacks(app.export_of(&first).to_string(), "Fourth");
}

#[test]
fn flags_choose_the_model_the_agent_and_the_advisor() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.script(SMALL, [says("Small.")]);
    app.script(SONNET, [says("Alone.")]);
    app.counsel(["run", "-m", SMALL, "--agent", "plan", "--advisor", LARGE, "Go"]).ok();
    assert!(app.last_request().offers("advisor"));
    assert_eq!(app.assistant_messages()[0]["agent"], "plan");
    app.counsel(["run", "--advisor", "off", "Go"]).ok();
    assert!(!app.last_request().offers("advisor"));
}

#[test]
fn the_interface_takes_a_folder_and_the_same_flags() {
    let app = app!();
    app.script(SONNET, [says("From the script.")]);
    app.script(SMALL, [says("From the interface.")]);
    app.run("First").ok();
    let origin = app.session();
    let arguments = ["../project", "--continue", "--fork", "-m", SMALL, "--prompt", "Second"];
    app.command(arguments).dir(&app.home).terminal(30, 100).wait_for("From the interface.");
    assert_has(app.last_request().history(), "From the script.");
    assert_lacks(app.export_of(&origin).to_string(), "Second");
}

#[test]
fn a_typed_slash_command_runs_and_a_path_or_piped_text_stays_a_prompt() {
    let app = app!();
    app.write(".opencode/command/greet.md", "Say hello to $ARGUMENTS.\n");
    app.respond(|_| says("Done."));

    app.run("/greet Ada").ok();
    assert_has(app.last_request().last_message(), "Say hello to Ada.");
    app.run("/greet.sh fails").ok();
    assert_eq!(app.last_request().prompts(), ["/greet.sh fails"]);
    app.command(["run"]).stdin("/greet Ada").output().ok();
    assert_eq!(app.last_request().prompts(), ["/greet Ada"]);
}
