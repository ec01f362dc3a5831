//! The client against a server that misbehaves.

use std::time::Duration;

use counsel_provider::{Client, Credential, Endpoint, ErrorKind, Event, Host, Timeouts};
use counsel_session::Protocol;

use crate::messages::hello;
use crate::server::*;

const BRIEF: Option<Duration> = Some(Duration::from_millis(50));
const PATIENT: Timeouts = Timeouts { header: None, chunk: None, content: None, total: None };

fn unfinished() -> String {
    hello().split_inclusive("\n\n").take(4).collect()
}

#[tokio::test]
async fn each_protocol_has_its_path_and_its_way_to_send_the_key() {
    let cases = [
        (Protocol::Messages, Credential::Key(KEY.into()), "/v1/messages?v=1 ", "x-api-key: "),
        (Protocol::Messages, Credential::Bearer(KEY.into()), "/v1/messages?v=1 ", "authorization: Bearer "),
        (Protocol::Chat, Credential::Key(KEY.into()), "/v1/chat/completions?v=1 ", "authorization: Bearer "),
        (Protocol::Responses, Credential::Key(KEY.into()), "/v1/responses?v=1 ", "authorization: Bearer "),
    ];
    for (protocol, credential, path, header) in cases {
        let server = Server::start([whole(200, "", "")]).await;
        let headers = vec![("anthropic-beta".into(), "theirs".into()), ("user-agent".into(), "mine".into())];
        let mut endpoint = Endpoint { protocol, ..server.endpoint() };
        endpoint.host = Host { credential: Some(credential), headers, ..endpoint.host };
        endpoint.host.base_url.set_query(Some("v=1"));
        open(&Client::new(), &endpoint).await.unwrap();
        let head = &server.requests()[0].1;
        for wanted in [path, &format!("{header}{KEY}"), "anthropic-beta: ours,theirs", "user-agent: mine"] {
            assert!(head.contains(wanted), "{wanted} in {head}");
        }
        assert_eq!(head.matches(KEY).count(), 1);
    }
}

#[tokio::test]
async fn a_connection_serves_many_requests() {
    let server = Server::start(vec![whole(200, "", &hello()); 10]).await;
    let client = Client::new();
    for _ in 0..10 {
        assert!(matches!(ask(&client, &server.endpoint()).await.0.last(), Some(Event::End { .. })));
    }
    assert!(server.requests().iter().all(|(connection, _)| *connection < 5));
}

#[tokio::test]
async fn the_end_event_is_the_end_even_if_the_server_keeps_the_response_open() {
    let server = Server::start([vec![begun(&hello())]]).await;
    assert_eq!(ask(&Client::new(), &server.endpoint()).await.1, None);
}

#[tokio::test]
async fn what_came_before_an_error_is_delivered() {
    let overloaded = r#"data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}"#;
    for rest in [format!("{overloaded}\n\n"), String::new()] {
        let server = Server::start([vec![begun(&(unfinished() + &rest)), Act::Close]]).await;
        let (events, error) = ask(&Client::new(), &server.endpoint()).await;
        assert!(matches!(events.last(), Some(Event::Delta { text, .. }) if text.ends_with("lo")));
        assert!(error.is_some_and(|error| error.is_retryable() && error.may_have_billed));
    }
}

#[tokio::test]
async fn each_timeout_names_its_option() {
    let cases = [
        (vec![], Timeouts { header: BRIEF, ..PATIENT }, "options.headerTimeout"),
        (vec![begun(&unfinished())], Timeouts { chunk: BRIEF, ..PATIENT }, "options.chunkTimeout"),
        (vec![begun(&unfinished())], Timeouts { total: BRIEF, ..PATIENT }, "options.timeout"),
    ];
    for (acts, timeouts, option) in cases {
        let server = Server::start([acts]).await;
        let error = failure(&Endpoint { timeouts, ..server.endpoint() }).await;
        assert!(error.message.contains(option) && error.is_retryable() && error.may_have_billed, "{error:?}");
    }
}

#[tokio::test]
async fn pings_keep_a_quiet_stream_alive() {
    let ping = [Act::Send(": ping\n\n".into()), Act::Wait(Duration::from_millis(50))];
    let pings = std::iter::repeat_n(ping, 50).flatten();
    let server =
        Server::start([[begun("")].into_iter().chain(pings).chain([Act::Send(hello())]).collect()]).await;
    let timeouts = Timeouts { chunk: Some(Duration::from_secs(2)), ..PATIENT };
    assert_eq!(ask(&Client::new(), &Endpoint { timeouts, ..server.endpoint() }).await.1, None);
}

#[tokio::test]
async fn pings_alone_do_not_keep_it_alive_for_ever() {
    let ping = [Act::Send("data: {\"type\":\"ping\"}\n\n".into()), Act::Wait(Duration::from_millis(10))];
    let pings = std::iter::repeat_n(ping, 6000).flatten();
    let server = Server::start([[begun(&unfinished())].into_iter().chain(pings).collect()]).await;
    let error =
        failure(&Endpoint { timeouts: Timeouts { content: BRIEF, ..PATIENT }, ..server.endpoint() }).await;
    assert!(
        error.message.contains("nothing but pings") && error.may_have_billed && !error.is_retryable(),
        "{error:?}"
    );
}

#[tokio::test]
async fn dropping_the_stream_hangs_up() {
    let server = Server::start([vec![begun(&unfinished())]]).await;
    let client = Client::new();
    let mut stream = open(&client, &server.endpoint()).await.unwrap();
    stream.next().await.unwrap();
    drop(stream);
    tokio::time::timeout(Duration::from_secs(60), server.seen.hung_up.notified()).await.unwrap();
}

#[tokio::test]
async fn a_redirect_is_followed_within_its_origin_only() {
    let elsewhere = Server::start([]).await;
    let away = whole(307, &format!("location: {}\r\n", elsewhere.url), "");
    let server = Server::start([whole(308, "location: /v2/messages\r\n", ""), away]).await;
    let error = failure(&server.endpoint()).await;
    assert!(error.message.contains(elsewhere.url.as_str()) && !error.is_retryable());
    assert!(server.requests()[1].1.starts_with("POST /v2/messages"));
    assert_eq!(elsewhere.requests(), []);
}

#[tokio::test]
async fn a_refused_connection_is_retried_and_cost_nothing() {
    // Bound and not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let error = failure(&Endpoint::new("acme", Protocol::Chat, url.parse().unwrap())).await;
    assert!(error.is_retryable() && !error.may_have_billed && error.message.contains(&url), "{error:?}");
}

#[tokio::test]
async fn a_key_cannot_add_a_header() {
    let server = Server::start([]).await;
    let mut endpoint = server.endpoint();
    endpoint.host.credential = Some(Credential::Key("first\r\nx-second: line".into()));
    let error = failure(&endpoint).await;
    assert!(error.kind == ErrorKind::Other && !error.message.contains("first"));
    assert_eq!(server.requests(), []);
}
