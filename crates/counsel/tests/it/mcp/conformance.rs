//! The client scenarios of `@modelcontextprotocol/conformance`, drafts and extensions aside.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// The suite's servers would listen on every interface.
const ON_LOOPBACK: &str = "data:text/javascript,import { Server } from 'node:net';\
    const listen = Server.prototype.listen;\
    Server.prototype.listen = function (port, ...rest) {\
        const ready = rest.find((it) => typeof it === 'function');\
        const bound = this._listen2('127.0.0.1', port, 4, 511);\
        return ready ? this.once('listening', ready) : bound ?? this;\
    };";

/// Its metadata names another issuer than the one that it is published for, which RFC 8414 says to refuse.
const WRONG_ISSUER: &str = "auth/2025-03-26-oauth-metadata-backcompat";

/// The client that the suite starts. It passes on what it is given, and ends when the test is done.
const RELAY: &str = r#"printf '%s' "${MCP_CONFORMANCE_CONTEXT:-null}" >context; echo "$1" >url.new; mv url.new url
until [ -e done ]; do sleep 0.1; done"#;

fn script(app: &App, name: &str, text: &str) -> String {
    let path = app.write(app.temporary().join(name), format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).expect("a mode");
    path.display().to_string()
}

fn suite(app: &App, arguments: &[&str]) -> Invocation {
    let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let (node, suite) = (variable("NODE_22"), variable("MCP_CONFORMANCE"));
    app.program(&node, [&["--import", ON_LOOPBACK, &suite], arguments].concat())
}

/// Calls each tool once as a user would, taking the first option of any question. Says whether a login is needed.
fn use_tools(app: &App) -> bool {
    app.clear_scripts();
    app.respond(|request| {
        let tools = request.tool_names().into_iter().filter(|name| name.starts_with("suite_"));
        match tools.map(|name| calls(name, json!({ "a": 1, "b": 2 }))).next() {
            Some(call) if request.results().is_empty() => call,
            _ => says("Done."),
        }
    });
    let server = Server::start(app);
    if server.get("/mcp")["suite"]["status"] == "needs_auth" {
        return true;
    }
    let session = server.session();
    server.begin(&session, "Go");
    wait_until("the turn ends", || {
        if let Some(asked) = server.get("/question").get(0) {
            let first = |question: &Value| json!([question["options"][0]["label"]]);
            answer(
                &server,
                asked,
                asked["questions"].as_array().expect("a list").iter().map(first).collect(),
            );
        }
        server.get(&format!("{session}/message")).to_string().contains("Done.")
    });
    app.last_request().history().contains("counsel mcp auth")
}

/// The suite's report, if the scenario fails.
fn failure(scenario: &str) -> Option<String> {
    let app = app!();
    let relay = script(&app, "relay", RELAY);
    let mut running =
        suite(&app, &["client", "--command", &relay, "--scenario", scenario, "--timeout", "300000"]).spawn();
    running.wait_until("the scenario starts", |_| app.exists("url"));
    let context: Value = app.read("context").parse().expect("JSON");
    let oauth = json!({
        "clientId": context["client_id"],
        "clientSecret": context["client_secret"],
        "clientMetadataUrl": "https://conformance-test.local/client-metadata.json",
        "callbackPort": 0,
    });
    app.configure_user(
        json!({ "mcp": { "suite": { "type": "remote", "url": app.read("url").trim(), "oauth": oauth } } }),
    );
    let browser = script(&app, "browser", r#"curl --silent --location --noproxy '*' "$1""#);
    let mut report = String::new();
    for _ in 0..2 {
        if !use_tools(&app) {
            break;
        }
        report += &app.command(["mcp", "auth", "suite"]).env("BROWSER", &browser).output().stderr;
    }
    if scenario.ends_with("step-up") {
        assert!(!use_tools(&app), "{report}");
    }
    app.write("done", "");
    let output = running.finish();
    if output.stderr.contains("OVERALL: PASSED") {
        None
    } else {
        Some(format!("{scenario}\n{report}{}", output.stderr))
    }
}

#[test]
#[ignore = "needs curl, and NODE_22 and MCP_CONFORMANCE set to Node.js 22 and the suite's dist/index.js"]
fn the_client_scenarios_pass_but_for_one_with_a_wrong_issuer() {
    let listing = suite(&app!(), &["list", "--client"]).output().ok().stdout;
    let released = listing.lines().filter(|line| line.contains(" [20"));
    let scenarios: Vec<&str> = released.filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert!(scenarios.len() >= 20, "{listing}");
    let mut failures: Vec<String> = scenarios.into_iter().filter_map(failure).collect();
    failures.retain(|report| !(report.starts_with(WRONG_ISSUER) && report.contains("issuer mismatch")));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
