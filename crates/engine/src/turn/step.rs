//! One step of the executor: its request, and what becomes of a response that fails.

use counsel_api::{Notice, ids};
use counsel_provider::{Encoded, Error, ErrorKind, Finish, Request};
use counsel_session::conversation::{Input, Message, Route, conversation, has_media};
use counsel_session::{
    Body, Ending, Failure, FailureKind, Log, Outcome, Pos, Protocol, Purpose, Repair, StepEnd, StepStart,
    Tokens, record, recovery,
};

use super::Turn;
use super::response::Response;
use crate::Flow;
use crate::exchange::{Break, Exchange, Received};

impl Turn {
    /// Asks for the next response, and returns its step once it has come whole or can no longer be resumed.
    pub async fn step(&self, purpose: Purpose) -> Flow<Pos> {
        self.step_with(purpose, self.prompt, |log| self.encode(log, None)).await
    }

    /// The conversation, and after it `postscript` from the user.
    pub fn encode(&self, log: &Log, postscript: Option<&str>) -> Encoded {
        let (target, agent) = (&self.lineup.target, &self.lineup.agent);
        let route = Route {
            provider: &target.endpoint.provider,
            protocol: target.endpoint.protocol,
            advice_blocks: self.context.advice_blocks,
            resumes: self.context.native_advisor.is_some() && postscript.is_none(),
        };
        let mut messages = conversation(log, route);
        match (postscript.map(|text| Input::Text(text.into())), messages.last_mut()) {
            (Some(text), Some(Message::User(inputs))) => inputs.push(text),
            (Some(text), _) => messages.push(Message::User(vec![text])),
            (None, _) => {}
        }
        let request = Request {
            tools: &self.context.tools,
            native_advisor: self.context.native_advisor.as_ref(),
            advice_blocks: self.context.advice_blocks,
            variant: self.lineup.variant.as_deref(),
            temperature: agent.temperature,
            top_p: agent.top_p,
            options: Some(&agent.options),
            cache_key: Some(self.journal.id()),
            ..Request::new(&target.model, &self.context.system, &messages)
        };
        request.encode(&target.endpoint)
    }

    pub fn step_start(&self, purpose: Purpose, prompt: Pos, protocol: Option<Protocol>) -> StepStart {
        StepStart {
            message_id: ids::message(),
            id: ids::part(),
            prompt,
            agent: self.lineup.agent.name.clone(),
            model: self.lineup.executor().clone(),
            variant: self.lineup.variant.clone(),
            protocol,
            purpose,
        }
    }

    pub async fn step_with(
        &self,
        purpose: Purpose,
        prompt: Pos,
        encode: impl Fn(&Log) -> Encoded,
    ) -> Flow<Pos> {
        let target = &self.lineup.target;
        let mut exchange = Exchange::new(self, target, purpose.role());
        let mut repaired = Vec::new();
        loop {
            let (request, resumes) = self.journal.read(|log| (encode(log), log.awaits_provider()));
            exchange.resumed =
                if resumes { self.journal.read(Log::pending_consultations) } else { Vec::new() };
            let start = self.step_start(purpose, prompt, Some(target.endpoint.protocol));
            let message_id = start.message_id.clone();
            let step = self.journal.append(Body::StepStart(start))?;
            exchange.step = Some(step);
            let error = match exchange.open(&request).await {
                Ok(stream) => {
                    let mut response = Response::new(&self.journal, step, message_id);
                    let received = exchange.receive(stream, |event| response.take(event)).await;
                    match self.conclude(&exchange, response, received, resumes)? {
                        None => return Ok(step),
                        Some(error) if exchange.wait_to_retry(&error).await? => continue,
                        Some(error) => error,
                    }
                }
                Err(Break::Provider(error)) => {
                    self.journal.append(end(
                        step,
                        Ending::Discarded(error.to_failure()),
                        Tokens::default(),
                    ))?;
                    error
                }
                Err(Break::Turn(outcome)) => {
                    self.journal.append(end(step, Ending::aborted(), Tokens::default()))?;
                    return Err(outcome);
                }
            };
            self.repair(&error, &mut repaired)?;
            if resumes && purpose == Purpose::Work && repaired.last() == Some(&Repair::Advice) {
                // The pending call has become text, so the loop must abandon it and start a new request.
                return Ok(step);
            }
        }
    }

    /// Logs the cost and the end of a response. Returns the error of one that was discarded, and so may be
    /// asked for again; one that holds or resumes a consultation never is.
    fn conclude(
        &self,
        exchange: &Exchange<'_>,
        response: Response<'_>,
        received: Received,
        resumes: bool,
    ) -> Flow<Option<Error>> {
        let Received { usage, end: received } = received;
        let (step, consults) = (response.step, resumes || response.consults);
        let (ending, result) = match received {
            Ok(Finish::Stopped(stop)) => (Ending::Finished(stop), Ok(None)),
            Ok(Finish::Discarded(failure)) => {
                (Ending::Discarded(failure.clone()), Err(Outcome::Failed(failure)))
            }
            Err(Break::Turn(outcome)) => (Ending::aborted(), Err(outcome)),
            Err(Break::Provider(error)) if consults => {
                let message =
                    format!("{error} It is not sent again, since that could bill a consultation twice.");
                let failure = Failure { message, ..Failure::new(FailureKind::Api, "") };
                (Ending::Interrupted(failure.clone()), Err(Outcome::Failed(failure)))
            }
            Err(Break::Provider(error)) => (Ending::Discarded(error.to_failure()), Ok(Some(error))),
        };
        let mut entries = response.leftovers(matches!(ending, Ending::Interrupted(_)));
        let is_accounted = usage.as_ref().is_some_and(|usage| usage.complete);
        let consulted = self.journal.read(|log| match log.steps_from(step).first() {
            Some(step) if consults && !is_accounted => recovery::unpaid_consultations(log, step),
            Some(step) => record::answered_calls(log, step),
            None => Vec::new(),
        });
        entries.extend(self.bill(exchange.charges(usage.as_ref(), &consulted)));
        entries.push(end(step, ending, usage.map(|usage| usage.context()).unwrap_or_default()));
        self.journal.append_all(entries)?;
        result
    }

    /// Leaves out for good what the provider refused, once. Any other error ends the turn.
    fn repair(&self, error: &Error, repaired: &mut Vec<Repair>) -> Flow {
        let repair = match error.kind {
            ErrorKind::RefusedAdvice => Some(Repair::Advice),
            ErrorKind::AdvisorUnsupported if self.context.native_advisor.is_none() => Some(Repair::Advice),
            ErrorKind::RefusedReasoning => Some(Repair::Reasoning),
            ErrorKind::RefusedMedia if self.journal.read(has_media) => Some(Repair::Media),
            _ => None,
        };
        let repair = repair.filter(|repair| !repaired.contains(repair));
        let repair = repair.ok_or_else(|| Outcome::Failed(error.to_failure()))?;
        repaired.push(repair);
        self.journal.append(Body::Repair(repair))?;
        let done = match repair {
            Repair::Advice => "The provider refused stored advice. It now goes as text".to_owned(),
            Repair::Reasoning => "The provider refused stored thinking. It is left out".to_owned(),
            Repair::Media => format!("{error} The images and PDFs so far are left out"),
        };
        self.journal.notify(Notice::warning(format!("{done}, and the request is sent again.")));
        Ok(())
    }
}

fn end(step: Pos, ending: Ending, tokens: Tokens) -> Body {
    Body::StepEnd(StepEnd { id: ids::part(), step, ending, tokens })
}
