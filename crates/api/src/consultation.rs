//! One consultation, as the record lists it and as its tool part shows it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, Object, Opinion, Review, Subject, Trigger, Verdict, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Consultation {
    pub id: String,
    /// The session that asked.
    #[serde(rename = "sessionID")]
    pub session_id: String,
    /// When it began.
    pub time: Millis,
    /// The advisor, as `provider/model`.
    pub model: String,
    pub kind: ConsultationKind,
    pub transport: Transport,
    /// `executor`, `user`, `gate`, `verify`, or the name of a checkpoint.
    #[schemars(with = "String")]
    pub trigger: Trigger,
    pub status: ConsultationStatus,
    /// What the advisor said, if it can be read.
    pub advice: Option<String>,
    /// US dollars; absent while it runs, and when a price is unknown or usage was lost.
    pub cost: Option<f64>,
    /// For a decision `auto-executed` or `asked-user`, for a red team its verdict, and for a review `approved` or
    /// `objected`.
    pub outcome: Option<String>,
    /// What was asked. For a decision it holds the executor's view.
    #[schemars(with = "Object")]
    pub subject: Subject,
    #[schemars(with = "Option<Object>")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opinion: Option<Opinion>,
    #[schemars(with = "Option<Object>")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[schemars(with = "Option<Object>")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// Why it failed, or why its reply is malformed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Only the provider can read the advice.
    #[serde(default, skip_serializing_if = "is_default")]
    pub encrypted: bool,
    /// Its number among the session's auto-executions, from 1.
    #[serde(rename = "autoExecution", default, skip_serializing_if = "Option::is_none")]
    pub auto_execution: Option<u32>,
    /// What the user answered, if they were asked about this decision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// While it runs: what the advisor has looked up so far, such as `read calc.py`.
    #[serde(rename = "lookedUp", default, skip_serializing_if = "is_default")]
    pub looked_up: Vec<String>,
    /// Milliseconds; absent while it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration: Option<Millis>,
}

impl Consultation {
    /// Stands in for advice that only the provider can read.
    pub const ENCRYPTED: &str =
        "The advice is encrypted. Set `transport: \"portable\"` on the advisor for advice that you can read.";
    /// Stands in for advice that never came.
    pub const ABANDONED: &str = "The consultation was interrupted, and no advice came.";

    /// The advice, or why there is none to read. Empty while it runs.
    pub fn text(&self) -> String {
        match (self.status, &self.advice, &self.error) {
            _ if self.encrypted => Self::ENCRYPTED.to_owned(),
            (ConsultationStatus::Abandoned, ..) => Self::ABANDONED.to_owned(),
            (_, Some(advice), Some(why)) => Self::malformed(advice, why),
            (_, Some(advice), None) => advice.clone(),
            (_, None, Some(why)) => Self::failed(why),
            (_, None, None) => String::new(),
        }
    }

    /// What the executor asked. The question of a checkpoint is counsel's own, and not for the user.
    pub fn executors_question(&self) -> Option<&str> {
        match &self.subject {
            Subject::Guidance { question } if self.trigger == Trigger::Executor => question.as_deref(),
            _ => None,
        }
    }

    /// Whether it was acted on unasked with no quote from the project that counsel could check.
    pub fn is_uncited_auto_execution(&self) -> bool {
        self.auto_execution.is_some()
            && self.opinion.as_ref().is_some_and(|opinion| opinion.evidence.is_empty())
    }

    fn malformed(reply: &str, why: &str) -> String {
        format!("{reply}\n\nThis reply is malformed: {why}").trim().to_owned()
    }

    pub(crate) fn failed(why: &str) -> String {
        format!("The consultation failed: {why}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ConsultationKind {
    Guidance,
    Decision,
    Manual,
    RedTeam,
    Review,
    Takeover,
}

impl ConsultationKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guidance => "guidance",
            Self::Decision => "decision",
            Self::Manual => "manual",
            Self::RedTeam => "red-team",
            Self::Review => "review",
            Self::Takeover => "takeover",
        }
    }

    /// The name of the tool part that shows it.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Guidance | Self::Manual => "advisor",
            Self::Decision => "decide",
            Self::RedTeam => "red_team",
            Self::Review => "review",
            Self::Takeover => "takeover",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// Anthropic's server-side tool.
    Native,
    #[default]
    Portable,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Portable => "portable",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ConsultationStatus {
    Running,
    Completed,
    Failed,
    Abandoned,
    Malformed,
}

impl ConsultationStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Abandoned => "abandoned",
            Self::Malformed => "malformed",
        }
    }
}
