//! One piece of a model's response.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// What we understood of a block, beside what the provider sent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    pub meaning: Meaning,
    /// Goes back untouched to the provider that it came from, and nowhere else. It may hold signatures and
    /// encrypted advice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Box<RawValue>>,
}

impl Block {
    /// A block that no provider sent: imported, or made by counsel.
    pub fn plain(meaning: Meaning) -> Self {
        Self { meaning, native: None }
    }
}

/// Leaves out the provider's JSON, so that no diagnostic can leak it.
impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("meaning", &self.meaning).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Text(String),
    /// The readable part of the model's thinking, which may be empty.
    Reasoning(String),
    ToolCall(ToolCall),
    /// A call of the native advisor, which the provider runs.
    AdvisorCall {
        id: String,
    },
    Advice {
        id: String,
        advice: Advice,
    },
    /// A call of any other tool that the provider runs. Like the advisor's, it is valid only with its result.
    ServerCall {
        id: String,
    },
    ServerResult {
        id: String,
    },
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// Always an object; empty when `malformed` is set.
    pub input: Value,
    /// The arguments as they came, when they were not a JSON object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub malformed: Option<String>,
}

/// The native advisor's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    Readable(String),
    /// Only the provider can read it; the ciphertext is in the block's native JSON.
    Encrypted,
    /// The provider's error code.
    Error(String),
}

/// An image or a PDF, from the user or from a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub mime: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filename: Option<String>,
    /// The content in standard base64.
    pub data: String,
}
