//! The user's hooks, run by counsel.

mod calls;
mod session;

use counsel_testkit::*;

fn hook(matcher: &str, command: &str) -> Value {
    json!([{ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }])
}

/// A hook that adds its payload to a file in the home.
const LOG: &str = "cat >> ~/payloads";

fn payloads(app: &App) -> Vec<Value> {
    app.read(app.home.join("payloads")).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn answering(event: &str, mut fields: Value) -> String {
    fields["hookEventName"] = event.into();
    format!("echo '{}'", json!({ "hookSpecificOutput": fields }))
}
