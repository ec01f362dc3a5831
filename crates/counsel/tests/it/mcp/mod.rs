//! What MCP servers offer besides tools, and how the user manages them.

mod commands;
mod conformance;
mod offers;
mod search;

use counsel_testkit::*;

use crate::http::client::Server;
use crate::tools::{stopped, told};

pub const SERVER: &str = include_str!("server.sh");

/// With the server as `rail`.
pub fn with_server(tools: usize) -> App {
    let app = app!();
    let environment = json!({ "TOOLS": tools.to_string(), "PID": app.temporary().join("pid") });
    let server = json!({ "type": "local", "command": ["sh", "-c", SERVER], "environment": environment });
    app.configure_user(json!({ "mcp": { "rail": server } }));
    app
}

/// Waits for the server's only question, and returns it.
fn question(server: &Server) -> Value {
    wait_until("a question waits", || server.get("/question") != json!([]));
    server.get("/question")[0].take()
}

fn answer(server: &Server, question: &Value, answers: Value) {
    server.post(
        &format!("/question/{}/reply", question["id"].as_str().expect("an id")),
        json!({ "answers": answers }),
    );
}
