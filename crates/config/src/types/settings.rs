//! The sections that need no resolving beyond their defaults.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compaction {
    /// Whether to compact when the context is nearly full.
    pub auto: bool,
    /// Tokens to keep free.
    pub reserved: Option<u64>,
    /// Recent turns to keep verbatim.
    pub tail_turns: Option<u32>,
    /// Recent tokens to keep verbatim.
    pub preserve_recent_tokens: Option<u64>,
}

impl Default for Compaction {
    fn default() -> Self {
        Self { auto: true, reserved: None, tail_turns: None, preserve_recent_tokens: None }
    }
}

/// How much of a tool's output the model sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ToolOutput {
    pub max_lines: usize,
    pub max_bytes: usize,
}

impl Default for ToolOutput {
    fn default() -> Self {
        Self { max_lines: 2000, max_bytes: 51_200 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Server {
    pub port: Option<u16>,
    pub hostname: Option<String>,
    /// Origins whose pages may call the API.
    pub cors: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Experimental {
    /// Whether the turn goes on after the user rejects a tool call.
    pub continue_loop_on_deny: bool,
    /// Tools that subagents do not get.
    pub primary_tools: Vec<String>,
    /// Milliseconds for an MCP server that sets no `timeout`.
    pub mcp_timeout: Option<u64>,
}
