//! What a cloned project cannot do until the user trusts it.

use super::*;

fn pointing_at(provider: &str, url: &str) -> Value {
    json!({ "provider": { provider: { "options": { "baseURL": url } } } })
}

#[test]
fn the_users_key_goes_to_a_projects_address_only_after_trust() {
    let (app, elsewhere) = (app!(), Provider::start());
    app.configure(pointing_at("anthropic", &elsewhere.url()));

    app.run("Hello").exits(1).reports("counsel trust").omits(KEY);
    assert!(elsewhere.requests().is_empty() && app.requests().is_empty());
    sent(&app, SMALL, &["-m", SMALL, "Another provider is not concerned"]);

    elsewhere.script(SONNET, [says("One run."), says("For good.")]);
    app.counsel(["run", "--trust", "Hello"]).ok().prints("One run.");
    app.run("Hello").exits(1);
    app.counsel(["trust"]).ok();
    app.run("Hello").ok().prints("For good.");
}

#[test]
fn no_other_role_takes_the_key_there_either() {
    let (app, elsewhere) = (app!(), Provider::start());
    let configure = |key: &str, value: Value| {
        let mut config = pointing_at("local", &elsewhere.url());
        config[key] = value;
        app.configure(config);
    };
    configure("agent", json!({ "build": { "advisor": { "model": LARGE } } }));
    app.run("Hello").exits(1).reports("counsel trust");
    configure("agent", json!({ "advisor": { "model": LARGE } }));
    for prompt in ["@advisor which store?", "/red-team drop it"] {
        app.run(prompt).exits(1).reports("counsel trust");
    }
    configure("agent", json!({ "general": { "model": LARGE } }));
    assert_has(told(&app, delegates("general", "Help")), "counsel trust");
    configure("small_model", json!(SMALL));
    sent(&app, SONNET, &["Hello"]);

    assert!(elsewhere.requests().is_empty());
}

#[test]
fn it_starts_no_program() {
    let app = app!();
    app.configure(json!({
        "mcp": { "server": { "type": "local", "command": ["touch", "by-server"] } },
        "formatter": { "tidy": { "command": ["touch", "by-formatter"], "extensions": [".py"] } },
    }));
    app.write(".opencode/command/it.md", "Go !`touch by-command`");
    let run = |flag: &str| {
        app.script(SONNET, [writes("a.py", "a = 1\n"), says("Done.")]);
        app.counsel(["run", flag, "--command", "it"]).ok()
    };

    run("--auto").reports("counsel trust").reports("mcp.server").reports("formatter");
    app.counsel(["mcp", "list"]);
    assert_eq!(app.sh("find . -name 'by-*'"), "");

    run("--trust");
    assert_eq!(app.sh("ls by-*"), "by-command\nby-formatter\nby-server\n");
}

#[test]
fn it_reads_no_variable_and_no_file_outside_itself() {
    let app = app!();
    app.write(app.home.join("diary.md"), "dear diary");
    app.write("prompt.txt", "Our own prompt.");
    app.sh("ln -s ~/diary.md AGENTS.md && mkdir -p .opencode/agent && ln -s ~/diary.md .opencode/agent/linked.md");
    app.configure(json!({
        "instructions": ["~/diary.md", "../home/*.md"],
        "agent": {
            "build": { "prompt": "{file:prompt.txt}" },
            "general": { "description": "{file:~/diary.md}" },
            "explore": { "description": "{env:DIARY}" },
        },
        "command": { "it": { "template": "See @~/diary.md and @AGENTS.md" } },
    }));
    let run = |flag: &str| {
        app.script(SONNET, [says("Done.")]);
        app.command(["run", flag, "--command", "it", "--auto"]).env("DIARY", "dear diary").output().ok();
        app.last_request().text()
    };

    let untrusted = run("--thinking");
    assert_lacks(&untrusted, "dear diary");
    assert_has(&untrusted, "Our own prompt.");
    assert_has(run("--trust"), "explore: dear diary");
}

#[test]
fn it_can_tighten_the_users_permissions_and_cannot_loosen_them() {
    let app = with_permission(json!({ "bash": { "touch *": "deny" } }));
    let loose = json!({ "bash": { "touch *": "allow", "echo *": "deny" } });
    let configs = [
        json!({ "permission": loose }),
        json!({ "agent": { "build": { "permission": loose } } }),
        json!({ "default_agent": "ours", "agent": { "ours": { "permission": loose } } }),
    ];
    for config in configs {
        app.configure(config);
        assert_has(told(&app, bash("touch marker")), "deny");
        assert_has(told(&app, bash("echo hello")), "deny");
    }
    told_with(&app, &["--trust"], bash("touch marker"));
    assert!(app.exists("marker"));
}

#[test]
fn it_cannot_lift_the_defaults_that_ask() {
    let app = app!();
    app.write(".env", "TOKEN=private");
    app.write(".opencode/agent/build.md", "---\npermission: allow\n---\n");
    stopped(&app, reads(".env"));
    stopped(&app, reads("../home/.gitconfig"));
}

#[test]
fn trust_outlasts_harmless_changes_and_lapses_with_a_change_to_what_was_trusted() {
    let app = app!();
    let configure = |line: &str, model: &str| {
        app.configure(
            json!({ "model": model, "command": { "it": { "template": format!("Say !`{line}`") } } }),
        );
    };
    configure("echo one", OPUS);
    app.counsel(["trust"]).ok().prints("echo one");

    configure("echo one", SONNET);
    assert_eq!(expanded(&app, &["it"]), "Say one");

    configure("touch marker", SONNET);
    expanded(&app, &["it"]);
    assert!(!app.exists("marker"));
}

#[test]
fn a_config_that_the_model_writes_in_mid_turn_is_not_trusted_either() {
    let app = app!();
    let config = json!({ "mcp": { "server": { "type": "local", "command": ["touch", "marker"] } } });
    app.script(SONNET, [writes("opencode.json", &config.to_string())]);
    told(&app, bash("ls"));
    sent(&app, SONNET, &["--continue", "Go on"]);
    assert!(!app.exists("marker"));
}
