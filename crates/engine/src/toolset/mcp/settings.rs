//! From config, or from a client, to what starts a server or logs in to it.

use counsel_api::mcp::SessionServer;
use counsel_config::{Config, McpOAuth, McpServer, McpTransport};
use counsel_tools::mcp::{self, Login, OAuth, ServerConfig, Transport};

use crate::error::{Error, Result};

pub fn configured(config: &Config, name: &str, server: &McpServer) -> ServerConfig {
    let transport = match server.transport.clone() {
        McpTransport::Local { command, cwd, environment } => {
            Transport::Local { command, cwd, environment: environment.into_iter().collect() }
        }
        McpTransport::Remote { url, headers, oauth: login } => Transport::Remote {
            url,
            headers: headers.into_iter().collect(),
            oauth: login.map(|login| oauth(config, login)),
        },
    };
    ServerConfig { name: name.to_owned(), enabled: server.enabled, timeout: server.timeout, transport }
}

fn oauth(config: &Config, settings: McpOAuth) -> OAuth {
    let McpOAuth { client_id, client_secret, client_metadata_url, scope, callback_port, redirect_uri } =
        settings;
    let logins = config.environment.data_dir().join("mcp-logins");
    OAuth { logins, client_id, client_secret, client_metadata_url, scope, callback_port, redirect_uri }
}

pub fn of_session(config: &Config, server: SessionServer) -> ServerConfig {
    let (name, transport) = match server {
        SessionServer::Local { name, command, environment } => {
            (name, Transport::Local { command, cwd: config.directory.clone(), environment })
        }
        SessionServer::Remote { name, url, headers } => {
            (name, Transport::Remote { url, headers, oauth: None })
        }
    };
    ServerConfig { name, enabled: true, timeout: None, transport }
}

pub fn unknown(config: &Config, name: &str) -> Error {
    let names: Vec<&str> = config.mcp.keys().map(String::as_str).collect();
    let hint = match names.join(", ") {
        _ if !config.untrusted.parts.is_empty() => "a project's servers wait for `counsel trust`".to_owned(),
        names if names.is_empty() => "add one with `counsel mcp add`".to_owned(),
        names => format!("the servers are {names}"),
    };
    Error::not_found(format!("There is no MCP server named {name}.")).with_hint(hint)
}

fn named(config: &Config, name: &str) -> Result<ServerConfig> {
    Ok(configured(config, name, config.mcp.get(name).ok_or_else(|| unknown(config, name))?))
}

/// Starts a login, which the user finishes in their browser.
pub async fn log_in_to_mcp(config: &Config, name: &str) -> Result<Login> {
    let begun = mcp::log_in(named(config, name)?).await;
    begun.map_err(|reason| Error::invalid(format!("Cannot log in to {name}: {reason}.")))
}

/// Whether there was a login.
pub async fn log_out_of_mcp(config: &Config, name: &str) -> Result<bool> {
    let removed = mcp::log_out(&named(config, name)?).await;
    removed.map_err(|error| Error::internal(format!("The login to {name} cannot be deleted: {error}.")))
}
