//! The `decide` tool.

use counsel_advisor::decision::{self, Judgement};
use counsel_advisor::tools;
use counsel_config::{Mode, mode};
use counsel_session::{Body, Matter, Outcome, Subject, ToolStatus, Trigger};
use serde_json::Value;

use super::consult::NotSent;
use crate::calls::{Call, Halt, Handled, said};
use crate::turn::Turn;

impl Turn {
    pub async fn call_decide(&self, call: &Call) -> Handled {
        let decision = decision::parse(&call.call.input).map_err(Halt::failed)?;
        let title = decision.question.clone();
        let told = match self.journal.read(|log| decision::settled(log, &decision)) {
            Some(told) => told,
            None => self.settle_decision(call, decision).await?,
        };
        let why =
            "Not run: this call was made before the decision was known. Make it again if it still fits.";
        self.skip_the_rest(why, |_, call| call.name == tools::DECIDE)?;
        Ok(said(title, told))
    }

    /// A user who leaves `full` in the middle of a turn is asked from then on. Entering it waits for the next.
    fn mode_now(&self) -> Mode {
        let config = &self.lineup.config;
        match mode::read(&config.root, &config.directory) {
            Ok((Mode::Full, _)) => self.lineup.mode,
            _ => Mode::Lite,
        }
    }

    async fn settle_decision(&self, call: &Call, decision: counsel_session::Decision) -> Handled<String> {
        self.begin(call, &decision.question, Value::Null)?;
        let consulted =
            self.consult(Subject::Decision(decision.clone()), Trigger::Executor, Some(call.pos)).await?;
        let (consultation, why) = match &consulted {
            Err(NotSent(why)) => (None, format!("The advisor was not consulted: {why}.")),
            Ok(consulted) => {
                let (mode, reply) = (self.mode_now(), &consulted.reply);
                match self
                    .journal
                    .read(|log| decision::judge(log, mode, &decision, reply, consulted.stand_in))
                {
                    Judgement::AskUser { why } => (Some(consulted.start), why),
                    Judgement::AutoExecute { opinion, count } => {
                        self.journal.append(Body::AutoExecute { consultation: consulted.start, count })?;
                        return Ok(decision::told_choice(opinion));
                    }
                }
            }
        };
        let waiting = Some((call.pos, decision::WAITING.to_owned()));
        let answer = self.ask_user(waiting, Matter::Decision { decision, consultation, why }).await?;
        let told = decision::told_answer(answer.as_deref());
        if answer.is_some() {
            return Ok(told);
        }
        let outcome = Some(Outcome::Stopped("You dismissed the decision.".to_owned()));
        Err(Halt::Told { status: ToolStatus::Completed, told, outcome })
    }
}
