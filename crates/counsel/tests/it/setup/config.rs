//! OpenCode's config files and keys.

use super::*;

#[test]
fn the_permissions_array_of_opencode_2_is_honoured_in_order() {
    let app = app!();
    let rule = |action, resource, effect| json!({ "action": action, "resource": resource, "effect": effect });
    let rules = [
        rule("shell", "*", "ask"),
        rule("shell", "git *", "allow"),
        rule("shell", "git push *", "deny"),
        rule("subagent", "general", "deny"),
    ];
    app.configure_user(json!({ "permissions": rules }));

    assert_has(told(&app, bash("git log")), "Start");
    assert_has(told(&app, bash("git push")), "deny");
    assert_has(told(&app, delegates("general", "Push")), "deny");
    stopped(&app, bash("ls"));
}

#[test]
fn a_permissions_rule_that_cannot_be_read_stops_the_run() {
    let app = app!();
    for rule in
        [json!({ "action": "shell", "resource": "*", "effect": "block" }), json!({ "effect": "deny" })]
    {
        app.configure(json!({ "permissions": [rule] }));
        app.run("Go").exits(1).reports("opencode.jsonc").reports("permissions");
    }
}

#[test]
fn opencodes_api_key_beats_the_environment_and_its_files_are_not_written() {
    let app = app!();
    app.configure_user(json!({ "provider": { "anthropic": { "options": { "apiKey": null } } } }));
    app.write("../home/.local/share/opencode/auth.json", r#"{"anthropic":{"type":"api","key":"saved-key"}}"#);
    app.configure(json!({ "theme": "dark" }));
    let files = || app.sh("find . ~/.config ~/.local/share/opencode -type f -exec cksum {} + | sort");
    let before = files();
    app.script(SONNET, [says("Hello.")]);

    app.command(["run", "Hello"]).env("ANTHROPIC_API_KEY", "other-key").output().ok().omits("saved-key");

    assert_eq!(app.last_request().header("x-api-key"), "saved-key");
    assert_eq!(files(), before);
}

#[test]
fn a_subscription_login_is_named_and_never_sent() {
    let app = app!();
    app.configure_user(json!({ "provider": { "anthropic": { "options": { "apiKey": null } } } }));
    let login =
        json!({ "anthropic": { "type": "oauth", "access": "made-up-token", "refresh": "r", "expires": 1 } });
    app.write("../home/.local/share/opencode/auth.json", login.to_string());
    app.script(SONNET, [says("Hello.")]);

    let done = app.command(["run", "Hello"]).env("ANTHROPIC_API_KEY", KEY).output();

    done.ok().reports("subscription").reports("ANTHROPIC_API_KEY is billed").omits("made-up-token");
    assert!(app.last_request().headers.values().all(|value| !value.contains("made-up-token")));
}

#[test]
fn what_counsel_does_not_act_on_is_named_once_and_the_run_goes_on() {
    let app = app!();
    app.configure(json!({ "plugin": ["opencode-wakatime"], "lsp": true, "modle": SMALL }));
    app.write(".opencode/plugin/notify.ts", "");
    app.write(".opencode/tools/query.ts", "");
    app.script(SONNET, [bash("ls"), says("Done.")]);

    let done = app.run("Hello").ok().reports("model");

    for name in ["opencode-wakatime", "notify.ts", "query.ts", "lsp", "modle"] {
        assert_eq!(done.stderr.matches(name).count(), 1, "{name}\n{done}");
    }
}

#[test]
fn each_layer_beats_the_one_before() {
    let app = app!();
    let choosing = |model: &str| json!({ "model": model }).to_string();
    let named = app.write("../named.json", choosing(SMALL));
    let check = |model: &str, inline: &str| {
        app.script(model, [says("Hello.")]);
        let command = app.command(["run", "Hello"]).env("OPENCODE_CONFIG", &named);
        command.env("OPENCODE_CONFIG_CONTENT", inline).output().ok();
    };
    check(SMALL, "{}");
    for (file, model) in
        [("opencode.json", LARGE), ("opencode.jsonc", PROXIED), (".opencode/opencode.json", OPUS)]
    {
        app.write(file, choosing(model));
        check(model, "{}");
    }
    check(REASONER, &choosing(REASONER));
}
