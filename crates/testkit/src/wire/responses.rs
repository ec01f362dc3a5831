use serde_json::{Value, json};

use super::{Encoder, Outline, arguments, event};
use crate::Pass;
use crate::json::text;
use crate::reply::serial;

pub(super) struct Responses<'a> {
    outline: Outline<'a>,
    output: Vec<Value>,
}

impl<'a> Responses<'a> {
    pub fn new(outline: Outline<'a>) -> Self {
        Self { outline, output: Vec::new() }
    }

    fn response(&self, status: &str) -> Value {
        let model = self.outline.model;
        json!({ "id": "resp_1", "object": "response", "status": status, "model": model, "output": self.output })
    }

    /// The events of `item`, whose `field` starts as `empty` and is streamed as `content` in `kind` deltas.
    fn item(&mut self, item: Value, (field, empty): (&str, Value), kind: &str, content: &str) -> Vec<String> {
        let index = self.output.len();
        let mut opening = item.clone();
        opening[field] = empty;
        let mut events =
            vec![event("response.output_item.added", json!({ "output_index": index, "item": opening }))];
        let position = if item["type"] == "reasoning" { "summary_index" } else { "content_index" };
        events.extend(self.outline.deltas(content).into_iter().map(|delta| {
            let fields = json!({ "item_id": item["id"], "output_index": index, position: 0, "delta": delta });
            event(&format!("response.{kind}.delta"), fields)
        }));
        events.push(event("response.output_item.done", json!({ "output_index": index, "item": item })));
        self.output.push(item);
        events
    }
}

impl Encoder for Responses<'_> {
    fn open(&mut self) -> Vec<String> {
        vec![event("response.created", json!({ "response": self.response("in_progress") }))]
    }

    fn block(&mut self, block: &Value) -> Vec<String> {
        let number = serial();
        match text(&block["type"]) {
            "text" => {
                let item = json!({
                    "id": format!("msg_{number}"), "type": "message", "status": "completed", "role": "assistant",
                    "content": [{ "type": "output_text", "text": block["text"], "annotations": [] }],
                });
                self.item(item, ("content", json!([])), "output_text", text(&block["text"]))
            }
            "thinking" => {
                let item = json!({
                    "id": format!("rs_{number}"), "type": "reasoning", "encrypted_content": format!("sealed{number}"),
                    "summary": [{ "type": "summary_text", "text": block["thinking"] }],
                });
                self.item(item, ("summary", json!([])), "reasoning_summary_text", text(&block["thinking"]))
            }
            "tool_use" => {
                let arguments = arguments(block);
                let item = json!({
                    "id": format!("fc_{number}"), "type": "function_call", "status": "completed",
                    "call_id": block["id"], "name": block["name"], "arguments": arguments,
                });
                self.item(item, ("arguments", json!("")), "function_call_arguments", &arguments)
            }
            _ => Vec::new(),
        }
    }

    fn close(&mut self) -> Vec<String> {
        let cut_by = match self.outline.stop {
            "max_tokens" => Some("max_output_tokens"),
            "refusal" => Some("content_filter"),
            _ => None,
        };
        let status = if cut_by.is_some() { "incomplete" } else { "completed" };
        let mut response = self.response(status);
        response["incomplete_details"] = json!(cut_by.map(|reason| json!({ "reason": reason })));
        if !self.outline.passes.is_empty() {
            let total = Pass::total(self.outline.passes);
            response["usage"] = json!({
                "input_tokens": total.input + total.cache_read,
                "input_tokens_details": { "cached_tokens": total.cache_read },
                "output_tokens": total.output,
                "output_tokens_details": { "reasoning_tokens": 0 },
            });
        }
        vec![event(&format!("response.{status}"), json!({ "response": response }))]
    }

    fn error(&mut self, kind: &str, message: &str) -> String {
        event("error", json!({ "code": kind, "message": message }))
    }
}
