//! A set of servers, and all that can be asked of them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use futures_util::future::join_all;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, GetPromptRequest,
    ReadResourceRequest, ReadResourceRequestParams, ServerResult,
};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::catalogue::{self, Listed};
use super::config::{Host, ServerConfig, ServerStatus};
use super::content::{self, Content};
use super::form::User;
use super::oauth::{Login, Store};
use super::prompts::{self, Prompt};
use super::server::Server;
use crate::call::blocking;
use crate::{Output, ToolError, Toolbox};

/// How long after the start [`Servers::ready`] stops waiting.
const PATIENCE: Duration = Duration::from_secs(10);
/// Someone is typing while resources are listed.
const LISTING_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq)]
pub struct OfferedTool {
    pub spec: ToolSpec,
    pub server: String,
    /// Its server says that it changes nothing.
    pub is_read_only: bool,
}

/// What a server asks the model to know about its tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instructions {
    pub server: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub server: String,
    pub uri: String,
    pub name: String,
}

/// Who a request is made for.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub cancel: &'a CancellationToken,
    /// Answers the server's questions.
    pub user: Option<&'a dyn User>,
}

/// Dropping this ends the servers too, without waiting.
pub struct Servers {
    /// Sorted by name.
    servers: Vec<Arc<Server>>,
    taken: Vec<String>,
    started: Instant,
    tasks: TaskTracker,
    stop: DropGuard,
}

impl Servers {
    /// Starts the servers side by side, in the background.
    pub fn start(mut configs: Vec<ServerConfig>, host: Host) -> Self {
        configs.sort_by(|a, b| a.name.cmp(&b.name));
        let (tasks, stop) = (TaskTracker::new(), CancellationToken::new());
        let servers: Vec<_> =
            configs.into_iter().map(|config| Arc::new(Server::new(config, &host))).collect();
        for server in &servers {
            tasks.spawn(server.clone().supervise(stop.clone()));
        }
        tasks.close();
        Self { servers, taken: host.taken, started: Instant::now(), tasks, stop: stop.drop_guard() }
    }

    /// Waits for the servers, but no longer than until ten seconds after their start. Later ones add their
    /// tools when they are up.
    pub async fn ready(&self) {
        timeout_at(self.started + PATIENCE, self.settled()).await.ok();
    }

    /// Waits until each server has connected or failed.
    pub async fn settled(&self) {
        join_all(self.servers.iter().map(|server| server.settled())).await;
    }

    pub fn statuses(&self) -> Vec<ServerStatus> {
        self.servers.iter().map(|server| server.status()).collect()
    }

    /// Stops a server and withdraws its tools, or starts it anew, and waits for that. `None` if there is no such
    /// server.
    pub async fn switch(&self, name: &str, on: bool) -> Option<ServerStatus> {
        let server = self.server(name)?;
        server.switch(on);
        server.settled().await;
        Some(server.status())
    }

    /// Named `SERVER_TOOL`, and sorted by server and tool. Those of a server that died stay, and a call restarts it.
    pub fn tools(&self) -> Vec<OfferedTool> {
        let offered = |listed: Listed<'_>| OfferedTool {
            spec: listed.spec(),
            server: listed.server.config.name.clone(),
            is_read_only: listed.is_read_only(),
        };
        self.catalogue().into_iter().map(offered).collect()
    }

    /// Those of the servers that have any, each cut at 4 KB.
    pub fn instructions(&self) -> Vec<Instructions> {
        let mut all = Vec::new();
        for server in &self.servers {
            if let Some(text) = server.offer().instructions.clone() {
                all.push(Instructions { server: server.config.name.clone(), text });
            }
        }
        all
    }

    /// Changes whenever the tools, prompts or instructions do.
    pub fn revision(&self) -> u64 {
        self.servers.iter().map(|server| server.revision()).sum()
    }

    pub async fn call(
        &self,
        name: &str,
        input: &Value,
        toolbox: &Toolbox,
        caller: Caller<'_>,
    ) -> Result<Output, ToolError> {
        let listed = self.catalogue().into_iter().find(|listed| listed.name == name);
        let listed = listed.ok_or_else(|| ToolError::failed(format!("There is no tool named {name}.")))?;
        let call =
            CallToolRequestParams::new(listed.tool.name.clone()).with_arguments(listed.arguments(input));
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(call));
        let result = match send(listed.server, request, caller).await? {
            ServerResult::CallToolResult(result) => result,
            ServerResult::EmptyResult(_) => CallToolResult::success(Vec::new()),
            _ => return Err(failed(listed.server, "its answer is not a tool result")),
        };
        let (title, toolbox) = (listed.name, toolbox.clone());
        blocking(move || content::output(result, title, &toolbox)).await
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        let mut all = Vec::new();
        for server in &self.servers {
            all.extend(server.offer().prompts.iter().map(|offered| Prompt::of(&server.config.name, offered)));
        }
        all
    }

    /// Gets the prompt of a command. Words that none of its arguments takes are added to the text.
    pub async fn prompt(
        &self,
        command: &str,
        words: &[String],
        caller: Caller<'_>,
    ) -> Result<Content, ToolError> {
        for server in &self.servers {
            for offered in &server.offer().prompts {
                let prompt = Prompt::of(&server.config.name, offered);
                if prompt.command != command {
                    continue;
                }
                let (request, spare) = prompts::request(offered, words).map_err(|missing| {
                    ToolError::failed(format!(
                        "`{missing}` is missing: /{command} {}",
                        prompt.arguments.join(" ")
                    ))
                })?;
                let request = ClientRequest::GetPromptRequest(GetPromptRequest::new(request));
                let ServerResult::GetPromptResult(result) = send(server, request, caller).await? else {
                    return Err(failed(server, "its answer is not a prompt"));
                };
                let mut content = blocking(move || Ok(content::of_prompt(result.messages))).await?;
                if !spare.is_empty() {
                    content.text += &format!("\n\n{}", spare.join(" "));
                }
                return Ok(content);
            }
        }
        Err(ToolError::failed(format!("No MCP server that is up has the prompt /{command}.")))
    }

    /// Those that the servers list at once. Others can be read all the same.
    pub async fn resources(&self) -> Vec<Resource> {
        let listings =
            self.servers.iter().filter(|server| server.offer().has_resources).map(async |server| {
                let listing = async { server.connect().await.ok()?.0.list_all_resources().await.ok() };
                let listed = timeout(LISTING_PATIENCE, listing).await.ok().flatten().unwrap_or_default();
                let name = &server.config.name;
                let resources = listed.into_iter().map(|it| Resource {
                    server: name.clone(),
                    uri: it.uri,
                    name: it.name,
                });
                resources.collect::<Vec<_>>()
            });
        join_all(listings).await.concat()
    }

    pub async fn read(&self, server: &str, uri: &str, caller: Caller<'_>) -> Result<Content, ToolError> {
        let unknown = || ToolError::failed(format!("There is no MCP server named {server}."));
        let server = self.server(server).ok_or_else(unknown)?;
        let request = ReadResourceRequest::new(ReadResourceRequestParams::new(uri));
        match send(server, ClientRequest::ReadResourceRequest(request), caller).await? {
            ServerResult::ReadResourceResult(result) => {
                blocking(move || Ok(content::of_resource(result.contents))).await
            }
            _ => Err(failed(server, "its answer is not a resource")),
        }
    }

    /// Ends the servers and their descendants, and waits for that.
    pub async fn shutdown(&self) {
        self.stop.token().cancel();
        self.tasks.wait().await;
    }

    fn server(&self, name: &str) -> Option<&Server> {
        self.servers.iter().map(Arc::as_ref).find(|server| server.config.name == name)
    }

    fn catalogue(&self) -> Vec<Listed<'_>> {
        catalogue::list(&self.servers, &self.taken)
    }
}

async fn send(
    server: &Server,
    request: ClientRequest,
    caller: Caller<'_>,
) -> Result<ServerResult, ToolError> {
    match caller.cancel.run_until_cancelled(server.send(request, caller.user)).await {
        Some(answer) => answer.map_err(|reason| failed(server, &reason)),
        None => Err(ToolError::interrupted()),
    }
}

fn failed(server: &Server, reason: &str) -> ToolError {
    ToolError::failed(format!("The call to MCP server {} failed: {reason}", server.config.name))
}

/// Starts a login. The error is the reason why there can be none.
pub async fn log_in(config: ServerConfig) -> Result<Login, String> {
    if Store::of(&config).is_some() {
        // The server's refusal says where to log in, and for which scopes.
        let host = Host { taken: Vec::new(), is_attended: false, notify: Arc::new(drop) };
        let probe = Servers::start(vec![ServerConfig { enabled: true, ..config.clone() }], host);
        probe.settled().await;
        probe.shutdown().await;
    }
    Login::begin(&config).await
}

/// Deletes the server's tokens, and says whether there were any.
pub async fn log_out(config: &ServerConfig) -> io::Result<bool> {
    match Store::of(config) {
        Some(store) => store.remove().await,
        None => Ok(false),
    }
}
