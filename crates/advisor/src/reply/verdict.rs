//! The red team's answer.

use counsel_session::{Attack, Reply, Ruling, Severity, ToolCall, Verdict};
use serde::Deserialize;

use super::lenient::{list, named, read};

const RULINGS: [Ruling; 3] = [Ruling::Holds, Ruling::HoldsWithCaveats, Ruling::Fails];
const SEVERITIES: [Severity; 4] = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];

#[derive(Deserialize)]
struct Given {
    #[serde(alias = "ruling", alias = "result", alias = "outcome")]
    verdict: String,
    #[serde(
        deserialize_with = "list",
        alias = "objections",
        alias = "issues",
        alias = "findings",
        alias = "risks"
    )]
    attacks: Vec<GivenAttack>,
    #[serde(default, alias = "defence", alias = "strongest_defense")]
    defense: String,
}

#[derive(Deserialize)]
struct GivenAttack {
    #[serde(alias = "level")]
    severity: String,
    #[serde(alias = "attack", alias = "description", alias = "issue", alias = "text")]
    claim: String,
    evidence: Option<String>,
}

pub fn verdict(call: &ToolCall) -> Reply {
    read(call, |given: Given| {
        let ruling = named(&given.verdict, &RULINGS, Ruling::name, "verdict")?;
        let mut attacks = Vec::new();
        for GivenAttack { severity, claim, evidence } in given.attacks {
            attacks.push(Attack {
                severity: named(&severity, &SEVERITIES, Severity::name, "severity")?,
                claim,
                evidence,
            });
        }
        attacks.sort_by_key(|attack| attack.severity);
        Ok(Reply::Verdict(Verdict { ruling, attacks, defense: given.defense }))
    })
}
