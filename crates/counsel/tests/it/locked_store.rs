//! While another program holds the store's write lock, only the requests that write wait for it.

use counsel_testkit::*;
use rusqlite::Connection;

use crate::acp::editor::Editor;
use crate::http::client::Server;

/// More than the runtime has threads.
const WRITERS: usize = 6;

fn lock_store(app: &App) -> Connection {
    let other = Connection::open(app.data().join("counsel.db")).expect("the store opens");
    other.execute_batch("BEGIN IMMEDIATE").expect("the lock is free");
    other
}

/// A writer that held up the other requests would have given up on the lock before it was released.
#[test]
fn other_routes_answer() {
    let app = app!();
    let command = app.command(["serve", "--port", "0"]).env("OPENCODE_SERVER_PASSWORD", "test");
    let server = Server::launch(command.env("TOKIO_WORKER_THREADS", "2"));
    server.session();
    let other = lock_store(&app);

    let writers: Vec<_> = (0..WRITERS).map(|_| server.open("POST /session", &[], "")).collect();
    for _ in 0..10 {
        assert_eq!(server.get("/global/health")["healthy"], true);
        assert_eq!(server.get("/session/status"), json!({}));
    }
    drop(other);

    for writer in writers {
        writer.finish().ok();
    }
}

#[test]
fn the_editor_gets_its_other_answers() {
    let app = app!();
    let mut editor = Editor::start(&app);
    let other = lock_store(&app);

    let writer = editor.send("session/new", json!({ "cwd": app.project, "mcpServers": [] }));
    let answer = editor.call("authenticate", json!({ "methodId": "api-key" }));
    drop(other);

    assert_eq!(answer["result"], json!({}));
    assert!(editor.response(writer)["result"]["sessionId"].is_string());
}
