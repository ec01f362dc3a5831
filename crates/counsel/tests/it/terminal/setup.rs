//! What the first run proposes.

use super::*;

fn without_keys() -> App {
    let app = app!();
    let anthropic = json!({ "options": { "baseURL": app.url(), "nativeAdvisor": true } });
    let openai = json!({ "options": { "baseURL": app.url() } });
    app.write(
        app.user_config(),
        json!({ "provider": { "anthropic": anthropic, "openai": openai } }).to_string(),
    );
    app
}

#[track_caller]
fn answer(terminal: &Terminal, steps: &[(&str, &str)]) {
    for (step, answer) in steps {
        terminal.wait_for(step);
        terminal.enter(answer);
    }
}

#[test]
fn enter_throughout_gives_an_advisor_a_mode_and_the_projects_check() {
    let app = without_keys();
    app.write("Makefile", "test:\n\ttrue\n");
    let terminal = app.terminal(&[]);

    answer(&terminal, &[("1 of 4", ""), ("2 of 4", KEY), ("3 of 4", "")]);
    terminal.wait_for("4 of 4");
    assert_lacks(terminal.screen(), "haiku");
    answer(&terminal, &[("4 of 4", ""), ("Decisions in this project", ""), ("can run `make test`", "")]);

    terminal.wait_for("Saved in");
    assert_has(terminal.transcript(), "only the executor can read guidance");
    for fact in ["advisor claude-opus", "mode lite", "verify"] {
        terminal.wait_until(fact, |terminal| terminal.screen().rsplit('─').next().unwrap().contains(fact));
    }
    let config = app.counsel(["debug", "agent", "build"]).ok().json().to_string();
    assert_has(&config, "\"repair\":true");
    assert_has(app.read("counsel.jsonc"), "make test");
    app.counsel(["doctor"]).ok().omits("Waiting for");
}

#[test]
fn keeping_the_check_does_not_make_trust_for_one_run_last() {
    let app = without_keys();
    app.write("Makefile", "test:\n\ttrue\n");
    app.configure(json!({ "shell": "/bin/sh" }));
    let terminal = app.terminal(&["--trust"]);

    answer(&terminal, &[("1 of 4", ""), ("2 of 4", KEY), ("3 of 4", ""), ("4 of 4", "")]);
    answer(&terminal, &[("Decisions in this project", ""), ("can run `make test`", "")]);

    terminal.wait_for("Saved in");
    app.counsel(["doctor"]).ok().prints("shell runs commands with");
}

#[test]
fn a_key_is_added_for_the_advisor_alone() {
    let app = without_keys();
    let terminal = app.terminal(&[]);

    answer(
        &terminal,
        &[("1 of 4", ""), ("2 of 4", KEY), ("3 of 4", "claude-sonnet-4-6"), ("4 of 4", "Another provider")],
    );
    answer(
        &terminal,
        &[("The advisor's provider", "OpenAI"), ("The advisor's API key", KEY), ("4 of 4", "openai/gpt-5.5")],
    );

    terminal.wait_for("anthropic/claude-sonnet-4-6, with openai/gpt-5.5");
}

#[test]
fn a_pair_whose_advice_is_encrypted_is_named() {
    let app = without_keys();
    let terminal = app.terminal(&[]);

    answer(&terminal, &[("1 of 4", ""), ("2 of 4", KEY), ("3 of 4", NEW_SONNET), ("4 of 4", NEW_OPUS)]);

    terminal.wait_for("only the executor can read guidance");
}
