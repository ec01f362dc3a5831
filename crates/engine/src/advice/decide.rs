//! The `decide` tool. Its result is the answer, whoever gives it.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_advisor::decision::{self, Judgement};
use counsel_advisor::tools;
use counsel_config::Mode;
use counsel_session::{Body, Decision, PendingChoice, Pos, Subject, ToolStatus, Trigger};
use serde_json::Value;

use super::consultations::{Consultations, UsersAnswer};
use crate::calls::{Call, CallEnd, CallError, Descriptor, Prepared, Ran, SkipRest, Tool, output};
use crate::consult::{ConsultError, not_consulted};
use crate::error::Then;
use crate::guard::{Grant, Needs};

const MADE_TOO_EARLY: SkipRest = SkipRest {
    why: "Not run: this call was made before the decision was known. Make it again if it still fits.",
    but_for: Some(tools::DECIDE),
};

pub struct DecideTool {
    descriptor: Descriptor,
    consultations: Arc<Consultations>,
}

#[async_trait]
impl Tool for DecideTool {
    type Input = Value;
    type Plan = Decision;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Value, _: &Call) -> Result<Prepared<Decision>, CallError> {
        let decision = decision::parse(&input).map_err(CallError::failed)?;
        if let Some(earlier) = self.consultations.journal.read(|log| decision::settled(log, &decision)) {
            return Err(settled(&decision, earlier).into());
        }
        Ok(Prepared { needs: Needs::nothing(), title: decision.question.clone(), plan: decision })
    }

    async fn run(&self, decision: Decision, _: Grant, call: &Call) -> Result<Ran<Decision>, CallError> {
        let consultations = &self.consultations;
        let consulted =
            match consultations.ask(Subject::Decision(decision.clone()), Trigger::Executor, call.pos).await {
                Ok(consulted) => consulted,
                Err(ConsultError::NotSent(why)) => {
                    return self.ask_user(call, decision, None, not_consulted(&why)).await;
                }
                Err(error) => return Err(error.into()),
            };
        let mode = self.mode_now();
        let stand_in = consultations.executor_stands_in();
        match consultations
            .journal
            .read(|log| decision::judge(log, mode, &decision, &consulted.reply, stand_in))
        {
            Judgement::AskUser { why } => self.ask_user(call, decision, Some(consulted.start), why).await,
            Judgement::AutoExecute { opinion, count } => {
                consultations.journal.append(Body::AutoExecute { consultation: consulted.start, count })?;
                Ok(Ran::ended(settled(&decision, decision::choice_for_model(opinion))))
            }
        }
    }
}

impl DecideTool {
    pub fn new(consultations: &Arc<Consultations>) -> Self {
        Self { descriptor: Descriptor::new(tools::decide()), consultations: consultations.clone() }
    }

    /// A user who leaves `full` in the middle of a turn is asked from then on. Entering it waits for the next.
    fn mode_now(&self) -> Mode {
        let lineup = &self.consultations.lineup;
        match lineup.config.mode() {
            Ok(Mode::Full) => lineup.advisors.mode,
            _ => Mode::Lite,
        }
    }

    async fn ask_user(
        &self,
        call: &Call,
        decision: Decision,
        consultation: Option<Pos>,
        why: String,
    ) -> Result<Ran<Decision>, CallError> {
        let waiting = call.pos.map(|pos| (pos, decision::WAITING.to_owned()));
        let choice = PendingChoice::Decision { decision: decision.clone(), consultation, why };
        let journal = &self.consultations.journal;
        let for_model = |answer| journal.read(|log| decision::answer_for_model(log, consultation, answer));
        let answer = self.consultations.ask_user(waiting, choice).await?;
        let end = match &answer {
            UsersAnswer::Given(Some(answer)) => settled(&decision, for_model(Some(answer))),
            UsersAnswer::Given(None) => CallEnd::new(ToolStatus::Completed, for_model(None))
                .and_then(Then::stop("You dismissed the decision.")),
            UsersAnswer::Awaited(outcome) => {
                CallEnd::new(ToolStatus::Completed, decision::WAITING).and_then(Then::End(outcome.clone()))
            }
        };
        Ok(Ran::ended(end))
    }
}

fn settled(decision: &Decision, for_model: String) -> CallEnd {
    CallEnd::completed(output(&decision.question, for_model)).skipping(MADE_TOO_EARLY)
}
