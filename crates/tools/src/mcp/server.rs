//! One server's life: it starts, serves requests, dies or is switched off, and starts again.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientRequest, ServerResult};
use rmcp::service::{Peer, RoleClient};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::config::{Host, Notify, ServerConfig, ServerStatus, Status};
use super::connection::Connection;
use super::failure::{Failure, Kind};
use super::form::User;
use super::handler::Handler;
use super::oauth::Store;
use super::offer::Offer;
use super::request::Request;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(120);
const SLOW: Duration = Duration::from_secs(3);

pub struct Server {
    pub config: ServerConfig,
    notify: Notify,
    handler: Handler,
    state: watch::Sender<State>,
}

struct State {
    status: Status,
    /// Counts the orders to start or stop. What a connection of an earlier run reports is out of date.
    run: u64,
    /// It outlasts a connection that dies, so that requests to the model keep their cached start.
    offer: Arc<Offer>,
    /// How often `offer` has changed.
    revision: u64,
    peer: Option<Peer<RoleClient>>,
}

impl State {
    fn switch(&mut self, on: bool) {
        self.status = if on { Status::Starting } else { Status::Disabled };
        self.run += 1;
        self.peer = None;
        if !on {
            self.set_offer(Offer::default());
        }
    }

    fn set_offer(&mut self, offer: Offer) {
        if *self.offer != offer {
            self.offer = Arc::new(offer);
            self.revision += 1;
        }
    }
}

impl Server {
    pub fn new(config: ServerConfig, host: &Host) -> Self {
        let status = if config.enabled { Status::Starting } else { Status::Disabled };
        let (name, notify) = (config.name.clone(), host.notify.clone());
        let notify = Arc::new(move |what| notify(format!("MCP server {name} {what}")));
        let state = State { status, run: 0, offer: Arc::default(), revision: 0, peer: None };
        Self { config, notify, handler: Handler::new(host.is_attended), state: watch::Sender::new(state) }
    }

    pub fn status(&self) -> ServerStatus {
        let state = self.state.borrow();
        ServerStatus {
            name: self.config.name.clone(),
            status: state.status.clone(),
            tools: state.offer.tools.len(),
        }
    }

    pub fn offer(&self) -> Arc<Offer> {
        self.state.borrow().offer.clone()
    }

    pub fn revision(&self) -> u64 {
        self.state.borrow().revision
    }

    pub async fn settled(&self) {
        self.state.subscribe().wait_for(|state| state.status != Status::Starting).await.ok();
    }

    /// Switching on a server that runs restarts it.
    pub fn switch(&self, on: bool) {
        self.state.send_modify(|state| state.switch(on));
    }

    /// Follows the orders to start and stop until `shutdown`.
    pub async fn supervise(self: Arc<Self>, shutdown: CancellationToken) {
        let mut orders = self.state.subscribe();
        while !shutdown.is_cancelled() {
            let (run, is_wanted) = {
                let state = self.state.borrow();
                (state.run, state.status == Status::Starting)
            };
            let mut next_order = Box::pin(shutdown.run_until_cancelled(async {
                orders.wait_for(|state| state.run != run).await.ok();
            }));
            if !is_wanted {
                next_order.await;
                continue;
            }
            let mut connection = Connection::new(self.handler.clone(), self.notify.clone());
            let failure = tokio::select! {
                biased;
                failure = self.serve(run, &mut connection) => Some(failure),
                _ = &mut next_order => None,
            };
            if let Some(failure) = failure {
                self.report(run, failure, &mut connection).await;
            }
            connection.close().await;
        }
        self.state.send_modify(|state| state.switch(false));
    }

    /// Returns only when the server has failed.
    async fn serve(&self, run: u64, connection: &mut Connection) -> Failure {
        let limit = self.config.timeout.unwrap_or(START_TIMEOUT);
        let starting = async {
            let peer = connection.open(&self.config).await?;
            Ok((Offer::of(&peer).await?, peer))
        };
        let late = async {
            if timeout(SLOW, sleep(limit)).await.is_err() {
                (self.notify)("is slow to start; its tools are added once it is up".to_owned());
                sleep(limit.saturating_sub(SLOW)).await;
            }
            format!("it did not start within {} s (its \"timeout\" sets that)", limit.as_secs_f64())
        };
        let started: Result<_, Failure> = tokio::select! {
            started = starting => started,
            reason = late => Err(reason.into()),
        };
        let (offer, peer) = match started {
            Ok(started) => started,
            Err(failure) => return failure,
        };
        self.update(run, |state| {
            state.set_offer(offer);
            state.status = Status::Connected;
            state.peer = Some(peer.clone());
        });
        while connection.lists_changed().await {
            // If it cannot say what they are now, the last lists stand.
            if let Ok(Ok(offer)) = timeout(limit, Offer::of(&peer)).await {
                self.update(run, |state| state.set_offer(offer));
            }
        }
        self.update(run, |state| state.peer = None);
        "it stopped".to_owned().into()
    }

    async fn report(&self, run: u64, failure: Failure, connection: &mut Connection) {
        let (reason, status) = match self.ask_for_login(&failure) {
            Some(reason) => (reason, Status::NeedsLogin),
            None => {
                let reason = connection.with_last_words(failure.reason).await;
                // Part of it is the server's own text, and it is shown as one line.
                let reason =
                    reason.replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ");
                (reason.clone(), Status::Failed(reason))
            }
        };
        (self.notify)(format!("is not available: {reason}"));
        self.update(run, |state| state.status = status);
    }

    /// If a login would help, keeps what it needs to know, and returns what to tell the user.
    fn ask_for_login(&self, failure: &Failure) -> Option<String> {
        let Kind::Unauthorized(challenge) = &failure.kind else { return None };
        Store::of(&self.config)?.keep_challenge(challenge);
        let name = &self.config.name;
        Some(format!("it needs a login; run `counsel mcp auth {name}`, or give it a token in \"headers\""))
    }

    fn update(&self, run: u64, change: impl FnOnce(&mut State)) {
        self.state.send_modify(|state| {
            if state.run == run {
                change(state);
            }
        });
    }

    /// The connection, and the number of its run. A server that has died is started again first.
    pub async fn connect(&self) -> Result<(Peer<RoleClient>, u64), String> {
        self.state.send_modify(|state| {
            if state.peer.is_none() && !matches!(state.status, Status::Starting | Status::Disabled) {
                state.switch(true);
            }
        });
        self.settled().await;
        let state = self.state.borrow();
        match (&state.peer, &state.status) {
            (Some(peer), _) => Ok((peer.clone(), state.run)),
            (None, Status::Failed(reason)) => Err(reason.clone()),
            (None, Status::NeedsLogin) => Err(format!("it needs `counsel mcp auth {}`", self.config.name)),
            (None, Status::Disabled) => Err("it is switched off".to_owned()),
            (None, _) => Err("it stopped".to_owned()),
        }
    }

    fn call_timeout(&self) -> Duration {
        self.config.timeout.unwrap_or(CALL_TIMEOUT)
    }

    /// A request that fails is never sent again, since it may have taken effect. The error is the reason.
    pub async fn send(
        &self,
        request: ClientRequest,
        user: Option<&dyn User>,
    ) -> Result<ServerResult, String> {
        let (peer, run) = self.connect().await?;
        let (server, handler) = (self.config.name.as_str(), &self.handler);
        let sending = Request { server, peer: &peer, handler, limit: self.call_timeout(), user };
        let failure = match sending.send(request).await {
            Ok(result) => return Ok(result),
            Err(error) => Failure::from(error),
        };
        if failure.needs_reconnecting() {
            self.update(run, |state| state.peer = None);
        }
        if let Some(reason) = self.ask_for_login(&failure) {
            (self.notify)(format!("refused a request: {reason}"));
            return Err(reason);
        }
        if failure.kind == Kind::Broken {
            let advice = "The request may have taken effect, and was not repeated. The next one reconnects";
            return Err(format!("{}. {advice}.", failure.reason));
        }
        Err(failure.reason)
    }
}
