//! `counsel agent`

use counsel_api::{Agent, AgentMode};

use crate::context::Context;
use crate::error::Result;
use crate::output::{self, Format};
use crate::table::Column::{Prose, Text};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in agents and your own, the default first
    #[command(visible_alias = "ls")]
    List(Format),
}

pub fn run(Command::List(format): Command, context: &Context) -> Result {
    let workspace = context.workspace()?;
    output::report_notices(&workspace.notices());
    format.print(&workspace.agents(), |agents| {
        let columns = [Text("Agent"), Text("Mode"), Text("Model"), Text("Advisor"), Prose("Description")];
        Table::new(columns, agents.iter().filter(|agent| !agent.hidden).map(row)).to_string()
    })
}

fn row(agent: &Agent) -> [String; 5] {
    let mode = match agent.mode {
        AgentMode::Primary => "primary",
        AgentMode::Subagent => "subagent",
        AgentMode::All => "all",
    };
    let model = agent.model.as_ref().map(ToString::to_string).unwrap_or("-".into());
    let advisor = agent.options.get("advisor").and_then(|advisor| advisor["model"].as_str()).unwrap_or("-");
    [agent.name.clone(), mode.into(), model, advisor.into(), agent.description.clone().unwrap_or_default()]
}
