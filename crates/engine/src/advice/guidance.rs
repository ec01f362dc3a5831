//! Portable guidance: the `advisor` tool, the checkpoints, and the user's `@advisor`.

use counsel_advisor::transcript::{clip, quote};
use counsel_advisor::{checkpoint, limits};
use counsel_api::Notice;
use counsel_config::Checkpoint;
use counsel_session::{Reply, Subject, Trigger};
use counsel_tools::parse_input;
use serde::Deserialize;
use serde_json::Value;

use super::consult::{Consulted, NotSent};
use crate::calls::{Call, Halt, Handled, said};
use crate::turn::Turn;
use crate::{Flow, failed};

/// The most of a turn's diff that goes to the advisor and into the record.
const LONGEST_DIFF: u64 = 40_000;

#[derive(Deserialize)]
struct Asked {
    question: Option<String>,
}

/// The advice, or a sentence on why none came.
fn heard(consulted: Result<Consulted, NotSent>) -> Result<String, String> {
    match consulted.map(|consulted| consulted.reply) {
        Ok(Reply::Prose(advice)) => Ok(advice),
        Ok(Reply::Failed(cause)) => Err(format!("The consultation failed, and no advice came: {cause}")),
        Ok(Reply::Malformed { why, .. }) => Err(format!("No advice came: {why}.")),
        Ok(_) => Err("No advice came.".to_owned()),
        Err(NotSent(why)) => Err(format!("The advisor was not consulted: {why}.")),
    }
}

impl Turn {
    pub async fn call_advisor(&self, call: &Call) -> Handled {
        let Asked { question } = parse_input("advisor", &call.call.input)?;
        let max_uses = self.lineup.guide.as_ref().map_or(0, |guide| guide.settings.max_uses);
        let consulted = match self.journal.read(|log| limits::check_uses(log, max_uses)) {
            Err(limit) => Err(limit.into()),
            Ok(()) => {
                self.begin(call, "", Value::Null)?;
                let question = question.filter(|question| !question.trim().is_empty());
                self.consult(Subject::Guidance { question }, Trigger::Executor, Some(call.pos)).await?
            }
        };
        heard(consulted)
            .map(|advice| said("", advice))
            .map_err(|why| Halt::failed(format!("{why} Go on without it.")))
    }

    /// Holds the turn's first edit, and with it whatever the response does next.
    pub async fn check_the_plan(&self, call: &Call) -> Handled<()> {
        if !self.is_due(Checkpoint::Plan) {
            return Ok(());
        }
        let Some(told) = self.check(Checkpoint::Plan, "").await? else { return Ok(()) };
        self.skip_the_rest("Not run: an edit before it was held for advice.", |pos, _| pos == call.pos)?;
        Err(Halt::not_run(told))
    }

    pub async fn check_if_stuck(&self) -> Flow {
        if self.is_due(Checkpoint::Stuck)
            && let Some(told) = self.check(Checkpoint::Stuck, "").await?
        {
            self.remind(told)?;
        }
        Ok(())
    }

    /// True if the executor gets one more go.
    pub async fn check_when_done(&self) -> Flow<bool> {
        let has_used = |most| {
            self.journal.read(|log| counsel_session::turn::requests(&log.turn_steps())) >= most as usize
        };
        // Without a step left, the executor could not act on the review.
        if !self.is_due(Checkpoint::Done) || self.lineup.agent.steps.is_some_and(has_used) {
            return Ok(false);
        }
        let diff = self.turn_diff().await;
        if diff.is_empty() {
            return Ok(false);
        }
        let told = self.check(Checkpoint::Done, &clip(&diff, LONGEST_DIFF)).await?;
        told.map_or(Ok(false), |told| self.remind(told).map(|()| true))
    }

    fn is_due(&self, checkpoint: Checkpoint) -> bool {
        self.lineup.guide.as_ref().is_some_and(|guide| guide.settings.checkpoints.contains(&checkpoint))
            && self.journal.read(|log| checkpoint::is_due(log, checkpoint))
    }

    /// What to tell the executor, if advice came. Otherwise the work goes on as it would have.
    async fn check(&self, checkpoint: Checkpoint, diff: &str) -> Flow<Option<String>> {
        let trigger = checkpoint::trigger(checkpoint);
        if !self.first_time(trigger.name()) {
            return Ok(None);
        }
        let question = Some(checkpoint::question(checkpoint, diff));
        let consulted = self.consult(Subject::Guidance { question }, trigger, None).await?;
        let was_sent = consulted.is_ok();
        match heard(consulted) {
            Ok(advice) => return Ok(Some(checkpoint::told(checkpoint, &advice))),
            Err(why) if !was_sent => {
                self.journal.notify(Notice::warning(format!("Checkpoint `{checkpoint}`: {why}")))
            }
            // At the end of a turn, a reminder would buy one more request with nothing to act on.
            Err(why) if checkpoint != Checkpoint::Done => self.remind(why)?,
            Err(_) => {}
        }
        Ok(None)
    }

    pub async fn answer_manually(&self, question: String) -> Flow {
        let question =
            if question.is_empty() { "What do you make of the work so far?".to_owned() } else { question };
        let consulted = self.consult(Subject::Manual { question }, Trigger::User, None).await?;
        let message_id = consulted.as_ref().map(|consulted| consulted.message_id.clone()).unwrap_or_default();
        let advice = heard(consulted).map_err(failed)?;
        self.remind(format!(
            "That message went to the advisor, who answered:\n{}",
            quote("advisor", &advice)
        ))?;
        self.note(message_id, advice)
    }
}
