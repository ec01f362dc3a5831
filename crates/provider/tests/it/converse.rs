//! Bedrock's Converse, and its binary framing.

use counsel_provider::{ErrorKind, Finish, Request};
use counsel_session::Protocol::Converse;
use counsel_session::{Meaning, Stop};
use serde_json::{Value, json};

use crate::support::*;

const CLAUDE: &str = "amazon-bedrock/us.anthropic.claude-sonnet-5";

fn frame(header: &str, name: &str, payload: &Value) -> Vec<u8> {
    let mut headers = b"\x05:sent\x08\0\0\0\0\0\0\0\x01".to_vec();
    headers.extend(
        [&[header.len() as u8], header.as_bytes(), &[7, 0, name.len() as u8], name.as_bytes()].concat(),
    );
    let payload = payload.to_string();
    let mut frame =
        [16 + headers.len() + payload.len(), headers.len()].map(|it| (it as u32).to_be_bytes()).concat();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(headers.into_iter().chain(payload.into_bytes()));
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}

fn everything() -> Vec<u8> {
    let delta =
        |index: u8, delta: Value| ("contentBlockDelta", json!({"contentBlockIndex": index, "delta": delta}));
    let stop = |index: u8| ("contentBlockStop", json!({"contentBlockIndex": index}));
    let usage =
        json!({"inputTokens": 5, "outputTokens": 6, "cacheReadInputTokens": 7, "cacheWriteInputTokens": 8});
    let events = [
        ("messageStart", json!({"role": "assistant"})),
        delta(0, json!({"reasoningContent": {"text": "Hm."}})),
        delta(0, json!({"reasoningContent": {"signature": "signed"}})),
        stop(0),
        delta(1, json!({"text": "Hé"})),
        delta(1, json!({"text": "llo"})),
        stop(1),
        (
            "contentBlockStart",
            json!({"contentBlockIndex": 2, "start": {"toolUse": {"toolUseId": "a", "name": "bash"}}}),
        ),
        delta(2, json!({"toolUse": {"input": "{\"n\""}})),
        delta(2, json!({"toolUse": {"input": ":1}"}})),
        stop(2),
        ("messageStop", json!({"stopReason": "tool_use"})),
        ("metadata", json!({"usage": usage})),
    ];
    events.iter().flat_map(|(name, payload)| frame(":event-type", name, payload)).collect()
}

#[test]
fn a_response_decodes_however_it_is_split_and_goes_back_as_it_came() {
    let stream = everything();
    for size in [1, 2, 3, 11, 12, 13, 100, stream.len()] {
        let decoded = decode_chunks(Converse, stream.chunks(size));
        assert_eq!(
            decoded.meanings()[..2],
            [Meaning::Reasoning("Hm.".into()), Meaning::Text("Héllo".into())]
        );
        assert_eq!(decoded.finish, Some(Finish::Stopped(Stop::ToolCalls)));
        let tokens = decoded.tokens();
        assert_eq!([tokens.input, tokens.output, tokens.cache_read, tokens.cache_write], [5, 6, 7, 8]);
        assert_eq!(
            body(CLAUDE, Converse, &decoded.replay())["messages"][1]["content"],
            json!([
                {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "signed"}}},
                {"text": "Héllo"},
                {"toolUse": {"toolUseId": "a", "name": "bash", "input": {"n": 1}}},
            ])
        );
    }
}

#[test]
fn a_cut_can_be_retried_and_damage_is_noticed() {
    let stream = everything();
    for at in 0..stream.len() {
        let cut = decode_chunks(Converse, [&stream[..at]]);
        assert!(cut.error.map_or(cut.blocks.len() == 3, |error| error.is_retryable()), "cut at {at}");
        let mut damaged = stream.clone();
        damaged[at] ^= 0x10;
        assert!(decode_chunks(Converse, [damaged.as_slice()]).error.is_some(), "damage at {at}");
    }
}

#[test]
fn an_exception_in_the_stream_has_its_kind() {
    let cases = [
        ("throttlingException", "Too many tokens, please wait", ErrorKind::Transient { retry_after: None }),
        ("validationException", "Input Tokens Exceeded", ErrorKind::ContextOverflow),
        ("validationException", "No", ErrorKind::Other),
    ];
    for (name, message, kind) in cases {
        let frame = frame(":exception-type", name, &json!({"message": message}));
        assert_eq!(decode_chunks(Converse, [frame.as_slice()]).error.unwrap().kind, kind);
    }
}

#[test]
fn without_tools_calls_go_as_text_and_thinking_goes_in_the_models_own_fields() {
    let (decoded, model) = (decode_chunks(Converse, [everything().as_slice()]), model(CLAUDE));
    let messages = decoded.replay();
    let (body, _) =
        encode(Request { variant: Some("high"), ..Request::new(&model, "Work.", &messages) }, Converse);
    assert_eq!(body["messages"][1]["content"][2]["text"], "[Called bash with {\"n\":1}]");
    assert_eq!(body["system"][1], json!({"cachePoint": {"type": "default"}}));
    assert_eq!(body["inferenceConfig"], json!({"maxTokens": 32000}));
    assert_eq!(body["additionalModelRequestFields"]["output_config"], json!({"effort": "high"}));
}
