//! What `counsel advisor install` puts into another agent's settings. counsel reads those settings too, and must not
//! start itself.

/// The name of the MCP server.
pub const SERVER: &str = "counsel";
/// The arguments that start it.
pub const SERVE: [&str; 2] = ["advisor", "serve"];
/// How the command of each hook ends.
pub const HOOK: &str = " advisor hook";

/// Whichever copy of counsel it starts.
pub fn is_our_hook(hook: &serde_json::Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.trim_end().ends_with(HOOK))
}
