//! OpenCode 2's sessions, rewritten in the shape of version 1's export.
//!
//! What has a wrong type is passed on as it is, for the check that follows to report.

mod parts;

use std::collections::HashSet;

use serde_json::{Value, json};

use self::parts::{list, prompt_parts, response_part, shell_part, text, tool_name};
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
    let first_response = messages.iter().find(|message| message["type"] == "assistant");
    let last = first_response.map(|response| (response["agent"].clone(), response["model"].clone()));
    let mut writer = Writer { session, last: last.unwrap_or_default(), ..Writer::default() };
    for message in messages {
        if message.get("info").is_some() {
            writer.written.push(message);
            continue;
        }
        match message["type"].as_str() {
            Some("user") => writer.prompt(&message, &message["id"], prompt_parts(&message)),
            Some("synthetic") if writer.shells.contains(text(&message["metadata"]["shellID"])) => {}
            Some("synthetic" | "skill") => writer.context(&message, &message["id"], text(&message["text"])),
            Some("shell") => writer.shell(&message),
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

#[derive(Default)]
struct Writer<'a> {
    session: &'a str,
    written: Vec<Value>,
    /// The id of the message that a response answers.
    prompt: Value,
    /// The places in `written` of the prompts whose agent and model the next response will tell.
    unanswered: Vec<usize>,
    /// The agent and the model of the latest response, or before any of the first.
    last: (Value, Value),
    /// The ids of the user's own commands. A later message repeats each for the model.
    shells: HashSet<String>,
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
        let (agent, model) = (self.last.0.clone(), prompts_model(&self.last.1));
        let time = json!({ "created": message["time"]["created"] });
        self.prompt = id.clone();
        self.unanswered.push(self.written.len());
        self.push(json!({ "role": "user", "id": id, "time": time, "agent": agent, "model": model }), parts);
    }

    /// Text that the model read and the user did not type.
    fn context(&mut self, message: &Value, id: &Value, text: &str) {
        self.prompt(message, id, vec![json!({ "type": "text", "text": text, "synthetic": true })]);
    }

    /// Version 1 has a request and a response for it. A turn that was under way goes on with its own prompt.
    fn shell(&mut self, message: &Value) {
        let interrupted = self.prompt.clone();
        self.context(message, &request_id(message), "The user runs a shell command themselves.");
        let (agent, model) = &self.last;
        let time = json!({ "created": message["time"]["created"], "completed": message["time"]["created"] });
        let model = json!({ "providerID": text(&model["providerID"]), "id": text(&model["id"]) });
        let response =
            json!({ "id": message["id"], "time": time, "agent": agent, "model": model, "finish": "stop" });
        self.push(self.response_info(&response), vec![shell_part(message)]);
        self.shells.extend(message["shellID"].as_str().map(str::to_owned));
        self.prompt = interrupted;
    }

    fn response(&mut self, message: &Value, left_out: &mut LeftOut) {
        for index in self.unanswered.drain(..) {
            self.written[index]["info"]["agent"] = message["agent"].clone();
            self.written[index]["info"]["model"] = prompts_model(&message["model"]);
        }
        self.last = (message["agent"].clone(), message["model"].clone());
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
            info["error"] = error(&message["error"]);
        }
        info
    }

    /// Version 1 has a request and a response for it. The conversation then goes on with the prompt before it.
    fn compaction(&mut self, message: &Value) {
        let interrupted = self.prompt.clone();
        let is_auto = message["reason"] == "auto";
        let request =
            json!({ "type": "compaction", "auto": is_auto, "tail_start_id": message["metadata"]["keepID"] });
        self.prompt(message, &request_id(message), vec![request]);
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

/// For the request that version 1 has before the message.
fn request_id(message: &Value) -> Value {
    format!("{}_request", text(&message["id"])).into()
}

/// A response's model as a prompt names it.
fn prompts_model(model: &Value) -> Value {
    json!({ "providerID": text(&model["providerID"]), "modelID": text(&model["id"]), "variant": model["variant"] })
}

fn error(given: &Value) -> Value {
    let kind = text(&given["type"]).to_lowercase();
    let name = match given["status"].as_u64() {
        _ if kind.contains("abort") || kind.contains("interrupt") => "MessageAbortedError",
        Some(_) => "APIError",
        None => "UnknownError",
    };
    let status = given["status"].as_u64().and_then(|status| u16::try_from(status).ok());
    json!({ "name": name, "data": { "message": text(&given["message"]), "statusCode": status } })
}
