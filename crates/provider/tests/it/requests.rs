//! Tools, media and cache marks in a request.

use counsel_provider::{Cache, Request};
use counsel_session::Protocol::{Chat, Messages, Responses};
use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{Attachment, NativeAdvisor};
use serde_json::{Value, json};

use crate::support::*;

const SONNET: &str = "anthropic/claude-sonnet-4-6";

/// The message and block of each mark.
fn marks(body: &Value) -> Vec<(usize, usize)> {
    let messages = body["messages"].as_array().unwrap().iter().enumerate();
    let marked = messages.flat_map(|(index, message)| {
        let blocks = message["content"].as_array().into_iter().flatten().enumerate();
        blocks.filter(|(_, block)| block.get("cache_control").is_some()).map(move |(place, _)| (index, place))
    });
    marked.collect()
}

#[test]
fn the_end_of_the_request_before_stays_marked_however_much_a_step_adds() {
    let calls: Vec<_> = (0..30).map(|n| call(&format!("call_{n}"), "bash", json!({}))).collect();
    let outputs = calls.iter().map(|call| Output::Call { id: (&call.id).into(), call, native: None });
    let results = calls.iter().map(|call| result(&call.id));
    let messages = [user("Hi"), Message::Assistant(outputs.collect()), Message::User(results.collect())];
    let direct = body(SONNET, Messages, &messages);
    assert_eq!(marks(&direct), [(0, 0), (2, 29)]);
    assert_eq!(direct["system"][0]["cache_control"], json!({"type": "ephemeral"}));
    assert_eq!(
        marks(&body("openrouter/anthropic/claude-sonnet-4.6", Chat, &messages)),
        [(0, 0), (1, 0), (32, 0)]
    );
    assert_eq!(marks(&body("openrouter/openai/gpt-5.5", Chat, &messages)), []);
}

#[test]
fn a_transcript_is_marked_before_its_question_and_far_enough_back() {
    let transcript = |length| [Message::User(vec![Input::Text("Words".into()); length])];
    assert_eq!(marks(&body(SONNET, Messages, &transcript(5))), [(0, 3), (0, 4)]);
    assert_eq!(marks(&body(SONNET, Messages, &transcript(60))), [(0, 18), (0, 38), (0, 58), (0, 59)]);
    assert_eq!(body("local/small", Chat, &transcript(2))["messages"][1]["content"], "Words\n\nWords");
}

#[test]
fn the_cache_can_be_long_or_off() {
    let (model, messages) = (model(SONNET), [user("Hi")]);
    let with = |cache| encode(Request { cache, ..Request::new(&model, "Work.", &messages) }, Messages).0;
    assert_eq!(with(Cache::OneHour)["messages"][0]["content"][0]["cache_control"]["ttl"], "1h");
    assert!(!with(Cache::Off).to_string().contains("cache_control"));
}

#[test]
fn the_advisor_beta_is_asked_for_only_when_it_is_needed() {
    let (model, messages) = (model(SONNET), [user("Hi")]);
    let plain = Request { advice_blocks: true, ..Request::new(&model, "", &messages) };
    assert!(plain.encode(&endpoint("anthropic", Messages)).betas.is_empty());
    let advisor = NativeAdvisor {
        model: "claude-opus-4-6".into(),
        max_uses: 2,
        max_tokens: 2048,
        caching: Some("1h".into()),
    };
    let expected = json!([{
        "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-4-6", "max_uses": 2, "max_tokens": 2048,
        "caching": {"type": "ephemeral", "ttl": "1h"},
    }]);
    assert_eq!(encode(Request { native_advisor: Some(&advisor), ..plain }, Messages).0["tools"], expected);
}

#[test]
fn media_reaches_a_model_that_takes_it_and_is_named_to_any_other() {
    let file = |mime: &str, data: &str| Attachment {
        mime: mime.into(),
        filename: Some("it".into()),
        data: data.into(),
    };
    let (files, pdf) =
        ([file("image/png", "UE5H"), file("image/tiff", "VElG")], file("application/pdf", "UERG"));
    let read = call("a", "read", json!({}));
    let attached = Input::Result {
        id: "a".into(),
        name: "read",
        text: "ok".into(),
        is_error: false,
        attachments: &files,
    };
    let messages = [
        Message::User(vec![Input::Media(&pdf)]),
        Message::Assistant(vec![Output::Call { id: "a".into(), call: &read, native: None }]),
        Message::User(vec![attached]),
    ];
    for (name, protocol) in [(SONNET, Messages), ("openai/gpt-5.5", Chat), ("openai/gpt-5.5", Responses)] {
        let able = body(name, protocol, &messages).to_string();
        assert!(
            able.contains("UE5H") && able.contains("UERG") && able.contains("it (image/tiff) is left out")
        );
        let unable = body("local/small", protocol, &messages).to_string();
        assert!(
            !unable.contains("UE5H")
                && !unable.contains("UERG")
                && unable.contains("it (image/png) is left out")
        );
    }
}

#[test]
fn a_call_with_a_name_that_providers_refuse_goes_back_under_one_that_they_take() {
    for (given, sent) in [("container.exec", "container_exec"), ("", "unnamed")] {
        let odd = call("a", given, json!({}));
        let response = Message::Assistant(vec![Output::Call { id: "a".into(), call: &odd, native: None }]);
        let messages = [user("Hi"), response, Message::User(vec![result("a")])];
        for protocol in [Messages, Chat, Responses] {
            assert!(
                body("local/small", protocol, &messages).to_string().contains(&format!(r#""name":"{sent}""#))
            );
        }
    }
}

#[test]
fn the_responses_around_a_pause_are_one_chat_message() {
    let says =
        |text: &'static str| Message::Assistant(vec![Output::Text { text: text.into(), native: None }]);
    let body = body("local/small", Chat, &[user("Hi"), says("One"), says("Two"), user("So?")]);
    assert_eq!(body["messages"][2], json!({"role": "assistant", "content": "One\n\nTwo"}));
}
