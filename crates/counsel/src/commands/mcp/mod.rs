//! `counsel mcp`

mod entries;
mod login;

use counsel_api::McpStatus;

use crate::context::Context;
use crate::error::Result;
use crate::output::{self, Format};
use crate::table::Column::Text;
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start each configured server, and say whether it answers
    #[command(visible_alias = "ls")]
    List(Format),
    /// Add a server to your config
    Add(entries::NewServer),
    /// Take a server out of your config and the project's, and delete its login
    #[command(visible_alias = "rm")]
    Remove {
        /// A server from `counsel mcp list`
        name: String,
    },
    /// Log in to a remote server through your browser
    #[command(visible_alias = "login")]
    Auth {
        /// A server from `counsel mcp list`
        name: String,
    },
    /// Delete the login to a remote server
    Logout {
        /// A server from `counsel mcp list`
        name: String,
    },
}

pub async fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::List(format) => list(format, context).await,
        Command::Add(server) => entries::add(&server, context),
        Command::Remove { name } => entries::remove(&name, context).await,
        Command::Auth { name } => login::log_in(&name, context).await,
        Command::Logout { name } => login::log_out(&name, context).await,
    }
}

async fn list(format: Format, context: &Context) -> Result {
    let workspace = context.workspace()?;
    output::report_notices(&workspace.notices());
    format.print(&workspace.mcp().await, |servers| {
        let rows = servers.iter().map(|(name, status)| [name.clone(), describe(name, status)]);
        Table::new([Text("Server"), Text("Status")], rows)
            .or("No MCP servers. Add one with `counsel mcp add`.")
    })
}

fn describe(name: &str, status: &McpStatus) -> String {
    match status {
        McpStatus::Connected => "connected".into(),
        McpStatus::Disabled => "disabled".into(),
        McpStatus::Failed { error } => format!("failed: {error}"),
        McpStatus::NeedsAuth => format!("needs a login: run `counsel mcp auth {name}`"),
    }
}
