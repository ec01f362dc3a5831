//! The entries by which a turn's work is verified.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{ClosedAs, Objection, Pos, Review};

/// A moment of verification that the user sees, as a part of the latest message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    pub id: String,
    pub message_id: String,
    pub event: RoundEvent,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoundEvent {
    /// The check is about to run.
    Check {
        command: String,
    },
    SentBack(SentBack),
    Result(Verification),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckEnd {
    pub start: Pos,
    pub status: CheckStatus,
    pub output: String,
    /// A file of the work changed while it ran.
    #[serde(default)]
    pub disturbed: bool,
    /// The project's files just after it, if a review follows and they could be recorded.
    pub tree: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Exited(i32),
    /// After this many milliseconds.
    TimedOut(u64),
    /// Its output says why.
    NotStarted,
    Interrupted,
}

impl CheckStatus {
    pub fn passed(self) -> bool {
        self == Self::Exited(0)
    }

    pub fn exit(self) -> Option<i32> {
        match self {
            Self::Exited(status) => Some(status),
            _ => None,
        }
    }

    /// Follows "the check".
    pub fn text(self) -> String {
        match self {
            Self::Exited(0) => "passed".to_owned(),
            Self::Exited(126) => "failed with exit status 126 (a program cannot be run)".to_owned(),
            Self::Exited(127) => "failed with exit status 127 (a command was not found)".to_owned(),
            Self::Exited(status) => format!("failed with exit status {status}"),
            Self::TimedOut(millis) => format!("timed out after {} s", millis as f64 / 1000.0),
            Self::NotStarted => "could not be started".to_owned(),
            Self::Interrupted => "was interrupted".to_owned(),
        }
    }
}

/// A model goes back to its work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentBack {
    /// From 1 to `rounds`, for this model.
    pub round: u32,
    pub rounds: u32,
    /// Whether it is the model that took over.
    pub takeover: bool,
    /// A clause.
    pub why: String,
}

/// How a turn's verification ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verification {
    /// A clause that says why the work is not verified; `None` if it is.
    pub failure: Option<String>,
    /// How often any model was sent back.
    pub rounds: u32,
    pub takeover: bool,
    /// The latest run of the check.
    pub check: Option<(String, CheckStatus)>,
    /// Whether a review looked at the work as it was left.
    pub reviewed: bool,
    /// Those that are open, and then the turn's minor ones.
    pub objections: Vec<Objection>,
    /// The tests that existed before the work, and that it changed or deleted.
    pub changed_tests: Vec<String>,
}

impl Verification {
    pub fn is_verified(&self) -> bool {
        self.failure.is_none()
    }
}

/// What a session's `/verify` or the command line says of the settings. What it leaves out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct VerifyChoice {
    /// An empty one means that there is no check.
    pub check: Option<String>,
    pub review: Option<bool>,
    pub takeover: Option<bool>,
    pub rounds: Option<u32>,
    /// Milliseconds.
    pub timeout: Option<u64>,
}

impl VerifyChoice {
    /// This choice, with `earlier` for what it leaves out.
    pub fn or(self, earlier: &Self) -> Self {
        Self {
            check: self.check.or_else(|| earlier.check.clone()),
            review: self.review.or(earlier.review),
            takeover: self.takeover.or(earlier.takeover),
            rounds: self.rounds.or(earlier.rounds),
            timeout: self.timeout.or(earlier.timeout),
        }
    }
}

/// How many turns were verified in each way, and what became of objections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub at_once: u32,
    pub after_rounds: u32,
    pub by_takeover: u32,
    pub never: u32,
    pub fixed: u32,
    pub withdrawn: u32,
}

impl Tally {
    pub(crate) fn add_turn(&mut self, verification: &Verification) {
        if !verification.is_verified() {
            self.never += 1;
        } else if verification.takeover {
            self.by_takeover += 1;
        } else if verification.rounds > 0 {
            self.after_rounds += 1;
        } else {
            self.at_once += 1;
        }
    }

    pub(crate) fn add_review(&mut self, review: &Review) {
        for closure in &review.closed {
            match closure.closed_as {
                ClosedAs::Fixed => self.fixed += 1,
                ClosedAs::Withdrawn => self.withdrawn += 1,
            }
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.at_once += other.at_once;
        self.after_rounds += other.after_rounds;
        self.by_takeover += other.by_takeover;
        self.never += other.never;
        self.fixed += other.fixed;
        self.withdrawn += other.withdrawn;
    }
}
