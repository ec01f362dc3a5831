//! Gemini's own protocol.

use counsel_provider::{ErrorKind, Finish, Request};
use counsel_session::Protocol::Gemini;
use counsel_session::conversation::{Message, Output};
use counsel_session::{Meaning, Stop};
use serde_json::{Value, json};

use crate::support::*;

const FLASH: &str = "google/gemini-3.8-flash";

fn parts(parts: Value) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": parts}}]})
}

fn end(reason: &str) -> Value {
    let usage = json!({"promptTokenCount": 50, "cachedContentTokenCount": 20, "candidatesTokenCount": 7, "thoughtsTokenCount": 9});
    json!({"candidates": [{"finishReason": reason}], "usageMetadata": usage})
}

pub fn everything() -> String {
    sse([
        parts(json!([{"text": "Hm.", "thought": true}, {"text": "Hé"}])),
        parts(json!([{"text": "llo"}, {"text": "", "thoughtSignature": "first"}, {"text": "!"}])),
        parts(
            json!([{"functionCall": {"id": "a", "name": "bash", "args": {"n": 1}}, "thoughtSignature": "second"}]),
        ),
        parts(
            json!([{"functionCall": {"id": "b", "name": "bash"}}, {"text": "", "thoughtSignature": "third"}]),
        ),
        end("STOP"),
    ])
}

#[test]
fn each_signature_goes_back_on_the_part_that_bore_it() {
    let decoded = decode(Gemini, &everything());
    assert_eq!(decoded.meanings()[..2], [Meaning::Reasoning("Hm.".into()), Meaning::Text("Héllo!".into())]);
    assert_eq!(decoded.finish, Some(Finish::Stopped(Stop::ToolCalls)));
    let tokens = decoded.tokens();
    assert_eq!([tokens.input, tokens.cache_read, tokens.output, tokens.reasoning], [30, 20, 7, 9]);
    let body = body(FLASH, Gemini, &decoded.replay());
    assert_eq!(
        body["contents"][1]["parts"],
        json!([
            {"text": "Héllo"},
            {"text": "", "thoughtSignature": "first"},
            {"text": "!"},
            {"functionCall": {"id": "a", "name": "bash", "args": {"n": 1}}, "thoughtSignature": "second"},
            {"functionCall": {"id": "b", "name": "bash"}},
            {"text": "", "thoughtSignature": "third"},
        ])
    );
    assert_eq!(body["contents"][3], json!({"role": "user", "parts": [{"text": "Go on"}]}));
}

#[test]
fn another_models_call_gets_the_stand_in_for_a_signature() {
    let call = call("toolu_1", "bash", json!({}));
    let response = Message::Assistant(vec![Output::Call { id: "toolu_1".into(), call: &call, native: None }]);
    let body = body(FLASH, Gemini, &[user("Hi"), response, Message::User(vec![result("toolu_1")])]);
    assert_eq!(body["contents"][1]["parts"][0]["thoughtSignature"], "skip_thought_signature_validator");
    let result = json!({"functionResponse": {"name": "bash", "response": {"output": "ok"}}});
    assert_eq!(body["contents"][2]["parts"], json!([result]));
}

#[test]
fn a_block_and_a_broken_call_are_no_answer() {
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    for stream in [blocked.to_string(), json!([blocked]).to_string(), sse([blocked]), sse([end("SAFETY")])] {
        let finish = decode(Gemini, &stream).finish;
        assert!(matches!(finish, Some(Finish::Discarded(failure)) if failure.message.contains("SAFETY")));
    }
    let broken = decode(Gemini, &sse([end("MALFORMED_FUNCTION_CALL")]));
    assert_eq!(broken.tokens().output, 7);
    assert_eq!(broken.error.unwrap().kind, ErrorKind::RejectedCall);
}

#[test]
fn effort_is_a_level_or_a_budget() {
    let config = |name: &str| {
        let (model, messages) = (model(name), [user("Hi")]);
        let request =
            Request { variant: Some("low"), top_p: Some(0.5), ..Request::new(&model, "", &messages) };
        encode(request, Gemini).0["generationConfig"].clone()
    };
    let thinking = json!({"thinkingLevel": "low", "includeThoughts": true});
    assert_eq!(config(FLASH), json!({"maxOutputTokens": 32000, "topP": 0.5, "thinkingConfig": thinking}));
    assert_eq!(config("google/gemini-2.5-flash")["thinkingConfig"]["thinkingBudget"], 1024);
}
