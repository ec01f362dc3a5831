//! The entries of a consultation that counsel runs itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Citation, FailureKind, ModelRef, Objection, Pos, Review};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsultStart {
    /// The consultation's public id, and that of its part unless `call` is set.
    pub id: String,
    /// The assistant message that shows it: a step's, or a new one when the user asked.
    pub message_id: String,
    /// The `advisor`, `decide` or `red_team` call that it answers, whose part then shows it.
    pub call: Option<Pos>,
    pub trigger: Trigger,
    pub model: ModelRef,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Executor,
    User,
    Gate,
    Plan,
    Stuck,
    Done,
    Verify,
}

impl Trigger {
    pub fn name(self) -> &'static str {
        match self {
            Self::Executor => "executor",
            Self::User => "user",
            Self::Gate => "gate",
            Self::Plan => "plan",
            Self::Stuck => "stuck",
            Self::Done => "done",
            Self::Verify => "verify",
        }
    }
}

/// The kind of a consultation, with what was asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Guidance {
        question: Option<String>,
    },
    Decision(Decision),
    Manual {
        question: String,
    },
    RedTeam {
        proposal: String,
    },
    Review {
        /// The objections that were open before it.
        open: Vec<Objection>,
        /// The number of its first blocking objection.
        first_number: u32,
    },
    /// The advisor's model does the work, in this child session. Its reply is its last message.
    Takeover {
        session: String,
    },
}

impl Subject {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Guidance { .. } => "guidance",
            Self::Decision(_) => "decision",
            Self::Manual { .. } => "manual",
            Self::RedTeam { .. } => "red-team",
            Self::Review { .. } => "review",
            Self::Takeover { .. } => "takeover",
        }
    }
}

/// The executor's side of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub question: String,
    pub context: Option<String>,
    pub options: Vec<Choice>,
    pub recommendation: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    pub description: Option<String>,
}

/// A response in which the advisor used its tools. It is kept for people to read, and never replayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsultStep {
    pub start: Pos,
    pub text: String,
    pub calls: Vec<ConsultCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsultCall {
    pub name: String,
    pub input: Value,
    /// The start and the end of its result.
    pub output: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsultEnd {
    pub start: Pos,
    pub reply: Reply,
    /// How the provider failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<FailureKind>,
    /// The model that was asked in the end, if the one that its start names was unavailable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<ModelRef>,
}

impl ConsultEnd {
    pub fn new(start: Pos, reply: Reply) -> Self {
        Self { start, reply, fault: None, fallback: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Prose(String),
    /// At a checkpoint, the advisor found nothing to change. It holds what else the advisor said.
    Proceed(String),
    Opinion(Opinion),
    Verdict(Verdict),
    Review(Review),
    /// The advisor answered, but not in the required form. It is shown and never acted on.
    Malformed {
        text: String,
        why: String,
    },
    Failed(String),
    Abandoned,
}

/// The advisor's side of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opinion {
    pub kind: OpinionKind,
    pub choice: String,
    /// From 1 to 10.
    pub confidence: u8,
    pub reasoning: String,
    pub evidence: Vec<Citation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum OpinionKind {
    Factual,
    Preference,
}

impl OpinionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Factual => "FACTUAL",
            Self::Preference => "PREFERENCE",
        }
    }
}

/// A red team's answer. It has no confidence, so no rule about confidence can ever act on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub ruling: Ruling,
    /// The most severe first.
    pub attacks: Vec<Attack>,
    pub defense: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ruling {
    #[serde(rename = "HOLDS")]
    Holds,
    #[serde(rename = "HOLDS WITH CAVEATS")]
    HoldsWithCaveats,
    #[serde(rename = "FAILS")]
    Fails,
}

impl Ruling {
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "HOLDS",
            Self::HoldsWithCaveats => "HOLDS WITH CAVEATS",
            Self::Fails => "FAILS",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attack {
    pub severity: Severity,
    pub claim: String,
    pub evidence: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}
