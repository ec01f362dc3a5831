//! OpenCode 2's sessions, rewritten in the shape of version 1's export.
//!
//! What has a wrong type is passed on as it is, for the check that follows to report.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::left_out::LeftOut;

/// Moves what version 2 keeps elsewhere in a session's `info`. That of version 1 stays as it is.
pub fn convert_info(info: &mut Value) {
    if let Some(directory) = info["location"].get("directory").cloned() {
        info["directory"] = directory;
    }
    if let Some(rules) = info.get_mut("permissions").map(Value::take).filter(Value::is_array) {
        info["permission"] = rules;
    }
    if let Some(Value::Array(rules)) = info.get_mut("permission") {
        for rule in rules.iter_mut().filter(|rule| rule.get("effect").is_some()) {
            let permission = tool_name(rule["action"].as_str().unwrap_or_default());
            *rule =
                json!({ "permission": permission, "pattern": rule["resource"], "action": rule["effect"] });
        }
    }
}

/// A session that both versions worked on has messages of both shapes. Those of version 1 stay as they are.
pub fn convert_messages(session: &str, messages: Vec<Value>, left_out: &mut LeftOut) -> Vec<Value> {
    let mut writer =
        Writer { session, written: Vec::new(), prompt: Value::Null, unanswered: Vec::new(), last: None };
    for message in messages {
        if message.get("info").is_some() {
            writer.written.push(message);
            continue;
        }
        match message["type"].as_str() {
            Some("user") => writer.prompt(&message, &message["id"], prompt_parts(&message)),
            Some("synthetic" | "skill") => writer.context(&message, text(&message["text"]).to_owned()),
            Some("shell") => writer.context(&message, shell_report(&message)),
            Some("assistant") => writer.response(&message, left_out),
            Some("compaction") => writer.compaction(&message),
            Some("idle" | "agent-switched" | "model-switched" | "location-switched") => {}
            // They describe OpenCode's own tools, which would mislead a model here.
            Some("system") => left_out.add("OpenCode's notes to its model"),
            Some(kind) => left_out.add(format!("`{kind:.40}` messages")),
            None => writer.written.push(message),
        }
    }
    writer.written
}

struct Writer<'a> {
    session: &'a str,
    written: Vec<Value>,
    /// The id of the message that a response answers.
    prompt: Value,
    /// The places in `written` of the prompts whose agent and model the next response will tell.
    unanswered: Vec<usize>,
    /// The agent and the model of the latest response.
    last: Option<(Value, Value)>,
}

impl Writer<'_> {
    fn push(&mut self, mut info: Value, mut parts: Vec<Value>) {
        info["sessionID"] = self.session.into();
        let stem = text(&info["id"]).trim_start_matches("msg_").to_owned();
        for (index, part) in parts.iter_mut().enumerate() {
            let id = format!("prt_{stem}_{index:04}");
            if let Some(Value::Array(files)) = part.pointer_mut("/state/attachments") {
                for (index, file) in files.iter_mut().enumerate() {
                    self.name(file, &format!("{id}_{index}"), &info["id"]);
                }
            }
            self.name(part, &id, &info["id"]);
        }
        if let Value::Object(fields) = &mut info {
            fields.retain(|key, value| key == "cost" || !value.is_null());
        }
        self.written.push([("info", info), ("parts", parts.into())].into_iter().collect());
    }

    fn name(&self, part: &mut Value, id: &str, message: &Value) {
        part["id"] = id.into();
        part["sessionID"] = self.session.into();
        part["messageID"] = message.clone();
    }

    fn prompt(&mut self, message: &Value, id: &Value, parts: Vec<Value>) {
        let (agent, model) = self.last.clone().unwrap_or_default();
        let time = json!({ "created": message["time"]["created"] });
        self.prompt = id.clone();
        self.unanswered.push(self.written.len());
        self.push(json!({ "role": "user", "id": id, "time": time, "agent": agent, "model": model }), parts);
    }

    /// Text that the model read and the user did not type.
    fn context(&mut self, message: &Value, text: String) {
        self.prompt(
            message,
            &message["id"],
            vec![json!({ "type": "text", "text": text, "synthetic": true })],
        );
    }

    fn response(&mut self, message: &Value, left_out: &mut LeftOut) {
        let model = &message["model"];
        let model =
            json!({ "providerID": model["providerID"], "modelID": model["id"], "variant": model["variant"] });
        for index in self.unanswered.drain(..) {
            self.written[index]["info"]["agent"] = message["agent"].clone();
            self.written[index]["info"]["model"] = model.clone();
        }
        self.last = Some((message["agent"].clone(), model));
        if !list(&message["snapshot"]["files"]).is_empty() {
            left_out.add("OpenCode's file snapshots for undo");
        }
        let parts = list(&message["content"]).iter().map(|content| response_part(content, message)).collect();
        self.push(self.response_info(message), parts);
    }

    fn response_info(&self, message: &Value) -> Value {
        let mut info = json!({
            "role": "assistant",
            "id": message["id"],
            "parentID": self.prompt,
            "time": { "created": message["time"]["created"], "completed": message["time"]["completed"] },
            "providerID": message["model"]["providerID"].as_str().unwrap_or("unknown"),
            "modelID": message["model"]["id"].as_str().unwrap_or("unknown"),
            "variant": message["model"]["variant"],
            "agent": message["agent"],
            "cost": message.get("cost").unwrap_or(&json!(0)),
            "tokens": message["tokens"],
            "finish": message["finish"],
        });
        if message["error"].is_object() {
            let kind = text(&message["error"]["type"]).to_lowercase();
            let is_abort = kind.contains("abort") || kind.contains("interrupt");
            let name = if is_abort { "MessageAbortedError" } else { "UnknownError" };
            info["error"] =
                json!({ "name": name, "data": { "message": text(&message["error"]["message"]) } });
        }
        info
    }

    /// Version 1 has a request and a response for it. The conversation then goes on with the prompt before it.
    fn compaction(&mut self, message: &Value) {
        let interrupted = self.prompt.clone();
        let request = format!("{}_request", text(&message["id"])).into();
        self.prompt(
            message,
            &request,
            vec![json!({ "type": "compaction", "auto": message["reason"] == "auto" })],
        );
        let mut info = self.response_info(message);
        info["agent"] = "compaction".into();
        info["summary"] = true.into();
        info["time"]["completed"] = message["time"]["created"].clone();
        if message["status"] == "completed" {
            info["finish"] = "stop".into();
        } else if info.get("error").is_none() {
            info["error"] =
                json!({ "name": "UnknownError", "data": { "message": "The summary was not finished." } });
        }
        self.push(info, vec![json!({ "type": "text", "text": text(&message["summary"]) })]);
        self.prompt = interrupted;
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn prompt_parts(message: &Value) -> Vec<Value> {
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

fn shell_report(message: &Value) -> String {
    let status = match message["exit"].as_i64() {
        Some(exit) => format!("It exited with {exit}"),
        None => "It did not finish".to_owned(),
    };
    let (command, output) = (text(&message["command"]), text(&message["output"]["output"]));
    format!("The user ran this command:\n{command}\n{status}, and printed:\n{output}")
}

fn response_part(content: &Value, message: &Value) -> Value {
    let start = content["time"].get("created").unwrap_or(&message["time"]["created"]);
    let time = json!({ "start": start, "end": content["time"].get("completed").unwrap_or(start) });
    match content["type"].as_str() {
        Some("tool") => call(content, &time),
        _ => json!({ "type": content["type"], "text": content["text"], "time": time }),
    }
}

fn tool_name(name: &str) -> &str {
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
            state["output"] =
                texts.iter().map(|item| text(&item["text"])).collect::<Vec<_>>().join("\n").into();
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
