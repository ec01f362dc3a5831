//! The requests that the real services refuse with HTTP 400.
//!
//! Each function takes a request body and returns the refusals that it earns, so a valid request gives none.

mod claude;
mod converse;
mod gemini;
mod messages;
mod openai;
mod signature;

use std::collections::HashSet;

use serde_json::{Value, json};

pub use converse::converse;
pub use gemini::gemini;
pub use messages::{ADVISOR_BETA, Endpoint, messages};
pub(crate) use messages::{advisor_tool, pending_calls};
pub use openai::{chat, responses};
pub use signature::sign;

use crate::json::{list, text, unmarked};

#[derive(Default)]
struct Refusals(Vec<String>);

impl Refusals {
    fn when(&mut self, broken: bool, message: impl ToString) {
        if broken {
            self.0.push(message.to_string());
        }
    }

    fn check_tool_names<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        let mut seen = HashSet::new();
        for name in names {
            self.when(
                !is_identifier(name) || name.len() > 64,
                format_args!("tool name {name:?} should match pattern '^[a-zA-Z0-9_-]{{1,64}}$'"),
            );
            self.when(!seen.insert(name), format_args!("Tool names must be unique: {name}"));
        }
    }
}

fn is_identifier(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// Content as blocks without cache marks.
pub(crate) fn content(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({ "type": "text", "text": text })],
        blocks => list(blocks).iter().map(unmarked).collect(),
    }
}

/// Every block with its role. Message boundaries are left out, since the API joins neighbours of one role.
pub(crate) fn blocks(body: &Value) -> Vec<(&str, Value)> {
    let per_message = list(&body["messages"]).iter().map(|m| (text(&m["role"]), content(&m["content"])));
    per_message.flat_map(|(role, blocks)| blocks.into_iter().map(move |block| (role, block))).collect()
}
