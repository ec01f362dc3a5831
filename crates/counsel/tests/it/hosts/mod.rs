//! counsel as the advisor of another agent.

mod hook;
mod install;
mod serve;

use counsel_testkit::*;

fn advising() -> App {
    let app = app!();
    app.configure_user(json!({ "agent": { "advisor": { "model": LARGE } } }));
    app.configure(json!({ "autoAdvisorMode": "lite" }));
    app
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// A transcript in Claude Code's form, whose last call has this id.
fn claudes_transcript(task: &str, call: &str) -> String {
    let row = |kind: &str, content: Value| json!({ "type": kind, "message": { "content": content } });
    lines(&[
        json!({ "type": "something-new" }),
        row("user", task.into()),
        row("user", "<task-notification>Not the user</task-notification>".into()),
        row(
            "assistant",
            json!([{ "type": "tool_use", "id": "t1", "name": "Bash", "input": { "command": "make" } }]),
        ),
        row(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": "t1", "content": "no rule", "is_error": true }]),
        ),
        row(
            "assistant",
            json!([{ "type": "tool_use", "id": call, "name": "mcp__counsel__advisor", "input": {} }]),
        ),
    ])
}

fn codex_event(item: Value) -> Value {
    json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } })
}

fn codexs_transcript(task: &str) -> String {
    let item = |payload: Value| json!({ "type": "response_item", "payload": payload });
    lines(&[
        item(json!({ "type": "message", "role": "user", "content": [{ "text": "Not the user" }] })),
        codex_event(json!({ "type": "UserMessage", "content": [{ "text": task }] })),
        item(
            json!({ "type": "function_call", "call_id": "c1", "name": "exec_command", "arguments": "{\"cmd\": \"make\"}" }),
        ),
        item(json!({ "type": "function_call_output", "call_id": "c1", "output": "no rule" })),
    ])
}
