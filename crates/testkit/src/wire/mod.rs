//! Turns a reply into the events of its request's protocol.

mod chat;
mod messages;
mod responses;

use std::time::Duration;

use serde_json::{Value, json};

use crate::json::text;
use crate::reply::{Fault, Piece};
use crate::{Latch, Pass, Protocol, Reply, Request, rules};

/// One thing that the server does on a stream.
pub(crate) enum Act {
    Send(String),
    Hold(Latch),
    Linger(Duration),
    Stall,
    Reset,
}

/// What is known of a response before its first event.
struct Outline<'a> {
    model: &'a str,
    /// By Anthropic's name.
    stop: &'a str,
    passes: &'a [Pass],
    delta_chars: Option<usize>,
}

impl Outline<'_> {
    fn deltas(&self, whole: &str) -> Vec<String> {
        let Some(size) = self.delta_chars else { return vec![whole.to_owned()] };
        whole.chars().collect::<Vec<_>>().chunks(size).map(String::from_iter).collect()
    }
}

trait Encoder {
    fn open(&mut self) -> Vec<String>;
    fn block(&mut self, block: &Value) -> Vec<String>;
    fn close(&mut self) -> Vec<String>;
    fn error(&mut self, kind: &str, message: &str) -> String;
}

/// Fills in what depends on the request: whose result a piece of advice is, signatures and usage.
pub(crate) fn complete(reply: &mut Reply, request: &Request) {
    let mut pending = request.pending_calls();
    let advisor = request.advisor_tool().map_or("", |tool| text(&tool["model"]));
    let mut passes = Vec::from_iter(pending.is_empty().then(|| Pass::own(100, 10)));
    let mut blocks = Vec::new();
    for piece in &mut reply.pieces {
        let Piece::Block(block) = piece else { continue };
        if block["type"] == "server_tool_use" {
            pending.push(text(&block["id"]).to_owned());
        } else if block["type"] == "advisor_tool_result" {
            if block["tool_use_id"].is_null() && !pending.is_empty() {
                block["tool_use_id"] = pending.remove(0).into();
            }
            if block["content"]["type"] != "advisor_tool_result_error" {
                passes.push(Pass::advisor(advisor, 1000, 100));
            }
            passes.push(Pass::own(100, 10));
        }
        blocks.push(block);
    }
    if request.protocol == Protocol::Messages {
        rules::sign(&request.body, blocks);
    }
    reply.passes.get_or_insert(if passes.is_empty() { vec![Pass::own(100, 10)] } else { passes });
}

pub(crate) fn stream(reply: &Reply, request: &Request) -> Vec<Act> {
    let has_calls = reply.blocks().any(|block| block["type"] == "tool_use");
    let outline = Outline {
        model: request.model(),
        stop: reply.stop.as_deref().unwrap_or(if has_calls { "tool_use" } else { "end_turn" }),
        passes: reply.passes.as_deref().unwrap_or_default(),
        delta_chars: reply.delta_chars,
    };
    match request.protocol {
        Protocol::Messages => acts(reply, messages::Messages::new(outline)),
        Protocol::Chat => acts(reply, chat::Chat::new(outline)),
        Protocol::Responses => acts(reply, responses::Responses::new(outline)),
    }
}

fn acts(reply: &Reply, mut encoder: impl Encoder) -> Vec<Act> {
    let mut acts: Vec<Act> = encoder.open().into_iter().map(Act::Send).collect();
    for piece in &reply.pieces {
        match piece {
            Piece::Block(block) => acts.extend(encoder.block(block).into_iter().map(Act::Send)),
            Piece::Hold(latch) => acts.push(Act::Hold(latch.clone())),
            Piece::Linger(time) => acts.push(Act::Linger(*time)),
        }
    }
    let Some((fault, events)) = &reply.fault else {
        acts.extend(encoder.close().into_iter().map(Act::Send));
        return acts;
    };
    acts.truncate(events.unwrap_or(usize::MAX));
    acts.extend(match fault {
        Fault::Cut => None,
        Fault::Reset => Some(Act::Reset),
        Fault::Stall => Some(Act::Stall),
        Fault::Garbage => {
            Some(Act::Send("event: content_block_delta\ndata: {\"type\":<html>\u{1b}[2J\n\n".into()))
        }
        Fault::Error(kind, message) => Some(Act::Send(encoder.error(kind, message))),
    });
    acts
}

pub(crate) fn keep_alive(protocol: Protocol) -> String {
    match protocol {
        Protocol::Messages => event("ping", json!({})),
        Protocol::Chat | Protocol::Responses => ": working\n\n".to_owned(),
    }
}

/// The body of the 400 for a prompt that is too long.
pub(crate) fn overflow(protocol: Protocol) -> Value {
    let kind = "invalid_request_error";
    match protocol {
        Protocol::Messages => {
            let message = "prompt is too long: 1000123 tokens > 1000000 maximum";
            json!({ "type": "error", "error": { "type": kind, "message": message } })
        }
        Protocol::Chat | Protocol::Responses => {
            let message = "Your input exceeds the context window of this model.";
            json!({ "error": { "type": kind, "code": "context_length_exceeded", "message": message } })
        }
    }
}

/// An event whose name is also the `type` of its data.
fn event(kind: &str, fields: Value) -> String {
    let mut data = json!({ "type": kind });
    if let (Some(data), Value::Object(fields)) = (data.as_object_mut(), fields) {
        data.extend(fields);
    }
    format!("event: {kind}\ndata: {data}\n\n")
}

fn arguments(call: &Value) -> String {
    call["input"].as_str().map_or_else(|| call["input"].to_string(), str::to_owned)
}
