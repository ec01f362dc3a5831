//! Slash commands and flags.

use super::*;

#[test]
fn undo_restores_files_and_offers_the_prompt_again_and_redo_reverses_it() {
    let app = app!();
    app.script(SONNET, [says("Hello."), edits("calc.py", "a - b", "a + b"), says("Fixed it.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Hi", "Hello.");
    ask(&terminal, "Fix add", "Fixed it.");

    terminal.enter("/undo");
    terminal.wait_for("─\n› Fix add\n─");
    assert_has(app.read("calc.py"), "a - b");
    assert_has(terminal.screen(), "Undid “Fix add”.");

    terminal.send(keys::ctrl('u'));
    ask(&terminal, "/redo", "Restored “Fix add”.");
    assert_has(app.read("calc.py"), "a + b");
}

#[test]
fn a_new_session_starts_clean_and_an_earlier_one_can_be_picked() {
    let app = app!();
    app.script(SONNET, [says("Apples."), says("Pears."), says("More apples.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Name a fruit", "Apples.");
    terminal.enter("/new");
    ask(&terminal, "Something else", "Pears.");
    assert_eq!(app.last_request().prompts(), ["Something else"]);

    terminal.enter("/sessions");
    terminal.enter("fruit");
    ask(&terminal, "Go on", "More apples.");

    assert_eq!(app.last_request().prompts(), ["Name a fruit", "Go on"]);
}

#[test]
fn opening_and_closing_leaves_no_session() {
    let app = app!();
    let mut terminal = open(&app, &[]);

    terminal.enter("/exit");

    assert_eq!(terminal.finish(), 0);
    assert!(app.sessions().is_empty());
}

#[test]
fn the_model_and_the_agent_that_are_chosen_answer_the_next_prompt() {
    let app = app!();
    app.script(SMALL, [says("Planning.")]);
    let terminal = open(&app, &[]);

    terminal.enter("/models");
    terminal.enter(SMALL);
    terminal.send(keys::TAB);
    terminal.wait_for("plan · small");
    ask(&terminal, "Think", "Planning.");

    assert_eq!(app.assistant_messages()[0]["agent"], "plan");
    terminal.enter("/agents");
    terminal.enter("build");
    terminal.wait_for("build · small");
}

#[test]
fn what_cannot_be_done_says_why_and_keeps_the_text() {
    let app = app!();
    let terminal = open(&app, &[]);

    ask(&terminal, "/undo", "There is no session yet.");
    terminal.enter("/models nowhere/nothing");
    terminal.wait_for("─\n› /models nowhere/nothing\n─");
    assert_has(terminal.screen(), "build · claude-sonnet-4-6");
    terminal.send(keys::ctrl('u'));
    terminal.enter("/zzz a long argument");

    terminal.wait_for("There is no command /zzz.");
    terminal.wait_for("› /zzz a long argument");
    assert!(app.requests().is_empty());
}

#[test]
fn a_fork_goes_on_from_before_the_chosen_prompt() {
    let app = app!();
    app.script(SONNET, [says("First."), says("Second."), says("Otherwise.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "One", "First.");
    ask(&terminal, "Two", "Second.");

    terminal.enter("/fork");
    terminal.enter("Two");
    ask(&terminal, " again", "Otherwise.");

    assert_eq!(app.last_request().prompts(), ["One", "Two again"]);
    assert_eq!(app.sessions().len(), 2);
}

#[test]
fn flags_open_a_session_or_a_fork_of_it() {
    let app = app!();
    app.script(SONNET, [says("First."), says("Second.")]);
    app.run("One").ok();
    let original = app.session();

    let terminal = open(&app, &["-s", &original, "--fork", "--agent", "plan", "--prompt", "Two"]);

    settle(&terminal, "Second.");
    assert_has(picture(&terminal), "› One\n\n  First.\n\n› Two");
    assert_has(terminal.screen(), "plan · ");
    assert_lacks(app.export_of(&original).to_string(), "Second.");
}

#[test]
fn a_long_session_opens_at_its_end_and_the_page_reaches_its_start() {
    let app = app!();
    app.script(SONNET, (0..60).map(|n| bash(format!("echo step {n}."))).chain([says("All done.")]));
    app.run("The first prompt").ok();
    let terminal = open(&app, &["-c"]);
    assert_has(terminal.screen(), "All done.");
    assert_lacks(terminal.transcript(), "step 0.");

    terminal.send(keys::ctrl('o') + "g");

    terminal.wait_for("› The first prompt");
}

#[test]
fn a_session_is_diffed_exported_shared_and_compacted() {
    let app = app!();
    app.script(SONNET, [writes("new.txt", "fresh\n"), says("Written."), says("The summary."), says("Next.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Write", "Written.");

    terminal.enter("/diff");
    terminal.wait_for("1 file changed");
    assert_has(terminal.screen(), "1 + fresh");
    terminal.send("q");
    ask(&terminal, "/export saved.json", "Saved the session as saved.json");
    assert_has(app.read("saved.json"), "Written.");
    ask(&terminal, "/share", "nothing was uploaded");
    ask(&terminal, "/compact", "Compacted the conversation");
    ask(&terminal, "Go on", "Next.");
    assert_has(app.last_request().history(), "The summary.");
    assert_lacks(terminal.transcript(), "The summary.");

    terminal.enter("/export calc.py");
    terminal.wait_for("Cannot write calc.py");
    assert_has(app.read("calc.py"), "def add");
}

#[test]
fn the_users_own_command_is_suggested_and_run() {
    let app = app!();
    app.write(
        ".opencode/command/greet.md",
        "---\ndescription: Greet someone\n---\nSay hello to $ARGUMENTS.\n",
    );
    app.script(SONNET, [says("Hello, Ada.")]);
    let terminal = open(&app, &[]);

    terminal.send("/gree");
    terminal.wait_for("Greet someone");
    terminal.send(keys::TAB);
    ask(&terminal, "Ada", "Hello, Ada.");

    assert_has(app.last_request().last_message(), "Say hello to Ada.");
}

#[test]
fn help_lists_commands_and_keys_and_mcps_names_a_broken_server() {
    let app = app!();
    let broken = json!({ "type": "local", "command": ["./no-such-server"], "enabled": false });
    app.configure_user(json!({ "mcp": { "broken": broken } }));
    let terminal = open(&app, &[]);

    ask(&terminal, "/help", "twice to quit");
    insta::assert_snapshot!(picture(&terminal));

    ask(&terminal, "/mcps on broken", "✗ broken: ");
}

#[test]
fn undo_names_a_file_that_it_had_to_leave() {
    let app = app!();
    app.script(SONNET, [edits("calc.py", "a - b", "a + b"), says("Fixed it.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Fix add", "Fixed it.");
    app.write("calc.py", "def add(a, b):\n    return sum([a, b])\n");

    terminal.enter("/undo");

    terminal.wait_for("! calc.py is left as it is");
    assert_has(app.read("calc.py"), "sum(");
}

#[test]
fn a_slip_in_a_command_is_named_and_does_nothing() {
    let app = app!();
    app.script(SONNET, [says("Hello.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Hi", "Hello.");

    for (typed, told) in [("/undo 3", "/undo takes nothing after"), ("/hlep me", "Did you mean /help?")] {
        terminal.enter(typed);
        terminal.wait_for(told);
        terminal.send(keys::ctrl('u'));
    }

    assert_has(terminal.screen(), "Hello.");
    assert_eq!(app.requests().len(), 1);
}

#[test]
fn part_of_a_models_name_opens_the_list_and_a_misspelt_one_gets_a_warning() {
    let app = app!();
    let terminal = open(&app, &[]);

    terminal.enter("/models opus-4-6");
    terminal.wait_for("Search: opus-4-6");
    terminal.send(keys::ENTER);
    terminal.wait_for("build · claude-opus-4-6");
    assert_lacks(terminal.screen(), "not a listed model");

    ask(&terminal, "/models anthropic/claude-sonet", "anthropic/claude-sonet is not a listed model");
}
