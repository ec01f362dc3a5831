//! The start and the end of a consultation of any kind: who is asked, whether they may be, and the record.

use counsel_advisor::limits::OverLimit;
use counsel_api::{Notice, PartAddress, ids};
use counsel_config::Action;
use counsel_session::{Body, ConsultEnd, ConsultStart, Log, ModelRef, Pos, Reply, Subject, Trigger};
use counsel_tools::{Effect, Need};
use futures_util::future::OptionFuture;
use serde_json::json;

use super::inquiry::Inquiry;
use crate::Flow;
use crate::lineup::target_of;
use crate::turn::Turn;

pub struct Consulted {
    pub start: Pos,
    pub message_id: String,
    pub model: ModelRef,
    /// No advisor is configured, so the executor's own model answered.
    pub stand_in: bool,
    pub reply: Reply,
}

/// Why nothing was sent, as a clause.
pub struct NotSent(pub String);

impl From<OverLimit> for NotSent {
    fn from(limit: OverLimit) -> Self {
        Self(limit.to_string())
    }
}

impl Turn {
    /// `call` is the tool call that the consultation answers.
    pub(super) async fn consult(
        &self,
        subject: Subject,
        trigger: Trigger,
        call: Option<Pos>,
    ) -> Flow<Result<Consulted, NotSent>> {
        let configured = match &subject {
            Subject::Guidance { .. } => self.lineup.guide.as_ref().map(|guide| &guide.model.reference),
            _ => self.lineup.consultant.as_ref(),
        };
        let model = configured.unwrap_or(self.lineup.executor()).clone();
        if let Err(why) = self.may_consult(&model, trigger, call).await? {
            return Ok(Err(why));
        }
        let target = match target_of(&self.lineup.config, &model) {
            Ok(target) => target,
            Err(error) => return Ok(Err(NotSent(error.to_string()))),
        };
        let purse = OptionFuture::from(self.lineup.budget.map(|_| self.family.purse.lock()));
        let _purse = self.unless_cancelled(purse).await?;
        let inquiry = Inquiry::new(self, &target, &subject);
        if let Err(limit) = inquiry.check_budget()? {
            return Ok(Err(limit.into()));
        }
        if configured.is_none() {
            self.notify_once(Notice::warning(format!(
                "No advisor is configured, so the executor's own model, {model}, answers. Set `agent.advisor.model`."
            )));
        }
        let message_id = self
            .journal
            .read(latest_message)
            .filter(|_| trigger != Trigger::User)
            .unwrap_or_else(ids::message);
        let id = ids::part();
        let shown_in =
            self.journal.read(|log| Some(log.block(call?)?.id.clone())).unwrap_or_else(|| id.clone());
        let address = PartAddress::new(self.journal.id(), &message_id, &shown_in);
        let start = ConsultStart {
            id,
            message_id: message_id.clone(),
            call,
            trigger,
            model: model.clone(),
            subject: subject.clone(),
        };
        let start = self.journal.append(Body::ConsultStart(start))?;
        let reply = inquiry.run(start, &address).await?;
        self.journal.append(Body::ConsultEnd(ConsultEnd { start, reply: reply.clone() }))?;
        Ok(Ok(Consulted { start, message_id, model, stand_in: configured.is_none(), reply }))
    }

    async fn may_consult(
        &self,
        model: &ModelRef,
        trigger: Trigger,
        call: Option<Pos>,
    ) -> Flow<Result<(), NotSent>> {
        let permission = match trigger {
            Trigger::Gate => self.lineup.advisor_permission,
            _ => self.lineup.guidance_permission(),
        };
        match permission {
            Action::Deny => Ok(Err(NotSent("`permission.advisor` is \"deny\"".to_owned()))),
            Action::Ask if trigger != Trigger::User => {
                let need = Need {
                    metadata: json!({"trigger": trigger.name()}),
                    ..Need::new("advisor", vec![model.to_string()])
                };
                match self.guard(call, Effect::Read).ask(&need).await {
                    Ok(()) => Ok(Ok(())),
                    Err(refusal) => match refusal.outcome {
                        Some(outcome) => Err(outcome),
                        None => Ok(Err(NotSent(
                            refusal.told.trim_start_matches("Not run: ").trim_end_matches('.').to_owned(),
                        ))),
                    },
                }
            }
            _ => Ok(Ok(())),
        }
    }
}

fn latest_message(log: &Log) -> Option<String> {
    log.turn_steps().iter().rfind(|step| step.replays()).map(|step| step.start.message_id.clone())
}
