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
    /// Streamable HTTP, or else the older HTTP+SSE.
    Remote { url: String, headers: Vec<(String, String)>, oauth: Option<OAuth> },
}

/// How to log in to a remote server. With no client named here, one is registered.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct OAuth {
    /// The folder that keeps the tokens.
    pub logins: PathBuf,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// A document that describes the client, for authorization servers that take one in place of a registration.
    pub client_metadata_url: Option<String>,
    /// Separated by spaces. By default, what the server asks for.
    pub scope: Option<String>,
    /// Where the browser comes back to, unless `redirect_uri` says.
    pub callback_port: Option<u16>,
    pub redirect_uri: Option<String>,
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
    NeedsLogin,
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

/// What a set of servers is started with.
#[derive(Clone)]
pub struct Host {
    /// No tool gets one of these names.
    pub taken: Vec<String>,
    /// Whether servers are told that they can put questions to a user.
    pub is_attended: bool,
    pub notify: Notify,
}
