//! Reads the advisor's `opinion` and `verdict` calls. What does not fit is kept as malformed.

use counsel_session::{
    Attack, Citation, Decision, Opinion, OpinionKind, Reply, Ruling, Severity, Subject, ToolCall, Verdict,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// More citations than this are not checked, so the opinion is malformed.
const MOST_CITATIONS: usize = 20;

#[derive(Deserialize)]
struct GivenOpinion {
    kind: String,
    choice: String,
    confidence: f64,
    reasoning: String,
    evidence: Option<Vec<GivenCitation>>,
}

#[derive(Deserialize)]
struct GivenCitation {
    path: String,
    quote: String,
}

#[derive(Deserialize)]
struct GivenVerdict {
    verdict: String,
    attacks: Vec<GivenAttack>,
    defense: String,
}

#[derive(Deserialize)]
struct GivenAttack {
    severity: String,
    claim: String,
    evidence: Option<String>,
}

/// `is_in_file` takes a path and a quote.
pub fn opinion(call: &ToolCall, decision: &Decision, is_in_file: impl Fn(&str, &str) -> bool) -> Reply {
    read(call, |given: GivenOpinion| {
        let kind =
            named(&given.kind, [OpinionKind::Factual, OpinionKind::Preference], OpinionKind::name, "kind")?;
        let confidence = (1..=10)
            .find(|&whole| f64::from(whole) == given.confidence)
            .ok_or("`confidence` is not a whole number from 1 to 10")?;
        let cited = given.evidence.unwrap_or_default();
        if cited.len() > MOST_CITATIONS {
            return Err(format!("it cites more than {MOST_CITATIONS} quotes"));
        }
        let check =
            |GivenCitation { path, quote }| Citation { verified: is_in_file(&path, &quote), path, quote };
        Ok(Reply::Opinion(Opinion {
            kind,
            choice: crate::decision::label(decision, &given.choice).unwrap_or(&given.choice).to_owned(),
            confidence,
            reasoning: given.reasoning,
            evidence: cited.into_iter().map(check).collect(),
        }))
    })
}

pub fn verdict(call: &ToolCall) -> Reply {
    use Severity::{Critical, High, Low, Medium};
    read(call, |given: GivenVerdict| {
        let rulings = [Ruling::Holds, Ruling::HoldsWithCaveats, Ruling::Fails];
        let ruling = named(&given.verdict, rulings, Ruling::name, "verdict")?;
        let mut attacks = Vec::new();
        for GivenAttack { severity, claim, evidence } in given.attacks {
            let severity = named(&severity, [Critical, High, Medium, Low], Severity::name, "severity")?;
            attacks.push(Attack { severity, claim, evidence });
        }
        attacks.sort_by_key(|attack| attack.severity);
        Ok(Reply::Verdict(Verdict { ruling, attacks, defense: given.defense }))
    })
}

fn read<T: DeserializeOwned>(call: &ToolCall, check: impl FnOnce(T) -> Result<Reply, String>) -> Reply {
    let given = match &call.malformed {
        Some(_) => Err("its arguments are not a JSON object".to_owned()),
        None => T::deserialize(&call.input).map_err(|error| error.to_string()),
    };
    given.and_then(check).unwrap_or_else(|why| Reply::Malformed {
        text: call.malformed.clone().unwrap_or_else(|| call.input.to_string()),
        why,
    })
}

fn named<T: Copy, const N: usize>(
    text: &str,
    all: [T; N],
    name: fn(T) -> &'static str,
    field: &str,
) -> Result<T, String> {
    let found = all.into_iter().find(|&one| name(one).eq_ignore_ascii_case(text.trim()));
    found.ok_or_else(|| format!("`{field}` is none of {}", all.map(name).join(", ")))
}

/// A response with no call in it. `is_cut` means that it ran into its output limit.
pub fn prose(subject: &Subject, text: String, is_cut: bool) -> Reply {
    let why = match (crate::tools::answer(subject), text.is_empty(), is_cut) {
        (None, false, false) => return Reply::Prose(text),
        (None, false, true) => {
            return Reply::Prose(format!("{text}\n[The output limit cut the advice off here.]"));
        }
        (_, _, true) => "it ran into its output limit before it answered".to_owned(),
        (_, true, false) => "its reply was empty".to_owned(),
        (Some(tool), false, false) => format!("it answered in prose, without calling `{}`", tool.name),
    };
    Reply::Malformed { text, why }
}
