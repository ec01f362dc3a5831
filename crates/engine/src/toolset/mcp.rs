//! A directory's MCP servers, started when first needed, and their tools.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use counsel_advisor::tools;
use counsel_api::{McpStatus, Notice};
use counsel_config::{Config, McpServer, McpTransport};
use counsel_tools::mcp::{ServerConfig, Servers, Status, Transport};
use counsel_tools::{Need, Toolbox};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::calls::{Call, CallError, Descriptor, Prepared, Ran, Registry, Tool};
use crate::clients::Clients;
use crate::guard::{Effect, Grant, Needs};
use crate::runtime::lock;

/// An MCP tool's name always holds a `_`, so only these can collide with one.
const BUILT_IN_NAMES: [&str; 2] = ["apply_patch", tools::RED_TEAM];

pub struct Mcp {
    clients: Arc<Clients>,
    started: Mutex<Option<Started>>,
}

struct Started {
    configs: IndexMap<String, McpServer>,
    servers: Arc<Servers>,
}

/// The servers' tools at one time. Two are equal if they hold the same tools.
#[derive(Clone, Default)]
pub struct McpTools {
    servers: Option<Arc<Servers>>,
    revision: u64,
}

impl Mcp {
    pub fn new(clients: Arc<Clients>) -> Self {
        Self { clients, started: Mutex::default() }
    }

    /// Waits a while for servers that have just been started. A slower one's tools come with a later call.
    pub async fn tools(&self, config: &Config) -> McpTools {
        let Some(servers) = self.servers(config) else { return McpTools::default() };
        servers.ready().await;
        McpTools { revision: servers.revision(), servers: Some(servers) }
    }

    pub async fn statuses(&self, config: &Config) -> IndexMap<String, McpStatus> {
        let Some(servers) = self.servers(config) else { return IndexMap::new() };
        servers.settled().await;
        servers.statuses().into_iter().map(|server| (server.name, shown_status(server.status))).collect()
    }

    pub async fn shutdown(&self) {
        let started = lock(&self.started).take();
        if let Some(started) = started {
            started.servers.shutdown().await;
        }
    }

    /// Starts them anew if their config has changed.
    fn servers(&self, config: &Config) -> Option<Arc<Servers>> {
        let mut started = lock(&self.started);
        if config.mcp.is_empty() {
            *started = None;
        } else if started.as_ref().is_none_or(|started| started.configs != config.mcp) {
            let clients = self.clients.clone();
            let notify = move |message: String| clients.notify_all(Notice::warning(message));
            let configs = config.mcp.iter().map(|(name, server)| server_config(name, server)).collect();
            let servers = Arc::new(Servers::start(configs, &BUILT_IN_NAMES, notify));
            *started = Some(Started { configs: config.mcp.clone(), servers });
        }
        Some(started.as_ref()?.servers.clone())
    }
}

impl McpTools {
    pub(super) fn add_to(&self, registry: &mut Registry, toolbox: &Arc<Toolbox>) {
        let Some(servers) = &self.servers else { return };
        for spec in servers.tools() {
            registry.add(McpTool {
                descriptor: Descriptor::new(spec),
                servers: servers.clone(),
                toolbox: toolbox.clone(),
            });
        }
    }
}

impl PartialEq for McpTools {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
            && self.servers.as_ref().map(Arc::as_ptr) == other.servers.as_ref().map(Arc::as_ptr)
    }
}

struct McpTool {
    descriptor: Descriptor,
    servers: Arc<Servers>,
    toolbox: Arc<Toolbox>,
}

#[async_trait]
impl Tool for McpTool {
    type Input = Value;
    type Plan = ();

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, _: Value, call: &Call) -> Result<Prepared<()>, CallError> {
        let need =
            Need { metadata: json!({"input": call.input}), ..Need::new(&call.name, vec!["*".to_owned()]) };
        let effect = if self.servers.is_read_only(&call.name) { Effect::Read } else { Effect::Write };
        Ok(Prepared { needs: Needs { permissions: vec![need], effect }, title: call.name.clone(), plan: () })
    }

    async fn run(&self, (): (), _: Grant, call: &Call) -> Result<Ran<()>, CallError> {
        Ok(Ran::completed(self.servers.call(&call.name, &call.input, &self.toolbox, &call.cancel).await?))
    }
}

fn server_config(name: &str, server: &McpServer) -> ServerConfig {
    let transport = match server.transport.clone() {
        McpTransport::Local { command, cwd, environment } => {
            Transport::Local { command, cwd, environment: environment.into_iter().collect() }
        }
        McpTransport::Remote { url, headers } => {
            Transport::Remote { url, headers: headers.into_iter().collect() }
        }
    };
    ServerConfig { name: name.to_owned(), enabled: server.enabled, timeout: server.timeout, transport }
}

fn shown_status(status: Status) -> McpStatus {
    match status {
        Status::Connected => McpStatus::Connected,
        Status::Disabled => McpStatus::Disabled,
        Status::Starting => McpStatus::Failed { error: "It is still starting.".to_owned() },
        Status::Failed(error) => McpStatus::Failed { error },
    }
}
