//! What must not change by accident. One changed byte of system text or of a tool's schema costs every stored
//! session its cache and its thinking, and clients rely on the order of events.

use counsel_testkit::*;

use crate::http::client::Server;

#[test]
fn the_system_text_and_the_tools() {
    let app = app!();
    app.configure(
        json!({ "autoAdvisorMode": "lite", "agent": { "build": { "advisor": { "model": LARGE } } } }),
    );
    app.write(".opencode/skill/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\nSweep.\n");
    app.script(SONNET, [says("Hello.")]);
    let server = Server::start(&app);

    server.prompt(&server.session(), "Hello");

    let request = app.last_request();
    let root = app.project.parent().unwrap().to_str().unwrap();
    let varies = |line: &&str| {
        ["Session began:", "Platform:", "Put temporary"].iter().any(|start| line.starts_with(start))
    };
    let system = request.system().replace(root, "");
    let system: Vec<&str> = system.lines().filter(|line| !varies(line)).collect();
    let tools: Vec<String> = request.body["tools"].as_array().unwrap().iter().map(Value::to_string).collect();
    insta::assert_snapshot!(format!("{}\n\n{}", system.join("\n"), tools.join("\n")));
}

#[test]
fn the_events_of_a_turn_with_a_call() {
    let app = app!();
    app.script(SONNET, [writes("a.txt", "a"), says("Done.").in_deltas_of(100)]);
    let server = Server::start(&app);
    let session = server.session();
    let mut events = server.events("/event", "");

    server.prompt(&session, "Write it");

    events.until("session.idle");
    let mut lines: Vec<String> = events.seen.iter().map(outline).collect();
    lines.dedup();
    insta::assert_snapshot!(lines.join("\n"));
}

fn outline(event: &Value) -> String {
    let details = [
        "/type",
        "/properties/info/role",
        "/properties/part/type",
        "/properties/part/state/status",
        "/properties/status/type",
    ];
    let words: Vec<&str> = details.iter().filter_map(|pointer| event.pointer(pointer)?.as_str()).collect();
    words.join(" ")
}
