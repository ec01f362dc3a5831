//! How a server is set up, and what is reported of it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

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
pub type Notify = Arc<dyn Fn(String) + Send + Sync>;
