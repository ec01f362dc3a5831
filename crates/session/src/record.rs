//! Every consultation of a session in one form, whichever transport carried it.

use rust_decimal::Decimal;

use crate::{
    Advice, Body, Citation, ConsultStep, Log, Meaning, Millis, ModelRef, PendingChoice, Pos, Reply, Spend,
    Step, Subject, Trigger,
};

static NATIVE_SUBJECT: Subject = Subject::Guidance { question: None };

#[derive(Clone, Debug)]
pub struct Consultation<'a> {
    /// Its native call, or its start.
    pub pos: Pos,
    pub id: &'a str,
    pub time: Millis,
    pub ended: Option<Millis>,
    pub model: ModelRef,
    pub native: bool,
    pub trigger: Trigger,
    pub subject: &'a Subject,
    /// Absent while it runs.
    pub reply: Option<Heard<'a>>,
    /// The responses in which the advisor used its tools.
    pub steps: Vec<&'a ConsultStep>,
    pub spend: Spend,
    /// Its number among the session's auto-executions.
    pub auto_executed: Option<u32>,
    pub asked_user: bool,
    /// What the user answered, if they were asked about this decision.
    pub answer: Option<&'a str>,
}

/// How a consultation ended.
#[derive(Clone, Copy, Debug)]
pub enum Heard<'a> {
    Native(&'a Advice),
    Portable(&'a Reply),
}

impl<'a> Consultation<'a> {
    fn end(&mut self, reply: Heard<'a>, time: Millis) {
        self.reply = Some(reply);
        self.ended = Some(time);
    }

    /// `completed`, `failed`, `abandoned` or `malformed`; `None` while it runs.
    pub fn status(&self) -> Option<&'static str> {
        Some(match self.reply? {
            Heard::Native(Advice::Error(_)) | Heard::Portable(Reply::Failed(_)) => "failed",
            Heard::Portable(Reply::Abandoned) => "abandoned",
            Heard::Portable(Reply::Malformed { .. }) => "malformed",
            _ => "completed",
        })
    }

    /// What the advisor said, if it can be read.
    pub fn advice(&self) -> Option<String> {
        match self.reply? {
            Heard::Native(Advice::Readable(text)) => Some(text.clone()),
            Heard::Native(_) => None,
            Heard::Portable(reply) => reply.text(),
        }
    }

    /// `None` when a price was unknown or usage was lost.
    pub fn cost(&self) -> Option<Decimal> {
        (!self.spend.partial).then_some(self.spend.total)
    }

    /// For a decision `auto-executed` or `asked-user`, for a red team its verdict, and for a review `approved` or
    /// `objected`.
    pub fn outcome(&self) -> Option<&'static str> {
        match self.reply {
            Some(Heard::Portable(Reply::Verdict(verdict))) => Some(verdict.ruling.name()),
            Some(Heard::Portable(Reply::Review(review))) => Some(review.outcome()),
            Some(Heard::Portable(Reply::Proceed(_))) => Some("proceed"),
            _ if self.auto_executed.is_some() => Some("auto-executed"),
            _ => self.asked_user.then_some("asked-user"),
        }
    }
}

impl Reply {
    /// The reply as plain text, if the advisor said anything.
    pub fn text(&self) -> Option<String> {
        let mut lines = Vec::new();
        match self {
            Self::Prose(text) | Self::Malformed { text, .. } => lines.push(text.clone()),
            Self::Opinion(opinion) => {
                let (kind, confidence) = (opinion.kind.name(), opinion.confidence);
                lines.push(format!("{} ({kind}, confidence {confidence}/10)", opinion.choice));
                lines.push(opinion.reasoning.clone());
                lines.extend(opinion.evidence.iter().map(Citation::text));
            }
            Self::Verdict(verdict) => {
                lines.push(format!("Verdict: {}", verdict.ruling.name()));
                lines.extend(verdict.attacks.iter().enumerate().map(|(index, attack)| {
                    let evidence = attack.evidence.as_ref().map(|text| format!(" (Evidence: {text})"));
                    let (number, severity) = (index + 1, attack.severity.name());
                    format!("{number}. [{severity}] {}{}", attack.claim, evidence.unwrap_or_default())
                }));
                lines.push(format!("Strongest defense: {}", verdict.defense));
            }
            Self::Proceed(text) => lines.push(format!("Proceed. {text}").trim_end().to_owned()),
            Self::Review(review) => lines.push(review.text()),
            Self::Failed(_) | Self::Abandoned => return None,
        }
        Some(lines.join("\n"))
    }
}

/// The session's own consultations, oldest first. An undo does not remove any. A takeover counts once, however
/// often it was sent back.
pub fn record(log: &Log) -> Vec<Consultation<'_>> {
    let from = log.own().next().map_or(log.len(), |(pos, _)| pos);
    let mut record: Vec<Consultation<'_>> = Vec::new();
    for consultation in consultations_from(log, from) {
        if matches!(consultation.subject, Subject::Takeover { .. })
            && let Some(first) = record.iter_mut().rfind(|first| first.subject == consultation.subject)
        {
            first.spend += consultation.spend;
            first.reply = consultation.reply;
            first.ended = consultation.ended;
        } else {
            record.push(consultation);
        }
    }
    record
}

/// The consultation whose native call or start is at `pos`.
pub fn consultation_at(log: &Log, pos: Pos) -> Option<Consultation<'_>> {
    consultations_from(log, pos).into_iter().next().filter(|found| found.pos == pos)
}

/// The consultations that began at `from` or later, those that a fork inherited included.
pub fn consultations_from(log: &Log, from: Pos) -> Vec<Consultation<'_>> {
    static ABANDONED: Reply = Reply::Abandoned;
    let mut found: Vec<Consultation<'_>> = Vec::new();
    for (pos, entry) in log.entries().iter().enumerate().skip(from) {
        let begin = |id, model, trigger, subject, native| Consultation {
            pos,
            id,
            time: entry.time,
            ended: None,
            model,
            native,
            trigger,
            subject,
            reply: None,
            steps: Vec::new(),
            spend: Spend::default(),
            auto_executed: None,
            asked_user: false,
            answer: None,
        };
        match &entry.body {
            Body::ConsultStart(start) => {
                found.push(begin(&start.id, start.model.clone(), start.trigger, &start.subject, false));
            }
            Body::Block(logged) if matches!(logged.block.meaning, Meaning::AdvisorCall { .. }) => {
                found.push(begin(
                    &logged.id,
                    native_advisor(log, pos),
                    Trigger::Executor,
                    &NATIVE_SUBJECT,
                    true,
                ));
            }
            body => {
                let Some(about) = concerns(log, pos) else { continue };
                let Some(consultation) = found.iter_mut().rev().find(|c| c.pos == about) else { continue };
                match body {
                    Body::Block(logged) => {
                        if let Meaning::Advice { advice, .. } = &logged.block.meaning {
                            consultation.end(Heard::Native(advice), entry.time);
                        }
                    }
                    Body::Abandon { .. } => consultation.end(Heard::Portable(&ABANDONED), entry.time),
                    Body::ConsultEnd(end) => {
                        if let Some(fallback) = &end.fallback {
                            consultation.model = fallback.clone();
                        }
                        consultation.end(Heard::Portable(&end.reply), entry.time);
                    }
                    Body::ConsultStep(step) => consultation.steps.push(step),
                    Body::Charge(charge) => consultation.spend += charge,
                    Body::TakeoverSpend { spend, .. } => consultation.spend += *spend,
                    Body::AutoExecute { count, .. } => consultation.auto_executed = Some(*count),
                    Body::Ask(_) => consultation.asked_user = true,
                    Body::Answer(answer) => consultation.answer = answer.text.as_deref(),
                    _ => {}
                }
            }
        }
    }
    found
}

/// The consultation that the entry at `pos` ends, pays for or follows from.
pub fn concerns(log: &Log, pos: Pos) -> Option<Pos> {
    match log.body(pos)? {
        Body::Block(logged) => match &logged.block.meaning {
            Meaning::Advice { id, .. } => native_call(log, id, pos),
            _ => None,
        },
        Body::Abandon { call } => Some(*call),
        Body::ConsultStep(step) => Some(step.start),
        Body::ConsultEnd(end) => Some(end.start),
        Body::Charge(charge) => charge.consultation,
        Body::AutoExecute { consultation, .. } | Body::TakeoverSpend { consultation, .. } => {
            Some(*consultation)
        }
        Body::Ask(ask) => match ask.matter {
            PendingChoice::Decision { consultation, .. } => consultation,
            PendingChoice::RedTeam { .. } => None,
        },
        Body::Answer(answer) if answer.ask < pos => {
            concerns(log, answer.ask).or_else(|| contested(log, answer.ask))
        }
        _ => None,
    }
}

/// The red team about which the user is asked at `ask`, if this session held it.
fn contested(log: &Log, ask: Pos) -> Option<Pos> {
    let Body::Ask(asked) = log.body(ask)? else { return None };
    let PendingChoice::RedTeam { proposal, advisor: Some(_), .. } = &asked.matter else { return None };
    (0..ask).rev().find(|&pos| match log.body(pos) {
        Some(Body::ConsultStart(start)) => {
            matches!(&start.subject, Subject::RedTeam { proposal: reviewed } if reviewed == proposal)
        }
        _ => false,
    })
}

/// The latest native advisor call with this id before `before`.
fn native_call(log: &Log, id: &str, before: Pos) -> Option<Pos> {
    (0..before).rev().find(|&pos| {
        log.block(pos)
            .is_some_and(|b| matches!(&b.block.meaning, Meaning::AdvisorCall { id: call } if call == id))
    })
}

/// The native calls for which `step` brought advice, in order. An error result is not billed, so it has none.
pub fn answered_calls(log: &Log, step: &Step<'_>) -> Vec<Pos> {
    let calls = step.blocks.iter().filter_map(|(pos, block)| match &block.meaning {
        Meaning::Advice { advice: Advice::Error(_), .. } => None,
        Meaning::Advice { id, .. } => native_call(log, id, *pos),
        _ => None,
    });
    calls.collect()
}

/// The model that was on offer when the native call at `call` was made.
pub fn native_advisor(log: &Log, call: Pos) -> ModelRef {
    let provider =
        log.block(call).and_then(|block| log.step_start(block.step)).map(|step| &step.model.provider);
    let offered = (0..call).rev().find_map(|pos| match log.body(pos)? {
        Body::Context(context) if log.is_undone(call) || !log.is_undone(pos) => {
            context.native_advisor.as_ref()
        }
        _ => None,
    });
    ModelRef::new(provider.map_or("anthropic", String::as_str), offered.map_or("unknown", |tool| &tool.model))
}
