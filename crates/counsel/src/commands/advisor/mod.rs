//! `counsel advisor`

mod hook;
pub mod install;
mod log;
mod serve;
mod stats;

use crate::context::Context;
use crate::error::Result;
use crate::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the project's consultations, oldest first
    Log {
        #[command(flatten)]
        scope: Scope,
        /// Print each piece of advice whole
        #[arg(long)]
        full: bool,
    },
    /// Show what advice cost, how often it came, and how often you sided with it
    Stats(Scope),
    /// Show the mode for decisions and where it is set, or set it in the project's config
    Mode {
        /// `off`: the executor decides. `lite`: you do, with both views. `full`: sure facts are acted on
        #[arg(value_parser = ["off", "lite", "full"], ignore_case = true)]
        mode: Option<String>,
    },
    /// Give Claude Code, Codex or OpenCode the advisor, by adding counsel to its settings
    Install(install::Args),
    /// Take counsel out of that agent's settings again
    Uninstall(install::Args),
    /// Serve the advisor to another agent, as an MCP server on the standard streams
    Serve,
    /// Answer one hook of Claude Code or Codex, whose payload is on standard input
    Hook,
}

#[derive(clap::Args)]
pub struct Scope {
    /// Only this session, with its subagents
    #[arg(short, long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    format: Format,
}

const NONE: &str = "No consultations.";

pub async fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::Install(args) => install::install(&args, context),
        Command::Uninstall(args) => install::uninstall(&args, context),
        Command::Serve => serve::run(context).await,
        Command::Hook => hook::run(context).await,
        Command::Log { scope, full } => log::run(&scope, full, context),
        Command::Stats(scope) => {
            scope.format.print(&stats::gather(scope.session.as_deref(), context)?, stats::readable)
        }
        Command::Mode { mode } => {
            output::print(&context.workspace()?.auto_advisor(&mode.unwrap_or_default(), None)?)
        }
    }
}
