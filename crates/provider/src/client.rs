//! One HTTP attempt.

use std::sync::Arc;
use std::time::Duration;

use counsel_session::Protocol;
use reqwest::Response;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use secrecy::ExposeSecret;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use crate::http::{self, Pools};
use crate::{Credential, Decoder, Encoded, Endpoint, Error, ErrorKind, Event, refusal};

/// The version that gateways know, and that still takes sampling settings.
const ANTHROPIC_VERSION: &str = "2023-06-01";
const LONGEST_ERROR_BODY: usize = 64 * 1024;
/// How long to read what is of no further use: the rest of an error, or the close of a finished response.
const LINGER: Duration = Duration::from_secs(5);
/// How much of a fast stream is decoded before its events are passed on.
const BATCH_BYTES: usize = 32 * 1024;

/// Costs nothing until it is used. Clones share their connections.
#[derive(Clone, Debug, Default)]
pub struct Client {
    pub(crate) pools: Arc<Pools>,
}

impl Client {
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends the request once, and returns when its response has started.
    pub async fn open(&self, endpoint: &Endpoint, request: &Encoded) -> Result<Stream, Error> {
        let sent = Instant::now();
        let response = self.send(endpoint, request, sent).await;
        let reader = Reader {
            response: response.map_err(|error| refusal::explain(error, endpoint))?,
            decoder: Decoder::new(endpoint.protocol, request.cache),
            endpoint: endpoint.clone(),
            sent,
        };
        let (sender, batches) = mpsc::channel(1);
        let mut reading = JoinSet::new();
        reading.spawn(reader.run(sender));
        Ok(Stream { batches, reading })
    }

    async fn send(&self, endpoint: &Endpoint, request: &Encoded, sent: Instant) -> Result<Response, Error> {
        let url = endpoint.url();
        let client = self.pools.client(&url).map_err(|error| unreachable(error, &url))?;
        let sending =
            client.post(url.clone()).headers(headers(endpoint, request)?).body(request.body.clone());
        let limits =
            [(sent, endpoint.timeouts.header, "headerTimeout"), (sent, endpoint.timeouts.total, "timeout")];
        let response = within(limits, sending.send()).await?.map_err(|error| unreachable(error, &url))?;
        if response.status().is_success() { Ok(response) } else { Err(refused(response).await) }
    }
}

/// A response that has started. Dropping it cancels the request.
pub struct Stream {
    batches: mpsc::Receiver<Vec<Event>>,
    reading: JoinSet<Result<(), Error>>,
}

impl Stream {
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
struct Reader {
    response: Response,
    decoder: Decoder,
    endpoint: Endpoint,
    sent: Instant,
}

impl Reader {
    async fn run(mut self, batches: mpsc::Sender<Vec<Event>>) -> Result<(), Error> {
        loop {
            let outcome = self.read().await;
            let events = self.decoder.take();
            if self.decoder.has_ended() {
                // A connection serves the next request only if this response is read to its close.
                let mut response = self.response;
                tokio::spawn(timeout(
                    LINGER,
                    async move { while let Ok(Some(_)) = response.chunk().await {} },
                ));
                let _ = batches.send(events).await;
                return Ok(());
            }
            if !events.is_empty() && batches.send(events).await.is_err() {
                return Ok(());
            }
            outcome.map_err(|error| refusal::explain(error, &self.endpoint))?;
        }
    }

    /// Waits for one chunk, and takes with it those that have already come.
    async fn read(&mut self) -> Result<(), Error> {
        let timeouts = self.endpoint.timeouts;
        let limits =
            [(Instant::now(), timeouts.chunk, "chunkTimeout"), (self.sent, timeouts.total, "timeout")];
        let mut chunk = within(limits, self.response.chunk()).await?;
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
}

/// Waits for `work` until the first of the limits passes. Each is a start, a length and its option's name.
async fn within<T>(
    limits: [(Instant, Option<Duration>, &str); 2],
    work: impl Future<Output = T>,
) -> Result<T, Error> {
    let deadlines = limits
        .into_iter()
        .filter_map(|(start, length, name)| Some((start.checked_add(length?)?, length?, name)));
    let Some((deadline, length, name)) = deadlines.min() else { return Ok(work.await) };
    timeout_at(deadline, work).await.map_err(|_| {
        let fault = if name == "timeout" { "did not finish in" } else { "stalled: nothing came for" };
        let message = format!("{fault} {length:?}. The provider's options.{name} sets this limit");
        Error { may_have_billed: true, ..Error::new(ErrorKind::TRANSIENT, message) }
    })
}

fn lost(error: reqwest::Error) -> Error {
    Error::new(
        ErrorKind::TRANSIENT,
        format!("lost the connection during its response: {}", http::cause(error)),
    )
}

fn unreachable(error: reqwest::Error, url: &Url) -> Error {
    let never_sent = error.is_connect() || error.is_builder();
    let lasting = error.is_builder() || error.is_redirect();
    let cause = http::cause(error);
    let kind = if lasting || cause.contains("certificate") { ErrorKind::Other } else { ErrorKind::TRANSIENT };
    let origin = url.origin().ascii_serialization();
    let message =
        format!("could not be reached at {origin}: {cause}. Check the network and the provider's baseURL");
    Error { may_have_billed: !never_sent && !lasting, ..Error::new(kind, message) }
}

async fn refused(mut response: Response) -> Error {
    let status = response.status();
    let location = response.headers().get("location").and_then(|value| value.to_str().ok());
    if let Some(target) = location.filter(|_| status.is_redirection()) {
        let message = format!(
            "redirects to {target}, where counsel does not send your key. If you trust that address, make it the \
             provider's baseURL"
        );
        return Error { status: Some(status.as_u16()), ..Error::new(ErrorKind::Other, message) };
    }
    let mut body = Vec::new();
    // What has come by then is enough to report.
    let _ = timeout(LINGER, http::read_up_to(&mut response, LONGEST_ERROR_BODY, &mut body)).await;
    body.truncate(LONGEST_ERROR_BODY);
    refusal::of_status(status.as_u16(), response.headers(), &String::from_utf8_lossy(&body))
}

fn headers(endpoint: &Endpoint, request: &Encoded) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    let mut set = |name: &str, value: &str| {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim()))
        else {
            let message = format!(
                "cannot be sent the header {name:?}, which holds a line break or another character that HTTP \
                 forbids. Check the key and the provider's options.headers"
            );
            return Err(Error::new(ErrorKind::Other, message));
        };
        value.set_sensitive(true);
        headers.insert(name, value);
        Ok(())
    };
    set("content-type", "application/json")?;
    set("accept", "text/event-stream")?;
    let anthropic = endpoint.protocol == Protocol::Messages;
    if anthropic {
        set("anthropic-version", ANTHROPIC_VERSION)?;
    }
    match &endpoint.credential {
        Some(Credential::Key(key)) if anthropic => set("x-api-key", key.expose_secret())?,
        Some(Credential::Key(key) | Credential::Bearer(key)) => {
            set("authorization", &format!("Bearer {}", key.expose_secret().trim()))?;
        }
        None => {}
    }
    let mut betas = request.betas.clone();
    for (name, value) in &endpoint.headers {
        if name.eq_ignore_ascii_case("anthropic-beta") {
            betas.push(value.expose_secret());
        } else {
            set(name, value.expose_secret())?;
        }
    }
    if !betas.is_empty() {
        set("anthropic-beta", &betas.join(","))?;
    }
    Ok(headers)
}
