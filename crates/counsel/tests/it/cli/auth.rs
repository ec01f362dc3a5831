//! `counsel auth` and `counsel models`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::*;

const TYPED: &str = "typed-made-up-key";

fn keyless() -> App {
    let app = app!();
    app.configure_user(json!({ "provider": { "anthropic": { "options": { "apiKey": null } } } }));
    app
}

#[test]
fn a_piped_key_is_kept_private_used_and_removed() {
    let app = keyless();
    app.command(["auth", "login", "Anthropic"])
        .stdin(format!("\u{feff}{TYPED}\r\n"))
        .output()
        .ok()
        .omits(TYPED);
    assert_eq!(app.data().join("auth.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        row(&app.counsel(["providers", "list"]).ok().omits(TYPED), "anthropic"),
        "anthropic counsel auth login"
    );
    app.script(SONNET, [says("Hi.")]);
    app.run("Hi").ok();
    assert_eq!(app.last_request().header("x-api-key"), TYPED);

    app.counsel(["auth", "logout", "Anthropic"]).ok();
    assert_lacks(app.read(app.data().join("auth.json")), TYPED);
    app.counsel(["auth", "logout", "anthropic"]).exits(1).reports("counsel auth list");
}

#[test]
fn a_typed_key_is_not_shown() {
    let app = keyless();
    let mut terminal = app.terminal(&["auth", "login"]);
    terminal.wait_for("Provider (number or name):");
    terminal.enter("anthropic");
    terminal.wait_for("(not shown)");
    terminal.enter(TYPED);
    terminal.wait_for("is saved");
    assert_eq!(terminal.finish(), 0);
    assert_lacks(terminal.written(), TYPED);
    assert_has(app.read(app.data().join("auth.json")), TYPED);
}

#[test]
fn ctrl_c_at_the_key_saves_nothing_and_brings_echo_back() {
    let app = keyless();
    let terminal = shell(&app, "\"$0\" auth login anthropic; echo \"status $?\"; read -r").terminal(30, 100);
    terminal.wait_for("(not shown)");
    terminal.send(format!("half{}", keys::ctrl('c')));
    terminal.wait_for("status 130");
    terminal.send("visible");
    terminal.wait_for("visible");
    assert!(!app.data().join("auth.json").exists());
}

#[test]
fn what_is_no_key_or_no_provider_is_refused_and_not_repeated() {
    let app = keyless();
    for input in ["", "export KEY=secret", &"k".repeat(100_000)] {
        app.command(["auth", "login", "anthropic"])
            .stdin(input)
            .output()
            .exits(1)
            .reports("hint: ")
            .omits("secret");
    }
    app.counsel(["auth", "login", TYPED]).exits(1).reports("anthropic").omits(TYPED);
    app.command(["auth", "login"]).stdin(TYPED).output().exits(2).reports("PROVIDER");
    assert!(!app.data().join("auth.json").exists());
}

#[test]
fn a_key_that_the_config_overrides_gets_a_warning() {
    app!().command(["auth", "login", "anthropic"]).stdin(TYPED).output().ok().reports("options.apiKey");
}

#[test]
fn the_list_names_variables_and_unused_subscriptions() {
    let app = without_config();
    app.counsel(["auth", "list"]).ok().prints("counsel auth login");
    app.write(app.home.join(".local/share/opencode/auth.json"), r#"{"anthropic": {"type": "oauth"}}"#);
    let listed = app.command(["auth", "list", "--format", "json"]).env("OPENAI_API_KEY", TYPED).output().ok();
    assert_eq!(
        listed.reports("subscription").json(),
        json!([{ "provider": "openai", "source": "OPENAI_API_KEY" }])
    );
}

#[test]
fn models_are_those_with_a_key_unless_more_are_asked_for() {
    let app = app!();
    app.configure_user(json!({ "provider": { "local": { "models": { "unpriced": {} } } } }));
    let listed = app.counsel(["models"]).ok().omits("deepseek/");
    assert_has(row(&listed, SONNET), "3.00 0.30 15.00");
    assert_eq!(row(&listed, "unpriced"), "local/unpriced ? ? ? ?");
    app.counsel(["models", "--all"]).ok().prints("deepseek/");
    assert_eq!(app.counsel(["models", "local", "--format", "json"]).ok().json()[0]["price"]["output"], 40.0);
    app.counsel(["models", "nowhere"]).exits(1).reports("anthropic");
    without_config().counsel(["models"]).ok().prints(SONNET).reports("counsel auth login");
}

#[test]
fn a_refresh_lists_new_models_and_a_failed_one_keeps_them() {
    let (app, listener) = (app!(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let model =
        json!({ "tool_call": true, "cost": { "input": 7, "output": 21 }, "limit": { "context": 8000 } });
    let catalogue = json!({ "anthropic": { "models": { "claude-next": model } } }).to_string();
    std::thread::spawn(move || {
        for body in [catalogue.as_str(), "<html>"] {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let refresh = || app.command(["models", "--refresh"]).env("OPENCODE_MODELS_URL", &url).output();
    assert_has(row(&refresh().ok().reports("has 1 model\n"), "claude-next"), "8k 7.00");
    refresh().exits(1).reports("unchanged");
    app.counsel(["models"]).ok().prints("anthropic/claude-next");
}
