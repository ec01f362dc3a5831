use counsel_testkit::*;

use super::{advising, claudes_transcript, codexs_transcript, lines};

fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })
}

fn serve(app: &App, messages: &[Value]) -> Vec<Value> {
    app.command(["advisor", "serve"]).stdin(lines(messages)).output().ok().json_lines()
}

fn call(app: &App, tool: &str, arguments: Value, meta: Value) -> Value {
    let replies =
        serve(app, &[request("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }))]);
    replies[0]["result"].clone()
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_default()
}

#[test]
fn it_starts_as_both_hosts_expect() {
    let messages = [
        request("server/discover", json!({})),
        request("initialize", json!({ "protocolVersion": "2025-06-18" })),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        request("tools/list", json!({})),
    ];
    let [discover, start, list] = &serve(&advising(), &messages)[..] else { panic!() };
    assert_eq!(
        (&discover["error"]["code"], &start["result"]["protocolVersion"]),
        (&json!(-32601), &json!("2025-06-18"))
    );
    assert_eq!(list["result"]["tools"][1]["name"], "red_team");
}

#[test]
fn the_advisor_reads_the_transcript_of_whoever_calls() {
    let app = advising();
    let slug = app
        .path("")
        .to_string_lossy()
        .trim_end_matches('/')
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let claudes = app.home.join(".claude/projects").join(slug);
    app.write(claudes.join("one/subagents/agent-a.jsonl"), claudes_transcript("Claude's task", "toolu_mine"));
    app.write(claudes.join("two.jsonl"), claudes_transcript("Another task", "toolu_other"));
    app.write(
        app.home.join(".codex/sessions/2026/01/02/rollout-x-thread7.jsonl"),
        codexs_transcript("Codex's task"),
    );

    for (meta, task) in [
        (json!({ "claudecode/toolUseId": "toolu_mine" }), "Claude's task"),
        (json!({ "threadId": "thread7" }), "Codex's task"),
    ] {
        app.script(LARGE, [says("Use a queue.")]);
        assert_eq!(text(&call(&app, "advisor", json!({}), meta)), "Use a queue.");
        assert_has(app.last_request().history(), task);
        assert!(app.last_request().tool_names().is_empty());
    }
    assert_eq!((app.record().len(), app.sessions().len()), (2, 0));
}

#[test]
fn a_line_that_was_cut_inside_an_emoji_is_still_read() {
    let app = advising();
    let transcript = codexs_transcript("Fix HALF it").replace("HALF", r"\ud83d");
    app.write(app.home.join(".codex/sessions/2026/01/02/rollout-x-thread7.jsonl"), transcript);
    app.script(LARGE, [says("Use a queue.")]);

    call(&app, "advisor", json!({}), json!({ "threadId": "thread7" }));

    assert_has(app.last_request().history(), "Fix \u{fffd} it");
}

#[test]
fn without_a_transcript_the_advisor_reads_the_project_and_the_answer_says_so() {
    let app = advising();
    app.script(LARGE, [reads("calc.py"), says("The sign is wrong.")]);

    let result = call(&app, "advisor", json!({ "question": "Why does add fail?" }), json!({}));

    assert!(text(&result).contains("The sign is wrong.") && text(&result).contains("not see"));
    assert_has(app.last_request().last_result(), "a - b");
}

#[test]
fn the_red_team_gives_its_verdict() {
    let app = advising();
    app.script(LARGE, [judges("FAILS", "It drops data.", "None.")]);
    assert_has(
        text(&call(&app, "red_team", json!({ "proposal": "Drop the table" }), json!({}))),
        "It drops data.",
    );
}

#[test]
fn no_model_stands_in_for_a_missing_advisor() {
    let app = app!();
    let result = call(&app, "advisor", json!({ "question": "Well?" }), json!({}));
    assert!(
        result["isError"] == true
            && text(&result).contains("agent.advisor.model")
            && app.requests().is_empty()
    );
}
