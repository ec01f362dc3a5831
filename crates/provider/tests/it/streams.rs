//! What holds for every decoder: any split, any cut, any damage and any size.

use counsel_provider::{Cache, Decoder};
use counsel_session::{Meaning, Protocol};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;
use crate::{chat, gemini, messages, responses};

fn samples() -> [(Protocol, String); 4] {
    [
        (Protocol::Messages, messages::everything()),
        (Protocol::Chat, chat::everything()),
        (Protocol::Responses, responses::everything()),
        (Protocol::Gemini, gemini::everything()),
    ]
}

fn outcome(decoded: Decoded) -> impl PartialEq + std::fmt::Debug {
    (decoded.meanings(), decoded.natives(), decoded.finish, decoded.usage, decoded.error)
}

#[test]
fn neither_the_split_nor_the_line_endings_change_the_result() {
    for (protocol, stream) in samples() {
        let expected = outcome(decode(protocol, &stream));
        let styles = [
            stream.replace('\n', "\r\n"),
            stream.replace('\n', "\r"),
            format!("\u{feff}{}", stream.trim_end()),
        ];
        for stream in styles.iter().chain([&stream]) {
            for size in (1..40).chain([100, 1000]) {
                assert_eq!(outcome(decode_chunks(protocol, stream.as_bytes().chunks(size))), expected);
            }
        }
    }
}

#[test]
fn a_stream_cut_before_its_end_can_be_retried() {
    for (protocol, stream) in samples() {
        let end = stream.find(r#""finish_reason":"stop""#).unwrap_or(stream.trim_end().len());
        for length in (0..end).step_by(3) {
            let error = decode_chunks(protocol, [&stream.as_bytes()[..length]]).error;
            assert!(error.is_some_and(|error| error.is_retryable()), "{protocol:?} cut at {length}");
        }
    }
}

/// Replaces one value somewhere inside with one of another shape.
fn damage(value: &mut Value, random: &mut Rng) {
    let mut children: Vec<&mut Value> = match value {
        Value::Object(members) => members.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && random.u8(..5) > 0 {
        return damage(children.swap_remove(random.usize(..children.len())), random);
    }
    let odd = [
        Value::Null,
        json!(""),
        json!(0),
        json!(1),
        json!(-1),
        json!(u64::MAX),
        json!([[]]),
        json!({}),
        json!("text"),
    ];
    *value = random.choice(odd).unwrap();
}

#[test]
fn damaged_streams_give_an_error_or_blocks_that_can_be_sent_back() {
    let model = model("any/model");
    for (protocol, stream) in samples() {
        for seed in 0..1000 {
            let mut random = Rng::with_seed(seed);
            let data = stream.lines().filter_map(|line| line.strip_prefix("data: "));
            let mut events: Vec<Value> =
                data.map(|data| serde_json::from_str(data).unwrap_or(data.into())).collect();
            for _ in 0..random.u8(1..4) {
                let (a, b) = (random.usize(..events.len()), random.usize(..events.len()));
                match random.u8(..6) {
                    0 => events.swap(a, b),
                    1 => events.insert(a, events[b].clone()),
                    2 => drop(events.remove(a)),
                    _ => damage(&mut events[a], &mut random),
                }
            }
            let mut bytes = sse(events).into_bytes();
            if random.u8(..4) == 0 {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            let decoded = decode_chunks(protocol, bytes.chunks(random.usize(1..500)));
            let encoded = counsel_provider::Request::new(&model, "", &decoded.replay())
                .encode(&endpoint("any", protocol));
            assert!(serde_json::from_slice::<Value>(&encoded.body).is_ok(), "{protocol:?}, seed {seed}");
        }
    }
}

/// How many times `piece` is taken before it is refused, and why.
fn flood(protocol: Protocol, opening: &str, piece: &str) -> (usize, String) {
    let mut decoder = Decoder::new(protocol, Cache::Off);
    decoder.push(opening.as_bytes()).unwrap();
    let error = (0..10_000).find_map(|count| Some((count, decoder.push(piece.as_bytes()).err()?))).unwrap();
    assert!(!error.1.is_retryable());
    (error.0, error.1.message)
}

#[test]
fn what_is_endless_or_bottomless_is_refused_at_its_limit() {
    let megabyte = "x".repeat(1 << 20);
    for (protocol, _) in samples() {
        assert!(matches!(flood(protocol, "data: ", &megabyte), (7, message) if message.contains("8 MB")));
        assert!(flood(protocol, "", &format!("data: {}\n\n", "[".repeat(100_000))).1.contains("nested"));
    }
    let text = sse([json!({"choices": [{"delta": {"content": megabyte}}]})]);
    assert!(matches!(flood(Protocol::Chat, "", &text), (16, message) if message.contains("16 MB")));
    let block = sse([json!({"type": "content_block_start", "content_block": {"type": "text"}})]);
    assert!(matches!(flood(Protocol::Messages, "", &block), (4096, _)));
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    let documents = [
        (Protocol::Messages, json!({"content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"})),
        (Protocol::Chat, json!({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]})),
        (
            Protocol::Responses,
            json!({"status": "completed", "error": null, "output": [{"type": "message", "content": [{"text": "Hi"}]}]}),
        ),
    ];
    for (protocol, document) in documents {
        assert_eq!(decode(protocol, &format!("{document:#}")).meanings(), [Meaning::Text("Hi".into())]);
        assert!(
            decode(protocol, r#"{"error": "No such route"}"#)
                .error
                .unwrap()
                .message
                .contains("No such route")
        );
        assert!(decode(protocol, "<!doctype html>").error.unwrap().message.contains("baseURL"));
    }
}
