//! A blocking decision: whether it is already settled, and who settles it.

use counsel_config::mode::Mode;
use counsel_session::record::{Heard, consultation_at};
use counsel_session::{Body, Decision, Log, Opinion, OpinionKind, PendingChoice, Pos, Reply, Subject};
use serde::Deserialize;
use serde_json::Value;

use crate::quoting::quote;

/// How often one session acts on the advisor's choice without asking.
pub const MOST_AUTO_EXECUTIONS: u32 = 10;
const LEAST_CONFIDENCE: u8 = 8;

/// The result of `decide` if the turn ends before the user has answered.
pub const WAITING: &str = "The decision went to the user. Their next message is the answer.";

/// Reads the arguments of `decide`. The error is for the executor.
pub fn parse(input: &Value) -> Result<Decision, String> {
    let mut decision =
        Decision::deserialize(input).map_err(|error| format!("Invalid arguments: {error}."))?;
    decision.options.iter_mut().for_each(|option| option.label = option.label.trim().to_owned());
    let mut labels: Vec<String> = decision.options.iter().map(|option| option.label.to_lowercase()).collect();
    labels.sort();
    labels.dedup();
    if decision.question.trim().is_empty() {
        return Err("`question` is empty.".to_owned());
    }
    if labels.len() < 2 || labels.len() < decision.options.len() || labels.contains(&String::new()) {
        return Err("`options` needs at least two entries, each with a label of its own.".to_owned());
    }
    decision.recommendation = label(&decision, &decision.recommendation)
        .ok_or("`recommendation` must be the label of one of the options.")?
        .to_owned();
    Ok(decision)
}

/// The option that `text` is the label of, in any letter case.
pub fn label<'a>(decision: &'a Decision, text: &str) -> Option<&'a str> {
    let wanted = text.trim().to_lowercase();
    decision.options.iter().map(|option| option.label.as_str()).find(|label| label.to_lowercase() == wanted)
}

/// The option that the user's answer starts with, as in "postgres, and hurry".
pub fn chosen<'a>(decision: &'a Decision, answer: &str) -> Option<&'a str> {
    let answer = answer.trim().to_lowercase();
    let opens = |label: &&str| {
        answer
            .strip_prefix(&label.to_lowercase())
            .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    decision.options.iter().map(|option| option.label.as_str()).filter(opens).max_by_key(|label| label.len())
}

/// What the executor is told if the question was settled before.
pub fn settled(log: &Log, decision: &Decision) -> Option<String> {
    let outcome = outcome(log, decision)?;
    Some(format!("This question was settled earlier in the session. {outcome}\nGo on with that."))
}

/// Who settled the same question, about at least one of the same options, and how.
pub(crate) fn outcome(log: &Log, decision: &Decision) -> Option<String> {
    let words = |text: &str| {
        let text = text.to_lowercase();
        text.trim_end_matches(['?', '？', '.', ' ']).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let is_same = |earlier: &Decision| {
        words(&earlier.question) == words(&decision.question)
            && earlier.options.iter().any(|option| label(decision, &option.label).is_some())
    };
    log.visible().rev().find_map(|(pos, body)| match body {
        Body::Answer(answer) => match log.body(answer.ask)? {
            Body::Ask(ask) if matches!(&ask.matter, PendingChoice::Decision { decision, .. } if is_same(decision)) => {
                Some(format!("The user answered: {}", answer.text.as_ref()?))
            }
            _ => None,
        },
        Body::AutoExecute { consultation, .. } => {
            let Body::ConsultStart(start) = log.body(*consultation)? else { return None };
            let Subject::Decision(earlier) = &start.subject else { return None };
            (*consultation..pos).filter(|_| is_same(earlier)).find_map(|between| match log.body(between)? {
                Body::ConsultEnd(end) if end.start == *consultation => match &end.reply {
                    Reply::Opinion(opinion) => Some(format!("The advisor chose: {}", opinion.choice)),
                    _ => None,
                },
                _ => None,
            })
        }
        _ => None,
    })
}

pub fn auto_executions(log: &Log) -> u32 {
    log.own().map(|(_, body)| u32::from(matches!(body, Body::AutoExecute { .. }))).sum()
}

#[derive(Debug, PartialEq, Eq)]
pub enum Judgement<'a> {
    /// `count` is its number in the session.
    AutoExecute {
        opinion: &'a Opinion,
        count: u32,
    },
    AskUser {
        why: String,
    },
}

/// The only place where the advisor's word becomes an action. `stand_in` means that no advisor is configured,
/// and the executor's own model answered.
pub fn judge<'a>(
    log: &Log,
    mode: Mode,
    decision: &Decision,
    reply: &'a Reply,
    stand_in: bool,
) -> Judgement<'a> {
    let ask = |why: String| Judgement::AskUser { why };
    let opinion = match reply {
        Reply::Opinion(opinion) => opinion,
        Reply::Failed(cause) => return ask(format!("The advisor failed: {cause}")),
        Reply::Malformed { why, .. } => return ask(format!("The advisor gave no valid opinion: {why}.")),
        _ => return ask("The advisor gave no opinion.".to_owned()),
    };
    let count = auto_executions(log) + 1;
    ask(if !decision.options.iter().any(|option| option.label == opinion.choice) {
        "The advisor's choice is not one of the options.".to_owned()
    } else if let Some(citation) = opinion.evidence.iter().find(|citation| !citation.verified) {
        format!("The advisor's quote from {} is not in that file of the project.", citation.path)
    } else if mode != Mode::Full {
        "In mode lite, you decide.".to_owned()
    } else if opinion.kind != OpinionKind::Factual {
        "The advisor calls this a matter of preference.".to_owned()
    } else if !(LEAST_CONFIDENCE..=10).contains(&opinion.confidence) {
        format!("The advisor's confidence is below {LEAST_CONFIDENCE}.")
    } else if stand_in {
        "No advisor is configured, and the executor cannot approve itself. Set `agent.advisor.model`."
            .to_owned()
    } else if count > MOST_AUTO_EXECUTIONS {
        format!("This session has had its {MOST_AUTO_EXECUTIONS} auto-executions, and now behaves as lite.")
    } else {
        return Judgement::AutoExecute { opinion, count };
    })
}

/// The result of `decide` after an auto-execution.
pub fn choice_for_model(opinion: &Opinion) -> String {
    format!(
        "Decided: {}\nThe advisor's reasoning: {}\nGo on with this choice. Tool permissions still apply.",
        opinion.choice, opinion.reasoning
    )
}

/// The result of `decide` after the user's answer. `consultation` is the one that the user was shown.
pub fn answer_for_model(log: &Log, consultation: Option<Pos>, answer: Option<&str>) -> String {
    let Some(answer) = answer else {
        return "The user dismissed the question without deciding. Do not act on any option.".to_owned();
    };
    match opinion_for_model(log, consultation) {
        Some(opinion) => format!("The user answered: {answer}\n\n{opinion}"),
        None => format!("The user answered: {answer}"),
    }
}

/// The advisor's reasoning and evidence, which were paid for, and may help whichever option the user chose.
pub fn opinion_for_model(log: &Log, consultation: Option<Pos>) -> Option<String> {
    let Heard::Portable(reply @ Reply::Opinion(_)) = consultation_at(log, consultation?)?.reply? else {
        return None;
    };
    Some(format!(
        "The user's answer stands. Before it, the advisor said:\n{}",
        quote("advisor", &reply.text()?)
    ))
}
