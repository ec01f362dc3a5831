//! The moments at which counsel asks for guidance in the executor's place.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_advisor::checkpoint;
use counsel_advisor::diff;
use counsel_api::Notice;
use counsel_config::Checkpoint;
use counsel_session::{Body, Reply, Subject, ToolStatus};

use super::consultations::Consultations;
use super::guidance::advice_text;
use super::work::work_since;
use crate::calls::{Call, CallEnd, CallError, Check, Ready, SkipRest};
use crate::consult::{ConsultError, not_consulted};
use crate::error::{Abort, Then};
use crate::guard::Effect;

/// The most of a turn's diff that goes to the advisor and into the record, in tokens.
const LONGEST_DIFF: u64 = 40_000;

/// The `plan` checkpoint. It holds the turn's first edit, and with it whatever the response does next.
pub struct PlanCheck(pub Arc<Consultations>);

#[async_trait]
impl Check for PlanCheck {
    async fn before(&self, _: &Call, ready: &dyn Ready<'_>) -> Result<(), CallError> {
        let Consultations { lineup, journal, .. } = &*self.0;
        if !matches!(ready.needs().effect, Effect::Edit(_))
            || !lineup.advisors.checkpoints().contains(&Checkpoint::Plan)
            || !journal.read(|log| checkpoint::is_due(log, Checkpoint::Plan))
        {
            return Ok(());
        }
        let Some(advice) = seek(&self.0, Checkpoint::Plan, "").await? else { return Ok(()) };
        let rest = SkipRest { why: "Not run: an edit before it was held for advice.", but_for: None };
        Err(CallEnd::new(ToolStatus::NotRun, advice).skipping(rest).into())
    }
}

/// `stuck` or `done`. Any advice goes with the executor's next request.
pub async fn run_checkpoint(consultations: &Consultations, checkpoint: Checkpoint) -> Result<Then, Abort> {
    let mut diff = String::new();
    if checkpoint == Checkpoint::Done {
        let from = consultations.journal.read(checkpoint::task_start);
        diff = diff::fit(&work_since(consultations, from).await.patches, LONGEST_DIFF);
        if diff.is_empty() {
            consultations.journal.append(Body::CheckpointSkipped(checkpoint::trigger(checkpoint)))?;
            return Ok(Then::GoOn);
        }
    }
    match seek(consultations, checkpoint, &diff).await {
        Ok(Some(advice)) => consultations.journal.remind(advice)?,
        Ok(None) => {}
        Err(error) => return error.end_turn(),
    }
    Ok(Then::GoOn)
}

/// What to tell the executor, if advice came. Otherwise the work goes on as it would have.
async fn seek(
    consultations: &Consultations,
    checkpoint: Checkpoint,
    diff: &str,
) -> Result<Option<String>, ConsultError> {
    let journal = &consultations.journal;
    let trigger = checkpoint::trigger(checkpoint);
    let question = Some(checkpoint::question(checkpoint, diff));
    let reply = match consultations.ask(Subject::Guidance { question }, trigger, None).await {
        Ok(consulted) => consulted.reply,
        Err(ConsultError::NotSent(why)) => {
            journal.append(Body::CheckpointSkipped(trigger))?;
            journal.notify(Notice::warning(format!("Checkpoint `{checkpoint}`: {}", not_consulted(&why))));
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    if matches!(reply, Reply::Proceed(_)) {
        return Ok(None);
    }
    match advice_text(reply) {
        Ok(advice) => return Ok(Some(checkpoint::for_model(checkpoint, &advice))),
        // At the end of a turn, a reminder would buy one more request with nothing to act on.
        Err(_) if checkpoint == Checkpoint::Done => {}
        Err(why) => journal.remind(why)?,
    }
    Ok(None)
}
