//! The official SDKs, whose tests are in `tests/clients`. This side plays the model.

use std::path::Path;

use counsel_testkit::*;

/// Each of a client's prompts names what the model is to do.
fn reply_to(request: &Request, latch: &Latch) -> Reply {
    let prompt = request.prompts().pop().unwrap_or_default();
    if request.offers("opinion") {
        return opines("PREFERENCE", "postgres", 6, "There are many writers.");
    }
    if request.last_message().contains("tool_result") {
        return says(format!("Result: {}", request.last_result()));
    }
    let option = |label| json!({ "label": label, "description": label });
    let question =
        json!({ "question": "Which?", "header": "Store", "options": [option("sqlite"), option("postgres")] });
    match prompt.split_once(' ') {
        Some(("run", command)) => bash(command),
        Some(("write", path)) => writes(path, "Written."),
        Some(("fix", path)) => edits(path, "a - b", "a + b"),
        Some(("decide", _)) => decides("Which store?", &["sqlite", "postgres"], "It needs no server."),
        Some(("ask", _)) => calls("question", json!({ "questions": [question] })),
        Some(("consult", _)) => consults("Use a queue.") + says("Planned."),
        Some(("hang", _)) => says("Thinking") + holds(latch),
        _ => says(format!("Heard: {}", request.prompts().join(", "))).in_deltas_of(4),
    }
}

/// Runs the tests of `tests/clients/CLIENT.ts`, which find the binary on `PATH` as `name`.
fn drive(app: &App, client: &str, name: &str) {
    let latch = Latch::new();
    app.respond(move |request| reply_to(request, &latch));
    let clients = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/clients");
    let link = app.temporary().join(name);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_counsel"), link).expect("a link");
    let path = format!("{}:{}", app.temporary().display(), std::env::var("PATH").unwrap_or_default());

    let built = format!("build/{client}");
    app.program(clients.join("node_modules/.bin/tsc"), ["--noCheck", "--outDir", &built])
        .dir(&clients)
        .output()
        .ok();
    let node = app.program("node", [clients.join(format!("{built}/{client}.js"))]);
    node.env("PATH", path).env("COUNSEL_NO_AUTH", "1").output().ok().prints("fail 0");
}

#[test]
#[ignore = "needs npm ci in tests/clients"]
fn opencodes_sdk_launches_and_drives_the_server() {
    drive(&app!(), "sdk", "opencode");
}

#[test]
#[ignore = "needs npm ci in tests/clients"]
fn the_acp_sdk_drives_the_binary_as_an_editor_does() {
    let app = app!();
    app.configure_user(json!({ "permission": { "bash": "ask" }, "agent": { "advisor": { "model": OPUS } } }));
    app.configure(json!({ "command": { "greet": { "template": "hello $ARGUMENTS" } } }));
    drive(&app, "acp", "counsel");
}
