//! The entries of a choice that is the user's to make, and of the reviews that lead to one.

use serde::{Deserialize, Serialize};

use crate::{Decision, ModelRef, Pos, Reply};

/// A proposal or a held command did not get through its review. The turn goes no further until a
/// [`Body::Resolution`](crate::Body::Resolution) has put it to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contest {
    pub proposal: String,
    /// The shell line that the gate holds.
    pub action: Option<String>,
    pub advisor: Option<ModelRef>,
    /// Absent when no review took place.
    pub reply: Option<Reply>,
    pub why: String,
    /// The session of the subagent that made the design, if one did.
    pub owner: Option<String>,
}

impl Contest {
    pub fn into_choice(self, rebuttal: Option<String>) -> PendingChoice {
        let Self { proposal, action, advisor, reply, why, .. } = self;
        PendingChoice::RedTeam { proposal, action, advisor, reply, rebuttal, why }
    }
}

/// A choice that is the user's to make. It stays open through cancels and restarts until an [`Answer`], and
/// it is logged in the root session even when a subagent raised it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    /// The question's public id.
    pub id: String,
    /// The call in this log that waits for the answer, with what the model is told if the turn ends first.
    pub call: Option<(Pos, String)>,
    pub matter: PendingChoice,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PendingChoice {
    Decision {
        decision: Decision,
        /// Absent when the advisor was not asked, as when the budget is spent.
        consultation: Option<Pos>,
        /// Why the user is asked, in a sentence.
        why: String,
    },
    RedTeam {
        proposal: String,
        /// The shell line that the gate holds.
        action: Option<String>,
        advisor: Option<ModelRef>,
        /// Absent when no review took place.
        reply: Option<Reply>,
        rebuttal: Option<String>,
        why: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub ask: Pos,
    /// An option's label or the user's own words; absent when they dismissed the question.
    pub text: Option<String>,
}

/// What the red team did for a session or any of its subagents. Logged in the root session, whose limits
/// cover them all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateEvent {
    /// A review is about to be bought.
    Review,
    /// The review of this shell line let it through.
    Cleared(String),
    /// The review of this shell line did not.
    Blocked(String),
    /// This shell line used up the user's "proceed".
    Proceeded(String),
}
