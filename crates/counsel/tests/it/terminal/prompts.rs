//! Permissions, questions, trust and the first run.

use super::*;

fn asking(permission: &str) -> App {
    let app = app!();
    app.configure_user(json!({ "permission": { permission: "ask" } }));
    app
}

#[test]
fn enter_allows_a_command_once() {
    let app = asking("bash");
    app.script(SONNET, [bash("touch one"), bash("touch two"), says("Made.")]);
    let terminal = open(&app, &["--prompt", "Make files"]);
    terminal.wait_for("Allow once");
    insta::assert_snapshot!(picture(&terminal));
    assert!(!app.exists("one"));

    terminal.send(keys::ENTER);
    terminal.wait_for("─\n  touch two");
    terminal.send("1");

    settle(&terminal, "Made.");
    assert!(app.exists("one") && app.exists("two"));
}

#[test]
fn always_is_not_asked_again() {
    let app = asking("bash");
    app.script(SONNET, [bash("touch one"), bash("touch two"), says("Made.")]);
    let terminal = open(&app, &["--prompt", "Make files"]);
    terminal.wait_for("Always");

    terminal.send("2");

    settle(&terminal, "Made.");
    assert!(app.exists("two"));
}

#[test]
fn an_edit_shows_its_diff_and_the_model_hears_why_it_was_rejected() {
    let app = asking("edit");
    app.script(SONNET, [edits("calc.py", "a - b", "a * b"), says("Understood.")]);
    let terminal = open(&app, &["--prompt", "Fix add"]);
    terminal.wait_for("Allow once");
    insta::assert_snapshot!(picture(&terminal));

    terminal.send("3");
    terminal.enter("That multiplies");

    settle(&terminal, "Understood.");
    assert_has(app.last_request().last_result(), "That multiplies");
    assert_has(app.read("calc.py"), "a - b");
}

#[test]
fn esc_rejects_and_ends_the_turn() {
    let app = asking("bash");
    app.script(SONNET, [bash("touch one # \x1b]hidden\x07")]);
    let terminal = open(&app, &["--prompt", "Make a file"]);
    terminal.wait_for(r"touch one # \u{1b}]hidden\u{7}");

    terminal.send(keys::ESC);

    settle(&terminal, "Stopped. Say what to do instead.");
    assert!(!app.exists("one"));
}

#[test]
fn a_subagents_request_reaches_the_user_and_auto_asks_nothing() {
    let app = asking("bash");
    let turn = |file: &str| {
        [delegates("general", "Make it"), bash(format!("touch {file}")), says("Ok."), says("Made.")]
    };
    app.script(SONNET, turn("one").into_iter().chain(turn("two")));
    let terminal = open(&app, &["--prompt", "Delegate"]);
    terminal.wait_for("May a subagent run this command?");
    terminal.send("1");
    settle(&terminal, "Made.");

    settle(&open(&app, &["--auto", "--prompt", "Delegate"]), "Made.");

    assert!(app.exists("one") && app.exists("two"));
}

#[test]
fn questions_take_a_number_ticks_or_words() {
    let app = app!();
    let question = |text: &str, multiple: bool| {
        let options = ["Red", "Green", "Blue"].map(|label| json!({ "label": label, "description": "" }));
        json!({ "question": text, "header": "Colour", "options": options, "multiple": multiple })
    };
    let questions = [question("Walls?", false), question("Doors?", true), question("Roof?", false)];
    app.script(SONNET, [calls("question", json!({ "questions": questions })), says("Painting.")]);
    let terminal = open(&app, &["--prompt", "Paint"]);
    terminal.wait_for("Colour (1 of 3)");

    terminal.send("2");
    terminal.enter("13");
    terminal.enter("Slate");

    settle(&terminal, "Painting.");
    assert_has(terminal.transcript(), "You answered: Green; Red, Blue; Slate");
    assert_has(app.last_request().last_result(), "Slate");
}

#[test]
fn a_project_gets_its_looser_permissions_only_once_trusted() {
    let app = asking("bash");
    app.configure(json!({ "permission": { "bash": "allow" } }));
    app.script(SONNET, [bash("touch one"), bash("touch two"), says("Made.")]);

    let wary = app.terminal(&["--prompt", "Make it"]);
    wary.wait_for("Trust this project?");
    assert_has(wary.screen(), "permission");
    wary.send(keys::ENTER);
    wary.wait_for("Allow once");
    drop(wary);

    let trusting = app.terminal(&["--prompt", "Make it"]);
    trusting.wait_for("Trust this project?");
    trusting.send("1");
    settle(&trusting, "Made.");
    assert!(app.exists("two") && !app.exists("one"));
    assert_lacks(open(&app, &[]).written(), "Trust this project?");
}

#[test]
fn the_first_run_leads_from_a_key_to_an_advisor_and_is_remembered() {
    let app = app!();
    let anthropic = json!({ "options": { "baseURL": app.url(), "nativeAdvisor": true } });
    app.write(app.user_config(), json!({ "provider": { "anthropic": anthropic } }).to_string());
    app.script(SONNET, [says("Hello.")]);
    let terminal = app.terminal(&[]);

    terminal.wait_for("Provider (1 of 4)");
    terminal.enter("anthropic");
    terminal.wait_for("API key (2 of 4)");
    terminal.enter("no key");
    terminal.wait_for("paste the key alone");
    terminal.paste(&format!("{KEY}\n"));
    terminal.send(keys::ENTER);
    terminal.wait_for("Executor (3 of 4)");
    terminal.send("claude-sonnet-4-6");
    terminal.wait_for("$3.00 /  $15.00");
    terminal.send(keys::ENTER);
    terminal.wait_for("Advisor (4 of 4)");
    terminal.enter("claude-opus-4-6");
    terminal.wait_for("Decisions in this project");
    terminal.enter("off");
    terminal.wait_for("advisor claude-opus-4-6 (native)");
    assert_lacks(terminal.written(), KEY);
    drop(terminal);

    ask(&open(&app, &[]), "Hi", "Hello.");
    assert_eq!(app.last_request().header("x-api-key"), KEY);
    assert_eq!(app.last_request().advisor_tool().unwrap()["model"], wire_id(OPUS));
}

#[test]
fn a_local_server_is_set_up_with_no_key_and_a_typed_model() {
    let app = app!();
    let server = crate::providers::service::Service::start(|_| (200, json!({ "models": [] })));
    let ollama = json!({ "options": { "baseURL": server.origin } });
    app.write(app.user_config(), json!({ "provider": { "ollama": ollama } }).to_string());
    let terminal = app.terminal(&[]);
    terminal.wait_for("Provider (1 of 4)");

    for (step, answer) in [("1 of 4", "ollama"), ("2 of 4", ""), ("3 of 4", "qwen3"), ("4 of 4", "")] {
        terminal.wait_for(step);
        terminal.enter(answer);
    }

    terminal.wait_for("Your default is now ollama/qwen3, with no advisor.");
    terminal.wait_for("build · qwen3");
}

#[test]
fn a_sentence_at_a_permission_rejects_it_and_is_the_whole_reason() {
    let typed = ["you should not", "no, too noisy", "Yes but 1 only", "4 is 1 too many"];
    let pasted = "\x1b[200~1 is enough\x1b[201~";
    for (keys, reason) in typed.into_iter().zip(typed).chain([(pasted, "1 is enough")]) {
        let app = asking("bash");
        app.script(SONNET, [bash("touch one"), says("Understood.")]);
        let terminal = open(&app, &["--prompt", "Make a file"]);
        terminal.wait_for("Allow once");

        ask(&terminal, keys, "Understood.");

        assert!(!app.exists("one"), "{reason}");
        assert_has(app.last_request().last_result(), &format!("They said: {reason}"));
    }
}

#[test]
fn leaving_the_project_shows_the_call_that_would() {
    let app = asking("external_directory");
    let notes = app.write(app.home.join("notes/a.txt"), "Private.");
    app.script(SONNET, [reads(&notes.to_string_lossy())]);

    let terminal = app.terminal(&["--prompt", "Read my notes"]);

    terminal.wait_for("go outside the project?");
    terminal.wait_for(&format!("  read {}", notes.display()));
}

#[test]
fn a_prompt_typed_ahead_grants_no_trust() {
    let app = asking("bash");
    app.configure(json!({ "permission": { "bash": "allow" } }));
    let terminal = app.terminal(&[]);
    terminal.wait_for("Trust this project?");

    terminal.send(keys::UP);
    terminal.enter("yes, fix @iss\t 1");
    terminal.send("2");

    ready(terminal);
    app.counsel(["doctor"]).prints("Waiting for `counsel trust`");
}

#[test]
fn a_set_up_that_is_left_says_how_to_go_on_and_keeps_its_key() {
    let app = app!();
    app.write(app.user_config(), "{}");
    let terminal = app.terminal(&[]);
    terminal.wait_for("Provider (1 of 4)");

    terminal.send(keys::ESC);
    terminal.wait_for("No model is set up yet.");
    for line in ["/connect", "anthropic", KEY] {
        terminal.enter(line);
    }
    terminal.wait_for("Executor (3 of 4)");
    terminal.send(keys::ESC);

    terminal.wait_for("build · claude-");
}
