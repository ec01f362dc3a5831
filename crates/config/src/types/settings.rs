//! The sections that need no resolving beyond their defaults.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::scalar::{filled, milliseconds};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compaction {
    /// Whether to compact when the context is nearly full.
    pub auto: bool,
    /// Tokens to keep free.
    pub reserved: Option<u64>,
    /// The percentage of the window to keep free, in place of `reserved`.
    #[schemars(range(max = 99))]
    pub reserved_percent: Option<u8>,
    /// Recent turns to keep verbatim.
    pub tail_turns: Option<u32>,
    /// Recent tokens to keep verbatim.
    pub preserve_recent_tokens: Option<u64>,
}

impl Compaction {
    /// The tokens to keep free in a window of this size, if config says.
    pub fn reserved_in(&self, window: u64) -> Option<u64> {
        match self.reserved_percent {
            Some(percent) => Some(window.saturating_mul(percent.min(99).into()) / 100),
            None => self.reserved,
        }
    }
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            auto: true,
            reserved: None,
            reserved_percent: None,
            tail_turns: None,
            preserve_recent_tokens: None,
        }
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

/// How counsel decides that a turn's work is done.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct VerifySettings {
    /// A shell command that exits 0 when the work is right.
    #[serde(deserialize_with = "filled")]
    pub check: Option<String>,
    /// Whether the advisor reviews the work once the check passes.
    pub review: bool,
    /// Whether the advisor's model does the work when the rounds run out.
    pub takeover: bool,
    /// How often a model is sent back to its work.
    #[serde(deserialize_with = "rounds")]
    #[schemars(range(max = VerifySettings::MAX_ROUNDS))]
    pub rounds: u32,
    /// Milliseconds for one check.
    #[serde(deserialize_with = "milliseconds")]
    #[schemars(with = "u64", range(min = 1), extend("default" = 600_000))]
    pub timeout: Duration,
}

impl VerifySettings {
    pub const MAX_ROUNDS: u32 = 10;
}

impl Default for VerifySettings {
    fn default() -> Self {
        Self { check: None, review: false, takeover: false, rounds: 3, timeout: Duration::from_secs(600) }
    }
}

fn rounds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let most = VerifySettings::MAX_ROUNDS;
    match u32::deserialize(deserializer) {
        Ok(rounds) if rounds <= most => Ok(rounds),
        _ => Err(D::Error::custom(format!("expected a whole number from 0 to {most}"))),
    }
}

/// What confined commands may do besides the usual. The paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SandboxSettings {
    pub network: bool,
    /// More places that they may write.
    pub write: Vec<PathBuf>,
    /// Places that they cannot read.
    pub hide: Vec<PathBuf>,
    /// Folders that they can read although these lie in a hidden one. Only a trial has any.
    pub read: Vec<PathBuf>,
    /// The user's package caches are not written, as in a trial.
    pub own_caches: bool,
}
