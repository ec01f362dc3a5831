//! Reads a response that has started.

use std::time::Duration;

use reqwest::Response;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};

use crate::explain::explain;
use crate::mask::Mask;
use crate::{Decoder, Encoded, Endpoint, Error, ErrorKind, Event, PassKind, http};

/// How long to wait for the close of a finished response.
const LINGER: Duration = Duration::from_secs(5);
/// How much of a fast stream is decoded before its events are passed on.
const BATCH_BYTES: usize = 32 * 1024;

/// A response that has started. Dropping it cancels the request.
pub struct Stream {
    /// One sentence for each change that the request needed before the route took it.
    pub notices: Vec<String>,
    batches: mpsc::Receiver<Vec<Event>>,
    reading: JoinSet<Result<(), Error>>,
}

impl Stream {
    pub(crate) fn start(reader: Reader, notices: Vec<String>) -> Self {
        let (sender, batches) = mpsc::channel(1);
        let mut reading = JoinSet::new();
        reading.spawn(reader.run(sender));
        Self { notices, batches, reading }
    }

    /// The events that have come, once there are any, or `None` after [`Event::End`]. A stream that breaks
    /// gives all that came before, and then the error. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Vec<Event>>, Error> {
        if let Some(events) = self.batches.recv().await {
            return Ok(Some(events));
        }
        match self.reading.join_next().await {
            Some(Ok(Err(error))) => Err(Error { may_have_billed: true, ..error }),
            // A fault of counsel's own is not to be reported as the provider's.
            Some(Err(ended)) if ended.is_panic() => std::panic::resume_unwind(ended.into_panic()),
            _ => Ok(None),
        }
    }
}

/// Has a task of its own, so that the caller is woken for each batch and not for each chunk.
pub(crate) struct Reader {
    response: Response,
    decoder: Decoder,
    endpoint: Endpoint,
    mask: Mask,
    /// The tier of service that was asked for.
    tier: Option<String>,
    sent: Instant,
    last_content: Instant,
}

impl Reader {
    pub fn new(
        response: Response,
        endpoint: &Endpoint,
        request: &Encoded,
        mask: Mask,
        sent: Instant,
    ) -> Self {
        Self {
            response,
            decoder: Decoder::new(endpoint.protocol, request.cache),
            endpoint: endpoint.clone(),
            mask,
            tier: request.tier.clone(),
            sent,
            last_content: Instant::now(),
        }
    }

    async fn run(mut self, batches: mpsc::Sender<Vec<Event>>) -> Result<(), Error> {
        loop {
            let before = self.decoder.progress();
            let outcome = self.read().await;
            if self.decoder.progress() != before {
                self.last_content = Instant::now();
            }
            let mut events = self.decoder.take();
            self.assume_tier(&mut events);
            if self.decoder.has_ended() {
                // A connection serves the next request only if this response is read to its close.
                tokio::spawn(timeout(LINGER, drain(self.response)));
                let _ = batches.send(events).await;
                return Ok(());
            }
            if !events.is_empty() && batches.send(events).await.is_err() {
                return Ok(());
            }
            outcome.map_err(|error| explain(error, &self.endpoint, &self.mask))?;
        }
    }

    /// Waits for one chunk, and takes with it those that have already come.
    async fn read(&mut self) -> Result<(), Error> {
        let timeouts = self.endpoint.timeouts;
        let limits = [
            (Limit::Chunk, Instant::now(), timeouts.chunk),
            (Limit::Content, self.last_content, timeouts.content),
            (Limit::Total, self.sent, timeouts.total),
        ];
        let mut chunk = within(&limits, self.response.chunk()).await?;
        let mut taken = 0;
        loop {
            let Some(bytes) = chunk.map_err(lost)? else { return self.decoder.finish() };
            self.decoder.push(&bytes)?;
            taken += bytes.len();
            if taken >= BATCH_BYTES || self.decoder.has_ended() {
                return Ok(());
            }
            // The connection's task hands over one chunk at a time, so it gets a turn to bring the next.
            chunk = tokio::select! {
                biased;
                chunk = self.response.chunk() => chunk,
                () = tokio::task::yield_now() => return Ok(()),
            };
        }
    }

    /// A response that names no tier ran in the one that was asked for.
    fn assume_tier(&self, events: &mut [Event]) {
        let Some(tier) = &self.tier else { return };
        for event in events {
            let (Event::Usage(usage) | Event::End { usage: Some(usage), .. }) = event else { continue };
            for pass in usage.passes.iter_mut().filter(|pass| pass.kind != PassKind::Advisor) {
                pass.tier.get_or_insert_with(|| tier.clone());
            }
        }
    }
}

async fn drain(mut response: Response) {
    while let Ok(Some(_)) = response.chunk().await {}
}

fn lost(error: reqwest::Error) -> Error {
    Error::new(
        ErrorKind::TRANSIENT,
        format!("lost the connection during its response: {}", http::cause(error)),
    )
}

/// One of [`crate::Timeouts`].
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Header,
    Chunk,
    Content,
    Total,
}

impl Limit {
    fn passed(self, length: Duration) -> Error {
        let (kind, fault, option) = match self {
            Self::Header => (ErrorKind::TRANSIENT, "stalled: nothing came for", "headerTimeout sets"),
            Self::Chunk => (ErrorKind::TRANSIENT, "stalled: nothing came for", "chunkTimeout sets"),
            // Another try could be billed and take as long.
            Self::Content => (ErrorKind::Unavailable, "sent nothing but pings for", "timeout replaces"),
            Self::Total => (ErrorKind::TRANSIENT, "did not finish in", "timeout sets"),
        };
        let message = format!("{fault} {length:?}. The provider's options.{option} this limit");
        Error { may_have_billed: true, ..Error::new(kind, message) }
    }
}

/// Waits for `work` until the first of the limits passes. Each has a start and a length.
pub(crate) async fn within<T>(
    limits: &[(Limit, Instant, Option<Duration>)],
    work: impl Future<Output = T>,
) -> Result<T, Error> {
    let deadlines = limits
        .iter()
        .filter_map(|&(limit, start, length)| Some((start.checked_add(length?)?, limit, length?)));
    let Some((deadline, limit, length)) = deadlines.min_by_key(|(deadline, ..)| *deadline) else {
        return Ok(work.await);
    };
    // Pings that never pause would always be ready before the timer is looked at.
    if matches!(limit, Limit::Content | Limit::Total) && deadline <= Instant::now() {
        return Err(limit.passed(length));
    }
    timeout_at(deadline, work).await.map_err(|_| limit.passed(length))
}
