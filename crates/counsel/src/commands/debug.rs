//! `counsel debug`

use std::path::PathBuf;

use counsel_api::Notice;
use counsel_config::auth;
use serde_json::Value;

use crate::context::{Context, project};
use crate::error::{Error, Result};
use crate::output::{self, Format};
use crate::table::Column::Text;
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the merged config as JSON, with secrets masked
    Config,
    /// Print an agent as JSON, with its permission rules in order
    Agent {
        /// A name from `counsel agent list`
        name: String,
    },
    /// Print the skills as JSON
    Skill,
    /// Show where counsel keeps and looks for things
    Paths(Format),
    /// Print the JSON Schema of the config file
    Schema,
    /// Print the licences of the syntax grammars in this binary
    Notices,
}

pub fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::Config => {
            let config = context.config()?;
            output::report_notices(&config.notices.iter().map(Notice::warning).collect::<Vec<_>>());
            output::print_json(&config.masked())
        }
        Command::Agent { name } => agent(&name, context),
        Command::Skill => output::print_json(&context.workspace()?.skills()),
        Command::Paths(format) => paths(format, context),
        Command::Schema => output::print_json(&counsel_config::schema()),
        Command::Notices => output::print(&two_face::acknowledgement::listing().to_md()),
    }
}

fn agent(name: &str, context: &Context) -> Result {
    let agents = context.workspace()?.agents();
    let unknown =
        || Error::new(format!("there is no agent `{name}`"), "`counsel agent list` shows the agents");
    output::print_json(agents.iter().find(|agent| agent.name == name).ok_or_else(unknown)?)
}

fn paths(format: Format, context: &Context) -> Result {
    let environment = &context.environment;
    let paths: [(&str, PathBuf); 9] = [
        ("project", project(None)?.root),
        ("home", environment.home().to_owned()),
        ("config", environment.config_dir()),
        ("data", environment.data_dir()),
        ("keys", auth::path(environment)),
        ("cache", environment.cache_dir()),
        ("state", environment.state_dir()),
        ("log", context.log_file()),
        ("opencode", environment.opencode_data_dir()),
    ];
    let rows = paths.map(|(name, path)| [name.to_owned(), path.display().to_string()]);
    let object = Value::from_iter(rows.clone().map(|[name, path]| (name, path)));
    format.print(&object, |_| Table::new([Text("Name"), Text("Path")], rows).to_string())
}
