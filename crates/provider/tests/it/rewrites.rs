//! Refusals that the client answers by itself, and remembers.

use counsel_provider::{Client, Endpoint, Error, ErrorKind, Memory, Request};
use counsel_session::Protocol;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::*;
use crate::support::*;

fn refuses(status: u16, error: Value) -> Vec<Act> {
    whole(status, "", &json!({ "error": error }).to_string())
}

fn over_allowance(requested: u64) -> Vec<Act> {
    let message =
        format!("Too large on tokens per minute (TPM): Limit 8000, Requested {requested}, please reduce it.");
    refuses(413, json!({"message": message, "code": "rate_limit_exceeded"}))
}

/// Each time with a new client, as a new process would.
async fn send(
    server: &Server,
    cache: &TempDir,
    name: &str,
    protocol: Protocol,
    text: &str,
) -> Result<Vec<String>, Error> {
    let endpoint =
        Endpoint { protocol, memory: Memory::new(cache.path(), &server.url, name), ..server.endpoint() };
    let request =
        Request { tools: &[tool("bash")], ..Request::new(&model(name), "", &[user(text)]) }.encode(&endpoint);
    Ok(Client::new().open(&endpoint, &request).await?.notices)
}

#[tokio::test]
async fn what_a_route_refuses_is_left_out_from_then_on() {
    let cases = [
        (
            "openai/gpt-5.5",
            Protocol::Responses,
            "/reasoning/summary",
            json!({"param": "reasoning.summary", "code": "unsupported_value"}),
        ),
        (
            "acme/one",
            Protocol::Chat,
            "/stream_options",
            json!("Unrecognized request argument: stream_options"),
        ),
        (
            "acme/claude-opus-5",
            Protocol::Messages,
            "/tools/0/eager_input_streaming",
            json!("tools.0.eager_input_streaming: No"),
        ),
    ];
    for (name, protocol, pointer, error) in cases {
        let server = Server::start([refuses(400, error), whole(200, "", ""), whole(200, "", "")]).await;
        let cache = TempDir::new().unwrap();
        assert_eq!(send(&server, &cache, name, protocol, "Hi").await.unwrap().len(), 1);
        assert_eq!(send(&server, &cache, name, protocol, "Hi").await.unwrap().len(), 0);
        let sent: Vec<bool> = server.bodies().iter().map(|body| body.pointer(pointer).is_some()).collect();
        assert_eq!(sent, [true, false, false], "{pointer}");
    }
}

#[tokio::test]
async fn the_cap_gets_what_the_plan_leaves_until_nothing_is_left() {
    let script = [over_allowance(32_100), whole(200, "", ""), whole(200, "", ""), over_allowance(41_000)];
    let (server, cache) = (Server::start(script).await, TempDir::new().unwrap());
    let send =
        async |text: &str| send(&server, &cache, "groq/openai/gpt-oss-120b", Protocol::Chat, text).await;
    send("Hi").await.unwrap();
    send(&"More words. ".repeat(100)).await.unwrap();
    let error = send(&"More words. ".repeat(9000)).await.unwrap_err();
    let caps: Vec<u64> = server.bodies().iter().map(|body| body["max_tokens"].as_u64().unwrap()).collect();
    assert_eq!(caps[..2], [32_000, 7900]);
    assert!((7000..7800).contains(&caps[2]), "{caps:?}");
    assert!(
        error.kind == ErrorKind::Unavailable && error.message.contains("plan allows 8000 tokens"),
        "{error}"
    );
}

#[tokio::test]
async fn a_rewrite_that_did_not_help_is_tried_once_and_forgotten() {
    let refusal = refuses(400, json!("stream_options is not supported"));
    let (server, cache) = (Server::start(vec![refusal; 2]).await, TempDir::new().unwrap());
    assert!(send(&server, &cache, "acme/one", Protocol::Chat, "Hi").await.is_err());
    assert_eq!((server.bodies().len(), cache.path().read_dir().unwrap().count()), (2, 0));
}
