//! The event streams.

use counsel_testkit::*;

use super::client::{Server, column, text};

#[test]
fn a_turn_streams_its_text_between_busy_and_idle() {
    let app = app!();
    app.script(SONNET, [says("Hello there, 世界.").in_deltas_of(3)]);
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    server.begin(&server.session(), "Hi");
    events.until("session.idle");

    let seen = json!(events.seen);
    assert_eq!(seen[0]["type"], "server.connected");
    assert_eq!(column(&seen, "/properties/delta").iter().map(text).collect::<String>(), "Hello there, 世界.");
    assert_eq!(column(&seen, "/properties/part/text"), ["Hi", "", "Hello there, 世界."]);
    let statuses = column(&seen, "/properties/status/type");
    assert_eq!((statuses.first(), statuses.last()), (Some(&json!("busy")), Some(&json!("idle"))));
    assert!(column(&seen, "/id").iter().map(text).is_sorted());
}

#[test]
fn a_client_that_comes_back_gets_exactly_what_it_missed() {
    let app = app!();
    app.script(SONNET, [says("Hello.")]);
    let server = Server::start(&app);
    let (mut steady, mut brief) = (server.events("/event", ""), server.events("/event", ""));
    brief.until("server.connected");
    let last = brief.last_id.clone();
    drop(brief);
    server.prompt(&server.session(), "Hi");

    let mut back = server.events("/event", &last);
    assert_eq!(back.until("server.connected")["resumed"], true);
    for events in [&mut steady, &mut back] {
        events.until("session.idle");
        events.seen.retain(|event| !text(&event["type"]).starts_with("server."));
    }
    assert_eq!(back.seen, steady.seen);

    server.stop();
    assert_eq!(Server::start(&app).events("/event", &last).until("server.connected")["resumed"], false);
}

#[test]
fn a_client_that_stops_reading_delays_nobody_and_is_dropped() {
    let app = app!();
    app.script(SONNET, [says("Still here.")]);
    let server = Server::start(&app);
    let mut stuck = server.events("/event", "");
    let session = server.session();
    let bulk = json!({ "metadata": { "bulk": "x".repeat(250_000) } });
    for _ in 0..100 {
        assert_eq!(server.send(&format!("PATCH {session}"), bulk.clone()).status, 200);
    }
    server.prompt(&session, "Hi");

    assert!(stuck.all(|event| event["type"] != "session.idle"), "25 MB were kept for it");
    assert_eq!(server.events("/event", &stuck.last_id).until("server.connected")["resumed"], false);
}

#[test]
fn a_quiet_stream_sends_heartbeats() {
    let app = app!();
    let server = Server::start(&app);
    assert_eq!(server.events("/event", "").until("server.heartbeat"), json!({}));
}
