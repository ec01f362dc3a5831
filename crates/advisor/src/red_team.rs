//! The gate on irreversible commands, and what follows a verdict. Each function reads the root session's log.

use counsel_session::{Body, Contest, GateEvent, Log, PendingChoice, Reply, Ruling};

use crate::transcript::quote;

/// The number of reviews that one turn buys.
const MOST_REVIEWS: usize = 3;

pub const NOT_RUN: &str = "Not run: counsel holds this command because it cannot be undone.";
pub const REBUT: &str = "Write your rebuttal now, in one response and with no tool calls. For each attack, \
                         concede it or say why it is wrong. The user reads both sides.";

/// What happens to a proposal or to a held command.
#[derive(Debug, PartialEq, Eq)]
pub enum GateDecision {
    /// It passed its review earlier in this turn.
    Cleared,
    /// The user said to proceed, which this call uses up.
    Proceed,
    Review,
    AskUser(String),
}

/// `action` is the shell line that the gate holds, if it holds one.
pub fn gate_decision(log: &Log, action: Option<&str>) -> GateDecision {
    if action.is_some_and(|action| may_proceed(log, action)) {
        return GateDecision::Proceed;
    }
    let mut reviews = 0;
    for (_, body) in log.turn() {
        match body {
            Body::Gate(GateEvent::Review) => reviews += 1,
            Body::Gate(GateEvent::Cleared(line)) if Some(line.as_str()) == action => {
                return GateDecision::Cleared;
            }
            Body::Gate(GateEvent::Blocked(line)) if Some(line.as_str()) == action => {
                return GateDecision::AskUser(
                    "This command did not pass its review earlier in the turn.".to_owned(),
                );
            }
            _ => {}
        }
    }
    if reviews < MOST_REVIEWS {
        GateDecision::Review
    } else {
        GateDecision::AskUser(format!(
            "This turn has had its {MOST_REVIEWS} reviews, so this was not reviewed."
        ))
    }
}

/// A "proceed" holds for one call, in the turn that follows it.
fn may_proceed(log: &Log, action: &str) -> bool {
    let found = log.visible().rev().find_map(|(_, body)| match body {
        Body::TurnEnd(_) => Some(false),
        Body::Gate(GateEvent::Proceeded(line)) if line == action => Some(false),
        Body::Answer(answer) => match log.body(answer.ask)? {
            Body::Ask(ask) if matches!(&ask.matter, PendingChoice::RedTeam { action: Some(held), .. } if held == action) => {
                Some(Response::of(answer.text.as_deref()) == Response::Proceed)
            }
            _ => None,
        },
        _ => None,
    });
    found.unwrap_or(false)
}

/// Why the user must be asked after this reply; `None` if the proposal holds.
pub fn objection(reply: &Reply) -> Option<String> {
    Some(match reply {
        Reply::Verdict(verdict) if verdict.ruling != Ruling::Fails => return None,
        Reply::Verdict(_) => "The red team says that this fails.".to_owned(),
        Reply::Failed(cause) => format!("The review failed: {cause}"),
        Reply::Malformed { why, .. } => format!("The red team gave no valid verdict: {why}."),
        _ => "The red team gave no verdict.".to_owned(),
    })
}

/// Only a verdict of FAILS has attacks to rebut.
pub fn calls_for_rebuttal(contest: &Contest) -> bool {
    matches!(&contest.reply, Some(Reply::Verdict(verdict)) if verdict.ruling == Ruling::Fails)
}

/// How the executor hears that its proposal did not get through.
pub fn contest_for_model(contest: &Contest) -> String {
    match &contest.reply {
        Some(reply) => for_model(reply),
        None => contest.why.clone(),
    }
}

/// How the executor hears the reply.
pub fn for_model(reply: &Reply) -> String {
    match reply.text().filter(|_| matches!(reply, Reply::Verdict(_))) {
        Some(verdict) => format!("The red team reviewed this.\n{}", quote("red team", &verdict)),
        None => objection(reply).unwrap_or_default(),
    }
}

/// The user's answer to a failed review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response<'a> {
    Proceed,
    Revise,
    Stop,
    /// Anything else. "Proceed, but back it up first" is not a leave to run the command as it stands.
    Words(&'a str),
}

impl<'a> Response<'a> {
    pub fn of(answer: Option<&'a str>) -> Self {
        let Some(answer) = answer else { return Self::Stop };
        match answer.trim().trim_end_matches(['.', '!']).to_lowercase().as_str() {
            "proceed" => Self::Proceed,
            "revise" => Self::Revise,
            "stop" => Self::Stop,
            _ => Self::Words(answer),
        }
    }

    /// How the executor hears it.
    pub fn for_model(self, action: Option<&str>) -> String {
        let choice = match self {
            Self::Proceed => match action {
                Some(line) => format!("chose to proceed. This exact command may now run once:\n{line}"),
                None => "chose to proceed with the proposal as it is.".to_owned(),
            },
            Self::Revise => "chose to have the proposal revised, so that it answers the attacks.".to_owned(),
            Self::Stop => "chose to stop. Do not carry the proposal out.".to_owned(),
            Self::Words(words) => format!("answered: {words}"),
        };
        format!("The user saw the review and {choice}")
    }
}
