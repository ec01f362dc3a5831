//! A consultation's part as entries of the record.

use counsel_session::conversation::advice_as_text;
use counsel_session::{
    Advice, Answer, Ask, Body, Charge, ConsultEnd, ConsultStart, Context, Meaning, NativeAdvisor,
    PendingChoice, Pos, Reminder, Reply, Role, Spend, Subject,
};

use super::history::History;
use super::money::{self, advisor};
use crate::{AssistantMessage, Consultation, ConsultationStatus, Millis, ToolPart};

impl History<'_> {
    /// An export leaves out what the executor was told of it, so it is told the advice anew.
    pub fn consult_alone(&mut self, message: &AssistantMessage, part: &ToolPart) {
        let Some(consultation) = part.consultation() else { return };
        self.consult(message, None, &consultation);
        if let Some(advice) = consultation.advice {
            let text = advice_as_text(&Advice::Readable(advice)).into_owned();
            self.follow(Body::Reminder(Reminder { text, inside: None }));
        }
    }

    pub fn consult(&mut self, message: &AssistantMessage, call: Option<Pos>, consultation: &Consultation) {
        let start = ConsultStart {
            id: consultation.id.clone(),
            message_id: message.id.clone(),
            call,
            trigger: consultation.trigger,
            model: advisor(consultation),
            subject: consultation.subject.clone(),
        };
        let start = self.push(consultation.time, Body::ConsultStart(start));
        self.charge_consultation(start, consultation);
        self.push(ended(consultation), Body::ConsultEnd(ConsultEnd::new(start, reply(consultation))));
        if let Some(count) = consultation.auto_execution {
            self.follow(Body::AutoExecute { consultation: start, count });
        } else if let (Subject::Decision(decision), Some(_)) = (&consultation.subject, &consultation.outcome)
        {
            let matter = PendingChoice::Decision {
                decision: decision.clone(),
                consultation: Some(start),
                why: String::new(),
            };
            let ask =
                self.follow(Body::Ask(Ask { id: format!("que_{}", consultation.id), call: None, matter }));
            self.follow(Body::Answer(Answer { ask, text: consultation.answer.clone() }));
        }
    }

    pub fn consult_natively(&mut self, step: Pos, call_id: &str, consultation: &Consultation) {
        // The record takes a native advisor's name from the latest context.
        let offered =
            NativeAdvisor { model: advisor(consultation).id, max_uses: 0, max_tokens: 0, caching: None };
        self.follow(Body::Context(Context { native_advisor: Some(offered), ..Context::default() }));
        let (id, began, ended) = (call_id.to_owned(), consultation.time, ended(consultation));
        let call =
            self.block(step, &consultation.id, (began, began), Meaning::AdvisorCall { id: id.clone() });
        let advice = match (&consultation.advice, &consultation.error) {
            (Some(text), _) => Some(Advice::Readable(text.clone())),
            (_, Some(code)) => Some(Advice::Error(code.clone())),
            _ => consultation.encrypted.then_some(Advice::Encrypted),
        };
        let part = format!("{}_advice", consultation.id);
        match advice {
            Some(advice) => self.block(step, &part, (began, ended), Meaning::Advice { id, advice }),
            None => self.push(ended, Body::Abandon { call }),
        };
        self.charge_consultation(call, consultation);
    }

    fn charge_consultation(&mut self, pos: Pos, consultation: &Consultation) {
        let cost = consultation.cost.map(money::exact);
        // The session that took over has the charges.
        if matches!(consultation.subject, Subject::Takeover { .. }) {
            let spend =
                Spend { total: cost.unwrap_or_default(), partial: cost.is_none(), ..Spend::default() };
            self.follow(Body::TakeoverSpend { consultation: pos, spend });
            return;
        }
        let charge = Charge::new(Role::Advisor, advisor(consultation), Default::default(), None);
        self.follow(Body::Charge(Charge { cost, consultation: Some(pos), ..charge }));
    }
}

fn ended(consultation: &Consultation) -> Millis {
    consultation.time.saturating_add(consultation.duration.unwrap_or_default())
}

fn reply(consultation: &Consultation) -> Reply {
    let Consultation { status, opinion, verdict, review, advice, error, .. } = consultation.clone();
    let (text, why) = (advice.unwrap_or_default(), error.unwrap_or_default());
    match status {
        ConsultationStatus::Running | ConsultationStatus::Abandoned => Reply::Abandoned,
        ConsultationStatus::Failed => Reply::Failed(why),
        ConsultationStatus::Malformed => Reply::Malformed { text, why },
        ConsultationStatus::Completed => opinion
            .map(Reply::Opinion)
            .or(verdict.map(Reply::Verdict))
            .or(review.map(Reply::Review))
            .unwrap_or(Reply::Prose(text)),
    }
}
