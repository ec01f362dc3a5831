//! A directory's MCP servers, started when first needed, and those that clients bring for their sessions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use counsel_advisor::tools::RED_TEAM;
use counsel_api::mcp::SessionServer;
use counsel_api::{Command, CommandSource, McpStatus, Notice};
use counsel_config::{Config, McpServer};
use counsel_tools::mcp::{Host, Prompt, ServerConfig, Servers, Status};
use futures_util::future::join_all;
use indexmap::IndexMap;

use super::tools::McpTools;
use super::{search, settings};
use crate::clients::Clients;
use crate::error::Result;
use crate::runtime::lock;

/// An MCP tool's name always holds a `_`, so only these can collide with one.
const BUILT_IN_NAMES: [&str; 2] = ["apply_patch", RED_TEAM];

pub struct Mcp {
    clients: Arc<Clients>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    configured: Option<Started>,
    /// What the user has switched on or off, which outlasts a change of config.
    switched: HashMap<String, bool>,
    by_session: HashMap<String, Arc<Servers>>,
}

struct Started {
    configs: IndexMap<String, McpServer>,
    with_search: bool,
    servers: Arc<Servers>,
}

impl Mcp {
    pub fn new(clients: Arc<Clients>) -> Self {
        Self { clients, state: Mutex::default() }
    }

    /// Waits a while for servers that have just been started. A slower one's tools come with a later call.
    pub async fn tools(&self, config: &Config, root_session: &str) -> McpTools {
        let sets = self.of_session(config, root_session);
        join_all(sets.iter().map(|servers| servers.ready())).await;
        McpTools::of(sets)
    }

    /// The configured servers, and the session's own.
    pub fn of_session(&self, config: &Config, session: &str) -> Vec<Arc<Servers>> {
        let configured = self.configured(config);
        configured.into_iter().chain(lock(&self.state).by_session.get(session).cloned()).collect()
    }

    pub async fn statuses(&self, config: &Config) -> IndexMap<String, McpStatus> {
        let Some(servers) = self.configured(config) else { return IndexMap::new() };
        servers.settled().await;
        servers.statuses().into_iter().map(|server| (server.name, shown_status(server.status))).collect()
    }

    pub async fn switch(&self, config: &Config, name: &str, on: bool) -> Result<McpStatus> {
        let unknown = || settings::unknown(config, name);
        if !config.mcp.contains_key(name) {
            return Err(unknown());
        }
        lock(&self.state).switched.insert(name.to_owned(), on);
        let servers = self.configured(config).ok_or_else(unknown)?;
        Ok(shown_status(servers.switch(name, on).await.ok_or_else(unknown)?.status))
    }

    /// The prompts of the configured servers that are up. It starts none.
    pub fn commands(&self) -> Vec<Command> {
        let state = lock(&self.state);
        state.configured.iter().flat_map(|started| started.servers.prompts()).map(shown_prompt).collect()
    }

    pub async fn resources(&self, config: &Config) -> Vec<(String, String)> {
        let Some(servers) = self.configured(config) else { return Vec::new() };
        servers.ready().await;
        let resources = servers.resources().await.into_iter();
        resources.map(|resource| (format!("{}:{}", resource.server, resource.uri), resource.name)).collect()
    }

    /// A configured server of the same name is used in place of a client's.
    pub fn set_session_servers(&self, config: &Config, session: &str, servers: Vec<SessionServer>) {
        let mut configs = Vec::new();
        for server in servers {
            let server = settings::of_session(config, server);
            if !config.allows_mcp_server(&server.name) {
                let why = format!("The MCP server {} is skipped: a policy denies it.", server.name);
                self.clients.notify(session, Notice::warning(why));
            } else if !config.mcp.contains_key(&server.name) {
                configs.push(server);
            }
        }
        let mut state = lock(&self.state);
        if configs.is_empty() {
            state.by_session.remove(session);
        } else {
            state.by_session.insert(session.to_owned(), self.start(config, configs, Some(session)));
        }
    }

    pub async fn shutdown(&self) {
        let State { configured, by_session, .. } = std::mem::take(&mut *lock(&self.state));
        let sets: Vec<_> =
            configured.map(|started| started.servers).into_iter().chain(by_session.into_values()).collect();
        join_all(sets.iter().map(|servers| servers.shutdown())).await;
    }

    /// Starts them anew if their config has changed.
    fn configured(&self, config: &Config) -> Option<Arc<Servers>> {
        let mut state = lock(&self.state);
        let is_current = |started: &Started| {
            started.configs == config.mcp && started.with_search == config.mcp_tool_search
        };
        if config.mcp.is_empty() {
            state.configured = None;
        } else if !state.configured.as_ref().is_some_and(is_current) {
            let mut configs = Vec::new();
            for (name, server) in &config.mcp {
                let enabled = state.switched.get(name).copied().unwrap_or(server.enabled);
                configs.push(ServerConfig { enabled, ..settings::configured(config, name, server) });
            }
            let servers = self.start(config, configs, None);
            state.configured =
                Some(Started { configs: config.mcp.clone(), with_search: config.mcp_tool_search, servers });
        }
        Some(state.configured.as_ref()?.servers.clone())
    }

    /// Notices go to `session`, or else to all.
    fn start(&self, config: &Config, configs: Vec<ServerConfig>, session: Option<&str>) -> Arc<Servers> {
        let mut taken = Vec::from(BUILT_IN_NAMES.map(str::to_owned));
        if config.mcp_tool_search {
            taken.extend([search::SEARCH, search::CALL].map(str::to_owned));
        }
        let (clients, session) = (self.clients.clone(), session.map(str::to_owned));
        let notify = Arc::new(move |message: String| match &session {
            Some(session) => clients.notify(session, Notice::warning(message)),
            None => clients.notify_all(Notice::warning(message)),
        });
        Arc::new(Servers::start(configs, Host { taken, is_attended: self.clients.attend(), notify }))
    }
}

fn shown_status(status: Status) -> McpStatus {
    match status {
        Status::Connected => McpStatus::Connected,
        Status::Disabled => McpStatus::Disabled,
        Status::NeedsLogin => McpStatus::NeedsAuth,
        Status::Starting => McpStatus::Failed { error: "It is still starting.".to_owned() },
        Status::Failed(error) => McpStatus::Failed { error },
    }
}

fn shown_prompt(prompt: Prompt) -> Command {
    Command {
        name: prompt.command,
        description: prompt.description,
        source: CommandSource::Mcp,
        hints: prompt.arguments,
        ..Command::default()
    }
}
