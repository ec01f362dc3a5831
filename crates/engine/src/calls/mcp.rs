//! A directory's MCP servers, started when first needed, and calls of their tools.

use std::sync::{Arc, Mutex};

use counsel_advisor::tools;
use counsel_api::{Event, McpStatus, Notice};
use counsel_config::{Config, McpServer, McpTransport};
use counsel_session::ToolSpec;
use counsel_tools::mcp::{ServerConfig, Servers, Status, Transport};
use counsel_tools::{Effect, Need};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Call, Halt, Handled};
use crate::project::Project;
use crate::turn::Turn;
use crate::{Flow, lock};

/// An MCP tool's name always holds a `_`, so only these can collide with one.
const TAKEN: [&str; 2] = ["apply_patch", tools::RED_TEAM];

/// The servers, with the config that started them.
#[derive(Default)]
pub struct Mcp(Mutex<Option<Started>>);

type Started = (IndexMap<String, McpServer>, Arc<Servers>);

impl Mcp {
    /// Starts them anew if their config has changed.
    fn servers(&self, project: &Arc<Project>, config: &Config) -> Option<Arc<Servers>> {
        let mut started = lock(&self.0);
        if started.as_ref().is_none_or(|(configs, _)| *configs != config.mcp) {
            let project = Arc::downgrade(project);
            let notify = move |message: String| {
                let event = Event::Notice { session_id: None, notice: Notice::warning(message) };
                project.upgrade().into_iter().for_each(|project| project.send(event.clone()));
            };
            *started = (!config.mcp.is_empty()).then(|| {
                let configs = config.mcp.iter().map(|(name, server)| server_config(name, server));
                (config.mcp.clone(), Arc::new(Servers::start(configs.collect(), &TAKEN, notify)))
            });
        }
        started.as_ref().map(|(_, servers)| servers.clone())
    }

    pub async fn shutdown(&self) {
        let started = lock(&self.0).take();
        if let Some((_, servers)) = started {
            servers.shutdown().await;
        }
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

pub async fn statuses(project: &Arc<Project>) -> IndexMap<String, McpStatus> {
    let Some(servers) = project.mcp.servers(project, &project.config()) else { return IndexMap::new() };
    servers.settled().await;
    let status = |status| match status {
        Status::Connected => McpStatus::Connected,
        Status::Disabled => McpStatus::Disabled,
        Status::Starting => McpStatus::Failed { error: "It is still starting.".to_owned() },
        Status::Failed(error) => McpStatus::Failed { error },
    };
    servers.statuses().into_iter().map(|server| (server.name, status(server.status))).collect()
}

impl Turn {
    fn servers(&self) -> Option<Arc<Servers>> {
        self.project().mcp.servers(self.project(), &self.project().config())
    }

    pub async fn mcp_tools(&self) -> Flow<Vec<ToolSpec>> {
        let Some(servers) = self.servers() else { return Ok(Vec::new()) };
        self.unless_cancelled(servers.ready()).await?;
        Ok(servers.tools())
    }

    pub(super) async fn call_mcp(&self, call: &Call) -> Handled {
        let (name, input) = (&call.call.name, &call.call.input);
        let servers =
            self.servers().ok_or_else(|| Halt::failed("This tool's server is no longer configured."))?;
        let need = Need { metadata: json!({"input": input}), ..Need::new(name, vec!["*".to_owned()]) };
        self.permit(call, &[need], Effect::Read).await?;
        self.open_snapshot().await?;
        self.begin(call, name, Value::Null)?;
        Ok(servers.call(name, input, &self.lineup.toolbox, &self.cancel).await?)
    }
}
