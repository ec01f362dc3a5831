use serde_json::{Value, json};

use super::{Encoder, Outline, arguments};
use crate::Pass;
use crate::json::text;

pub(super) struct Chat<'a> {
    outline: Outline<'a>,
    calls: usize,
}

impl<'a> Chat<'a> {
    pub fn new(outline: Outline<'a>) -> Self {
        Self { outline, calls: 0 }
    }

    fn chunk(&self, choices: Value, usage: Value) -> String {
        let (object, model) = ("chat.completion.chunk", self.outline.model);
        let chunk = json!({ "id": "chatcmpl-1", "object": object, "model": model, "choices": choices, "usage": usage });
        format!("data: {chunk}\n\n")
    }

    fn delta(&self, delta: Value) -> String {
        self.chunk(json!([{ "index": 0, "delta": delta, "finish_reason": null }]), Value::Null)
    }

    fn deltas(&self, whole: &str, shape: impl Fn(String) -> Value) -> Vec<String> {
        self.outline.deltas(whole).into_iter().map(|part| self.delta(shape(part))).collect()
    }

    fn call(&mut self, call: &Value) -> Vec<String> {
        let index = self.calls;
        self.calls += 1;
        let function = json!({ "name": call["name"], "arguments": "" });
        let mut opening =
            json!({ "index": index, "id": call["id"], "type": "function", "function": function });
        if index == 0 && self.outline.model.starts_with("gemini") {
            opening["extra_content"] = json!({ "google": { "thought_signature": "c2lnbmVk" } });
        }
        let part = |part| json!({ "tool_calls": [{ "index": index, "function": { "arguments": part } }] });
        [vec![self.delta(json!({ "tool_calls": [opening] }))], self.deltas(&arguments(call), part)].concat()
    }
}

impl Encoder for Chat<'_> {
    fn open(&mut self) -> Vec<String> {
        vec![self.delta(json!({ "role": "assistant" }))]
    }

    fn block(&mut self, block: &Value) -> Vec<String> {
        match text(&block["type"]) {
            "text" => self.deltas(text(&block["text"]), |part| json!({ "content": part })),
            "thinking" => self.deltas(text(&block["thinking"]), |part| json!({ "reasoning_content": part })),
            "tool_use" => self.call(block),
            _ => Vec::new(),
        }
    }

    fn close(&mut self) -> Vec<String> {
        let finish = match self.outline.stop {
            "end_turn" | "stop_sequence" => "stop",
            "tool_use" => "tool_calls",
            "max_tokens" => "length",
            "refusal" => "content_filter",
            other => other,
        };
        let mut events =
            vec![self.chunk(json!([{ "index": 0, "delta": {}, "finish_reason": finish }]), Value::Null)];
        if !self.outline.passes.is_empty() {
            let total = Pass::total(self.outline.passes);
            let prompt = total.input + total.cache_read;
            let usage = json!({
                "prompt_tokens": prompt,
                "completion_tokens": total.output,
                "total_tokens": prompt + total.output,
                "prompt_tokens_details": { "cached_tokens": total.cache_read },
            });
            events.push(self.chunk(json!([]), usage));
        }
        events.push("data: [DONE]\n\n".to_owned());
        events
    }

    fn error(&mut self, kind: &str, message: &str) -> String {
        format!("data: {}\n\n", json!({ "error": { "type": kind, "code": kind, "message": message } }))
    }
}
