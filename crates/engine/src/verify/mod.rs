//! Acts on `counsel_advisor::verify`: runs the check, buys the review, sends a model back, and says what came of it.

mod check;
mod review;
mod rounds;
mod takeover;

use std::sync::Arc;

use counsel_advisor::verify::{self, Move, Progress, brief};
use counsel_api::Notice;
use counsel_session::turn::Next;
use counsel_session::{Outcome, RoundEvent, SentBack};

pub use self::review::review_for_user;
use crate::advice::{Consultations, work_since};
use crate::calls::{Delegate, Pipeline};
use crate::consult::ConsultError;
use crate::error::{Abort, Then};
use crate::lineup::Verify;

/// The verification of one turn.
pub struct Verifier<'a> {
    /// As it was when the turn began.
    pub verify: &'a Verify,
    pub consultations: &'a Consultations,
    pub pipeline: &'a Pipeline,
    pub delegate: &'a Arc<dyn Delegate>,
}

impl Verifier<'_> {
    /// Whether verification has a say in what comes next. `planned` is what the turn would do otherwise.
    pub async fn is_due(&self, planned: &Next) -> bool {
        let Consultations { journal, family, .. } = self.consultations;
        if self.verify.always || journal.read(|log| Progress::of(log).has_begun) {
            return true;
        }
        if !matches!(planned, Next::Finish | Next::OutOfSteps) {
            return false;
        }
        let changes = journal.read(|log| verify::changes(log, verify::unverified_from(log)));
        let has_changes = family.recorder.net_changes(&changes).await.is_none_or(|files| !files.is_empty());
        if !has_changes && !journal.read(verify::open_objections).is_empty() {
            journal.notify_once(Notice::warning(
                "Objections from an earlier review are still open. Run /review.",
            ));
        }
        has_changes
    }

    pub async fn act(&self, next: Move) -> Result<Then, Abort> {
        let consultations = self.consultations;
        match next {
            Move::Check(command) => self.check(command).await,
            Move::CheckIfChanged { command, tree } => {
                if consultations.family.recorder.changed_since(&tree).await {
                    self.check(command).await
                } else {
                    self.conclude(None).await
                }
            }
            Move::Review => match review::review_the_work(consultations).await {
                Ok(()) => Ok(Then::GoOn),
                Err(ConsultError::NotSent(why)) => {
                    self.conclude(Some(format!("there was no review: {why}"))).await
                }
                Err(error) => error.end_turn(),
            },
            Move::SendBack(sent_back) => self.send_back(sent_back).await,
            Move::TakeOver => match takeover::begin(consultations, self.delegate).await {
                Ok(then) => Ok(then),
                Err(ConsultError::NotSent(why)) => {
                    self.conclude(Some(format!("there was no takeover: {why}"))).await
                }
                Err(error) => error.end_turn(),
            },
            Move::Conclude(failure) => self.conclude(failure).await,
        }
    }

    async fn send_back(&self, sent_back: SentBack) -> Result<Then, Abort> {
        let journal = &self.consultations.journal;
        let (text, takeover) = journal
            .read(|log| (brief::for_worker(log, &sent_back), Progress::of(log).takeover.map(str::to_owned)));
        rounds::show(journal, RoundEvent::SentBack(sent_back))?;
        match takeover {
            Some(session) => takeover::work(self.consultations, self.delegate, session, text).await,
            None => {
                journal.remind(text)?;
                Ok(Then::GoOn)
            }
        }
    }

    async fn check(&self, command: String) -> Result<Then, Abort> {
        check::run(self.consultations, self.pipeline, &self.verify.settings, command).await
    }

    async fn conclude(&self, failure: Option<String>) -> Result<Then, Abort> {
        let journal = &self.consultations.journal;
        let work = work_since(self.consultations, journal.read(verify::work_from)).await;
        takeover::show_answer(journal)?;
        let result = journal.read(|log| verify::result(log, failure, work.changed_tests));
        rounds::show(journal, RoundEvent::Result(result))?;
        Ok(Then::End(Outcome::Finished))
    }
}
