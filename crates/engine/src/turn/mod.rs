//! The loop: ask the log what comes next, and do it.

mod compaction;
mod crew;
mod deadline;
mod drive;
mod fallback;
mod hooks;
mod rebuttal;
mod refresh;
mod response;
mod services;
mod situation;
mod step;
mod title;
mod users_calls;

use std::sync::Arc;

use counsel_advisor::{Duty, Policy};
use counsel_api::Notice;
use counsel_session::turn::{self, Next};
use counsel_session::{Body, Outcome, Pos, Purpose};
use tokio_util::sync::CancellationToken;

use self::crew::Crew;
pub use self::drive::start;
use self::refresh::Freshness;
pub use self::services::Services;
use self::step::Steps;
use crate::advice;
use crate::calls::{run_calls, skip_calls};
use crate::error::{Abort, Then};
use crate::hooks::StopHooks;
use crate::lineup::{Lineup, Verify};
use crate::runtime::unless_cancelled;
use crate::sessions::{Family, Journal, TurnKind, answers};
use crate::verify::{self, Verifier};

pub struct Turn {
    services: Arc<Services>,
    journal: Arc<Journal>,
    family: Arc<Family>,
    cancel: CancellationToken,
    /// The lineup of the turn that delegated to this one.
    parent: Option<Arc<Lineup>>,
    /// The prompt that it answers now.
    prompt: Pos,
    /// Fixed when the turn starts, so that the executor cannot edit its way out.
    verify: Option<Verify>,
    /// What git says of the project as the turn begins.
    git: Option<situation::Look>,
    stop_hooks: StopHooks,
    crew: Crew,
    freshness: Freshness,
}

impl Turn {
    async fn serve(&mut self, kind: TurnKind) -> Result<Then, Abort> {
        match kind {
            TurnKind::Work | TurnKind::Goal => {
                self.tell_situation().await?;
                self.work().await
            }
            TurnKind::Takeover => self.work().await,
            TurnKind::Review => verify::review_for_user(&self.crew.consultations, self.prompt).await,
            TurnKind::Subtasks(model) => {
                self.refresh_lineup().await?;
                users_calls::log_subtasks(&self.steps(), model)?;
                self.work().await
            }
            TurnKind::Shell(command) => {
                let calls = users_calls::log_command(&self.steps(), command)?;
                run_calls(&self.crew.pipeline, &self.journal, &calls).await
            }
            TurnKind::Manual(question) => {
                advice::answer_manually(&self.crew.consultations, self.prompt, question).await
            }
            TurnKind::RedTeam(proposal) => self.review_for_user(proposal).await,
            TurnKind::OneResponse => {
                self.refresh_lineup().await?;
                rebuttal::respond(&self.steps()).await?;
                Ok(Then::GoOn)
            }
            TurnKind::Compact => {
                self.refresh_lineup().await?;
                compaction::compact(&self.steps(), false).await?;
                Ok(Then::GoOn)
            }
            TurnKind::NoReply => Ok(Then::GoOn),
        }
    }

    async fn work(&mut self) -> Result<Then, Abort> {
        // A prompt that was queued behind another kind of turn enters first.
        if self.journal.read(|log| log.last_prompt().is_none_or(|(pos, _)| pos != self.prompt)) {
            self.deliver_queued().await?;
        }
        while !self.cancel.is_cancelled() {
            let planned = self.journal.read(|log| turn::next(log, self.crew.lineup.most_steps()));
            if planned == Next::Request {
                self.refresh_lineup().await?;
            }
            let duty = self.find_duty(&planned).await;
            if self.is_sent_back_by_a_hook(&planned, duty.as_ref()).await? {
                continue;
            }
            let then = match duty {
                Some(duty) => self.do_duty(duty).await?,
                None => match self.make_move(planned).await {
                    Err(Abort::Failed(failure)) => self.go_another_way(failure)?,
                    outcome => outcome?,
                },
            };
            if then != Then::GoOn {
                return Ok(then);
            }
        }
        Err(Abort::Cancelled)
    }

    async fn make_move(&mut self, next: Next) -> Result<Then, Abort> {
        match next {
            Next::Request => {
                for news in self.services.sessions.jobs.take_news(self.journal.id()) {
                    self.journal.remind(news)?;
                }
                compaction::make_room(&self.steps()).await?;
                self.restart_after_compaction().await?;
                self.request().await?;
            }
            Next::Resume => self.request().await?,
            Next::RunCalls(calls) => return run_calls(&self.crew.pipeline, &self.journal, &calls).await,
            Next::SkipCalls(calls, why) => skip_calls(&self.journal, &calls, why)?,
            Next::Abandon(call) => {
                self.journal.append(Body::Abandon { call })?;
            }
            Next::Remind(reminder) => {
                self.journal.append(Body::Reminder(reminder))?;
            }
            Next::Deliver => self.deliver_queued().await?,
            Next::Finish => return Ok(Then::End(Outcome::Finished)),
            Next::OutOfSteps => {
                let agent = &self.crew.lineup.agent.name;
                self.journal.notify(Notice::warning(format!("Agent \"{agent}\" has used all its `steps`.")));
                return Ok(Then::End(Outcome::Finished));
            }
            Next::Fail(failure) => return Err(Abort::Failed(failure)),
        }
        Ok(Then::GoOn)
    }

    async fn find_duty(&self, planned: &Next) -> Option<Duty> {
        let lineup = &self.crew.lineup;
        let mut policy = Policy {
            checkpoints: lineup.advisors.checkpoints(),
            most_steps: lineup.most_steps(),
            verify: None,
        };
        if let Some(verifier) = self.verifier()
            && verifier.is_due(planned).await
        {
            policy.verify = Some(&verifier.verify.settings);
        }
        self.journal.read(|log| counsel_advisor::next(log, policy, planned))
    }

    async fn do_duty(&self, duty: Duty) -> Result<Then, Abort> {
        let consultations = &self.crew.consultations;
        match duty {
            Duty::Checkpoint(checkpoint) => advice::run_checkpoint(consultations, checkpoint).await,
            Duty::Verify(next) => match self.verifier() {
                Some(verifier) => verifier.act(next).await,
                None => Ok(Then::End(Outcome::Finished)),
            },
            Duty::Rebut { pos, contest } => self.get_rebuttal(pos, &contest).await,
            Duty::AskUser { pos, contest, rebuttal } => {
                advice::put_to_user(consultations, pos, contest, rebuttal).await
            }
        }
    }

    /// Only as a root session's turn begins, and not for a prompt that joins it later.
    async fn tell_situation(&mut self) -> Result<(), Abort> {
        let Some(git) = self.git.take() else { return Ok(()) };
        self.refresh_lineup().await?;
        let status = unless_cancelled(&self.cancel, git).await?.unwrap_or_default();
        Ok(situation::tell(&self.journal, self.prompt, status)?)
    }

    async fn request(&self) -> Result<(), Abort> {
        let steps = self.steps();
        match steps.take(Purpose::Work).await {
            Ok(_) => Ok(()),
            Err(Abort::Failed(failure)) if failure.is_overflow() => {
                compaction::recover(&steps, failure).await
            }
            Err(abort) => Err(abort),
        }
    }

    /// As when it starts a turn, the first of them answers a question that waits.
    async fn deliver_queued(&mut self) -> Result<(), Abort> {
        // No prompt can be withdrawn between this look at the queue and its delivery.
        let handle = self.services.sessions.handle(self.journal.id());
        let door = handle.hold().await;
        let queued = self.journal.read(|log| log.queued());
        let mut entries: Vec<Body> = queued.iter().map(|&prompt| Body::Deliver { prompt }).collect();
        if let Some(text) = self.journal.read(|log| Some(log.prompt(*queued.first()?)?.typed())) {
            entries.extend(answers::close_questions(&self.journal, Some(&text), None));
        }
        self.journal.append_all(entries)?;
        drop(door);
        self.prompt = queued.last().copied().unwrap_or(self.prompt);
        self.refresh_lineup().await
    }

    fn verifier(&self) -> Option<Verifier<'_>> {
        let Crew { consultations, pipeline, delegate, .. } = &self.crew;
        Some(Verifier { verify: self.verify.as_ref()?, consultations, pipeline, delegate })
    }

    fn steps(&self) -> Steps<'_> {
        let Crew { lineup, exchange, context, encoder, .. } = &self.crew;
        Steps {
            journal: &self.journal,
            lineup,
            target: &lineup.executor,
            exchange,
            context,
            encoder,
            prompt: self.prompt,
        }
    }
}
