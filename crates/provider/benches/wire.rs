//! The median time to encode 1,000 steps from the start, as on resuming, and to decode 50,000 deltas, in each protocol.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use counsel_provider::catalogue::ModelEntry;
use counsel_provider::{Cache, Decoder, Endpoint, Request};
use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{ModelRef, Protocol, ToolCall};
use serde_json::{Value, json};

const STEPS: usize = 1000;
const DELTAS: usize = 50_000;
const RUNS: usize = 11;

fn main() -> Result<(), Box<dyn Error>> {
    let model = ModelEntry::default().model(ModelRef::new("bench", "model"));
    let output = "    let name = format!(\"{prefix}-{number}\"); // a line of source\n".repeat(30);
    let input = json!({ "command": "cat src/main.rs" });
    let call = ToolCall { id: "call_1".into(), name: "bash".into(), input, malformed: None };
    let messages = history(&call, &output);
    for protocol in [Protocol::Messages, Protocol::Chat, Protocol::Responses] {
        let endpoint = Endpoint::new("bench", protocol, "http://localhost".parse()?);
        let encode = || Ok(Request::new(&model, "Work.", &messages).encode(&endpoint).body.len());
        report(&format!("{protocol:?}: encode {STEPS} steps"), encode)?;
        let stream = stream(protocol);
        report(&format!("{protocol:?}: decode {DELTAS} deltas"), || {
            let mut decoder = Decoder::new(protocol, Cache::default());
            for chunk in stream.as_bytes().chunks(16 * 1024) {
                decoder.push(chunk)?;
                black_box(decoder.take());
            }
            Ok(stream.len())
        })?;
    }
    Ok(())
}

fn history<'a>(call: &'a ToolCall, output: &'a str) -> Vec<Message<'a>> {
    let id = || call.id.as_str().into();
    let result =
        Input::Result { id: id(), name: "bash", text: output.into(), is_error: false, attachments: &[] };
    let step = [
        Message::Assistant(vec![Output::Call { id: id(), call, native: None }]),
        Message::User(vec![result]),
    ];
    let prompt = Message::User(vec![Input::Text("Go".into())]);
    [prompt].into_iter().chain(std::iter::repeat_n(step, STEPS).flatten()).collect()
}

fn stream(protocol: Protocol) -> String {
    let (opening, delta) = match protocol {
        Protocol::Messages => (
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "word "}}),
        ),
        Protocol::Chat => (
            json!({"choices": []}),
            json!({"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": "word "}}]}),
        ),
        _ => (
            json!({"type": "response.output_item.added", "item": {"id": "msg_1", "type": "message"}}),
            json!({"type": "response.output_text.delta", "item_id": "msg_1", "delta": "word "}),
        ),
    };
    let event = |data: Value| format!("data: {data}\n\n");
    event(opening) + &event(delta).repeat(DELTAS)
}

/// `work` gives the number of bytes that it handled.
fn report(
    name: &str,
    work: impl Fn() -> Result<usize, counsel_provider::Error>,
) -> Result<(), Box<dyn Error>> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        let bytes = black_box(work()?);
        runs.push((start.elapsed(), bytes));
    }
    runs.sort();
    let (time, bytes) = runs[RUNS / 2];
    println!("{name:32} {time:>9.2?} for {:.1} MB", bytes as f64 / 1e6);
    Ok(())
}
