//! What is known of a session without reading its log.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Body, ConsultEnd, Entry, Millis, ModelRef, Reply, Round, RoundEvent, Spend, Tally, is_default};

/// The facts about a session that are not history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: String,
    /// The session whose `task` call made this one.
    pub parent: Option<String>,
    /// The project's root folder, which groups sessions.
    pub project: String,
    /// The working directory.
    pub directory: String,
    /// Empty until the first prompt gives one.
    pub title: String,
    pub created: Millis,
    pub archived: Option<Millis>,
    /// The session's own permission rules, as `[{permission, pattern, action}]`, or null.
    pub permission: Value,
    /// Whatever a client stored with the session, or null.
    pub metadata: Value,
    pub share_url: Option<String>,
    /// What its subagents' sessions had spent when they were deleted.
    #[serde(skip_serializing_if = "is_default")]
    pub deleted_spend: Spend,
}

impl Header {
    /// How the id begins of a session in which another agent works, and counsel only advises.
    pub const OF_A_HOST: &str = "ses_host_";

    pub fn is_a_hosts(&self) -> bool {
        self.id.starts_with(Self::OF_A_HOST)
    }
}

/// A fold over a log that is small enough to keep beside it, so that lists need not read logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub updated: Millis,
    /// This session's own, without its subagents'.
    pub spend: Spend,
    /// Those of the latest prompt.
    pub agent: Option<String>,
    pub model: Option<ModelRef>,
    pub variant: Option<String>,
    /// The id of the first message that is undone, while that can still be redone.
    pub reverted: Option<String>,
    /// The number of decisions and reviews that wait for the user.
    pub waiting: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub verified: Tally,
}

impl Summary {
    /// Takes in `entry`, which follows `earlier`.
    pub(crate) fn add(&mut self, earlier: &[Entry], entry: &Entry) {
        self.updated = entry.time;
        match &entry.body {
            Body::Charge(charge) => self.spend += charge,
            Body::Fork { .. } => {
                self.spend = Spend::default();
                self.verified = Tally::default();
            }
            Body::Round(Round { event: RoundEvent::Result(result), .. }) => self.verified.add_turn(result),
            Body::ConsultEnd(ConsultEnd { reply: Reply::Review(review), .. }) => {
                self.verified.add_review(review)
            }
            Body::Prompt(prompt) if prompt.delivery.reaches_the_model() => {
                self.agent = Some(prompt.agent.clone());
                self.model = Some(prompt.model.clone());
                self.variant.clone_from(&prompt.variant);
            }
            Body::Revert { to } => {
                self.reverted = match to.and_then(|to| earlier.get(to)).map(|entry| &entry.body) {
                    Some(Body::Prompt(prompt)) => Some(prompt.message_id.clone()),
                    _ => None,
                };
            }
            Body::Ask(_) => self.waiting += 1,
            Body::Answer(_) => self.waiting = self.waiting.saturating_sub(1),
            _ => {}
        }
        if entry.body.settles_undo() {
            self.reverted = None;
        }
    }
}
