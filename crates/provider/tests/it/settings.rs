//! Thinking, effort, sampling, caps and options.

use counsel_provider::Request;
use counsel_provider::catalogue::Catalogue;
use counsel_session::Protocol::{self, Chat, Messages, Responses};
use serde_json::{Value, json};

use crate::support::*;

fn sent(
    name: &str,
    protocol: Protocol,
    change: impl FnOnce(Request<'_>) -> Request<'_>,
) -> (Value, Vec<String>) {
    encode(change(Request::new(&model(name), "", &[user("Hi")])), protocol)
}

fn with_options(name: &str, protocol: Protocol, options: Value) -> (Value, Vec<String>) {
    encode(
        Request { options: options.as_object(), ..Request::new(&model(name), "", &[user("Hi")]) },
        protocol,
    )
}

#[test]
fn every_claude_model_accepts_every_variant_with_any_cap_and_sampling() {
    let messages = [user("Hi")];
    for id in Catalogue::default().models("anthropic").keys() {
        let model = model(&format!("anthropic/{id}"));
        assert!(model.variants.contains_key("high"), "{id}");
        for variant in model.variants.keys().map(|name| Some(name.as_str())).chain([None]) {
            for (max_output, thinking_off) in
                [(None, false), (Some(1024), false), (Some(2048), false), (None, true)]
            {
                let plain = Request {
                    temperature: Some(0.2),
                    top_p: Some(0.9),
                    ..Request::new(&model, "", &messages)
                };
                let (body, _) = encode(Request { variant, max_output, thinking_off, ..plain }, Messages);
                assert!(max_output.is_none_or(|cap| body["max_tokens"] == cap));
            }
        }
    }
}

#[test]
fn thinking_takes_the_form_that_the_model_knows() {
    let thinking = |id: &str, variant: Option<&'static str>, thinking_off| {
        let (body, _) =
            sent(&format!("anthropic/claude-{id}"), Messages, |it| Request { variant, thinking_off, ..it });
        json!([body["thinking"], body["output_config"]["effort"]])
    };
    let summarized = json!({"type": "adaptive", "display": "summarized"});
    assert_eq!(thinking("sonnet-4-6", None, false), json!([null, null]));
    assert_eq!(thinking("sonnet-4-6", Some("max"), false), json!([{"type": "adaptive"}, "max"]));
    assert_eq!(
        thinking("haiku-4-5", Some("high"), false),
        json!([{"type": "enabled", "budget_tokens": 16000}, null])
    );
    assert_eq!(thinking("opus-5-5", None, false), json!([summarized, null]));
    assert_eq!(thinking("opus-5-5", Some("max"), true), json!([summarized, "low"]));
    assert_eq!(thinking("haiku-5-5", Some("max"), true), json!([{"type": "disabled"}, null]));
}

#[test]
fn a_thinking_budget_from_config_is_kept_or_adapted() {
    let options = json!({"thinking": {"type": "enabled", "budgetTokens": 40_000}});
    let (old, _) = with_options("anthropic/claude-haiku-4-5", Messages, options.clone());
    assert_eq!((&old["thinking"]["budget_tokens"], &old["max_tokens"]), (&json!(40_000), &json!(44_096)));
    assert_eq!(
        with_options("anthropic/claude-opus-4-8", Messages, options).0["thinking"]["type"],
        "adaptive"
    );
}

#[test]
fn effort_goes_under_each_vendors_name() {
    let effort = |name, protocol, level| sent(name, protocol, |it| Request { variant: Some(level), ..it }).0;
    assert_eq!(
        effort("openai/gpt-5.5", Responses, "high")["reasoning"],
        json!({"effort": "high", "summary": "auto"})
    );
    assert_eq!(effort("xai/grok-4.7", Chat, "low")["reasoning_effort"], "low");
    assert_eq!(effort("openrouter/openai/gpt-5.5", Chat, "low")["reasoning"], json!({"effort": "low"}));
    assert_eq!(effort("deepseek/deepseek-flash", Chat, "none")["thinking"], json!({"type": "disabled"}));
}

#[test]
fn what_is_left_out_is_named() {
    let (body, notices) = sent("openai/gpt-5.5", Responses, |it| Request {
        variant: Some("wild"),
        temperature: Some(0.1),
        ..it
    });
    assert_eq!(body.get("temperature"), None);
    assert!(notices[0].contains("\"wild\" (none, low") && notices[1].contains("temperature"), "{notices:?}");
    let (body, notices) =
        with_options("anthropic/claude-opus-5", Messages, json!({"colour": 1, "body": {"speed": "fast"}}));
    assert_eq!((body.get("colour"), &body["speed"]), (None, &json!("fast")));
    assert!(notices[0].contains("colour"));
}

#[test]
fn a_compatible_server_gets_unknown_options_but_none_replaces_the_conversation() {
    let (body, notices) =
        with_options("local/small", Chat, json!({"top_k": 20, "messages": [], "stream": false}));
    assert_eq!((&body["top_k"], &body["stream"], notices.len()), (&json!(20), &json!(true), 2));
}

#[test]
fn a_cap_that_might_not_fit_the_window_is_left_to_the_server() {
    let mut model = model("vllm/small");
    (model.limits.context, model.limits.output) = (Some(8192), Some(4096));
    let cap = |prompt: &str, max_output| {
        encode(Request { max_output, ..Request::new(&model, "", &[user(prompt)]) }, Chat).0["max_tokens"]
            .as_u64()
    };
    let long = "word ".repeat(4000);
    assert_eq!([cap("Hi", None), cap(&long, None), cap(&long, Some(9000))], [Some(4096), None, Some(4096)]);
    assert_eq!(sent("openai/gpt-4.1", Chat, |it| it).0["max_completion_tokens"], 32_000);
}

#[test]
fn a_protocol_without_pings_gets_longer_before_silence_is_a_stall() {
    let patience = |protocol| endpoint("any", protocol).timeouts.chunk.unwrap().as_secs();
    assert_eq!([Messages, Chat, Responses].map(patience), [90, 300, 300]);
}
