//! One attempt at a request.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::Response;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::credential::{Keyring, Proof};
use crate::explain::{address_settings, explain};
use crate::host::Outgoing;
use crate::http::{self, Pools};
use crate::mask::Mask;
use crate::refusal::{self, Complaint};
use crate::rewrite::Rewrite;
use crate::stream::{Limit, Reader, within};
use crate::{Credential, Encoded, Endpoint, Error, ErrorKind, Stream};

const LONGEST_ERROR_BODY: usize = 64 * 1024;
/// How long to read the rest of an error.
const LINGER: Duration = Duration::from_secs(5);
/// How many refusals of one request are answered with a rewrite.
const MOST_REWRITES: usize = 5;

/// Costs nothing until it is used. Clones share their connections and short-lived credentials.
#[derive(Clone, Debug)]
pub struct Client {
    pub(crate) pools: Arc<Pools>,
    pub(crate) keyring: Arc<Keyring>,
    conversation: Arc<str>,
}

impl Default for Client {
    fn default() -> Self {
        let conversation = format!("counsel_{:016x}", fastrand::u64(..)).into();
        Self { pools: Arc::default(), keyring: Arc::default(), conversation }
    }
}

impl Client {
    pub fn new() -> Self {
        Self::default()
    }

    /// A client whose requests belong to one conversation, for the hosts that ask which.
    pub fn for_conversation(&self, id: &str) -> Self {
        Self { conversation: id.into(), ..self.clone() }
    }

    /// Returns when the response has started. The request is sent again only after a refusal, which bills
    /// nothing: with a renewed credential, or rewritten to suit the route.
    pub async fn open(&self, endpoint: &Endpoint, request: &Encoded) -> Result<Stream, Error> {
        let mut body = request.body.clone();
        for rewrite in endpoint.memory.rewrites() {
            if let Some(rewritten) = rewrite.apply(&body) {
                body = rewritten.into();
            }
        }
        let mut attempt = Attempt { client: self, endpoint, request, body, mask: endpoint.host.mask() };
        attempt.run().await.map_err(|error| explain(error, endpoint, &attempt.mask))
    }
}

struct Attempt<'a> {
    client: &'a Client,
    endpoint: &'a Endpoint,
    request: &'a Encoded,
    body: Bytes,
    /// It learns each secret that is sent.
    mask: Mask,
}

impl Attempt<'_> {
    async fn run(&mut self) -> Result<Stream, Error> {
        let mut may_renew = self.endpoint.host.credential.as_ref().is_some_and(Credential::expires);
        let mut rewrites = Vec::new();
        let mut proof = self.prove(None).await?;
        loop {
            let sent = Instant::now();
            let response = self.send(&proof, sent).await?;
            if response.status().is_success() {
                let notices = self.remember(rewrites);
                let reader = Reader::new(response, self.endpoint, self.request, self.mask.clone(), sent);
                return Ok(Stream::start(reader, notices));
            }
            let (error, said) = refused(response).await;
            if may_renew && is_stale(&error, &proof) {
                may_renew = false;
                proof = self.prove(Some(&proof)).await?;
            } else if rewrites.len() < MOST_REWRITES
                && error.status.is_some_and(|status| (400..500).contains(&status))
                && let Some(rewrite) = Rewrite::answering(&said, &self.body)
                && let Some(rewritten) = rewrite.apply(&self.body)
            {
                self.body = rewritten.into();
                rewrites.push(rewrite);
            } else {
                return Err(error);
            }
        }
    }

    async fn prove(&mut self, refused: Option<&Proof>) -> Result<Proof, Error> {
        let Client { pools, keyring, .. } = self.client;
        let proof = keyring.prove(self.endpoint.host.credential.as_ref(), pools, refused).await?;
        proof.hide_in(&mut self.mask);
        Ok(proof)
    }

    async fn send(&self, proof: &Proof, sent: Instant) -> Result<Response, Error> {
        let Endpoint { host, protocol, timeouts, .. } = self.endpoint;
        let url = host.url(*protocol, &self.request.model);
        let client = self.client.pools.client(&url);
        let client =
            client.map_err(|cause| Error::new(ErrorKind::Other, format!("could not be reached: {cause}")))?;
        let conversation = &self.client.conversation;
        let outgoing =
            Outgoing { protocol: *protocol, request: self.request, body: &self.body, conversation };
        let sending =
            client.post(url.clone()).headers(host.headers(&url, &outgoing, proof)?).body(self.body.clone());
        let limits = [(Limit::Header, sent, timeouts.header), (Limit::Total, sent, timeouts.total)];
        within(&limits, sending.send()).await?.map_err(|error| self.unreachable(error, &url))
    }

    /// Keeps the rewrites that made the route take a request, and words them for the user.
    fn remember(&self, rewrites: Vec<Rewrite>) -> Vec<String> {
        let mut notices = Vec::new();
        for rewrite in rewrites {
            notices.push(format!("{} {}", self.endpoint.provider, rewrite.notice()));
            self.endpoint.memory.keep_rewrite(rewrite);
        }
        notices
    }

    fn unreachable(&self, error: reqwest::Error, url: &Url) -> Error {
        let never_sent = error.is_connect() || error.is_builder();
        let lasting = error.is_builder() || error.is_redirect();
        let cause = http::cause(error);
        let kind =
            if lasting || cause.contains("certificate") { ErrorKind::Other } else { ErrorKind::TRANSIENT };
        let origin = url.origin().ascii_serialization();
        let path = match http::proxy_for(url) {
            Some(proxy) => format!("the proxy in {}", proxy.variable),
            None => "the network".to_owned(),
        };
        let settings = address_settings(&self.endpoint.host.service);
        let message =
            format!("could not be reached at {origin}: {cause}. Check {path} and the provider's {settings}");
        Error { may_have_billed: !never_sent && !lasting, ..Error::new(kind, message) }
    }
}

/// AWS answers 403 to a signature that has expired, and everyone else 401.
fn is_stale(error: &Error, proof: &Proof) -> bool {
    error.status == Some(401) || (error.status == Some(403) && matches!(proof, Proof::Aws(_)))
}

async fn refused(mut response: Response) -> (Error, Complaint) {
    let status = response.status();
    let location = response.headers().get("location").and_then(|value| value.to_str().ok());
    if let Some(target) = location.filter(|_| status.is_redirection()) {
        let message = format!(
            "redirects to {target}, where counsel does not send your key. If you trust that address, make it the \
             provider's baseURL"
        );
        let error = Error { status: Some(status.as_u16()), ..Error::new(ErrorKind::Other, message) };
        return (error, Complaint::read(""));
    }
    let mut body = Vec::new();
    // What has come by then is enough to report.
    let _ = timeout(LINGER, http::read_up_to(&mut response, LONGEST_ERROR_BODY, &mut body)).await;
    body.truncate(LONGEST_ERROR_BODY);
    let said = Complaint::read(&String::from_utf8_lossy(&body));
    (refusal::of_status(status.as_u16(), response.headers(), &said), said)
}
