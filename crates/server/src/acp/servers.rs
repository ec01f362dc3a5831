//! The MCP servers that an editor brings for a session.

use agent_client_protocol::v1::schema as acp;
use counsel_api::mcp::SessionServer;

/// Leaves out those of a transport that counsel has not offered.
pub fn for_session(servers: &[acp::McpServer]) -> Vec<SessionServer> {
    servers.iter().cloned().filter_map(convert).collect()
}

fn convert(server: acp::McpServer) -> Option<SessionServer> {
    match server {
        acp::McpServer::Stdio(acp::McpServerStdio { name, command, args, env, .. }) => {
            let command = [command.to_string_lossy().into_owned()].into_iter().chain(args).collect();
            let environment = env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            Some(SessionServer::Local { name, command, environment })
        }
        acp::McpServer::Http(acp::McpServerHttp { name, url, headers, .. })
        | acp::McpServer::Sse(acp::McpServerSse { name, url, headers, .. }) => {
            let headers = headers.into_iter().map(|header| (header.name, header.value)).collect();
            Some(SessionServer::Remote { name, url, headers })
        }
        _ => None,
    }
}
