//! Signatures that bind a thinking block to its text and to all that came before it.
//!
//! One has four fields: a serial number, a digest of the text, a digest of the prefix without thinking, and
//! the serial number of the thinking block before it. So thinking may be dropped from the start or the end of
//! a history, but not from its middle.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Refusals, blocks, content};
use crate::json::{list, text, unmarked};
use crate::reply::serial;

struct Prefix {
    digest: Sha256,
    last_thinking: Option<String>,
}

impl Prefix {
    fn of(body: &Value) -> Self {
        let tools: Vec<Value> = list(&body["tools"]).iter().map(unmarked).collect();
        let mut prefix = Self { digest: Sha256::new(), last_thinking: None };
        prefix.add("system", &json!([content(&body["system"]), tools]));
        prefix
    }

    fn add(&mut self, role: &str, block: &Value) {
        if block["type"] == "thinking" {
            self.last_thinking = text(&block["signature"]).split('.').next().map(str::to_owned);
        } else if block["type"] != "text" || !text(&block["text"]).trim().is_empty() {
            // Blank text is refused in a request, so no signature can depend on it.
            let mut block = block.clone();
            block.sort_all_objects();
            self.digest.update(format!("{role}{block}"));
        }
    }
}

fn short(digest: Sha256) -> String {
    format!("{:.16x}", digest.finalize())
}

fn text_digest(block: &Value) -> String {
    short(Sha256::new_with_prefix(text(&block["thinking"])))
}

/// Signs the thinking blocks of a response to the Messages request `body`.
pub fn sign<'a>(body: &Value, response: impl IntoIterator<Item = &'a mut Value>) {
    let mut response: Vec<&mut Value> = response.into_iter().collect();
    if response.iter().all(|block| block["type"] != "thinking") {
        return;
    }
    let mut prefix = Prefix::of(body);
    blocks(body).iter().for_each(|(role, block)| prefix.add(role, block));
    for block in &mut response {
        if block["type"] == "thinking" {
            let (own, bound) = (text_digest(block), short(prefix.digest.clone()));
            let before = prefix.last_thinking.as_deref().unwrap_or_default();
            block["signature"] = format!("sig{}.{own}.{bound}.{before}", serial()).into();
        }
        prefix.add("assistant", block);
    }
}

pub(super) fn check(body: &Value, history: &[(&str, Value)], binds: bool, refusals: &mut Refusals) {
    const INVALID: &str = "Invalid `signature` in `thinking` block";
    let Some(last) = history.iter().rposition(|(_, block)| block["type"] == "thinking") else { return };
    let mut prefix = Prefix::of(body);
    for (role, block) in &history[..=last] {
        if block["type"] == "thinking" {
            let [_, own, bound, before] = text(&block["signature"]).split('.').collect::<Vec<_>>()[..] else {
                return refusals.when(true, INVALID);
            };
            refusals.when(own != text_digest(block), "`thinking` blocks cannot be modified");
            let gap = prefix.last_thinking.as_ref().is_some_and(|last| last != before);
            refusals.when(
                binds && (gap || bound != short(prefix.digest.clone())),
                format_args!("{INVALID}. The block is bound to a different conversation."),
            );
        }
        prefix.add(role, block);
    }
}
