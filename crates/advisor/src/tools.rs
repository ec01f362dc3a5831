//! The tools that start a consultation, and those that end one.

use counsel_session::{Subject, ToolSpec};
use serde_json::{Value, json};

pub const ADVISOR: &str = "advisor";
pub const DECIDE: &str = "decide";
pub const RED_TEAM: &str = "red_team";
pub const OPINION: &str = "opinion";
pub const VERDICT: &str = "verdict";
pub const PROCEED: &str = "proceed";
pub const REVIEW: &str = "review";

fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: object(properties, required),
    }
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn list(properties: Value, required: &[&str]) -> Value {
    json!({"type": "array", "items": object(properties, required)})
}

pub fn advisor() -> ToolSpec {
    let properties = json!({"question": text("What you most need to know")});
    spec(ADVISOR, "Ask a stronger model for guidance. It reads the conversation so far.", properties, &[])
}

pub fn decide() -> ToolSpec {
    let properties = json!({
        "question": {"type": "string"},
        "context": text("Facts that bear on it, without your view"),
        "options": list(json!({"label": {"type": "string"}, "description": {"type": "string"}}), &["label"]),
        "recommendation": text("The label of the option that you prefer"),
        "reason": text("Why you prefer it"),
    });
    let description = "Settle a blocking decision. The advisor gives an independent opinion, and usually the \
                       user then decides.";
    spec(DECIDE, description, properties, &["question", "options", "recommendation", "reason"])
}

pub fn red_team() -> ToolSpec {
    let properties = json!({
        "proposal": text("The design, complete enough to attack"),
        "task_id": text("The subagent task that made the design, if one did"),
    });
    spec(RED_TEAM, "Have the advisor argue against an irreversible proposal.", properties, &["proposal"])
}

/// The tool whose call is the advisor's answer, for the kinds that have one.
pub fn answer(subject: &Subject) -> Option<ToolSpec> {
    match subject {
        Subject::Decision(_) => Some(opinion()),
        Subject::RedTeam { .. } => Some(verdict()),
        Subject::Review { .. } => Some(review()),
        Subject::Guidance { .. } | Subject::Manual { .. } | Subject::Takeover { .. } => None,
    }
}

/// For the advisor of a checkpoint, who otherwise answers in prose.
pub fn proceed() -> ToolSpec {
    let description = "Say that the executor needs no advice. Its work goes on, and it is told nothing. If anything \
                       should change, answer in prose and do not call this.";
    spec(PROCEED, description, json!({"reason": text("One sentence, for the user")}), &[])
}

/// The reasoning comes first, so that the model writes it before it scores itself.
fn opinion() -> ToolSpec {
    let properties = json!({
        "reasoning": text("Why, and what you checked that could have proved you wrong"),
        "evidence": evidence(),
        "choice": text("The label of one option"),
        "kind": {"type": "string", "enum": ["FACTUAL", "PREFERENCE"]},
        "confidence": {"type": "integer", "minimum": 1, "maximum": 10},
    });
    let required = ["reasoning", "choice", "kind", "confidence"];
    spec(OPINION, "Give your answer. This ends the consultation.", properties, &required)
}

fn verdict() -> ToolSpec {
    let attack = json!({
        "severity": {"type": "string", "enum": ["critical", "high", "medium", "low"]},
        "claim": {"type": "string"},
        "evidence": {"type": "string"},
    });
    let properties = json!({
        "attacks": list(attack, &["severity", "claim"]),
        "defense": text("The best case for the proposal"),
        "verdict": {"type": "string", "enum": ["HOLDS", "HOLDS WITH CAVEATS", "FAILS"]},
    });
    spec(VERDICT, "Give your verdict. This ends the review.", properties, &["attacks", "defense", "verdict"])
}

fn review() -> ToolSpec {
    let objection = json!({
        "severity": {"type": "string", "enum": ["blocking", "minor"]},
        "claim": text("What is wrong, and what shows it"),
        "evidence": evidence(),
    });
    let closure = json!({"id": text("Such as O1"), "as": {"type": "string", "enum": ["fixed", "withdrawn"]}});
    let properties = json!({
        "summary": text("What you checked and what you found, in a few sentences"),
        "objections": list(objection, &["severity", "claim"]),
        "closed": list(closure, &["id", "as"]),
    });
    spec(REVIEW, "Give your review. This ends the consultation.", properties, &["summary", "objections"])
}

fn evidence() -> Value {
    list(json!({"path": {"type": "string"}, "quote": {"type": "string"}}), &["path", "quote"])
}
