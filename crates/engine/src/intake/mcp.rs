//! What the user takes from an MCP server: a prompt, or resources. They chose it, so no permission is asked.
//!
//! A server's text is only text. It is never a template, a command or a mention.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use counsel_api::PartInput;
use counsel_api::mcp::resource_of;
use counsel_config::{Config, split_words};
use counsel_session::{Attachment, Outcome};
use counsel_tools::ToolError;
use counsel_tools::mcp::{Content, Prompt};
use tokio_util::sync::CancellationToken;

use super::template::Expanded;
use crate::error::Abort;
use crate::runtime::unless_cancelled;
use crate::toolset::Asker;
use crate::turn::Services;

/// Whether the command's name starts with that of a configured server.
pub fn may_be_prompt(config: &Config, command: &str) -> bool {
    config.mcp.keys().any(|server| Prompt::could_be_of(command, server))
}

/// Asks servers for one session. An error is why nothing is to be sent.
pub struct Fetcher<'a> {
    services: &'a Services,
    asker: Asker,
}

impl<'a> Fetcher<'a> {
    pub fn new(services: &'a Services, session: &str, cancel: &CancellationToken) -> Self {
        let clients = services.sessions.clients.clone();
        Self {
            services,
            asker: Asker { clients, session: session.to_owned(), tool: None, cancel: cancel.clone() },
        }
    }

    pub async fn prompt(&self, command: &str, arguments: &str) -> Result<Expanded, Outcome> {
        let config = self.services.sessions.config.latest();
        for servers in self.services.mcp.of_session(&config, &self.asker.session) {
            if servers.statuses().iter().any(|server| Prompt::could_be_of(command, &server.name)) {
                unless_cancelled(&self.asker.cancel, servers.settled()).await?;
                let content = servers.prompt(command, &split_words(arguments), self.asker.caller()).await;
                let Content { text, attachments } = content.map_err(not_sent)?;
                return Ok(Expanded { text, files: attachments.into_iter().map(media).collect() });
            }
        }
        Err(Abort::failed(format!("There is no command /{command}.")).into())
    }

    /// `parts`, with the content of each resource in place of its name.
    pub async fn with_resources(&self, parts: Vec<PartInput>) -> Result<Vec<PartInput>, Outcome> {
        let mut filled = Vec::new();
        for part in parts {
            let Some((server, uri)) = resource_of(&part) else {
                filled.push(part);
                continue;
            };
            let Content { text, attachments } = self.resource(server, uri).await?;
            let url = format!("data:text/plain;base64,{}", BASE64_STANDARD.encode(text));
            filled.push(PartInput::file("text/plain", url, Some(format!("{server}:{uri}"))));
            filled.extend(attachments.into_iter().map(media));
        }
        Ok(filled)
    }

    async fn resource(&self, server: &str, uri: &str) -> Result<Content, Outcome> {
        let config = self.services.sessions.config.latest();
        for servers in self.services.mcp.of_session(&config, &self.asker.session) {
            if servers.statuses().iter().any(|known| known.name == server) {
                return servers.read(server, uri, self.asker.caller()).await.map_err(not_sent);
            }
        }
        Err(Abort::failed(format!("There is no MCP server named {server}.")).into())
    }
}

fn media(Attachment { mime, filename, data }: Attachment) -> PartInput {
    let url = format!("data:{mime};base64,{data}");
    PartInput::file(&mime, url, filename)
}

fn not_sent(error: ToolError) -> Outcome {
    match error {
        ToolError::Failed(reason) => Abort::failed(format!("Nothing was sent to the model. {reason}")).into(),
        ToolError::Interrupted(_) => Outcome::Cancelled,
    }
}
