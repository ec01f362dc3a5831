//! What an HTTP error means, how it reads, and whether to try again.

use std::time::Duration;

use counsel_provider::ErrorKind::{self, *};
use counsel_provider::{Error, retry};
use serde_json::{Value, json};

use crate::server::*;

const SOON: ErrorKind = Transient { retry_after: None };

async fn refusal(status: u16, headers: &str, body: Value) -> Error {
    failure(&Server::start([whole(status, headers, &body.to_string())]).await.endpoint()).await
}

fn says(message: &str) -> Value {
    json!({"error": {"message": message}})
}

#[tokio::test]
async fn each_cause_is_recognised() {
    let spend_limit =
        json!({"error": {"message": "No", "details": {"error_code": "enforced_spend_limit_reached"}}});
    let cases = [
        (529, says("Overloaded"), SOON),
        (429, says("Too many tokens a minute; the maximum context length is not the issue"), SOON),
        (429, json!({"error": {"code": "insufficient_quota"}}), Unavailable),
        (429, spend_limit, Unavailable),
        (500, says("tools param requires --jinja flag"), Other),
        (401, says("invalid x-api-key"), Auth),
        (400, json!([says("API key not valid.")]), Auth),
        (400, says("prompt is too long: 9 tokens > 8 maximum"), ContextOverflow),
        (400, json!({"error": {"type": "exceed_context_size_error"}}), ContextOverflow),
        (
            400,
            json!({"error": {"message": "Upstream", "metadata": {"raw": "prompt is too long"}}}),
            ContextOverflow,
        ),
        (413, json!("Too large"), ContextOverflow),
        (400, says("The request is over the maximum input length of 65536"), ContextOverflow),
        (400, says("Input is too long for requested model."), ContextOverflow),
        (422, says("9000 tokens exceed what this model takes"), ContextOverflow),
        (400, says("max_tokens: 64000 exceeds the allowed number of output tokens"), Other),
        (400, says("Invalid 'input[3].call_id': string too long"), Other),
        (400, says("input image exceeds 5 MB"), RefusedMedia),
        (504, says("context deadline exceeded"), SOON),
        (400, says("File content is not supported here"), RefusedMedia),
        (400, json!({"error": {"code": "tool_use_failed"}}), RejectedCall),
        (429, json!({"error": {"code": "subscription_sharing_usage_limit_exceeded"}}), Unavailable),
        (
            429,
            json!([{"error": {"details": [{}, {"retryDelay": "48s"}]}}]),
            Transient { retry_after: Some(Duration::from_secs(48)) },
        ),
        (400, says("Advisor tool result content could not be processed."), RefusedAdvice),
        (400, says("unexpected `tool_use_id` found in `advisor_tool_result` blocks"), RefusedAdvice),
        (400, says("Invalid `signature` in `thinking` block"), RefusedReasoning),
        (
            400,
            says("Item 'rs_1' of type 'reasoning' was provided without its required following item."),
            RefusedReasoning,
        ),
        (422, says("Input tag 'advisor_20260301' found using 'type' does not match"), AdvisorUnsupported),
        (400, says("\"thinking.type.enabled\" is not supported for this model"), Other),
    ];
    for (status, body, kind) in cases {
        let error = refusal(status, "", body).await;
        assert_eq!((error.kind, error.status, error.may_have_billed), (kind, Some(status), false), "{error}");
    }
}

#[tokio::test]
async fn the_server_decides_whether_and_when_within_bounds() {
    let cases = [
        (429, "retry-after: 7\r\n", Some(7000)),
        (429, "retry-after: 7\r\nretry-after-ms: 10\r\n", Some(10)),
        (503, "retry-after: Sun, 06 Nov 1994 08:49:37 GMT\r\n", Some(0)),
        (503, "retry-after: -1\r\n", Some(500)),
        (429, "retry-after: 3600\r\n", None),
        (503, "x-should-retry: false\r\n", None),
        (400, "x-should-retry: true\r\n", Some(500)),
    ];
    for (status, headers, wait) in cases {
        let error = refusal(status, headers, says("Later")).await;
        assert_eq!(retry::delay(1, &error), wait.map(Duration::from_millis), "{headers}");
    }
    let error = refusal(500, "", says("Oops")).await;
    let waits: Vec<_> =
        (1..).map_while(|attempt| retry::delay(attempt, &error)).map(|it| it.as_millis()).collect();
    assert_eq!(waits, [500, 1000, 2000, 4000, 8000]);
}

#[tokio::test]
async fn a_message_is_one_short_line_with_no_secret_and_a_next_step() {
    let echo = format!("Bad key {KEY}\n\u{1b}[2J in {{'encrypted_content': 'c2VjcmV0IGFkdmljZSBoZXJl'}}");
    assert_eq!(
        refusal(401, "", says(&echo)).await.message,
        "acme answered HTTP 401: Bad key *** [2J in {'encrypted_content': '***'}. Check the key, or set another with \
         `counsel auth login acme`."
    );
    assert!(refusal(500, "", says(&"é ".repeat(500_000))).await.message.len() < 700);
}
