//! The answer to a decision.

use counsel_session::{Decision, Opinion, OpinionKind, Reply, ToolCall};
use serde::Deserialize;
use serde_json::Value;

use super::lenient::{GivenCitation, checked, list, named, read};
use crate::decision::label;

#[derive(Deserialize)]
struct Given {
    #[serde(alias = "type", alias = "category")]
    kind: String,
    #[serde(alias = "option", alias = "answer", alias = "decision", alias = "recommendation")]
    choice: String,
    #[serde(alias = "score")]
    confidence: Value,
    #[serde(alias = "reason", alias = "rationale", alias = "explanation")]
    reasoning: String,
    #[serde(default, deserialize_with = "list", alias = "citations", alias = "quotes", alias = "sources")]
    evidence: Vec<GivenCitation>,
}

/// `is_in_file` takes a path and a quote.
pub fn opinion(call: &ToolCall, decision: &Decision, is_in_file: impl Fn(&str, &str) -> bool) -> Reply {
    read(call, |given: Given| {
        Ok(Reply::Opinion(Opinion {
            kind: named(
                &given.kind,
                &[OpinionKind::Factual, OpinionKind::Preference],
                OpinionKind::name,
                "kind",
            )?,
            choice: label(decision, &given.choice).unwrap_or(&given.choice).to_owned(),
            confidence: confidence(&given.confidence)
                .ok_or("`confidence` is not a whole number from 1 to 10")?,
            reasoning: given.reasoning,
            evidence: checked(given.evidence, &is_in_file)?,
        }))
    })
}

fn confidence(given: &Value) -> Option<u8> {
    let number: f64 = match given {
        Value::String(text) => text.trim().trim_end_matches("/10").parse().ok()?,
        number => number.as_f64()?,
    };
    (1..=10).find(|&whole| f64::from(whole) == number)
}
