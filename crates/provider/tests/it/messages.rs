//! Reading Anthropic Messages, and sending back what was read.

use counsel_provider::{Cache, Decoder, Event, Finish, PassKind, Request};
use counsel_session::{Advice, FailureKind, Meaning, Protocol::Messages, Stop};
use serde_json::{Value, json};

use crate::support::*;

fn start() -> Value {
    json!({"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}})
}

fn block(index: u32, opening: Value, deltas: &[Value]) -> Vec<Value> {
    let mut events = vec![json!({"type": "content_block_start", "index": index, "content_block": opening})];
    events.extend(
        deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
    );
    events.extend([json!({"type": "ping"}), json!({"type": "content_block_stop", "index": index})]);
    events
}

fn response(blocks: &[Vec<Value>], reason: &str, usage: Value) -> String {
    let closing = json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage});
    sse([vec![start()], blocks.concat(), vec![closing, json!({"type": "message_stop"})]].concat())
}

fn text(index: u32, pieces: &[&str]) -> Vec<Value> {
    let deltas: Vec<_> = pieces.iter().map(|text| json!({"type": "text_delta", "text": text})).collect();
    block(index, json!({"type": "text", "text": ""}), &deltas)
}

fn arguments(json: &str) -> Value {
    json!({"type": "input_json_delta", "partial_json": json})
}

fn consult() -> Value {
    json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "advisor", "input": {}})
}

fn answer(content: Value) -> Value {
    json!({"type": "advisor_tool_result", "tool_use_id": "srvtoolu_1", "content": content, "new_field": [1]})
}

pub fn hello() -> String {
    response(&[text(0, &["Hel", "lo"])], "end_turn", json!({"output_tokens": 2}))
}

pub fn everything() -> String {
    let thoughts = [
        json!({"type": "thinking_delta", "thinking": "Hm"}),
        json!({"type": "signature_delta", "signature": "c2ln"}),
    ];
    let bash = json!({"type": "tool_use", "id": "toolu_1", "name": "bash", "input": {}, "caller": {"type": "direct"}});
    let blocks = [
        block(0, json!({"type": "thinking", "thinking": "", "signature": ""}), &thoughts),
        text(1, &["Grüße, ", "世界"]),
        block(2, consult(), &[arguments("")]),
        block(3, answer(json!({"type": "advisor_result", "text": "Use a queue."})), &[]),
        block(4, json!({"type": "hologram", "depth": 3}), &[]),
        vec![json!({"type": "news", "delta": "of another shape"})],
        block(5, bash, &[arguments("{\"command\":"), arguments(" \"ls\"}")]),
    ];
    let writes = json!({"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20});
    let iterations = json!([
        {"type": "message", "input_tokens": 100, "output_tokens": 10},
        {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 900, "output_tokens": 40},
        {"type": "message", "input_tokens": 150, "output_tokens": 5, "cache_creation_input_tokens": 30, "cache_creation": writes},
    ]);
    response(&blocks, "tool_use", json!({"input_tokens": 250, "output_tokens": 15, "iterations": iterations}))
}

#[test]
fn every_block_goes_back_whole_and_in_place() {
    let decoded = decode(Messages, &everything());
    assert_eq!(
        decoded.blocks[3].meaning,
        Meaning::Advice { id: "srvtoolu_1".into(), advice: Advice::Readable("Use a queue.".into()) }
    );
    assert_eq!(
        decoded.blocks[5].meaning,
        Meaning::ToolCall(call("toolu_1", "bash", json!({"command": "ls"})))
    );
    let (model, messages) = (model("anthropic/claude-sonnet-4-6"), decoded.replay());
    let (body, _) = encode(Request { advice_blocks: true, ..Request::new(&model, "", &messages) }, Messages);
    let expected = json!([
        {"type": "thinking", "thinking": "Hm", "signature": "c2ln"},
        {"type": "text", "text": "Grüße, 世界"},
        consult(),
        answer(json!({"type": "advisor_result", "text": "Use a queue."})),
        {"type": "hologram", "depth": 3},
        {"type": "tool_use", "id": "toolu_1", "name": "bash", "input": {"command": "ls"}, "caller": {"type": "direct"}},
    ]);
    assert_eq!(body["messages"][1]["content"], expected);
}

#[test]
fn each_iteration_is_a_pass_and_the_last_of_the_executor_is_the_context() {
    let usage = decode(Messages, &everything()).usage.unwrap();
    let passes: Vec<_> =
        usage.passes.iter().map(|it| (it.kind, it.model.as_deref(), it.tokens.input)).collect();
    let advisor = (PassKind::Advisor, Some("claude-opus-4-6"), 900);
    assert_eq!(passes, [(PassKind::Executor, None, 100), advisor, (PassKind::Executor, None, 150)]);
    assert_eq!((usage.context().cache_write, usage.context().cache_write_1h), (10, 20));
    assert!(usage.complete);
}

#[test]
fn cache_writes_that_are_not_itemised_cost_what_was_asked_for() {
    let mut decoder = Decoder::new(Messages, Cache::OneHour);
    let usage = json!({"output_tokens": 1, "cache_creation_input_tokens": 70});
    decoder.push(response(&[], "end_turn", usage).as_bytes()).unwrap();
    let Some(Event::End { usage: Some(usage), .. }) = decoder.take().pop() else { panic!("no end") };
    assert_eq!((usage.context().input, usage.context().cache_write_1h), (100, 70));
}

#[test]
fn us_only_inference_costs_a_tenth_more() {
    let decoded =
        decode(Messages, &response(&[], "end_turn", json!({"output_tokens": 1, "inference_geo": "us"})));
    let price = decoded.usage.unwrap().passes[0].price(&model("anthropic/claude-sonnet-4-6")).unwrap();
    assert_eq!(price.output.to_string(), "16.5");
}

#[test]
fn an_advisor_call_is_delivered_before_the_stream_breaks() {
    let decoded = decode(Messages, &sse([vec![start()], block(0, consult(), &[])].concat()));
    assert_eq!(decoded.meanings(), [Meaning::AdvisorCall { id: "srvtoolu_1".into() }]);
    assert!(!decoded.usage.unwrap().complete);
    assert!(decoded.error.unwrap().is_retryable());
}

#[test]
fn encrypted_and_failed_advice_are_told_apart() {
    let cases = [
        (json!({"type": "advisor_redacted_result", "encrypted_content": "c2VjcmV0"}), Advice::Encrypted),
        (
            json!({"type": "advisor_tool_result_error", "error_code": "overloaded"}),
            Advice::Error("overloaded".into()),
        ),
    ];
    for (content, advice) in cases {
        let decoded = decode(Messages, &response(&[block(0, answer(content), &[])], "end_turn", Value::Null));
        assert_eq!(decoded.meanings(), [Meaning::Advice { id: "srvtoolu_1".into(), advice }]);
        assert!(!format!("{decoded:?}").contains("c2VjcmV0"));
    }
}

#[test]
fn every_stop_reason_has_its_meaning() {
    let finish = |reason| decode(Messages, &response(&[], reason, Value::Null)).finish.unwrap();
    let stops = [
        ("stop_sequence", Stop::Done),
        ("pause_turn", Stop::Pause),
        ("max_tokens", Stop::Length),
        ("model_context_window_exceeded", Stop::ContextFull),
        ("sunset", Stop::Other("sunset".into())),
    ];
    for (reason, stop) in stops {
        assert_eq!(finish(reason), Finish::Stopped(stop));
    }
    assert!(
        matches!(finish("refusal"), Finish::Discarded(failure) if failure.kind == FailureKind::ContentFilter)
    );
    assert!(matches!(finish("schema_enforcement_failed"), Finish::Discarded(_)));
}

#[test]
fn cut_or_bottomless_arguments_make_a_malformed_call_that_still_replays() {
    for given in ["{\"command\": \"l".to_owned(), format!("{{\"a\":{}{}}}", "[".repeat(99), "]".repeat(99))] {
        let bash = block(
            0,
            json!({"type": "tool_use", "id": "t", "name": "bash", "input": {}}),
            &[arguments(&given)],
        );
        let decoded = decode(Messages, &response(&[bash], "max_tokens", Value::Null));
        assert!(
            matches!(&decoded.blocks[0].meaning, Meaning::ToolCall(call) if call.malformed == Some(given))
        );
        let body = body("anthropic/claude-sonnet-4-6", Messages, &decoded.replay());
        assert_eq!(body["messages"][1]["content"][0]["input"], json!({}));
    }
}

#[test]
fn blocks_that_overlap_are_delivered_in_the_order_they_opened() {
    let (mut first, second) = (text(0, &["one"]), text(1, &["two"]));
    let stop = first.pop().unwrap();
    let decoded = decode(Messages, &response(&[first, second, vec![stop]], "end_turn", Value::Null));
    assert_eq!(decoded.meanings(), [Meaning::Text("one".into()), Meaning::Text("two".into())]);
}

#[test]
fn the_deltas_of_one_chunk_are_joined() {
    let mut decoder = Decoder::new(Messages, Cache::Off);
    decoder.push(hello().as_bytes()).unwrap();
    let deltas = decoder.take().into_iter().filter_map(|event| match event {
        Event::Delta { text, .. } => Some(text),
        _ => None,
    });
    assert_eq!(deltas.collect::<Vec<_>>(), ["Hello"]);
}
