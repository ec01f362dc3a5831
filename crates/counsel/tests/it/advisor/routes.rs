//! Stored advice on routes that can and cannot carry it.

use counsel_testkit::*;

use super::{CIPHERTEXT, native, next_request};

/// A session with one readable and one encrypted piece of advice.
fn advised() -> App {
    let app = native();
    app.script(
        SONNET,
        [consults("Use a queue.") + advisor_call() + encrypted_advice(CIPHERTEXT) + says("Ok.")],
    );
    app.run("Plan").ok();
    app
}

#[test]
fn off_denied_or_over_budget_no_tool_is_offered_but_blocks_and_beta_stay() {
    let app = advised();
    app.script(SONNET, [says("Off.")]);
    app.counsel(["run", "--continue", "--advisor", "off", "Alone"]).ok();
    app.configure(json!({ "agent": { "build": { "advisor": { "model": OPUS } } }, "permission": { "advisor": "deny" } }));
    next_request(&app);
    app.advise(json!({ "model": OPUS, "budget": 0.01 }));
    next_request(&app);

    for request in &app.requests()[1..] {
        assert!(!request.offers("advisor") && request.has_advisor_beta());
        assert!(request.blocks("assistant").starts_with(&app.request(0).answer));
    }
}

#[test]
fn every_other_route_reads_text_and_a_marker_and_the_way_back_restores_the_blocks() {
    let app = advised();

    for model in [PROXIED, SMALL, REASONER] {
        app.script(model, [thinks("Hm.") + bash("ls"), says("Seen.")]);
        app.counsel(["run", "--continue", "--model", model, "Over here"]).ok();
        let request = app.last_request();
        assert_has(request.history(), "Use a queue.");
        assert_has(request.history(), "encrypted");
        assert_lacks(request.text(), CIPHERTEXT);
        assert!(!request.has_advisor_beta());
    }

    app.script(SONNET, [says("Back.")]);
    app.counsel(["run", "--continue", "--model", SONNET, "Back again"]).ok();
    assert!(app.last_request().blocks("assistant").starts_with(&app.request(0).answer));
}

#[test]
fn a_bearer_token_from_the_environment_gets_the_portable_tool() {
    let app = advised();
    app.configure_user(json!({ "provider": { "anthropic": { "options": { "apiKey": null } } } }));
    app.script(SONNET, [says("Next.")]);

    app.command(["run", "--continue", "Go on"])
        .env("ANTHROPIC_AUTH_TOKEN", KEY)
        .output()
        .ok()
        .reports("token");

    let request = app.last_request();
    assert!(request.offers("advisor") && request.advisor_tool().is_none());
    assert_lacks(request.text(), CIPHERTEXT);
}

#[test]
fn beside_the_portable_tool_old_advice_is_text_for_executor_and_advisor() {
    let app = advised();
    app.advise(json!({ "model": OPUS, "transport": "portable" }));
    app.script(SONNET, [asks_advisor("Still a queue?"), says("Done.")]);
    app.script(OPUS, [says("Yes.")]);

    app.resume("Check").ok();

    for request in &app.requests()[1..] {
        assert_has(request.history(), "Use a queue.");
        assert_lacks(request.text(), "advisor_tool_result");
        assert_lacks(request.text(), CIPHERTEXT);
    }
}

#[test]
fn ciphertext_does_not_go_to_another_provider_that_knows_the_advisor() {
    let app = advised();
    let options = json!({ "baseURL": app.url(), "apiKey": "another-key", "nativeAdvisor": true });
    app.configure_user(
        json!({ "provider": { "other": { "npm": "@ai-sdk/anthropic", "options": options } } }),
    );
    app.advise(json!({ "model": "other/claude-opus-4-6" }));
    app.script(SONNET, [says("Elsewhere.")]);

    app.counsel(["run", "--continue", "--model", "other/claude-sonnet-4-6", "Go on"]).ok();

    assert!(app.last_request().advisor_tool().is_some());
    assert_lacks(app.last_request().text(), CIPHERTEXT);
}

#[test]
fn encrypted_advice_is_named_with_the_way_to_readable_advice() {
    let app = native();
    app.script(SONNET, [advisor_call() + encrypted_advice(CIPHERTEXT) + says("Ok.")]);

    app.run("Plan").ok().reports("encrypted").reports("portable").omits(CIPHERTEXT);

    assert_eq!(app.recorded(&["status", "advice"]), ["completed null"]);
}

#[test]
fn an_export_holds_readable_advice_only_and_a_sanitized_one_none() {
    let app = advised();
    let session = app.session();

    app.counsel(["export", &session])
        .ok()
        .prints("Use a queue.")
        .omits(CIPHERTEXT)
        .omits("advisor_tool_result");
    app.counsel(["export", "--sanitize", &session]).ok().omits("Use a queue.").omits(CIPHERTEXT);
}

#[test]
fn no_file_but_the_store_holds_ciphertext() {
    let app = advised();
    app.script(SONNET, [fails(400, "Not today")]);
    app.counsel(["run", "--continue", "--log-level", "DEBUG", "Go on"]).exits(1).omits(CIPHERTEXT);

    let holders = app.sh(&format!("grep -rl {CIPHERTEXT} . \"$HOME\""));

    assert!(holders.lines().all(|file| file.contains(".db")), "{holders}");
}

#[test]
fn bound_thinking_outlives_every_change_without_a_refusal() {
    let app = app!();
    let configure = |mode: &str, advisor: Value| {
        app.configure(json!({ "model": NEW_SONNET, "autoAdvisorMode": mode, "agent": { "build": { "advisor": advisor } } }));
    };
    let turn = |flags: &[&str]| {
        app.script(NEW_SONNET, [thinks("Look.") + bash("ls"), thinks("Answer.") + says("Ok.")]);
        app.counsel([&["run", "--continue"], flags, &["Go on"]].concat()).ok();
        assert_has(app.last_request().history(), "Look.");
    };
    configure("off", json!({ "model": NEW_OPUS }));
    let consulted =
        thinks("Ask.") + advisor_call() + encrypted_advice(CIPHERTEXT) + thinks("So.") + says("Ok.");
    app.script(NEW_SONNET, [consulted, (thinks("Again.") + advisor_call()).cut()]);
    app.run("Plan").ok();
    app.resume("Once more").exits(1);

    turn(&[]);
    turn(&["--agent", "plan"]);
    turn(&["--agent", "build", "--fork"]);
    configure("lite", json!({ "model": NEW_OPUS, "maxUses": 1 }));
    turn(&[]);
    configure("lite", json!({ "model": NEW_OPUS, "transport": "portable" }));
    turn(&[]);
    configure("off", json!({ "model": NEW_OPUS }));
    turn(&[]);

    assert_has(app.last_request().history(), CIPHERTEXT);
}
