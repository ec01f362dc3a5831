//! One server's life: it starts, serves calls, and dies or is stopped.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam, ClientRequest,
    ServerResult, Tool,
};
use rmcp::service::{Peer, PeerRequestOptions, RoleClient};
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::config::{Notify, ServerConfig, ServerStatus, Status};
use super::connection::Connection;
use super::failure::explain;
use crate::ToolError;
use crate::limits::clip;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(120);
/// They go into every request.
const MAX_INSTRUCTION_BYTES: usize = 4 << 10;
const SLOW: Duration = Duration::from_secs(3);

pub struct Server {
    pub config: ServerConfig,
    notify: Notify,
    state: watch::Sender<State>,
}

struct State {
    status: Status,
    /// Sorted by name.
    tools: Vec<Arc<Tool>>,
    instructions: Option<String>,
    /// How often `tools` has changed.
    revision: u64,
    peer: Option<Peer<RoleClient>>,
}

impl Server {
    pub fn new(config: ServerConfig, notify: Notify) -> Self {
        let status = if config.enabled { Status::Starting } else { Status::Disabled };
        let name = config.name.clone();
        let notify = Arc::new(move |what| notify(format!("MCP server {name} {what}")));
        let state = State { status, tools: Vec::new(), instructions: None, revision: 0, peer: None };
        Self { config, notify, state: watch::Sender::new(state) }
    }

    pub fn status(&self) -> ServerStatus {
        let state = self.state.borrow();
        ServerStatus {
            name: self.config.name.clone(),
            status: state.status.clone(),
            tools: state.tools.len(),
        }
    }

    pub fn tools(&self) -> Vec<Arc<Tool>> {
        self.state.borrow().tools.clone()
    }

    pub fn instructions(&self) -> Option<String> {
        self.state.borrow().instructions.clone()
    }

    pub fn revision(&self) -> u64 {
        self.state.borrow().revision
    }

    pub async fn settled(&self) {
        self.state.subscribe().wait_for(|state| state.status != Status::Starting).await.ok();
    }

    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        let mut connection = Connection::new(self.notify.clone());
        let status = match stop.run_until_cancelled(self.serve(&mut connection)).await {
            Some(reason) => {
                let reason = connection.with_last_words(reason).await;
                // Part of it is the server's own text, and it is shown as one line.
                let reason =
                    reason.replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ");
                (self.notify)(format!("is not available: {reason}"));
                Status::Failed(reason)
            }
            None => Status::Disabled,
        };
        self.state.send_modify(|state| {
            state.status = status;
            state.peer = None;
        });
        connection.close().await;
    }

    /// Returns only when the server has failed, with the reason.
    async fn serve(&self, connection: &mut Connection) -> String {
        let limit = self.config.timeout.unwrap_or(START_TIMEOUT);
        let starting = async {
            let peer = connection.open(&self.config.transport).await?;
            self.list_tools(&peer).await.map_err(|error| explain(&error))?;
            Ok(peer)
        };
        let late = async {
            if timeout(SLOW, sleep(limit)).await.is_err() {
                (self.notify)("is slow to start; its tools are added once it is up".to_owned());
                sleep(limit.saturating_sub(SLOW)).await;
            }
            format!("it did not start within {} s (its \"timeout\" sets that)", limit.as_secs_f64())
        };
        let started = tokio::select! {
            started = starting => started,
            reason = late => Err(reason),
        };
        let peer = match started {
            Ok(peer) => peer,
            Err(reason) => return reason,
        };
        while connection.tools_changed().await {
            // If it cannot say what they are now, the last list stands.
            timeout(limit, self.list_tools(&peer)).await.ok();
        }
        "it stopped".to_owned()
    }

    async fn list_tools(&self, peer: &Peer<RoleClient>) -> Result<(), ServiceError> {
        let has_tools = peer.peer_info().is_some_and(|info| info.capabilities.tools.is_some());
        let mut tools = match peer.list_all_tools().await {
            Err(ServiceError::McpError(_)) if !has_tools => Vec::new(),
            listed => listed?,
        };
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        tools.dedup_by(|a, b| a.name == b.name);
        let tools: Vec<Arc<Tool>> = tools.into_iter().map(Arc::new).collect();
        self.state.send_modify(|state| {
            if state.tools != tools {
                state.tools = tools;
                state.revision += 1;
            }
            state.instructions = instructions_of(peer);
            state.status = Status::Connected;
            state.peer = Some(peer.clone());
        });
        Ok(())
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        cancel: &CancellationToken,
    ) -> Result<CallToolResult, ToolError> {
        let failed = |why: &str| {
            ToolError::failed(format!("The call to MCP server {} failed: {why}", self.config.name))
        };
        let peer = self.state.borrow().peer.clone().ok_or_else(|| failed("it has stopped"))?;
        let request =
            CallToolRequest::new(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments));
        let options = PeerRequestOptions::with_timeout(self.config.timeout.unwrap_or(CALL_TIMEOUT));
        let mut sent = None;
        let calling = async {
            let request = ClientRequest::CallToolRequest(request);
            let handle = peer.send_cancellable_request(request, options.reset_timeout_on_progress()).await?;
            sent = Some(handle.id.clone());
            handle.await_response().await
        };
        match cancel.run_until_cancelled(calling).await {
            Some(Ok(ServerResult::CallToolResult(result))) => Ok(result),
            Some(Ok(ServerResult::EmptyResult(_))) => Ok(CallToolResult::success(Vec::new())),
            Some(Ok(_)) => Err(failed("its answer is not a tool result")),
            Some(Err(error)) => Err(failed(&explain(&error))),
            None => {
                if sent.is_some() {
                    // A server that has stopped reading must not hold up the cancellation.
                    tokio::spawn(async move {
                        peer.notify_cancelled(CancelledNotificationParam::new(sent, None)).await
                    });
                }
                Err(ToolError::interrupted())
            }
        }
    }
}

fn instructions_of(peer: &Peer<RoleClient>) -> Option<String> {
    let info = peer.peer_info()?;
    match info.instructions.as_deref()?.trim() {
        "" => None,
        text if text.len() <= MAX_INSTRUCTION_BYTES => Some(text.to_owned()),
        text => Some(format!("{}\n[The rest is left out.]", clip(text, MAX_INSTRUCTION_BYTES))),
    }
}
