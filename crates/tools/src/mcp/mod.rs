//! Tools from MCP servers. The SDK's types stay inside this module.

mod catalogue;
mod config;
mod connection;
mod content;
mod failure;
mod schema;
mod server;
mod streams;

use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

pub use config::{ServerConfig, ServerStatus, Status, Transport};

use crate::call::blocking;
use crate::{Output, ToolError, Toolbox};
use catalogue::Listed;
use config::Notify;
use server::Server;

/// How long after the start [`Servers::ready`] stops waiting.
const PATIENCE: Duration = Duration::from_secs(10);

/// What a server asks the model to know about its tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instructions {
    pub server: String,
    pub text: String,
    /// As the model calls them.
    pub tools: Vec<String>,
}

/// The configured servers. Dropping this ends them too, without waiting.
pub struct Servers {
    /// Sorted by name.
    servers: Vec<Arc<Server>>,
    taken: Vec<String>,
    started: Instant,
    tasks: TaskTracker,
    stop: DropGuard,
}

impl Servers {
    /// Starts the servers side by side, in the background. No tool gets one of the `taken` names.
    pub fn start(
        mut configs: Vec<ServerConfig>,
        taken: &[&str],
        notify: impl Fn(String) + Send + Sync + 'static,
    ) -> Self {
        configs.sort_by(|a, b| a.name.cmp(&b.name));
        let (tasks, stop) = (TaskTracker::new(), CancellationToken::new());
        let notify: Notify = Arc::new(notify);
        let servers: Vec<_> =
            configs.into_iter().map(|config| Arc::new(Server::new(config, notify.clone()))).collect();
        for server in servers.iter().filter(|server| server.config.enabled) {
            tasks.spawn(server.clone().run(stop.clone()));
        }
        tasks.close();
        let taken = taken.iter().map(|&name| name.to_owned()).collect();
        Self { servers, taken, started: Instant::now(), tasks, stop: stop.drop_guard() }
    }

    /// Waits for the servers, but no longer than until ten seconds after their start. Later ones add their
    /// tools when they are up.
    pub async fn ready(&self) {
        tokio::time::timeout_at(self.started + PATIENCE, self.settled()).await.ok();
    }

    /// Waits until each server has connected or failed.
    pub async fn settled(&self) {
        join_all(self.servers.iter().map(|server| server.settled())).await;
    }

    pub fn statuses(&self) -> Vec<ServerStatus> {
        self.servers.iter().map(|server| server.status()).collect()
    }

    /// Named `SERVER_TOOL`, and sorted by server and tool. Those of a server that died stay, so that
    /// requests keep their cached start.
    pub fn tools(&self) -> Vec<ToolSpec> {
        self.catalogue().iter().map(Listed::spec).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.catalogue().iter().any(|listed| listed.name == name)
    }

    /// Whether the tool's server says that it changes nothing.
    pub fn is_read_only(&self, name: &str) -> bool {
        self.catalogue().iter().any(|listed| listed.name == name && listed.is_read_only())
    }

    /// Those of the servers that have any, each cut at 4 KB.
    pub fn instructions(&self) -> Vec<Instructions> {
        let catalogue = self.catalogue();
        let mut all = Vec::new();
        for server in &self.servers {
            let Some(text) = server.instructions() else { continue };
            let own = catalogue.iter().filter(|listed| listed.server.config.name == server.config.name);
            let tools = own.map(|listed| listed.name.clone()).collect();
            all.push(Instructions { server: server.config.name.clone(), text, tools });
        }
        all
    }

    /// Changes whenever [`tools`](Self::tools) does.
    pub fn revision(&self) -> u64 {
        self.servers.iter().map(|server| server.revision()).sum()
    }

    pub async fn call(
        &self,
        name: &str,
        input: &Value,
        toolbox: &Toolbox,
        cancel: &CancellationToken,
    ) -> Result<Output, ToolError> {
        let listed = self.catalogue().into_iter().find(|listed| listed.name == name);
        let listed = listed.ok_or_else(|| ToolError::failed(format!("There is no tool named {name}.")))?;
        let result = listed.server.call(&listed.tool.name, listed.arguments(input), cancel).await?;
        let (title, toolbox) = (listed.name, toolbox.clone());
        blocking(move || content::output(result, title, &toolbox)).await
    }

    /// Ends the servers and their descendants, and waits for that.
    pub async fn shutdown(&self) {
        self.stop.token().cancel();
        self.tasks.wait().await;
    }

    fn catalogue(&self) -> Vec<Listed<'_>> {
        catalogue::list(&self.servers, &self.taken)
    }
}
