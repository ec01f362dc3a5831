//! What a scripted model answers. Replies join with `+`, and each goes out in the protocol of its request.

use std::ops::Add;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Latch, Pass};

/// One response. Unless told otherwise it ends normally and reports 100 tokens in and 10 out for each pass of
/// its model, and 1,000 in and 100 out for each piece of native advice.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) stop: Option<String>,
    pub(crate) passes: Option<Vec<Pass>>,
    /// The stream goes wrong after this many events, or else after the last block.
    pub(crate) fault: Option<(Fault, Option<usize>)>,
    pub(crate) instead: Option<Instead>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) latch: Option<Latch>,
    pub(crate) delta_chars: Option<usize>,
    pub(crate) pace: Option<Duration>,
}

#[derive(Clone, Debug)]
pub(crate) enum Piece {
    /// A content block in Anthropic's form, from which the other protocols take what they can carry.
    Block(Value),
    Hold(Latch),
    Linger(Duration),
}

/// A way for a stream to go wrong after it has started.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It ends without its closing events.
    Cut,
    /// The connection breaks.
    Reset,
    /// It stays open and silent.
    Stall,
    /// An event is not JSON, and the stream ends.
    Garbage,
    /// An error event with this type and message.
    Error(String, String),
}

/// A whole response in place of a stream of blocks.
#[derive(Clone, Debug)]
pub(crate) enum Instead {
    Bytes(u16, Vec<u8>),
    Overflow,
}

/// A number that no other call returns.
pub(crate) fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn piece(piece: Piece) -> Reply {
    Reply { pieces: vec![piece], ..Reply::default() }
}

/// A response with no content.
pub fn nothing() -> Reply {
    Reply::default()
}

/// Any Anthropic content block, sent as it is.
pub fn block(block: Value) -> Reply {
    piece(Piece::Block(block))
}

pub fn says(text: impl AsRef<str>) -> Reply {
    block(json!({ "type": "text", "text": text.as_ref() }))
}

/// Reasoning, which the provider signs against all that comes before it.
pub fn thinks(text: &str) -> Reply {
    block(json!({ "type": "thinking", "thinking": text }))
}

/// A tool call with an id of its own. A string as `input` is sent as the raw arguments, valid JSON or not.
pub fn calls(tool: &str, input: Value) -> Reply {
    block(json!({ "type": "tool_use", "id": format!("toolu_{:04}", serial()), "name": tool, "input": input }))
}

pub fn bash(command: impl AsRef<str>) -> Reply {
    calls("bash", json!({ "command": command.as_ref() }))
}

pub fn reads(path: &str) -> Reply {
    calls("read", json!({ "filePath": path }))
}

pub fn writes(path: &str, content: &str) -> Reply {
    calls("write", json!({ "filePath": path, "content": content }))
}

pub fn edits(path: &str, old: &str, new: &str) -> Reply {
    calls("edit", json!({ "filePath": path, "oldString": old, "newString": new }))
}

/// A `task` call.
pub fn delegates(agent: &str, prompt: &str) -> Reply {
    calls("task", json!({ "description": "Help out", "prompt": prompt, "subagent_type": agent }))
}

/// A call of the portable `advisor` tool.
pub fn asks_advisor(question: &str) -> Reply {
    calls("advisor", json!({ "question": question }))
}

/// A `decide` call that recommends the first option.
pub fn decides(question: &str, options: &[&str], reason: &str) -> Reply {
    let labels: Vec<Value> = options.iter().map(|label| json!({ "label": label })).collect();
    let recommendation = options.first();
    calls(
        "decide",
        json!({ "question": question, "options": labels, "recommendation": recommendation, "reason": reason }),
    )
}

/// The advisor's `opinion` call; `kind` is `FACTUAL` or `PREFERENCE`.
pub fn opines(kind: &str, choice: &str, confidence: u8, reasoning: &str) -> Reply {
    calls(
        "opinion",
        json!({ "kind": kind, "choice": choice, "confidence": confidence, "reasoning": reasoning }),
    )
}

/// The red team's `verdict` call, with one critical attack.
pub fn judges(verdict: &str, attack: &str, defense: &str) -> Reply {
    let attacks = json!([{ "severity": "critical", "claim": attack }]);
    calls("verdict", json!({ "verdict": verdict, "attacks": attacks, "defense": defense }))
}

/// A native consultation: the call and its readable result.
pub fn consults(text: &str) -> Reply {
    advisor_call() + advice(text)
}

/// The call of the native advisor alone.
pub fn advisor_call() -> Reply {
    let id = format!("srvtoolu_{:04}", serial());
    block(json!({ "type": "server_tool_use", "id": id, "name": "advisor", "input": {} }))
}

/// The result of the oldest pending native call, which may be one of an earlier response.
fn advisor_result(content: Value) -> Reply {
    block(json!({ "type": "advisor_tool_result", "tool_use_id": null, "content": content }))
}

/// The readable result of the pending native call.
pub fn advice(text: &str) -> Reply {
    advisor_result(json!({ "type": "advisor_result", "text": text }))
}

pub fn encrypted_advice(ciphertext: &str) -> Reply {
    advisor_result(json!({ "type": "advisor_redacted_result", "encrypted_content": ciphertext }))
}

pub fn advisor_error(code: &str) -> Reply {
    advisor_result(json!({ "type": "advisor_tool_result_error", "error_code": code }))
}

/// The stream waits here for the latch, sending keep-alives.
pub fn holds(latch: &Latch) -> Reply {
    piece(Piece::Hold(latch.clone()))
}

/// The stream waits here for a while, sending keep-alives.
pub fn lingers(time: Duration) -> Reply {
    piece(Piece::Linger(time))
}

/// A response with exactly this status and body. A 200 is labelled as an event stream.
pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Reply {
    Reply { instead: Some(Instead::Bytes(status, body.into())), ..Reply::default() }
}

/// An HTTP error that asks for any retry to come at once.
pub fn fails(status: u16, message: &str) -> Reply {
    let kind = match status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let body = json!({ "type": "error", "error": { "type": kind, "message": message } });
    raw(status, body.to_string()).header("retry-after-ms", "1")
}

/// The 400 for a prompt that does not fit the window, in the words of the request's protocol.
pub fn overflows() -> Reply {
    Reply { instead: Some(Instead::Overflow), ..Reply::default() }
}

impl Reply {
    /// Sets the stop reason, by Anthropic's name for it, such as `max_tokens` or `refusal`.
    pub fn stop(self, reason: &str) -> Self {
        Self { stop: Some(reason.to_owned()), ..self }
    }

    pub fn paused(self) -> Self {
        self.stop("pause_turn")
    }

    /// Reports a single pass.
    pub fn usage(self, input: u64, output: u64) -> Self {
        self.passes([Pass::own(input, output)])
    }

    /// With no passes the response reports no usage.
    pub fn passes(self, passes: impl IntoIterator<Item = Pass>) -> Self {
        Self { passes: Some(passes.into_iter().collect()), ..self }
    }

    /// Goes wrong after the last block.
    pub fn then(self, fault: Fault) -> Self {
        Self { fault: Some((fault, None)), ..self }
    }

    /// Goes wrong after `events` events, which may be inside a block, and at the latest after the last block.
    pub fn after_events(self, events: usize, fault: Fault) -> Self {
        Self { fault: Some((fault, Some(events))), ..self }
    }

    pub fn cut(self) -> Self {
        self.then(Fault::Cut)
    }

    pub fn stalled(self) -> Self {
        self.then(Fault::Stall)
    }

    /// Sends nothing, not even the status line, until the latch is released.
    pub fn after(self, latch: &Latch) -> Self {
        Self { latch: Some(latch.clone()), ..self }
    }

    /// Sends text and arguments in deltas of this many characters.
    pub fn in_deltas_of(self, chars: usize) -> Self {
        Self { delta_chars: Some(chars), ..self }
    }

    /// Waits this long before each event.
    pub fn paced(self, pace: Duration) -> Self {
        Self { pace: Some(pace), ..self }
    }

    /// Sets a response header. Either `retry-after` header replaces the other.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(old, _)| old.trim_end_matches("-ms") != name.trim_end_matches("-ms"));
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// The id of the first tool call.
    #[track_caller]
    pub fn call_id(&self) -> &str {
        let id = self.blocks().find(|block| block["type"] == "tool_use").and_then(|call| call["id"].as_str());
        id.expect("the reply has no tool call")
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Value> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Block(block) => Some(block),
            _ => None,
        })
    }
}

/// The blocks of both in one response. Where both have a setting, that of the right side holds.
impl Add for Reply {
    type Output = Self;

    fn add(self, right: Self) -> Self {
        Self {
            pieces: [self.pieces, right.pieces].concat(),
            headers: [self.headers, right.headers].concat(),
            stop: right.stop.or(self.stop),
            passes: right.passes.or(self.passes),
            fault: right.fault.or(self.fault),
            instead: right.instead.or(self.instead),
            latch: right.latch.or(self.latch),
            delta_chars: right.delta_chars.or(self.delta_chars),
            pace: right.pace.or(self.pace),
        }
    }
}

/// A review with these blocking objections, which closes those in `fixed`.
pub fn reviews(objections: &[&str], fixed: &[&str]) -> Reply {
    let objections: Vec<Value> =
        objections.iter().map(|claim| json!({ "severity": "blocking", "claim": claim })).collect();
    let closed: Vec<Value> = fixed.iter().map(|id| json!({ "id": id, "as": "fixed" })).collect();
    calls("review", json!({ "summary": "I read it.", "objections": objections, "closed": closed }))
}
