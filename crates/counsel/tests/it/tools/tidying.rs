//! Snapshots do not pile up.

use super::*;

fn kilobytes(app: &App) -> u64 {
    let listed = app.sh(&format!("du -sk '{}'", app.data().join("snapshots").display()));
    listed.split_whitespace().next().expect("a line").parse().expect("a size")
}

#[test]
fn snapshots_are_packed_after_a_turn_stay_good_for_a_fork_and_go_with_the_last_session() {
    let app = app!();
    app.sh("head -c 3000000 /dev/urandom | base64 > large.txt");
    let original = app.read("large.txt");
    app.script(SONNET, (0..8).map(|line| bash(format!("echo {line} >> large.txt"))));
    told(&app, bash("true"));
    assert!(kilobytes(&app) < 8_000, "{} KB", kilobytes(&app));

    let server = crate::http::client::Server::start(&app);
    let session = format!("/session/{}", app.session());
    let fork = crate::http::client::path_of(&server.post(&format!("{session}/fork"), json!({})));
    server.send(&format!("DELETE {session}"), Value::Null).ok();
    let first = server.get(&format!("{fork}/message"))[0]["info"]["id"].take();
    server.post(&format!("{fork}/revert"), json!({ "messageID": first }));
    assert!(app.read("large.txt") == original);

    app.counsel(["session", "delete", &app.session()]).ok();
    assert!(kilobytes(&app) < 100, "{} KB", kilobytes(&app));
}
