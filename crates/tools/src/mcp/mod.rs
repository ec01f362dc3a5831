//! Tools from MCP servers. The SDK's types stay inside this module.

mod catalogue;
mod connection;
mod content;
mod server;
mod streams;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::call::blocking;
use crate::{Output, ToolError, Toolbox};
use catalogue::Listed;
use server::Server;

/// How long after the start [`Servers::ready`] stops waiting.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerConfig {
    pub name: String,
    pub enabled: bool,
    /// For starting (by default 30 s), and for each call that reports no progress (by default 120 s).
    pub timeout: Option<Duration>,
    pub transport: Transport,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Transport {
    /// A program that speaks on its standard streams. `environment` adds to counsel's own.
    Local { command: Vec<String>, cwd: PathBuf, environment: Vec<(String, String)> },
    /// Streamable HTTP.
    Remote { url: String, headers: Vec<(String, String)> },
}

/// Shows no field, since any of them may hold a key.
impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Local { .. }) { "Local" } else { "Remote" })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Disabled,
    Starting,
    Connected,
    /// Why, with the end of what the server wrote to its standard error.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerStatus {
    pub name: String,
    pub status: Status,
    /// How many it offers.
    pub tools: usize,
}

/// Gets one line for the user about a server that is slow, dead or noisy.
type Notify = Arc<dyn Fn(String) + Send + Sync>;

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
        let result = listed.server.call(&listed.tool.name, input, cancel).await?;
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
