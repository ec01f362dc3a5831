//! The advisor's model does the work, as a subagent with the executor's tools and permissions.

use std::sync::Arc;

use counsel_advisor::verify::{self, Progress, brief};
use counsel_api::{Selection, ids};
use counsel_session::{
    Body, ConsultEnd, ConsultStart, Outcome, PromptContent, Reply, Spend, Subject, Trigger,
};

use super::rounds;
use crate::advice::{Consultations, work_since};
use crate::calls::{Delegate, Report};
use crate::consult::ConsultError;
use crate::error::{Abort, Result, Then};
use crate::models;
use crate::sessions::{Journal, Submission, TurnKind};

/// The most that its first prompt holds, in tokens.
const LONGEST_BRIEF: u64 = 60_000;

pub async fn begin(
    consultations: &Consultations,
    delegate: &Arc<dyn Delegate>,
) -> std::result::Result<Then, ConsultError> {
    let Consultations { lineup, journal, .. } = consultations;
    let model = lineup.advisors_model();
    consultations.get_permission(model, Trigger::Verify, None).await?;
    let window = models::describe(&lineup.config, model).limits.context.filter(|&window| window > 0);
    let room = LONGEST_BRIEF.min(window.unwrap_or(LONGEST_BRIEF) / 3);
    let changes = work_since(consultations, journal.read(verify::work_from)).await;
    let text = journal.read(|log| brief::for_takeover(log, &changes, room));
    let session = delegate.new_child(format!("Takeover by {model}"))?;
    Ok(work(consultations, delegate, session, text).await?)
}

/// One turn of the child `session`, whose prompt is `text`.
pub async fn work(
    consultations: &Consultations,
    delegate: &Arc<dyn Delegate>,
    session: String,
    text: String,
) -> std::result::Result<Then, Abort> {
    let Consultations { lineup, journal, .. } = consultations;
    let model = lineup.advisors_model();
    let selection =
        Selection { agent: Some(lineup.agent.name.clone()), model: Some(model.to_string()), variant: None };
    let submission = Submission {
        selection,
        ..Submission::new(&session, TurnKind::Takeover, vec![PromptContent::Text(text)])
    };
    let start = journal.append(Body::ConsultStart(ConsultStart {
        id: ids::part(),
        message_id: rounds::latest_message(journal),
        call: None,
        trigger: Trigger::Verify,
        model: model.clone(),
        subject: Subject::Takeover { session },
    }))?;
    let Report { outcome, last_words, spend, .. } = match delegate.run(lineup, submission).await {
        Ok(report) => report,
        Err(error) => {
            end(journal, ConsultEnd::new(start, Reply::Failed(error.message)), Spend::default())?;
            return Ok(Then::GoOn);
        }
    };
    let said = if last_words.is_empty() { "It ended without a message.".to_owned() } else { last_words };
    let fault = if let Outcome::Failed(failure) = &outcome { Some(failure.kind) } else { None };
    let (reply, then) = match outcome {
        Outcome::Finished => (Reply::Prose(said.clone()), Then::GoOn),
        Outcome::Failed(failure) => (Reply::Failed(failure.message), Then::GoOn),
        outcome => (Reply::Abandoned, Then::End(outcome)),
    };
    end(journal, ConsultEnd { start, reply, fault, fallback: None }, spend)?;
    journal.remind(brief::after_takeover(&model.to_string(), &said))?;
    Ok(then)
}

/// If a model took over, its last message is the turn's answer.
pub fn show_answer(journal: &Journal) -> Result<()> {
    let answer = journal.read(|log| match Progress::of(log).takeovers_reply? {
        Reply::Prose(answer) => Some((log.last_prompt()?.0, answer.clone())),
        _ => None,
    });
    match answer {
        Some((prompt, answer)) => journal.note(prompt, ids::message(), answer),
        None => Ok(()),
    }
}

fn end(journal: &Journal, end: ConsultEnd, spend: Spend) -> Result<()> {
    journal
        .append_all(vec![Body::TakeoverSpend { consultation: end.start, spend }, Body::ConsultEnd(end)])?;
    Ok(())
}
