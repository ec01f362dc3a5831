//! The one response in which the owner of a design answers the red team.

use counsel_advisor::red_team::{self, REBUT};
use counsel_api::{Dilemma, Notice, ids};
use counsel_session::turn::NOT_IN_A_REBUTTAL;
use counsel_session::{Body, Contest, Outcome, Pos, PromptContent, Purpose};

use super::step::Steps;
use super::{Turn, compaction};
use crate::advice;
use crate::calls::{Report, SkipRest, skip_open_calls};
use crate::error::{Abort, Then};
use crate::sessions::{Submission, TurnKind};

/// One response, whose calls are not run. Returns its text, if it has any.
pub async fn respond(steps: &Steps<'_>) -> Result<Option<String>, Abort> {
    let step = match steps.take(Purpose::Rebuttal).await {
        Err(Abort::Failed(failure)) if failure.is_overflow() => {
            compaction::recover(steps, failure).await?;
            steps.take(Purpose::Rebuttal).await?
        }
        taken => taken?,
    };
    skip_open_calls(steps.journal, SkipRest { why: NOT_IN_A_REBUTTAL, but_for: None })?;
    let text = steps.journal.read(|log| log.steps_from(step).first().map(|step| step.text()));
    Ok(text.filter(|text| !text.is_empty()))
}

impl Turn {
    /// Logs the rebuttal to the contest at `pos`. If none comes, the user chooses without one.
    pub(super) async fn get_rebuttal(&self, pos: Pos, contest: &Contest) -> Result<Then, Abort> {
        let written = match &contest.owner {
            Some(owner) => self.subagents_rebuttal(owner, contest).await,
            None => {
                self.journal.remind(REBUT)?;
                respond(&self.steps()).await
            }
        };
        let text = match written {
            Err(Abort::Failed(failure)) => {
                self.journal.notify(Notice::warning(format!("No rebuttal came: {}", failure.message)));
                None
            }
            written => written?,
        };
        self.journal.append(Body::Rebuttal { contest: pos, text })?;
        Ok(Then::GoOn)
    }

    async fn subagents_rebuttal(&self, owner: &str, contest: &Contest) -> Result<Option<String>, Abort> {
        let verdict = red_team::contest_for_model(contest);
        let prompt =
            format!("This design of yours was reviewed:\n{}\n\n{verdict}\n{REBUT}", contest.proposal);
        let submission = Submission::new(owner, TurnKind::OneResponse, vec![PromptContent::Text(prompt)]);
        let Report { outcome, last_words, .. } =
            self.crew.delegate.run(&self.crew.lineup, submission).await?;
        if let Outcome::Failed(failure) = outcome {
            return Err(Abort::Failed(failure));
        }
        if outcome != Outcome::Finished || last_words.is_empty() {
            return Ok(None);
        }
        self.journal.remind(format!("The subagent's rebuttal:\n{last_words}"))?;
        Ok(Some(last_words))
    }

    /// The user asked for the review, so they get both sides and no question.
    pub(super) async fn review_for_user(&mut self, proposal: String) -> Result<Then, Abort> {
        let (contest, mut message_id) =
            match advice::review_for_user(&self.crew.consultations, proposal).await {
                Ok(reviewed) => reviewed,
                Err(error) => return error.end_turn(),
            };
        let mut rebuttal = Ok(None);
        if red_team::calls_for_rebuttal(&contest) {
            self.journal.remind(REBUT)?;
            self.refresh_lineup().await?;
            rebuttal = respond(&self.steps()).await;
            message_id = ids::message();
        }
        let choice = contest.into_choice(rebuttal.clone().unwrap_or_default());
        let both_sides = self.journal.read(|log| Dilemma::of(log, &choice)).text();
        self.journal.note(self.prompt, message_id, both_sides)?;
        rebuttal?;
        Ok(Then::GoOn)
    }
}
