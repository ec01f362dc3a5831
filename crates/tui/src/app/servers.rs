//! MCP servers: `/mcp`, and their prompts and resources in completion.

use counsel_api::{Error, McpStatus, Notice, Result};

use super::App;
use super::jobs::Report;

impl App {
    /// Starts them in the background, so that their prompts and resources can be completed.
    pub(super) fn start_servers(&self) {
        if !self.workspace.mcp_names().is_empty() {
            self.jobs.spawn(|workspace| async move {
                workspace.mcp().await;
                Ok(Report::Servers { notices: Vec::new(), resources: workspace.mcp_resources().await })
            });
        }
    }

    pub(super) fn manage_servers(&self, argument: &str) -> Result<()> {
        let order = match argument.split_once(char::is_whitespace) {
            None if argument.is_empty() => None,
            Some(("on" | "restart", name)) => Some((name.trim().to_owned(), true)),
            Some(("off", name)) => Some((name.trim().to_owned(), false)),
            _ => return Err(Error::invalid("Use /mcp, /mcp restart NAME, /mcp off NAME or /mcp on NAME.")),
        };
        self.jobs.spawn(|workspace| async move {
            let notices: Vec<Notice> = match order {
                Some((name, on)) => vec![describe(&name, workspace.switch_mcp(&name, on).await?)],
                None => {
                    workspace.mcp().await.into_iter().map(|(name, status)| describe(&name, status)).collect()
                }
            };
            if notices.is_empty() {
                let none = Notice::info("No MCP servers are configured. Add one with `counsel mcp add`.");
                return Ok(Report::Notices(vec![none]));
            }
            Ok(Report::Servers { notices, resources: workspace.mcp_resources().await })
        });
        Ok(())
    }

    pub(super) fn show_servers(&mut self, notices: Vec<Notice>, resources: Vec<(String, String)>) {
        for notice in notices {
            self.notify(notice);
        }
        self.resources = resources;
        self.composer.offer_commands(crate::commands::suggestions(&self.workspace.commands()));
    }
}

fn describe(name: &str, status: McpStatus) -> Notice {
    match status {
        McpStatus::Connected => Notice::info(format!("{name}: connected")),
        McpStatus::Disabled => Notice::info(format!("{name}: disabled")),
        McpStatus::NeedsAuth => Notice::warning(format!(
            "{name}: needs a login. Run `counsel mcp auth {name}` in another terminal, then /mcp restart {name}."
        )),
        McpStatus::Failed { error } => Notice::error(format!("{name}: {error}")),
    }
}
