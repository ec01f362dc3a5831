//! The HTTP server that plays every model.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use axum::serve::ListenerExt;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::reply::Instead;
use crate::rules::{self, Endpoint};
use crate::wait::{eventually, lock};
use crate::wire::{self, Act};
use crate::{Bill, Protocol, Reply, Request, fails, raw, wait_until, wire_id};

const PLAIN_PREFIX: &str = "/plain";
const KEEP_ALIVE_EVERY: Duration = Duration::from_millis(100);

type Responder = Box<dyn FnMut(&Request) -> Reply + Send>;
type Shared = Arc<Mutex<Books>>;

#[derive(Default)]
struct Books {
    scripts: BTreeMap<String, VecDeque<Reply>>,
    responder: Option<Responder>,
    requests: Vec<Arc<Request>>,
    refusals: Vec<String>,
    ledger: Vec<Bill>,
    stalls: usize,
}

/// Speaks Messages, Chat Completions and Responses on a loopback port, and refuses what [`rules`] refuses.
///
/// Dropping it fails the test if it refused a request, or if a scripted reply was never asked for.
pub struct Provider {
    address: SocketAddr,
    books: Shared,
    _stop: DropGuard,
}

impl Provider {
    /// It runs on a thread of its own, so tests with and without a runtime can use it.
    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let address = listener.local_addr().expect("the port's address");
        let (books, stop) = (Shared::default(), CancellationToken::new());
        let serving = serve(listener, books.clone());
        let running = stop.clone().run_until_cancelled_owned(serving);
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.expect("a runtime").block_on(running).transpose().expect("the provider serves");
        });
        Self { address, books, _stop: stop.drop_guard() }
    }

    /// The base URL, with `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// The base URL of a gateway that refuses the native advisor and its blocks.
    pub fn plain_url(&self) -> String {
        format!("http://{}{PLAIN_PREFIX}/v1", self.address)
    }

    /// Adds to what `model` answers, in order. It is `provider/model`, or a bare id.
    pub fn script(&self, model: &str, replies: impl IntoIterator<Item = Reply>) {
        lock(&self.books).scripts.entry(wire_id(model).to_owned()).or_default().extend(replies);
    }

    /// Answers each valid request for which no scripted reply is left. It must not call the provider.
    pub fn respond(&self, responder: impl FnMut(&Request) -> Reply + Send + 'static) {
        lock(&self.books).responder = Some(Box::new(responder));
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        lock(&self.books).requests.clone()
    }

    pub fn sent_to(&self, model: &str) -> Vec<Arc<Request>> {
        self.requests().into_iter().filter(|request| request.model() == wire_id(model)).collect()
    }

    /// The request with this index, once it has come.
    #[track_caller]
    pub fn request(&self, index: usize) -> Arc<Request> {
        assert!(eventually(|| lock(&self.books).requests.len() > index), "request {index} never came");
        lock(&self.books).requests[index].clone()
    }

    #[track_caller]
    pub fn last_request(&self) -> Arc<Request> {
        self.requests().pop().expect("no request has come")
    }

    /// One bill for each stream that was started.
    pub fn ledger(&self) -> Vec<Bill> {
        lock(&self.books).ledger.clone()
    }

    /// The sum of the ledger in dollars.
    pub fn billed(&self) -> f64 {
        self.ledger().iter().map(Bill::dollars).sum()
    }

    /// How many streams have stalled so far.
    pub fn stalls(&self) -> usize {
        lock(&self.books).stalls
    }

    #[track_caller]
    pub fn wait_for_stalls(&self, count: usize) {
        wait_until("the stream stalls", || self.stalls() >= count);
    }

    /// Why requests were refused. Those taken no longer fail the test.
    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.books).refusals)
    }

    /// Drops the replies that are left, so that they no longer fail the test.
    pub fn clear_scripts(&self) {
        lock(&self.books).scripts.clear();
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        let mut problems: Vec<String> =
            self.take_refusals().iter().map(|why| format!("refused: {why}")).collect();
        for (model, script) in lock(&self.books).scripts.iter().filter(|(_, script)| !script.is_empty()) {
            problems.push(format!("{} replies of {model} were never asked for", script.len()));
        }
        if std::thread::panicking() {
            problems.iter().for_each(|problem| eprintln!("provider: {problem}"));
        } else {
            assert!(
                problems.is_empty(),
                "the provider did not see what it expected:\n{}",
                problems.join("\n")
            );
        }
    }
}

impl Books {
    fn refuse(&mut self, status: u16, why: String) -> Reply {
        let reply = fails(status, &why);
        self.refusals.push(format!("request {}: {why}", self.requests.len()));
        reply
    }

    fn choose(&mut self, request: &Request) -> Reply {
        let refusals = refusals(request);
        if !refusals.is_empty() {
            return self.refuse(400, refusals.join("; "));
        }
        let scripted = self.scripts.get_mut(request.model()).and_then(VecDeque::pop_front);
        scripted.or_else(|| self.responder.as_mut().map(|respond| respond(request))).unwrap_or_else(|| {
            let ending: String = request.last_message().chars().take(400).collect();
            self.refuse(
                400,
                format!("{} has no reply left for a request that ends in {ending:?}", request.model()),
            )
        })
    }

    fn answer(&mut self, mut request: Request) -> (Reply, Arc<Request>) {
        let mut reply = self.choose(&request);
        if reply.instead.is_none() {
            wire::complete(&mut reply, &request);
            request.answer = reply.blocks().cloned().collect();
            let passes = reply.passes.clone().unwrap_or_default();
            self.ledger.push(Bill { model: request.model().to_owned(), passes });
        }
        let request = Arc::new(request);
        self.requests.push(request.clone());
        (reply, request)
    }
}

fn refusals(request: &Request) -> Vec<String> {
    if request.body["stream"] != true {
        return vec!["the body must be JSON with `stream: true`".to_owned()];
    }
    match request.protocol {
        Protocol::Messages => {
            let (version, betas) = (request.header("anthropic-version"), request.header("anthropic-beta"));
            if version.is_empty() {
                return vec!["anthropic-version: header is required".to_owned()];
            }
            let knows_advisor =
                !request.path.starts_with(PLAIN_PREFIX) && !request.header("x-api-key").is_empty();
            rules::messages(&request.body, Endpoint { version, betas, knows_advisor })
        }
        Protocol::Chat => rules::chat(&request.body),
        Protocol::Responses => rules::responses(&request.body),
    }
}

async fn serve(listener: TcpListener, books: Shared) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener =
        tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let routes = axum::Router::new().fallback(handle).layer(DefaultBodyLimit::disable()).with_state(books);
    axum::serve(listener, routes).await
}

async fn handle(State(books): State<Shared>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let path = uri.path().to_owned();
    let protocol = match path.rsplit('/').next() {
        Some("messages") => Protocol::Messages,
        Some("completions") => Protocol::Chat,
        Some("responses") => Protocol::Responses,
        _ => return whole(lock(&books).refuse(404, format!("there is no {path}")), Protocol::Chat),
    };
    let headers =
        headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap_or_default().into()));
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let request = Request { protocol, path, headers: headers.collect(), body, answer: Vec::new() };
    let (reply, request) = lock(&books).answer(request);
    if let Some(latch) = &reply.latch {
        latch.arrive().await;
    }
    if reply.instead.is_some() {
        return whole(reply, protocol);
    }
    let (sender, mut receiver) = mpsc::channel(64);
    tokio::spawn(play(wire::stream(&reply, &request), reply.pace, protocol, sender, books));
    response(200, &reply, Body::from_stream(futures_util::stream::poll_fn(move |cx| receiver.poll_recv(cx))))
}

fn whole(mut reply: Reply, protocol: Protocol) -> Response {
    match reply.instead.take() {
        Some(Instead::Bytes(status, body)) => response(status, &reply, body.into()),
        _ => whole(raw(400, wire::overflow(protocol).to_string()), protocol),
    }
}

fn response(status: u16, reply: &Reply, body: Body) -> Response {
    let mut response = Response::builder().status(status);
    for (name, value) in &reply.headers {
        response = response.header(name, value);
    }
    if reply.headers.iter().all(|(name, _)| name != "content-type") {
        response = response
            .header("content-type", if status == 200 { "text/event-stream" } else { "application/json" });
    }
    response.body(body).expect("a valid status and headers")
}

type Sender = mpsc::Sender<io::Result<String>>;

/// Ends early when the client hangs up.
async fn play(
    acts: Vec<Act>,
    pace: Option<Duration>,
    protocol: Protocol,
    to: Sender,
    books: Shared,
) -> Option<()> {
    for act in acts {
        if let Some(pace) = pace {
            tokio::time::sleep(pace).await;
        }
        match act {
            Act::Send(event) => to.send(Ok(event)).await.ok()?,
            Act::Hold(latch) => keep_alive_until(latch.arrive(), protocol, &to).await?,
            Act::Linger(time) => keep_alive_until(tokio::time::sleep(time), protocol, &to).await?,
            Act::Stall => {
                lock(&books).stalls += 1;
                to.closed().await;
            }
            Act::Reset => {
                // An error discards whatever the connection has not written yet.
                tokio::time::sleep(KEEP_ALIVE_EVERY).await;
                to.send(Err(io::ErrorKind::ConnectionReset.into())).await.ok()?;
            }
        }
    }
    Some(())
}

async fn keep_alive_until(done: impl Future<Output = ()>, protocol: Protocol, to: &Sender) -> Option<()> {
    let mut done = pin!(done);
    while tokio::time::timeout(KEEP_ALIVE_EVERY, &mut done).await.is_err() {
        to.send(Ok(wire::keep_alive(protocol))).await.ok()?;
    }
    Some(())
}
