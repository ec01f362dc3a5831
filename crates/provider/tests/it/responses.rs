//! Reading Responses, and sending back what was read.

use counsel_provider::{ErrorKind, Finish};
use counsel_session::{Meaning, Protocol::Responses, Stop};
use serde_json::{Value, json};

use crate::support::*;

fn items(encrypted: Value) -> [Value; 3] {
    let summary = json!([{"type": "summary_text", "text": "One"}, {"type": "summary_text", "text": "Two"}]);
    let content = json!([{"type": "output_text", "text": "Grüße"}]);
    [
        json!({"id": "rs_1", "type": "reasoning", "summary": summary, "encrypted_content": encrypted}),
        json!({"id": "msg_1", "type": "message", "role": "assistant", "phase": "commentary", "content": content}),
        json!({"id": "fc_1", "type": "function_call", "call_id": "call_1", "name": "bash", "arguments": "{\"n\":1}"}),
    ]
}

fn response([reasoning, message, call]: [Value; 3]) -> String {
    let item = |stage, index, item: &Value| json!({"type": format!("response.output_item.{stage}"), "output_index": index, "item": item});
    let summary = |part, text| json!({"type": "response.reasoning_summary_text.delta", "output_index": 0, "summary_index": part, "delta": text});
    let usage = json!({
        "input_tokens": 100, "input_tokens_details": {"cached_tokens": 64},
        "output_tokens": 30, "output_tokens_details": {"reasoning_tokens": 20}, "total_tokens": 130,
    });
    sse([
        item("added", 0, &json!({"id": "rs_1", "type": "reasoning", "encrypted_content": "short"})),
        summary(0, "One"),
        summary(1, "Two"),
        item("done", 0, &reasoning),
        item("added", 1, &json!({"id": "msg_1", "type": "message"})),
        json!({"type": "response.output_text.delta", "item_id": "msg_1", "delta": "Grü"}),
        item("done", 1, &message),
        item("added", 2, &call),
        item("done", 2, &call),
        json!({"type": "response.completed", "response": {"usage": usage}}),
    ])
}

pub fn everything() -> String {
    response(items("bG9uZw".into()))
}

#[test]
fn finished_items_go_back_in_order_and_nothing_is_stored() {
    let decoded = decode(Responses, &everything());
    assert_eq!(
        decoded.meanings()[..2],
        [Meaning::Reasoning("One\n\nTwo".into()), Meaning::Text("Grüße".into())]
    );
    assert_eq!(decoded.finish, Some(Finish::Stopped(Stop::ToolCalls)));
    let tokens = decoded.tokens();
    assert_eq!((tokens.input, tokens.cache_read, tokens.output, tokens.reasoning), (36, 64, 10, 20));

    let body = body("openai/gpt-5.5", Responses, &decoded.replay());
    assert_eq!(body["input"].as_array().unwrap()[1..4], items("bG9uZw".into()));
    assert_eq!(
        body["input"][4],
        json!({"type": "function_call_output", "call_id": "call_1", "output": "ok"})
    );
    assert_eq!((&body["store"], &body["include"]), (&json!(false), &json!(["reasoning.encrypted_content"])));
}

#[test]
fn items_that_cannot_all_go_back_lose_their_ids_and_their_reasoning() {
    let unencrypted = decode(Responses, &response(items(Value::Null)));
    let mut renamed_call = decode(Responses, &everything());
    renamed_call.blocks[2].native = None;
    for decoded in [unencrypted, renamed_call] {
        let body = body("openai/gpt-5.5", Responses, &decoded.replay());
        assert!(body["input"].as_array().unwrap().iter().all(|item| item.get("id").is_none()));
        assert_eq!(body["input"][1]["content"][0]["text"], "Grüße");
        assert_eq!(body["input"][2]["call_id"], "call_1");
    }
}

#[test]
fn an_incomplete_response_says_why() {
    let ending = |reason| {
        let event =
            json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}});
        decode(Responses, &sse([event])).finish.unwrap()
    };
    assert_eq!(ending("max_output_tokens"), Finish::Stopped(Stop::Length));
    assert!(matches!(ending("content_filter"), Finish::Discarded(_)));
}

#[test]
fn a_failure_is_read_from_either_event() {
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Oops"}}});
    assert!(decode(Responses, &sse([failed])).error.unwrap().is_retryable());
    let bare = json!({"type": "error", "code": "context_length_exceeded", "message": "Too much"});
    assert_eq!(decode(Responses, &sse([bare])).error.unwrap().kind, ErrorKind::ContextOverflow);
}
