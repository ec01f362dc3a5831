//! Reading Chat Completions as each vendor sends them, and sending back what each one needs.

use counsel_provider::Finish;
use counsel_session::conversation::{Message, Output};
use counsel_session::{Meaning, Protocol::Chat, Stop, Tokens};
use serde_json::{Value, json};

use crate::support::*;

fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

fn fragment(call: Value) -> Value {
    json!({"tool_calls": [call]})
}

fn response(deltas: &[Value], usage: Value) -> String {
    let end = [
        json!({"choices": [{"finish_reason": "stop"}]}),
        json!({"choices": [], "usage": usage}),
        json!("[DONE]"),
    ];
    sse(deltas.iter().cloned().map(delta).chain(end))
}

fn calls(fragments: &[Value]) -> Vec<(String, Value)> {
    let decoded =
        decode(Chat, &response(&fragments.iter().cloned().map(fragment).collect::<Vec<_>>(), Value::Null));
    assert_eq!(decoded.finish, Some(Finish::Stopped(Stop::ToolCalls)));
    let call = |meaning| match meaning {
        Meaning::ToolCall(call) if !call.id.is_empty() => (call.name, call.input),
        other => panic!("{other:?}"),
    };
    decoded.meanings().into_iter().map(call).collect()
}

pub fn everything() -> String {
    let thought = |text| json!({"reasoning": text, "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text}]});
    let deltas = [
        thought("Let me "),
        thought("see."),
        json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "c2ln"}]}),
        json!({"content": "Grüße", "reasoning": null}),
        fragment(
            json!({"index": 0, "id": "a", "type": "function", "function": {"name": "bash", "arguments": "{\"n\""}}),
        ),
        fragment(json!({"index": 0, "id": "", "function": {"name": "", "arguments": ":1}"}})),
        json!({"reasoning_details": [{"type": "reasoning.encrypted", "index": 0, "data": "bGF0ZQ"}]}),
    ];
    let usage = json!({"prompt_tokens": 9, "completion_tokens": 4, "cost": 0.000_012_5});
    format!(": PROCESSING\n\n{}", response(&deltas, usage))
}

#[test]
fn openrouter_gets_its_details_back_merged_even_those_that_came_late() {
    let decoded = decode(Chat, &everything());
    assert_eq!(decoded.usage.as_ref().unwrap().cost.unwrap().to_string(), "0.0000125");
    let expected = json!({
        "role": "assistant", "content": "Grüße", "reasoning": "Let me see.",
        "reasoning_details": [
            {"type": "reasoning.text", "index": 0, "text": "Let me see.", "signature": "c2ln"},
            {"type": "reasoning.encrypted", "index": 0, "data": "bGF0ZQ"},
        ],
        "tool_calls": [{"id": "a", "type": "function", "function": {"name": "bash", "arguments": "{\"n\":1}"}}],
    });
    assert_eq!(body("openrouter/some/model", Chat, &decoded.replay())["messages"][2], expected);
}

#[test]
fn calls_are_assembled_however_they_are_labelled() {
    let piece = |index: Value, id: &str, name: &str, arguments: Value| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    let (none, one, two) = (Value::Null, json!("{\"n\":1}"), json!("{\"n\":2}"));
    let (head, tail) = (json!("{\"n\""), json!(":1}"));
    let styles = [
        vec![
            piece(0.into(), "a", "x", head.clone()),
            piece(1.into(), "b", "y", two.clone()),
            piece(0.into(), "", "", tail.clone()),
        ],
        vec![
            piece(none.clone(), "a", "x", head),
            piece(none.clone(), "", "", tail),
            piece(none.clone(), "b", "y", two.clone()),
        ],
        vec![piece(none.clone(), "", "x", one.clone()), piece(none, "", "y", two.clone())],
        vec![piece(0.into(), "a", "x", one), piece(0.into(), "b", "y", two)],
        vec![piece(0.into(), "a", "x", json!({"n": 1})), piece(1.into(), "b", "y", json!({"n": 2}))],
    ];
    for style in styles {
        assert_eq!(
            calls(&style),
            [("x".into(), json!({"n": 1})), ("y".into(), json!({"n": 2}))],
            "{style:?}"
        );
    }
    assert_eq!(calls(&[json!({"function": {"name": "x"}})]), [("x".into(), json!({}))]);
}

#[test]
fn token_counts_never_overlap() {
    let tokens = |usage| decode(Chat, &response(&[], usage)).tokens();
    let cached = json!({
        "prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130,
        "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 10},
        "completion_tokens_details": {"reasoning_tokens": 20},
    });
    let expected =
        Tokens { input: 30, output: 10, reasoning: 20, cache_read: 60, cache_write: 10, cache_write_1h: 0 };
    assert_eq!(tokens(cached), expected);
    let only_in_total = tokens(json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 40}));
    assert_eq!((only_in_total.output, only_in_total.reasoning), (5, 25));
    let overstated = json!({"prompt_tokens": 1, "completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 6}});
    assert_eq!(tokens(overstated).total(), 6);
    assert_eq!(tokens(json!({"prompt_tokens": 9, "prompt_cache_hit_tokens": 7})).input, 2);
}

#[test]
fn usage_that_never_came_is_not_zero() {
    for usage in [Value::Null, json!({"prompt_tokens": 0, "completion_tokens": 0})] {
        assert_eq!(decode(Chat, &response(&[json!({"content": "Hi"})], usage)).usage, None);
    }
}

#[test]
fn the_vendors_share_counts_when_openrouter_uses_your_own_key() {
    let usage = json!({"prompt_tokens": 1, "cost": 0.1, "is_byok": true, "cost_details": {"upstream_inference_cost": 2}});
    assert_eq!(decode(Chat, &response(&[], usage)).usage.unwrap().cost.unwrap().to_string(), "2.1");
}

#[test]
fn an_error_after_the_finish_reason_fails_the_response_and_keeps_its_usage() {
    let error = json!({"error": {"code": 400, "message": "Out of tokens"}, "usage": {"prompt_tokens": 43}});
    let decoded =
        decode(Chat, &sse([json!({"choices": [{"finish_reason": "length"}]}), error, json!("[DONE]")]));
    assert_eq!(decoded.tokens().input, 43);
    assert!(
        decoded.error.is_some_and(|error| error.message.contains("Out of tokens") && !error.is_retryable())
    );
}

#[test]
fn a_finish_reason_is_enough_of_an_end() {
    let said = delta(json!({"content": "Hi"}));
    assert!(decode(Chat, &sse([said.clone()])).error.unwrap().is_retryable());
    let finished = decode(Chat, &sse([said, json!({"choices": [{"finish_reason": "length"}]})]));
    assert_eq!(finished.finish, Some(Finish::Stopped(Stop::Length)));
}

#[test]
fn deepseek_gets_reasoning_on_every_assistant_message() {
    let thought = decode(
        Chat,
        &response(&[json!({"reasoning_content": "Hm"}), json!({"content": "Yes"})], Value::Null),
    );
    let mut messages = thought.replay();
    messages.extend([
        Message::Assistant(vec![Output::Text { text: "From elsewhere".into(), native: None }]),
        user("So?"),
    ]);
    let body = body("deepseek/deepseek-next", Chat, &messages);
    assert_eq!(body["messages"][2]["reasoning_content"], "Hm");
    assert_eq!(body["messages"][4]["reasoning_content"], "");
}

#[test]
fn gemini_gets_its_signature_back_wherever_it_came_or_else_the_stand_in() {
    let signed = json!({"extra_content": {"google": {"thought_signature": "c2ln"}}});
    let bash = fragment(json!({"id": "", "function": {"name": "bash", "arguments": "{}"}}));
    let cases = [
        (fragment(signed.clone()), "c2ln"),
        (signed, "c2ln"),
        (json!({}), "skip_thought_signature_validator"),
    ];
    for (late, signature) in cases {
        let decoded = decode(Chat, &response(&[bash.clone(), late], Value::Null));
        let body = body("google/gemini-3.8-flash", Chat, &decoded.replay());
        assert_eq!(
            body["messages"][2]["tool_calls"][0]["extra_content"]["google"]["thought_signature"],
            signature
        );
    }
}

#[test]
fn mistral_gets_short_ids_and_no_user_message_straight_after_a_result() {
    let thinking = json!({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]});
    let named = |id| fragment(json!({"id": id, "function": {"name": "bash", "arguments": "{}"}}));
    let decoded = decode(Chat, &response(&[thinking, named("gSIMJiOkX"), named("toolu_01")], Value::Null));
    assert_eq!(decoded.blocks[0].meaning, Meaning::Reasoning("Hm".into()));
    let body = body("mistral/mistral-medium-latest", Chat, &decoded.replay());
    let messages = body["messages"].as_array().unwrap();
    let roles: Vec<_> = messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "tool", "assistant", "user"]);
    assert_eq!(messages[3]["tool_call_id"], "gSIMJiOkX");
    let hashed = messages[4]["tool_call_id"].as_str().unwrap();
    assert!(hashed.len() == 9 && hashed.chars().all(|c| c.is_ascii_alphanumeric()));
    assert_eq!(body.get("stream_options"), None);
}

#[test]
fn thinking_that_came_in_the_content_goes_back_there() {
    let parts = json!([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Yes."}]);
    let stream = sse([json!({"choices": [{"delta": {"content": parts}, "finish_reason": "stop"}]})]);
    let decoded = decode(Chat, &stream);
    let body = body("mistral/mistral-small-latest", Chat, &decoded.replay());
    assert_eq!(body["messages"][2], json!({"role": "assistant", "content": parts}));
}
