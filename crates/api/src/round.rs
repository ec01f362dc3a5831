//! The verification of a turn's work, as clients see it.

use counsel_session::{CheckStatus, Objection, SentBack};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_default;

/// One moment of verification. A tool part shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Round {
    Check(CheckRun),
    SentBack(SentBack),
    Result(Verification),
}

impl Round {
    /// The name of the tool part that shows it.
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Check(_) => "check",
            Self::SentBack(_) => "sent_back",
            Self::Result(_) => "verification",
        }
    }

    /// Whether it is a check that has not passed, or the end of work that is not verified.
    pub fn went_badly(&self) -> bool {
        match self {
            Self::Check(run) => run.status.is_some_and(|status| !status.passed()),
            Self::SentBack(_) => false,
            Self::Result(verification) => !verification.verified,
        }
    }

    /// One line.
    pub fn title(&self) -> String {
        match self {
            Self::Check(CheckRun { command, status: None, .. }) => format!("Checking: {command}"),
            Self::Check(CheckRun { command, status: Some(status), .. }) => {
                format!("Check {}: {command}", status.text())
            }
            Self::SentBack(SentBack { round, rounds, takeover, why }) => {
                let who = if *takeover { "the model that took over" } else { "the executor" };
                format!("Round {round} of {rounds}: {who} is sent back, because {why}")
            }
            Self::Result(verification) => verification.headline(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckRun {
    pub command: String,
    /// Absent while it runs.
    pub status: Option<CheckStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Verification {
    pub verified: bool,
    /// How often any model was sent back.
    pub rounds: u32,
    pub takeover: bool,
    /// The latest run of the check.
    pub check: Option<CheckResult>,
    /// The open ones.
    pub objections: Vec<OpenObjection>,
    /// Whether a review looked at the work as it was left.
    #[serde(skip_serializing_if = "is_default")]
    pub reviewed: bool,
    /// Why the work is not verified.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub minor: Vec<String>,
    /// The tests that existed before the work, and that it changed or deleted.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_tests: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    pub command: String,
    /// Absent if it did not end by itself.
    pub exit: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OpenObjection {
    pub id: String,
    pub claim: String,
}

impl Verification {
    /// `verified` or `not verified`, and what that rests on.
    pub fn headline(&self) -> String {
        let mut grounds = Vec::new();
        if let Some(reason) = &self.reason {
            grounds.push(reason.clone());
        }
        if let Some(CheckResult { command, exit: Some(0) }) = &self.check
            && self.verified
        {
            grounds.push(format!("`{command}` passed"));
        }
        if self.reviewed && self.verified {
            grounds.push("the review left no objection open".to_owned());
        }
        let rounds = if self.rounds == 1 { "1 round".to_owned() } else { format!("{} rounds", self.rounds) };
        let effort = match (self.rounds, self.takeover) {
            (0, false) => String::new(),
            (0, true) => " (after a takeover)".to_owned(),
            (_, false) => format!(" (after {rounds})"),
            (_, true) => format!(" (after {rounds} and a takeover)"),
        };
        format!(
            "{}: {}{effort}",
            if self.verified { "verified" } else { "not verified" },
            grounds.join(", and ")
        )
    }

    /// What the user should know besides the headline, a line each.
    pub fn details(&self) -> Vec<String> {
        let mut lines: Vec<String> =
            self.objections.iter().map(|open| format!("{}: {}", open.id, open.claim)).collect();
        lines.extend(self.minor.iter().cloned());
        if !self.changed_tests.is_empty() {
            lines.push(format!(
                "Existing tests that the work changed or deleted: {}",
                self.changed_tests.join(", ")
            ));
        }
        lines
    }

    pub fn text(&self) -> String {
        [vec![self.headline()], self.details()].concat().join("\n")
    }
}

impl From<&counsel_session::Verification> for Verification {
    fn from(logged: &counsel_session::Verification) -> Self {
        let mut objections = Vec::new();
        let mut minor = Vec::new();
        for objection @ Objection { id, claim, .. } in &logged.objections {
            match id {
                Some(id) => objections.push(OpenObjection { id: id.clone(), claim: claim.clone() }),
                None => minor.push(format!("{}: {claim}", objection.label())),
            }
        }
        Self {
            verified: logged.is_verified(),
            rounds: logged.rounds,
            takeover: logged.takeover,
            check: logged.check.clone().map(|(command, status)| CheckResult { command, exit: status.exit() }),
            objections,
            reviewed: logged.reviewed,
            reason: logged.failure.clone(),
            minor,
            changed_tests: logged.changed_tests.clone(),
        }
    }
}

/// How the next turn would be verified.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VerifySettings {
    pub check: Option<String>,
    pub review: bool,
    pub takeover: bool,
    pub rounds: u32,
}
