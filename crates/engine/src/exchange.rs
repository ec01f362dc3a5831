//! One request to a model, for any role: opening it with retries, reading it, and what it cost.

use counsel_api::{Notice, SessionStatus};
use counsel_provider::{Encoded, Error, Event, Finish, Model, Pass, Stream, Usage, retry};
use counsel_session::{Block, Body, Charge, Millis, Outcome, Pos, Role};

use crate::models::Target;
use crate::turn::Turn;
use crate::{Flow, now};

pub struct Exchange<'a> {
    turn: &'a Turn,
    target: &'a Target,
    role: Role,
    /// What its charges belong to.
    pub step: Option<Pos>,
    pub consultation: Option<Pos>,
    /// The native consultations that the provider runs before it answers this request.
    pub resumed: Vec<Pos>,
    attempt: u32,
}

/// Why a response did not come whole.
pub enum Break {
    Provider(Error),
    Turn(Outcome),
}

/// A response that has started, and so may be billed.
pub struct Received {
    pub usage: Option<Usage>,
    pub end: Result<Finish, Break>,
}

impl<'a> Exchange<'a> {
    pub fn new(turn: &'a Turn, target: &'a Target, role: Role) -> Self {
        Self { turn, target, role, step: None, consultation: None, resumed: Vec::new(), attempt: 0 }
    }

    /// Sends the request until its response starts.
    pub async fn open(&mut self, request: &Encoded) -> Result<Stream, Break> {
        request.notices.iter().for_each(|notice| self.turn.notify_once(Notice::warning(notice)));
        loop {
            if self.turn.cancel.is_cancelled() {
                return Err(Break::Turn(Outcome::Cancelled));
            }
            self.attempt += 1;
            tracing::debug!(model = %self.target.model.reference, bytes = request.body.len(), self.attempt, "request");
            let opening = self.turn.journal.project.shared.client.open(&self.target.endpoint, request);
            let error = match self.turn.cancel.run_until_cancelled(opening).await {
                Some(Ok(stream)) => return Ok(stream),
                Some(Err(error)) => Some(error),
                None => None,
            };
            if error.as_ref().is_none_or(|error| error.may_have_billed) {
                self.turn.pay(self.charges(None, &self.resumed)).map_err(Break::Turn)?;
            }
            let error = error.ok_or(Break::Turn(Outcome::Cancelled))?;
            if !self.wait_to_retry(&error).await.map_err(Break::Turn)? {
                return Err(Break::Provider(error));
            }
        }
    }

    /// Says that it waits, and waits. False if the error is final.
    pub async fn wait_to_retry(&self, error: &Error) -> Flow<bool> {
        let Some(wait) = retry::delay(self.attempt, error) else { return Ok(false) };
        let (journal, next) = (&self.turn.journal, now() + wait.as_millis() as Millis);
        let status = SessionStatus::Retry { attempt: self.attempt, message: error.message.clone(), next };
        journal.project.running.set_status(journal, status);
        self.turn.unless_cancelled(tokio::time::sleep(wait)).await?;
        journal.project.running.set_status(journal, SessionStatus::Busy);
        Ok(true)
    }

    /// Passes on the events about blocks as they come.
    pub async fn receive(&self, mut stream: Stream, mut each: impl FnMut(Event) -> Flow) -> Received {
        let mut usage = None;
        loop {
            let events = match self.turn.cancel.run_until_cancelled(stream.next()).await {
                Some(Ok(Some(events))) => events,
                Some(Err(error)) => return Received { usage, end: Err(Break::Provider(error)) },
                Some(Ok(None)) | None => {
                    return Received { usage, end: Err(Break::Turn(Outcome::Cancelled)) };
                }
            };
            for event in events {
                match event {
                    Event::Usage(so_far) => usage = Some(so_far),
                    Event::End { finish, usage } => return Received { usage, end: Ok(finish) },
                    event => {
                        if let Err(outcome) = each(event) {
                            return Received { usage, end: Err(Break::Turn(outcome)) };
                        }
                    }
                }
            }
            // A fast stream is always ready, and would keep the clients from drawing.
            tokio::task::yield_now().await;
        }
    }

    /// A whole response that is kept out of the log, but for its cost. One that breaks is not bought again.
    pub async fn complete(
        &mut self,
        request: &Encoded,
        mut on_text: impl FnMut(String),
    ) -> Result<(Vec<Block>, Finish), Break> {
        let stream = self.open(request).await?;
        let (mut blocks, mut texts) = (Vec::new(), Vec::new());
        let receiving = self.receive(stream, |event| {
            match event {
                Event::Opened { index, kind: counsel_provider::Opening::Text } => texts.push(index),
                Event::Delta { index, text } if texts.contains(&index) => on_text(text),
                Event::Block { block, .. } => blocks.push(block),
                _ => {}
            }
            Ok(())
        });
        let Received { usage, end } = receiving.await;
        self.turn.pay(self.charges(usage.as_ref(), &[])).map_err(Break::Turn)?;
        Ok((blocks, end?))
    }

    /// One charge for each pass, at its own model's rates. `consulted` are the native calls that may have
    /// run, in order; one without a pass of its own has lost its usage.
    pub fn charges(&self, usage: Option<&Usage>, consulted: &[Pos]) -> Vec<Charge> {
        let advisor = self.turn.lineup.guide.as_ref().map(|guide| &guide.model);
        let own = &self.target.model;
        let lost = usage.is_none_or(|usage| !usage.complete);
        let mut consulted = consulted.iter().copied();
        let mut charges = Vec::new();
        for pass in usage.iter().flat_map(|usage| &usage.passes) {
            let (role, consultation) = match pass.kind {
                counsel_provider::PassKind::Advisor => (Role::Advisor, consulted.next()),
                _ => (self.role, self.consultation),
            };
            let model = self.model_of(pass, advisor);
            let charge = Charge::new(role, model.reference.clone(), pass.tokens, pass.price(&model));
            charges.push(Charge { lost, consultation, ..charge });
        }
        if let (Some(cost), [only]) = (usage.and_then(|usage| usage.cost), charges.as_mut_slice()) {
            (only.cost, only.price) = (Some(cost), None);
        }
        if charges.is_empty() {
            charges.push(Charge {
                consultation: self.consultation,
                ..Charge::lost(self.role, own.reference.clone())
            });
        }
        let advisor = &advisor.unwrap_or(own).reference;
        charges.extend(
            consulted.map(|call| Charge {
                consultation: Some(call),
                ..Charge::lost(Role::Advisor, advisor.clone())
            }),
        );
        charges.iter_mut().for_each(|charge| charge.step = self.step);
        charges
    }

    fn model_of<'m>(&'m self, pass: &Pass, advisor: Option<&'m Model>) -> std::borrow::Cow<'m, Model> {
        let own = &self.target.model;
        let expected = if pass.kind == counsel_provider::PassKind::Advisor { advisor } else { Some(own) };
        match (&pass.model, expected) {
            (Some(id), expected) if expected.is_none_or(|model| model.wire_id != *id) => {
                let reference = counsel_session::ModelRef::new(&own.reference.provider, id);
                std::borrow::Cow::Owned(crate::models::describe(&self.turn.lineup.config, &reference))
            }
            _ => std::borrow::Cow::Borrowed(expected.unwrap_or(own)),
        }
    }
}

impl Turn {
    fn pay(&self, charges: Vec<Charge>) -> Flow {
        self.journal.append_all(self.bill(charges)).map(drop)
    }

    /// The entries for `charges`. Says once what makes the cost partial.
    pub fn bill(&self, charges: Vec<Charge>) -> Vec<Body> {
        for charge in charges.iter().filter(|charge| charge.is_partial() && !self.cancel.is_cancelled()) {
            let model = &charge.model;
            self.notify_once(Notice::warning(match charge.lost {
                true => format!("The provider did not report all that {model} used, so the cost is partial."),
                false => format!(
                    "No price is known for {model}, so the cost is partial. Set provider.{}.models.{}.cost.",
                    model.provider, model.id
                ),
            }));
        }
        charges.into_iter().map(Body::Charge).collect()
    }
}
