//! The programs and servers that config names.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;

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
    Local {
        command: Vec<String>,
        cwd: PathBuf,
        environment: IndexMap<String, String>,
    },
    Remote {
        url: String,
        headers: IndexMap<String, String>,
    },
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
