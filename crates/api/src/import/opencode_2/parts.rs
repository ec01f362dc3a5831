//! What the messages of OpenCode 2 hold, as the parts of version 1.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

pub fn prompt_parts(message: &Value) -> Vec<Value> {
    let mut parts = Vec::new();
    if !text(&message["text"]).is_empty() {
        parts.push(json!({ "type": "text", "text": message["text"] }));
    }
    for file in list(&message["files"]) {
        parts.push(file_part(file));
        if let Some(content) = attached_text(file) {
            let content = format!("The attached file {}:\n{content}", text(&file["name"]));
            parts.push(json!({ "type": "text", "text": content, "synthetic": true }));
        }
    }
    for skill in list(&message["skills"]).iter().filter(|skill| skill["text"].is_string()) {
        parts.push(json!({ "type": "text", "text": skill["text"], "synthetic": true }));
    }
    parts
}

/// Version 1 keeps the content of an attached text as a part of its own, and only that is sent to a model.
fn attached_text(file: &Value) -> Option<String> {
    if text(&file["mime"]).starts_with("image/") || file["mime"] == "application/pdf" {
        return None;
    }
    String::from_utf8(BASE64_STANDARD.decode(file["data"].as_str()?).ok()?).ok()
}

fn file_part(file: &Value) -> Value {
    let url = match file["data"].as_str() {
        Some(data) => format!("data:{};base64,{data}", text(&file["mime"])).into(),
        None => file["uri"].clone(),
    };
    json!({ "type": "file", "mime": file["mime"], "url": url, "filename": file["name"] })
}

/// A command that the user ran, as the call that counsel would have logged.
pub fn shell_part(message: &Value) -> Value {
    let output = text(&message["output"]["output"]);
    let content = match message["exit"].as_i64() {
        Some(0) => output.to_owned(),
        Some(exit) => format!("{output}\n\n[Exit status {exit}]"),
        None => format!("{output}\n\n[Interrupted]"),
    };
    let state = json!({
        "status": "completed",
        "input": { "command": message["command"] },
        "content": [{ "type": "text", "text": content }],
        "metadata": { "exit": message["exit"] },
    });
    response_part(&json!({ "type": "tool", "id": message["id"], "name": "shell", "state": state }), message)
}

pub fn response_part(content: &Value, message: &Value) -> Value {
    let start = content["time"].get("created").unwrap_or(&message["time"]["created"]);
    let time = json!({ "start": start, "end": content["time"].get("completed").unwrap_or(start) });
    match content["type"].as_str() {
        Some("tool") => call(content, &time),
        _ => json!({ "type": content["type"], "text": content["text"], "time": time }),
    }
}

pub fn tool_name(name: &str) -> &str {
    match name {
        "shell" => "bash",
        "subagent" => "task",
        name => name,
    }
}

fn call(content: &Value, time: &Value) -> Value {
    let tool = tool_name(text(&content["name"]));
    let given = &content["state"];
    let mut input = given["input"].as_object().cloned().unwrap_or_default();
    let renamed = match tool {
        "read" | "edit" | "write" => Some(("path", "filePath")),
        "task" => Some(("agent", "subagent_type")),
        _ => None,
    };
    if let Some((new, old)) = renamed
        && let Some(value) = input.shift_remove(new)
    {
        input.insert(old.into(), value);
    }
    let subjects = ["command", "filePath", "pattern", "url", "description"];
    let title = subjects.iter().find_map(|key| input.get(*key)?.as_str()).unwrap_or_default();
    let mut state =
        json!({ "title": title, "input": input, "time": time, "metadata": metadata(&given["metadata"]) });
    match given["status"].as_str() {
        Some("completed") => {
            let (texts, files): (Vec<_>, Vec<_>) =
                list(&given["content"]).iter().partition(|item| item["type"] == "text");
            state["status"] = "completed".into();
            let mut output = texts.iter().map(|item| text(&item["text"])).collect::<Vec<_>>().join("\n");
            // This note is how a time-out is told from a success.
            if tool == "bash" && given["metadata"]["timeout"] == true {
                output += "\n\n[Timed out after the time allowed]";
            }
            state["output"] = output.into();
            state["attachments"] = files.into_iter().map(file_part).collect();
        }
        Some("error") => {
            state["status"] = "error".into();
            state["error"] = text(&given["error"]["message"]).into();
        }
        Some("running") => state["status"] = "running".into(),
        _ => state["status"] = "pending".into(),
    }
    json!({ "type": "tool", "tool": tool, "callID": content["id"], "state": state })
}

fn metadata(given: &Value) -> Value {
    let mut metadata = given.as_object().cloned().unwrap_or_default();
    if let Some(session) = metadata.shift_remove("sessionID") {
        metadata.insert("sessionId".into(), session);
    }
    let diff: String = list(&given["files"]).iter().map(|file| text(&file["patch"])).collect();
    if !diff.is_empty() {
        metadata.entry("diff").or_insert(diff.into());
    }
    metadata.into()
}
