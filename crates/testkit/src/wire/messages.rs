use serde_json::{Value, json};

use super::{Encoder, Outline, arguments, event};
use crate::Pass;
use crate::json::text;
use crate::reply::serial;

pub(super) struct Messages<'a> {
    outline: Outline<'a>,
    index: usize,
}

impl<'a> Messages<'a> {
    pub fn new(outline: Outline<'a>) -> Self {
        Self { outline, index: 0 }
    }
}

impl Encoder for Messages<'_> {
    fn open(&mut self) -> Vec<String> {
        let (id, model) = (format!("msg_{:04}", serial()), self.outline.model);
        let mut message =
            json!({ "id": id, "type": "message", "role": "assistant", "model": model, "content": [] });
        if let Some(first) = self.outline.passes.iter().find(|pass| pass.advisor.is_none()) {
            message["usage"] = usage(&Pass { output: first.output.min(1), ..first.clone() });
        }
        vec![event("message_start", json!({ "message": message }))]
    }

    fn block(&mut self, block: &Value) -> Vec<String> {
        let mut opening = block.clone();
        let mut deltas = Vec::new();
        let mut streams = |field: &str, empty: Value, kind: &str, key: &str, parts: Vec<String>| {
            opening[field] = empty;
            deltas.extend(parts.into_iter().map(|part| json!({ "type": kind, key: part })));
        };
        let split = |whole: &str| self.outline.deltas(whole);
        match text(&block["type"]) {
            "text" => streams("text", json!(""), "text_delta", "text", split(text(&block["text"]))),
            "thinking" => {
                streams("thinking", json!(""), "thinking_delta", "thinking", split(text(&block["thinking"])));
                streams(
                    "signature",
                    json!(""),
                    "signature_delta",
                    "signature",
                    vec![text(&block["signature"]).into()],
                );
            }
            "tool_use" | "server_tool_use" => {
                let parts =
                    if block["input"] == json!({}) { vec![String::new()] } else { split(&arguments(block)) };
                streams("input", json!({}), "input_json_delta", "partial_json", parts);
            }
            _ => {}
        }
        let index = self.index;
        self.index += 1;
        let mut events =
            vec![event("content_block_start", json!({ "index": index, "content_block": opening }))];
        events.extend(
            deltas
                .iter()
                .map(|delta| event("content_block_delta", json!({ "index": index, "delta": delta }))),
        );
        events.push(event("content_block_stop", json!({ "index": index })));
        events
    }

    fn close(&mut self) -> Vec<String> {
        let Outline { stop, passes, .. } = self.outline;
        let mut last = json!({ "delta": { "stop_reason": stop, "stop_sequence": null } });
        if stop == "refusal" {
            last["delta"]["stop_details"] =
                json!({ "type": "refusal", "category": "scripted", "explanation": "The script says no." });
        }
        if !passes.is_empty() {
            last["usage"] = usage(&Pass::total(passes));
            last["usage"]["iterations"] = passes.iter().map(iteration).collect();
        }
        vec![event("message_delta", last), event("message_stop", json!({}))]
    }

    fn error(&mut self, kind: &str, message: &str) -> String {
        event("error", json!({ "error": { "type": kind, "message": message } }))
    }
}

fn usage(pass: &Pass) -> Value {
    json!({
        "input_tokens": pass.input,
        "output_tokens": pass.output,
        "cache_read_input_tokens": pass.cache_read,
        "cache_creation_input_tokens": pass.cache_write,
    })
}

fn iteration(pass: &Pass) -> Value {
    let mut entry = usage(pass);
    entry["cache_creation"] =
        json!({ "ephemeral_5m_input_tokens": pass.cache_write, "ephemeral_1h_input_tokens": 0 });
    entry["type"] = json!(if pass.advisor.is_some() { "advisor_message" } else { "message" });
    if let Some(model) = &pass.advisor {
        entry["model"] = json!(model);
    }
    entry
}
