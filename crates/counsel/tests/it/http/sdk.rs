//! The official SDK, whose tests are in `tests/clients/sdk.ts`. This side plays the model.

use std::path::Path;

use counsel_testkit::*;

/// Each of the SDK's prompts names what the model is to do.
fn reply_to(request: &Request, latch: &Latch) -> Reply {
    let prompt = request.prompts().pop().unwrap_or_default();
    if request.last_message().contains("tool_result") {
        return says(format!("Result: {}", request.last_result()));
    }
    let option = |label| json!({ "label": label, "description": label });
    let question =
        json!({ "question": "Which?", "header": "Store", "options": [option("sqlite"), option("postgres")] });
    match prompt.split_once(' ') {
        Some(("run", command)) => bash(command),
        Some(("write", path)) => writes(path, "Written."),
        Some(("ask", _)) => calls("question", json!({ "questions": [question] })),
        Some(("consult", _)) => consults("Use a queue.") + says("Planned."),
        Some(("hang", _)) => says("Thinking") + holds(latch),
        _ => says(format!("Heard: {}", request.prompts().join(", "))).in_deltas_of(4),
    }
}

#[test]
#[ignore = "needs npm ci in tests/clients"]
fn the_official_sdk_launches_and_drives_the_binary() {
    let (app, latch) = (app!(), Latch::new());
    app.respond(move |request| reply_to(request, &latch));
    let clients = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/clients");
    let links = app.home.join("bin");
    std::fs::create_dir(&links).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_counsel"), links.join("opencode")).unwrap();
    let path = format!("{}:{}", links.display(), std::env::var("PATH").unwrap());

    app.program(clients.join("node_modules/.bin/tsc"), ["--noCheck", "--outDir", "build/sdk"])
        .dir(&clients)
        .output()
        .ok();
    let node = app.program("node", [clients.join("build/sdk/sdk.js")]);
    node.env("PATH", path).env("COUNSEL_NO_AUTH", "1").output().ok().prints("fail 0");
}
