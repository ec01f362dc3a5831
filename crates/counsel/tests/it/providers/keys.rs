//! A key goes to its own provider and nowhere else.

use super::*;

/// Each header of each request that holds a made-up key.
fn keys_seen(provider: &Provider) -> Vec<String> {
    let requests = provider.requests();
    let headers = requests.iter().flat_map(|request| &request.headers);
    let keys = headers.filter(|(_, value)| value.ends_with("-key"));
    let mut keys: Vec<String> = keys.map(|(name, value)| format!("{name}: {value}")).collect();
    keys.dedup();
    keys
}

#[test]
fn executor_advisor_and_subagent_each_use_their_own() {
    let (app, advisor, subagent) = (app!(), Provider::start(), Provider::start());
    app.configure_user(json!({
        "provider": {
            "local": { "options": { "baseURL": advisor.url(), "apiKey": "advisors-key" } },
            "remote": { "env": ["REMOTE_KEY"], "options": { "baseURL": subagent.url(), "apiKey": null } },
        },
        "agent": { "build": { "advisor": { "model": LARGE } }, "general": { "model": REASONER } },
    }));
    app.script(SONNET, [asks_advisor("How?"), delegates("general", "Do it"), says("Done.")]);
    advisor.script(LARGE, [says("Delegate.")]);
    subagent.script(REASONER, [says("Did it.")]);

    app.command(["run", "Go"]).env("REMOTE_KEY", "subagents-key").output().ok();

    assert_eq!(keys_seen(&app), [format!("x-api-key: {KEY}")]);
    assert_eq!(keys_seen(&advisor), ["authorization: Bearer advisors-key"]);
    assert_eq!(keys_seen(&subagent), ["authorization: Bearer subagents-key"]);
}

#[test]
fn a_provider_that_only_speaks_a_vendors_protocol_does_not_get_that_vendors_key() {
    let app = app!();
    let keyless = json!({ "options": { "apiKey": null } });
    app.configure_user(json!({ "provider": { "proxy": keyless, "local": keyless, "remote": keyless } }));
    for model in [PROXIED, SMALL, REASONER] {
        app.script(model, [says("Hello.")]);
        let command = app.command(["run", "-m", model, "Hello"]).env("OPENAI_API_KEY", "openais-key");
        command.env("ANTHROPIC_API_KEY", "anthropics-key").env("ANTHROPIC_AUTH_TOKEN", "a-key").output().ok();
    }
    assert_eq!(keys_seen(&app), [""; 0]);
}

#[test]
fn a_redirect_to_another_server_is_not_followed() {
    let (app, elsewhere) = (app!(), Provider::start());
    for (model, path) in [(SONNET, "messages"), (SMALL, "chat/completions"), (REASONER, "responses")] {
        app.script(model, [raw(307, "").header("location", &format!("{}/{path}", elsewhere.url()))]);
        app.counsel(["run", "-m", model, "Hello"]).exits(1).reports("redirect");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_key_that_a_server_echoes_is_neither_printed_nor_stored() {
    let app = app!();
    app.script(SMALL, [fails(401, &format!("Incorrect API key provided: {KEY}"))]);
    app.counsel(["run", "-m", SMALL, "Hello"]).exits(1).reports("Incorrect API key").omits(KEY);
    assert_eq!(app.sh(&format!("grep -rl {KEY} ~/.local || true")), "");
}
