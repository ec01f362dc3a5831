//! `counsel mcp`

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
}

pub async fn run(Command::List(format): Command, context: &Context) -> Result {
    let workspace = context.workspace()?;
    output::report_notices(&workspace.notices());
    format.print(&workspace.mcp().await, |servers| {
        let rows = servers.iter().map(|(name, status)| [name.clone(), describe(status)]);
        Table::new([Text("Server"), Text("Status")], rows)
            .or("No MCP servers. Add one under `mcp` in opencode.jsonc.")
    })
}

fn describe(status: &McpStatus) -> String {
    match status {
        McpStatus::Connected => "connected".into(),
        McpStatus::Disabled => "disabled".into(),
        McpStatus::Failed { error } => format!("failed: {error}"),
        McpStatus::NeedsAuth => "needs a token: set one in its `headers`".into(),
    }
}
