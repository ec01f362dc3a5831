//! One step of the executor: its request, and what becomes of a response that fails.

use std::sync::Mutex;

use counsel_api::{Notice, ids};
use counsel_provider::{Encoded, Encoder, Error, ErrorKind, Finish, Request};
use counsel_session::compaction::used_tokens;
use counsel_session::conversation::{Input, Message, Route, conversation, has_media};
use counsel_session::{Body, Context, Ending, Log, Pos, Purpose, Repair, Role, StepStart};

use super::response::{Response, no_answer, not_sent_again};
use crate::error::Abort;
use crate::exchange::{Break, Exchange, Order, route};
use crate::lineup::{Lineup, Mission};
use crate::models::Target;
use crate::runtime::lock;
use crate::sessions::Journal;

/// How often in a row a model is asked again after it has said nothing, and after a call that its provider rejected.
const MOST_EMPTY_RETRIES: usize = 2;
const MOST_REJECTED_CALLS: usize = 3;

/// All that a step needs.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub journal: &'a Journal,
    pub lineup: &'a Lineup,
    /// The executor, unless another model writes a summary.
    pub target: &'a Target,
    pub exchange: &'a Exchange,
    pub context: &'a Context,
    pub encoder: &'a Mutex<Encoder>,
    /// The prompt that the steps answer.
    pub prompt: Pos,
}

/// How one attempt at a step ended, if it did not end the turn.
enum Attempt {
    Whole,
    /// The provider refused the request, and its retries are used up.
    Refused(Error),
    /// The response broke off, and may be asked for again.
    Broken(Error),
    /// The response came whole, and without the answer that was due.
    Empty,
}

impl<'a> Steps<'a> {
    /// Asks for the next response, and returns its step once it has come whole or can no longer be resumed.
    pub async fn take(&self, purpose: Purpose) -> Result<Pos, Abort> {
        self.take_with(purpose, |log| self.next_order(log, purpose)).await
    }

    /// As [`Self::take`], for the request that `make_order` makes of the log.
    pub async fn take_with(
        &self,
        purpose: Purpose,
        make_order: impl Fn(&Log) -> Order<'a>,
    ) -> Result<Pos, Abort> {
        let mut attempts = 0;
        let mut repairs = Vec::new();
        let (mut empty, mut rejected) = (0, 0);
        loop {
            let (mut order, resumes) =
                self.journal.read(|log| (make_order(log), !log.turn_pending_calls().is_empty()));
            if resumes {
                order.resumed = self.journal.read(Log::pending_consultations);
            }
            if self.lineup.mission == Mission::Takeover {
                order.role = Role::Advisor;
            }
            self.exchange.meter.check(&order)?;
            let must_answer = purpose == Purpose::Work && self.journal.read(|log| self.owes_an_answer(log));
            let start = self.start(purpose);
            let message_id = start.message_id.clone();
            let step = self.journal.append(Body::StepStart(start))?;
            order.step = Some(step);
            let mut response = Response::new(self.journal, step, message_id, resumes);
            response.owes_answer = must_answer;
            let error = match self.attempt(&order, &mut attempts, response).await? {
                Attempt::Whole => return Ok(step),
                Attempt::Empty if empty == MOST_EMPTY_RETRIES => return Err(Abort::Failed(no_answer())),
                Attempt::Empty => {
                    empty += 1;
                    continue;
                }
                Attempt::Broken(error) if self.exchange.wait_to_retry(attempts, &error).await? => continue,
                Attempt::Broken(error) | Attempt::Refused(error) => error,
            };
            if error.kind == ErrorKind::RejectedCall
                && purpose == Purpose::Work
                && rejected < MOST_REJECTED_CALLS
            {
                rejected += 1;
                self.journal.notify(Notice::warning(format!("{error} The model is told, and asked again.")));
                self.journal
                    .remind(format!("Your last tool call was not run. {error} Correct it, and go on."))?;
                continue;
            }
            let repair = self.repair(&error, &repairs)?;
            if resumes && purpose == Purpose::Work && repair == Repair::Advice {
                // The pending call has become text, so the loop must abandon it and start a new request.
                return Ok(step);
            }
            repairs.push(repair);
        }
    }

    fn next_order(&self, log: &Log, purpose: Purpose) -> Order<'a> {
        let route = Route { resumes: self.context.native_advisor.is_some(), ..self.route() };
        let endpoint = &self.target.endpoint;
        let encoded = lock(self.encoder).encode(self.request(&[]), log, route, endpoint);
        debug_assert!(
            encoded.body == self.request(&conversation(log, route)).encode(endpoint).body,
            "a request must not depend on the one before it"
        );
        self.order(log, purpose, encoded)
    }

    /// The conversation, and after it `postscript` from the user.
    pub fn order_with(&self, log: &Log, purpose: Purpose, postscript: &str) -> Order<'a> {
        let mut messages = conversation(log, self.route());
        let text = Input::Text(postscript.into());
        match messages.last_mut() {
            Some(Message::User(inputs)) => inputs.push(text),
            _ => messages.push(Message::User(vec![text])),
        }
        self.order(log, purpose, self.request(&messages).encode(&self.target.endpoint))
    }

    fn order(&self, log: &Log, purpose: Purpose, request: Encoded) -> Order<'a> {
        Order {
            tools: &self.context.tools,
            ..Order::encoded(self.target, request, purpose.role(), used_tokens(log))
        }
    }

    fn request<'m>(&'m self, messages: &'m [Message<'m>]) -> Request<'m> {
        let Self { target, context, lineup, .. } = *self;
        Request {
            tools: &context.tools,
            native_advisor: context.native_advisor.as_ref(),
            advice_blocks: context.advice_blocks,
            variant: lineup.variant.as_deref(),
            temperature: lineup.agent.temperature,
            top_p: lineup.agent.top_p,
            options: Some(&lineup.agent.options),
            cache_key: Some(self.journal.id()),
            ..Request::new(&target.model, &context.system, messages)
        }
    }

    pub fn start(&self, purpose: Purpose) -> StepStart {
        StepStart {
            message_id: ids::message(),
            id: ids::part(),
            prompt: self.prompt,
            agent: self.lineup.agent.name.clone(),
            model: self.target.model.reference.clone(),
            variant: self.lineup.variant.clone(),
            protocol: Some(self.route().protocol),
            purpose,
        }
    }

    fn route(&self) -> Route<'a> {
        Route { advice_blocks: self.context.advice_blocks, ..route(self.target) }
    }

    /// A model that has already spoken may have nothing to add to the results of its calls, and Claude often has not.
    fn owes_an_answer(&self, log: &Log) -> bool {
        let Some(last) = log.last_step() else { return true };
        !self.target.model.wire_id.contains("claude") && last.text().trim().is_empty()
    }

    /// Leaves the step closed in the log, however it ends.
    async fn attempt(
        &self,
        order: &Order<'_>,
        attempts: &mut u32,
        mut response: Response<'_>,
    ) -> Result<Attempt, Abort> {
        let abort = match self.exchange.send(order, attempts, &mut response).await {
            Ok(Finish::Stopped(stop)) if response.is_empty(&stop) => return Ok(Attempt::Empty),
            Ok(Finish::Stopped(_)) => return Ok(Attempt::Whole),
            Ok(Finish::Discarded(failure)) => Abort::Failed(failure),
            Err(Break::Provider(error)) if !response.is_closed => {
                response.close_unanswered(Ending::Discarded(error.to_failure()))?;
                return Ok(Attempt::Refused(error));
            }
            Err(Break::Provider(error)) if response.consults => Abort::Failed(not_sent_again(&error)),
            Err(Break::Provider(error)) => return Ok(Attempt::Broken(error)),
            Err(other) => other.into(),
        };
        if !response.is_closed {
            response.close_unanswered(Ending::aborted())?;
        }
        Err(abort)
    }

    /// Leaves out for good what this route refused, unless that was tried. Any other error ends the turn.
    fn repair(&self, error: &Error, tried: &[Repair]) -> Result<Repair, Abort> {
        let repair = match error.kind {
            ErrorKind::RefusedAdvice => Repair::Advice,
            ErrorKind::AdvisorUnsupported if self.context.native_advisor.is_none() => Repair::Advice,
            ErrorKind::AdvisorUnsupported => {
                if let Some(advisor) = &self.context.native_advisor {
                    self.target.endpoint.memory.keep_refused_advisor(&advisor.model);
                }
                return Err(Abort::Failed(error.to_failure()));
            }
            ErrorKind::RefusedReasoning => Repair::Reasoning,
            ErrorKind::RefusedMedia if self.journal.read(|log| has_media(log, self.route())) => Repair::Media,
            _ => return Err(Abort::Failed(error.to_failure())),
        };
        if tried.contains(&repair) {
            return Err(Abort::Failed(error.to_failure()));
        }
        self.journal.append(Body::Repair(repair))?;
        let done = match repair {
            Repair::Advice => "The provider refused stored advice. It now goes as text".to_owned(),
            Repair::Reasoning => "The provider refused stored thinking. It is left out".to_owned(),
            Repair::Media => format!("{error} The images and PDFs so far are left out"),
        };
        self.journal.notify(Notice::warning(format!("{done}, and the request is sent again.")));
        Ok(repair)
    }
}
