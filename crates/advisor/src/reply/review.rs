//! The answer of a reviewer. Code numbers its blocking objections, and decides whether it approves.

use counsel_session::{ClosedAs, Closure, Objection, Reply, Review, ToolCall};
use serde::Deserialize;

use super::lenient::{GivenCitation, checked, list, read};

/// An objection of any other severity blocks.
const MINOR: [&str; 6] = ["minor", "nit", "low", "style", "suggestion", "non-blocking"];

#[derive(Deserialize)]
struct Given {
    #[serde(default)]
    summary: String,
    /// It has no default: a reply that says nothing of objections approves nothing.
    #[serde(deserialize_with = "list", alias = "issues", alias = "findings", alias = "problems")]
    objections: Vec<GivenObjection>,
    #[serde(default, deserialize_with = "list", alias = "resolved")]
    closed: Vec<GivenClosure>,
}

#[derive(Deserialize)]
struct GivenObjection {
    #[serde(alias = "level")]
    severity: String,
    #[serde(alias = "objection", alias = "description", alias = "issue", alias = "text")]
    claim: String,
    #[serde(default, deserialize_with = "list", alias = "citations")]
    evidence: Vec<GivenCitation>,
}

#[derive(Deserialize)]
struct GivenClosure {
    id: String,
    #[serde(rename = "as", alias = "status", alias = "resolution")]
    closed_as: String,
}

/// `open` are the objections that were open before it. `is_in_file` takes a path and a quote.
pub fn review(
    call: &ToolCall,
    open: &[Objection],
    first_number: u32,
    is_in_file: impl Fn(&str, &str) -> bool,
) -> Reply {
    read(call, |given: Given| {
        let mut still_open: Vec<&Objection> = open.iter().collect();
        let mut closed = Vec::new();
        for GivenClosure { id, closed_as } in given.closed {
            // Any other word leaves the objection open.
            let closed_as = match closed_as.trim().to_lowercase().as_str() {
                "fixed" | "resolved" | "addressed" => ClosedAs::Fixed,
                "withdrawn" | "retracted" => ClosedAs::Withdrawn,
                _ => continue,
            };
            let id = id.trim().to_uppercase();
            if let Some(index) = still_open.iter().position(|objection| objection.id.as_ref() == Some(&id)) {
                still_open.remove(index);
                closed.push(Closure { id, closed_as });
            }
        }
        let mut objections = Vec::new();
        let mut number = first_number;
        for GivenObjection { severity, claim, evidence } in given.objections {
            let is_blocking = !MINOR.contains(&severity.trim().to_lowercase().as_str());
            if still_open.iter().any(|objection| objection.claim.trim() == claim.trim()) {
                continue;
            }
            let evidence = checked(evidence, &is_in_file)?;
            let demoted = is_blocking && evidence.iter().any(|citation| !citation.verified);
            let mut id = None;
            if is_blocking && !demoted {
                id = Some(format!("O{number}"));
                number += 1;
            }
            objections.push(Objection { id, claim, evidence, demoted });
        }
        let approved = still_open.is_empty() && number == first_number;
        Ok(Reply::Review(Review { summary: given.summary, objections, closed, approved }))
    })
}
