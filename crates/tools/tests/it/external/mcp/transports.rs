//! The older HTTP+SSE transport, and remote servers that forget a session.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::stream;
use tokio::sync::mpsc;

use super::*;

/// Its stream names `endpoint`, and ends at a call with `exit`.
async fn over_sse(server: &Scripted, endpoint: String) -> ServerConfig {
    let listener = Arc::new(Mutex::new(None));
    let (server, current) = (server.clone(), listener.clone());
    let open = async move || {
        let (sender, receiver) = mpsc::unbounded_channel();
        sender.send(Event::default().event("endpoint").data(&endpoint)).unwrap();
        sender.send(Event::default().event("ping").data("not JSON")).unwrap();
        *listener.lock().unwrap() = Some(sender);
        Sse::new(stream::unfold(receiver, async |mut events| {
            Some((Ok::<_, Infallible>(events.recv().await?), events))
        }))
    };
    let take = async move |headers: HeaderMap, Json(message): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer right");
        let mut current = current.lock().unwrap();
        if let Some(reply) = server.answer(&message) {
            current.as_ref().unwrap().send(Event::default().data(reply.to_string())).unwrap();
        } else if message["params"]["arguments"]["exit"] == true {
            *current = None;
        }
        (StatusCode::ACCEPTED, "Accepted")
    };
    remote(
        "old",
        serve(Router::new().route("/sse", get(open)).route("/messages", post(take))).await + "/sse",
        "right",
    )
}

#[tokio::test]
async fn a_server_of_the_older_transport_is_found_and_reconnected() {
    let server = Scripted::new([tool("t")]);
    let started = Started::settled(vec![over_sse(&server, "/messages?session=1".to_owned()).await]).await;

    assert_eq!(started.call("old_t", says("one")).await.unwrap().text, "one");
    started.call("old_t", json!({ "exit": true })).await.unwrap_err();
    assert_eq!(started.call("old_t", says("two")).await.unwrap().text, "two");
    assert_eq!(server.received("tools/call").len(), 3);
}

#[tokio::test]
async fn its_messages_and_headers_go_to_no_other_origin() {
    let other = Scripted::new([tool("t")]);
    let Transport::Remote { url, .. } = other.remote("other", "right").await.transport else {
        panic!("not remote")
    };
    let started = Started::settled(vec![over_sse(&Scripted::new([]), url).await]).await;

    assert!(started.noticed("another host"));
    assert!(other.received("initialize").is_empty());
}

#[tokio::test]
async fn a_server_that_has_forgotten_the_session_is_greeted_again() {
    let server = Scripted::new([tool("t")]);
    let knows_us = Arc::new(AtomicBool::new(false));
    let (answering, known) = (server.clone(), knows_us.clone());
    let handle = async move |Json(message): Json<Value>| {
        known.fetch_or(message["method"] == "initialize", Ordering::SeqCst);
        if !known.load(Ordering::SeqCst) {
            let error = json!({ "code": -32000, "message": "Bad Request: No valid session ID provided" });
            let reply = json!({ "jsonrpc": "2.0", "id": message["id"], "error": error });
            return (StatusCode::BAD_REQUEST, Json(reply)).into_response();
        }
        answering
            .answer(&message)
            .map_or(StatusCode::ACCEPTED.into_response(), |reply| Json(reply).into_response())
    };
    let started =
        Started::settled(vec![remote("s", serve(Router::new().route("/", post(handle))).await, "")]).await;

    knows_us.store(false, Ordering::SeqCst);
    started.call("s_t", says("lost")).await.unwrap_err();
    assert_eq!(started.call("s_t", says("back")).await.unwrap().text, "back");
}
