//! The programs and servers that config names.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McpServer {
    pub enabled: bool,
    /// Its own `timeout`, else `experimental.mcp_timeout`.
    pub timeout: Option<Duration>,
    pub transport: McpTransport,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum McpTransport {
    /// `command` is not empty, and `cwd` is absolute.
    Local { command: Vec<String>, cwd: PathBuf, environment: IndexMap<String, String> },
    Remote {
        url: String,
        headers: IndexMap<String, String>,
        /// Absent if it is switched off, or `headers` hold the authorization.
        oauth: Option<McpOAuth>,
    },
}

#[derive(Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct McpOAuth {
    /// A client that you have registered. Without one, counsel registers itself.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The https address of a client metadata document, for services that take one in place of a registration.
    pub client_metadata_url: Option<String>,
    /// Separated by spaces. By default, what the server asks for.
    pub scope: Option<String>,
    /// The port of this machine to which the browser comes back.
    pub callback_port: Option<u16>,
    /// The whole address to which the browser comes back.
    pub redirect_uri: Option<String>,
}

impl fmt::Debug for McpOAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpOAuth").field("client_id", &self.client_id).finish_non_exhaustive()
    }
}

/// Where `command` or `extensions` is empty, that of the built-in formatter with this name counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formatter {
    pub name: String,
    /// `$FILE` stands for the edited file.
    pub command: Vec<String>,
    /// Each with its dot.
    pub extensions: Vec<String>,
    pub environment: IndexMap<String, String>,
    pub disabled: bool,
}
