//! Builds exports in the shape that OpenCode writes.

use counsel_testkit::*;

pub const SESSION: &str = "ses_imported";
const BEGAN: i64 = 1_790_000_000_000;

/// Gives the messages and their parts ids and times, and the session the sum of their costs.
pub fn export(id: &str, messages: impl IntoIterator<Item = Value>) -> Value {
    let mut messages: Vec<Value> = messages.into_iter().collect();
    let mut prompt = String::new();
    for (message, number) in messages.iter_mut().zip(1..) {
        let message_id = format!("msg_{id}_{number:03}");
        let info = &mut message["info"];
        (info["id"], info["sessionID"]) = (json!(message_id), json!(id));
        info["time"]["created"] = json!(BEGAN + number * 1000);
        if info["role"] == "user" {
            prompt.clone_from(&message_id);
        } else {
            info["parentID"] = json!(prompt);
        }
        if info["finish"].is_string() {
            info["time"]["completed"] = json!(BEGAN + number * 1000 + 900);
        }
        for (index, part) in message["parts"].as_array_mut().into_iter().flatten().enumerate() {
            part["id"] = json!(format!("prt_{id}_{number:03}_{index}"));
            (part["sessionID"], part["messageID"]) = (json!(id), json!(message_id));
        }
    }
    let cost: f64 = messages.iter().filter_map(|message| message["info"]["cost"].as_f64()).sum();
    let time = json!({ "created": BEGAN, "updated": BEGAN + 60_000 });
    let info = json!({
        "id": id, "slug": "calm-river", "projectID": "c0ffee", "directory": "/gone/project", "title": "Old work",
        "version": "1.19.5", "cost": cost, "time": time,
    });
    json!({ "info": info, "messages": messages })
}

pub fn user(parts: impl IntoIterator<Item = Value>) -> Value {
    let model = json!({ "providerID": "anthropic", "modelID": wire_id(SONNET) });
    json!({ "info": { "role": "user", "agent": "build", "model": model }, "parts": Value::from_iter(parts) })
}

/// A whole response that cost a cent.
pub fn assistant(finish: &str, parts: impl IntoIterator<Item = Value>) -> Value {
    let tokens = json!({ "total": 120, "input": 100, "output": 20, "reasoning": 0, "cache": { "read": 0, "write": 0 } });
    let end = json!({ "type": "step-finish", "reason": finish, "cost": 0.01, "tokens": tokens });
    let info = json!({
        "role": "assistant", "agent": "build", "mode": "build", "providerID": "anthropic",
        "modelID": wire_id(SONNET), "cost": 0.01, "tokens": tokens, "finish": finish,
    });
    let parts = [json!({ "type": "step-start" })].into_iter().chain(parts).chain([end]);
    json!({ "info": info, "parts": Value::from_iter(parts) })
}

pub fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub fn shell(command: &str, status: &str, output: &str) -> Value {
    let time = json!({ "start": BEGAN, "end": BEGAN + 5 });
    let state = json!({ "status": status, "input": { "command": command }, "output": output, "time": time });
    json!({ "type": "tool", "tool": "bash", "callID": "functions.bash:0", "state": state })
}

pub fn exchange(prompt: &str, answer: &str) -> [Value; 2] {
    [user([text(prompt)]), assistant("stop", [text(answer)])]
}
