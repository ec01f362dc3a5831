//! One consultation: what the advisor is shown goes in, and its reply comes out. It needs no executor.

mod inquiry;
mod looks;
#[cfg(test)]
mod tests;

use counsel_api::{Notice, PartAddress, ids};
use counsel_provider::Finish;
use counsel_session::{
    Body, ConsultEnd, ConsultStart, Failure, FailureKind, Log, ModelRef, Outcome, Pos, Reply, ToolStatus,
    Trigger,
};

pub use self::inquiry::{Advisor, Inquiry};
use self::inquiry::{MOST_STEPS, Response};
use crate::calls::{CallEnd, CallError, Pipeline};
use crate::error::{Abort, Error, Then};
use crate::exchange::{Break, Exchange};

/// What a consultation works with.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    /// Its meter's journal takes the record.
    pub exchange: &'a Exchange,
    /// The read-only tools.
    pub readers: &'a Pipeline,
}

pub struct Consulted {
    pub start: Pos,
    /// The assistant message that shows it.
    pub message_id: String,
    pub model: ModelRef,
    pub reply: Reply,
}

/// Why there is no reply, not even a failed one.
#[derive(Debug)]
pub enum ConsultError {
    /// A clause that says why nothing was sent. The work can go on without advice.
    NotSent(String),
    /// The user did not allow it, and the turn ends.
    Stopped(Outcome),
    Abort(Abort),
}

/// `call` is the tool call that the consultation answers. `fallbacks` puts the same question to the model at a place
/// in their list. The next is asked when one is unavailable and has billed nothing.
pub async fn consult<'a>(
    mut inquiry: Inquiry<'a>,
    fallbacks: impl Fn(usize) -> Option<Inquiry<'a>>,
    call: Option<Pos>,
    with: Resources<'_>,
) -> Result<Consulted, ConsultError> {
    let journal = &with.exchange.meter.journal;
    match with.exchange.meter.check(&inquiry.order(journal.id())) {
        Ok(()) => {}
        Err(Break::Abort(abort)) => return Err(abort.into()),
        Err(Break::OverBudget(limit)) => return Err(ConsultError::NotSent(limit.to_string())),
        Err(Break::Provider(error)) => return Err(ConsultError::NotSent(error.message)),
    }
    let trigger = inquiry.trigger();
    let message_id = match journal.read(latest_message) {
        Some(message_id) if trigger != Trigger::User => message_id,
        _ => ids::message(),
    };
    let id = ids::part();
    let calls_part = journal.read(|log| Some(log.block(call?)?.id.clone()));
    let shown_in = PartAddress::new(journal.id(), &message_id, calls_part.as_ref().unwrap_or(&id));
    let start = journal.append(Body::ConsultStart(ConsultStart {
        id,
        message_id: message_id.clone(),
        call,
        trigger,
        model: inquiry.model().clone(),
        subject: inquiry.subject().clone(),
    }))?;
    let mut end = converse(&mut inquiry, start, &shown_in, with).await?;
    let mut tried = 0;
    while end.fault == Some(FailureKind::Unavailable)
        && let Reply::Failed(cause) = end.reply.clone()
        && !journal.read(|log| is_charged(log, start))
    {
        let Some(next) = fallbacks(tried) else { break };
        tried += 1;
        inquiry = next;
        let notice = Notice::warning(format!("{cause} {} is consulted instead.", inquiry.model()));
        with.exchange.meter.family.root.notify(notice);
        end = converse(&mut inquiry, start, &shown_in, with).await?;
        end.fallback = Some(inquiry.model().clone());
    }
    let reply = end.reply.clone();
    journal.append(Body::ConsultEnd(end))?;
    Ok(Consulted { start, message_id, model: inquiry.model().clone(), reply })
}

fn is_charged(log: &Log, start: Pos) -> bool {
    log.visible_from(start)
        .any(|(_, body)| matches!(body, Body::Charge(charge) if charge.consultation == Some(start)))
}

async fn converse(
    inquiry: &mut Inquiry<'_>,
    start: Pos,
    shown_in: &PartAddress,
    with: Resources<'_>,
) -> Result<ConsultEnd, Abort> {
    let journal = &with.exchange.meter.journal;
    let is_prose = inquiry.answers_in_prose();
    let mut latest_prose = String::new();
    let mut steps_left = MOST_STEPS;
    while steps_left > 0 {
        if steps_left == 1 && inquiry.malformed_reply().is_none() {
            inquiry.announce_last_step();
        }
        steps_left -= 1;
        let mut order = inquiry.order(journal.id());
        order.consultation = Some(start);
        let show = |text| {
            if is_prose {
                journal.clients.send(shown_in.advice_delta(text));
            }
        };
        let (blocks, stop) = match with.exchange.complete(&order, show).await {
            Ok((blocks, Finish::Stopped(stop))) => (blocks, stop),
            Ok((_, Finish::Discarded(failure))) => return Ok(faulted(inquiry, start, failure)),
            Err(Break::Provider(error)) => return Ok(faulted(inquiry, start, error.to_failure())),
            Err(Break::OverBudget(limit)) => return Ok(failed(inquiry, start, limit.to_string())),
            Err(Break::Abort(abort)) => return Err(abort),
        };
        match inquiry.take(blocks, stop) {
            Response::Answer(reply) => return Ok(ConsultEnd::new(start, reply)),
            Response::AskedAgain => steps_left = 1,
            Response::Calls { prose, calls } => {
                let step = looks::run(inquiry, with.readers, start, &prose, calls).await?;
                journal.append(Body::ConsultStep(step))?;
                latest_prose = prose;
            }
        }
    }
    let why = format!("it used its {MOST_STEPS} steps without answering");
    let reply = inquiry.malformed_reply().unwrap_or(Reply::Malformed { text: latest_prose, why });
    Ok(ConsultEnd::new(start, reply))
}

fn failed(inquiry: &Inquiry<'_>, start: Pos, cause: String) -> ConsultEnd {
    ConsultEnd::new(start, inquiry.malformed_reply().unwrap_or(Reply::Failed(cause)))
}

fn faulted(inquiry: &Inquiry<'_>, start: Pos, failure: Failure) -> ConsultEnd {
    ConsultEnd { fault: Some(failure.kind), ..failed(inquiry, start, failure.message) }
}

fn latest_message(log: &Log) -> Option<String> {
    let steps = log.turn_steps();
    let step = steps.iter().rfind(|step| step.replays())?;
    Some(step.start.message_id.clone())
}

impl ConsultError {
    /// What becomes of a turn that cannot do without the reply.
    pub fn end_turn(self) -> Result<Then, Abort> {
        match self {
            Self::NotSent(why) => Err(Abort::failed(not_consulted(&why))),
            Self::Stopped(outcome) => Ok(Then::End(outcome)),
            Self::Abort(abort) => Err(abort),
        }
    }
}

/// The sentence for a [`ConsultError::NotSent`].
pub fn not_consulted(why: &str) -> String {
    format!("The advisor was not consulted: {why}.")
}

impl From<Abort> for ConsultError {
    fn from(abort: Abort) -> Self {
        Self::Abort(abort)
    }
}

impl From<Error> for ConsultError {
    fn from(error: Error) -> Self {
        Self::Abort(error.into())
    }
}

impl From<ConsultError> for CallError {
    fn from(error: ConsultError) -> Self {
        match error {
            ConsultError::NotSent(why) => Self::failed(format!("{} Go on without it.", not_consulted(&why))),
            ConsultError::Stopped(outcome) => {
                let text = "Not run: the user did not allow the advisor to be consulted.";
                CallEnd::new(ToolStatus::NotRun, text).and_then(Then::End(outcome)).into()
            }
            ConsultError::Abort(abort) => abort.into(),
        }
    }
}
