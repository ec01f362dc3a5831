//! The clean review: the advisor judges the changes, and gets none of the executor's transcript.

use counsel_advisor::transcript::quote;
use counsel_advisor::verify::{self, Work, brief};
use counsel_api::ids;
use counsel_session::{Pos, Reply, Trigger};
use counsel_tools::checkout;

use crate::advice::{Consultations, work_of, work_since};
use crate::consult::{ConsultError, Consulted, Inquiry};
use crate::error::{Abort, Then};

/// The log then holds the reply, which decides the next move.
pub async fn review_the_work(consultations: &Consultations) -> Result<(), ConsultError> {
    let work = work_since(consultations, consultations.journal.read(verify::work_from)).await;
    review(consultations, &work, Trigger::Verify).await?;
    Ok(())
}

/// `/review`, in the prompt at `prompt`. It covers all that is uncommitted, or outside git the session's changes.
pub async fn review_for_user(consultations: &Consultations, prompt: Pos) -> Result<Then, Abort> {
    let Consultations { lineup, journal, .. } = consultations;
    let work = match checkout::uncommitted(&lineup.config.root).await {
        Some(files) => work_of(files, &lineup.rules.advisors_view()),
        None => work_since(consultations, 0).await,
    };
    if work.patches.is_empty() && journal.read(verify::open_objections).is_empty() {
        journal.note(prompt, ids::message(), "There are no uncommitted changes to review.".to_owned())?;
        return Ok(Then::GoOn);
    }
    let consulted = match review(consultations, &work, Trigger::User).await {
        Ok(consulted) => consulted,
        Err(error) => return error.end_turn(),
    };
    let text = match consulted.reply {
        Reply::Review(review) => review.text(),
        Reply::Failed(cause) => return Err(Abort::failed(format!("The review failed: {cause}"))),
        Reply::Malformed { why, .. } => {
            return Err(Abort::failed(format!("The review is malformed: {why}.")));
        }
        _ => return Err(Abort::failed("The review gave no result.")),
    };
    journal.remind(format!(
        "That message went to the advisor, who reviewed the changes:\n{}",
        quote("review", &text)
    ))?;
    journal.note(prompt, consulted.message_id, text)?;
    Ok(Then::GoOn)
}

async fn review(
    consultations: &Consultations,
    work: &Work,
    trigger: Trigger,
) -> Result<Consulted, ConsultError> {
    let journal = &consultations.journal;
    let show = |inquiry: &mut Inquiry<'_>| {
        inquiry.show_with(|instructions, room| {
            journal.read(|log| brief::for_reviewer(log, work, instructions, room))
        });
    };
    consultations.ask_with(journal.read(verify::review_subject), trigger, None, show).await
}
