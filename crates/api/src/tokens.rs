//! Counts of tokens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Counts that do not overlap: `input` leaves out cached tokens, and `output` leaves out `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tokens {
    /// The sum of the others. A session has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub cache: CacheTokens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CacheTokens {
    pub read: u64,
    pub write: u64,
}

impl From<counsel_session::Tokens> for Tokens {
    fn from(tokens: counsel_session::Tokens) -> Self {
        let write = tokens.cache_write.saturating_add(tokens.cache_write_1h);
        Self {
            total: Some(tokens.total()),
            input: tokens.input,
            output: tokens.output,
            reasoning: tokens.reasoning,
            cache: CacheTokens { read: tokens.cache_read, write },
        }
    }
}
