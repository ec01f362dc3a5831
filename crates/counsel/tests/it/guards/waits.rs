use counsel_testkit::*;

use crate::http::client::Server;

#[test]
fn an_abort_ends_a_templates_shell_line_and_nothing_is_sent() {
    let app = app!();
    let template = "Explain !`echo $$ > shell; sleep 600`";
    app.configure_user(json!({ "command": { "report": { "template": template } } }));
    let server = Server::start(&app);
    let session = server.session();
    let body = json!({ "command": "report", "arguments": "" }).to_string();
    let pending = server.open(&format!("POST {session}/command"), &[], &body);
    wait_until("the line runs", || app.exists("shell") && app.read("shell").ends_with('\n'));

    server.post(&format!("{session}/abort"), Value::Null);

    pending.finish();
    wait_until("the line has ended", || !is_running(app.read("shell").trim()));
    assert!(app.requests().is_empty());
    assert_eq!(server.get(&format!("{session}/message")), json!([]));
}

#[test]
fn a_repair_holds_only_for_the_route_that_refused() {
    let app = app!();
    let sealed = advisor_call() + encrypted_advice("U2VhbGVk") + says("Planned.");
    let refusal = fails(400, "Advisor tool result content could not be processed.");
    let other = json!({ "npm": "@ai-sdk/anthropic", "options": { "baseURL": app.url(), "apiKey": KEY } });
    app.configure_user(json!({ "provider": { "other": other } }));
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [sealed, refusal, says("There."), says("Back.")]);
    app.run("Plan").ok();

    app.counsel(["run", "--continue", "--advisor", "off", "-m", "other/claude-sonnet-4-6", "Go on"]).ok();
    app.counsel(["run", "--continue", "-m", SONNET, "And here?"]).ok();

    assert_has(app.last_request().text(), "U2VhbGVk");
}
