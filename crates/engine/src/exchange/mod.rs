//! The only way to a model: one request, with its limits, its retries and what it cost.

mod charges;
mod meter;
mod order;
mod sink;

use std::time::Duration;

use counsel_api::{Notice, SessionStatus};
use counsel_provider::{Client, Error, Event, Finish, Stream, retry};
use counsel_session::{Block, Meaning, Millis, ToolSpec};
use tokio_util::sync::CancellationToken;

pub use self::meter::Meter;
pub use self::order::{Break, Order, Received, route};
use self::sink::Collector;
pub use self::sink::Sink;
use crate::error::Abort;
use crate::runtime::{now, unless_cancelled};

/// About five minutes.
const MOST_WATCHED_RETRIES: u32 = 40;

#[derive(Clone)]
pub struct Exchange {
    pub client: Client,
    pub meter: Meter,
    pub cancel: CancellationToken,
}

impl Exchange {
    /// Sends the request until a response starts, passes that to `sink`, and pays for every attempt that may have
    /// been billed. `attempts` counts on from one call to the next, for a caller that asks again.
    pub async fn send(
        &self,
        order: &Order<'_>,
        attempts: &mut u32,
        sink: &mut impl Sink,
    ) -> Result<Finish, Break> {
        let stream = self.open(order, attempts).await?;
        for notice in &stream.notices {
            self.meter.family.root.notify_once(Notice::warning(notice));
        }
        let received = self.receive(stream, order, sink).await;
        let is_accounted = received.usage.as_ref().is_some_and(|usage| usage.complete);
        let consulted = sink.consultations(is_accounted);
        let charges = self.meter.bill(order, received.usage.as_ref(), &consulted, &self.cancel);
        self.meter.journal.append_all(sink.close(&received, charges)).map_err(Abort::from)?;
        received.end
    }

    /// A whole response that is kept out of the log, but for its cost. One that breaks is not bought again.
    pub async fn complete(
        &self,
        order: &Order<'_>,
        on_text: impl FnMut(String) + Send,
    ) -> Result<(Vec<Block>, Finish), Break> {
        let mut collector = Collector::new(on_text);
        let finish = self.send(order, &mut 0, &mut collector).await?;
        Ok((collector.blocks, finish))
    }

    /// Says that it waits, and waits. False if the error is final.
    pub async fn wait_to_retry(&self, attempts: u32, error: &Error) -> Result<bool, Abort> {
        let Some(wait) = self.delay(attempts, error) else { return Ok(false) };
        let next = now() + wait.as_millis() as Millis;
        let journal = &self.meter.journal;
        journal.set_status(SessionStatus::Retry { attempt: attempts, message: error.message.clone(), next });
        unless_cancelled(&self.cancel, tokio::time::sleep(wait)).await?;
        journal.set_status(SessionStatus::Busy);
        Ok(true)
    }

    /// Someone who watches would rather wait out an overload, unless a fallback model can answer.
    fn delay(&self, attempts: u32, error: &Error) -> Option<Duration> {
        let is_overloaded = matches!(error.status, Some(503 | 529)) && !error.may_have_billed;
        let has_fallback = self.meter.config.agents.values().any(|agent| !agent.fallback.is_empty());
        if is_overloaded
            && !has_fallback
            && self.meter.journal.clients.watch()
            && attempts <= MOST_WATCHED_RETRIES
        {
            return retry::delay(attempts.min(retry::MOST_RETRIES), error);
        }
        retry::delay(attempts, error)
    }

    async fn open(&self, order: &Order<'_>, attempts: &mut u32) -> Result<Stream, Break> {
        for notice in &order.request.notices {
            self.meter.family.root.notify_once(Notice::warning(notice));
        }
        let client = self.client.for_conversation(self.meter.journal.id());
        loop {
            if self.cancel.is_cancelled() {
                return Err(Abort::Cancelled.into());
            }
            self.meter.admit(order)?;
            *attempts += 1;
            let model = &order.target.model.reference;
            tracing::debug!(%model, role = ?order.role, bytes = order.request.body.len(), attempt = *attempts, "request");
            let opening = client.open(&order.target.endpoint, &order.request);
            let error = match self.cancel.run_until_cancelled(opening).await {
                Some(Ok(stream)) => return Ok(stream),
                Some(Err(error)) => error,
                None => {
                    self.pay_for_lost(order)?;
                    return Err(Abort::Cancelled.into());
                }
            };
            if error.may_have_billed {
                self.pay_for_lost(order)?;
            }
            if !self.wait_to_retry(*attempts, &error).await? {
                return Err(Break::Provider(error));
            }
        }
    }

    fn pay_for_lost(&self, order: &Order<'_>) -> Result<(), Abort> {
        self.meter.journal.append_all(self.meter.bill(order, None, &order.resumed, &self.cancel))?;
        Ok(())
    }

    async fn receive(&self, mut stream: Stream, order: &Order<'_>, sink: &mut impl Sink) -> Received {
        let mut usage = None;
        loop {
            let events = match self.cancel.run_until_cancelled(stream.next()).await {
                Some(Ok(Some(events))) => events,
                Some(Err(error)) => return Received { usage, end: Err(Break::Provider(error)) },
                Some(Ok(None)) | None => return Received { usage, end: Err(Abort::Cancelled.into()) },
            };
            for mut event in events {
                match &mut event {
                    Event::Usage(so_far) => usage = Some(std::mem::take(so_far)),
                    Event::End { finish, usage } => {
                        return Received { usage: usage.take(), end: Ok(finish.clone()) };
                    }
                    Event::Block { block, .. } => spell_as_offered(block, order.tools),
                    Event::Opened { .. } | Event::Delta { .. } => {}
                }
                if let Err(abort) = sink.take(event) {
                    return Received { usage, end: Err(abort.into()) };
                }
            }
            // A fast stream is always ready, and would keep the clients from drawing.
            tokio::task::yield_now().await;
        }
    }
}

/// A call of `Read` becomes one of `read`, so that every rule and every client knows it.
fn spell_as_offered(block: &mut Block, tools: &[ToolSpec]) {
    let Meaning::ToolCall(call) = &mut block.meaning else { return };
    if tools.iter().any(|tool| tool.name == call.name) {
        return;
    }
    let alike: Vec<&ToolSpec> =
        tools.iter().filter(|tool| tool.name.eq_ignore_ascii_case(&call.name)).collect();
    if let [tool] = alike.as_slice() {
        call.name.clone_from(&tool.name);
    }
}
