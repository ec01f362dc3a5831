//! The commands, one a file, each with its arguments.

mod acp;
mod advisor;
mod agent;
mod auth;
mod bounds;
mod completion;
mod debug;
mod doctor;
mod eval;
mod export;
mod import;
pub mod interface;
mod manual;
mod mcp;
mod models;
mod run;
mod sandbox;
mod serve;
mod session;
mod share;
mod start;
mod stats;
mod trust;
mod worktree;

use crate::context::Context;
use crate::error::{Result, status};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Do one task with no interface, and print the answer
    Run(Box<run::Args>),
    /// See what the advisor said and cost, set its mode, or give it to another agent
    #[command(subcommand)]
    Advisor(advisor::Command),
    /// Replay this project's commits as tasks, to see which set-up pays
    Eval(eval::Args),
    /// List or delete the project's sessions
    #[command(subcommand)]
    Session(session::Command),
    /// List or remove the worktrees that --worktree made
    #[command(subcommand)]
    Worktree(worktree::Command),
    /// Print a session as JSON
    Export(export::Args),
    /// Add sessions from an export, or from OpenCode's database
    Import(import::Args),
    /// Make one HTML page of a session; nothing is uploaded
    Share(share::Args),
    /// Show cost by day, model and advisor
    Stats(stats::Args),
    /// List models with their prices
    Models(models::Args),
    /// Store, list or remove API keys
    #[command(subcommand, visible_alias = "providers")]
    Auth(auth::Command),
    /// Let this project's config set providers, run commands and loosen permissions
    Trust(trust::Args),
    /// List the agents
    #[command(subcommand)]
    Agent(agent::Command),
    /// Add, check and log in to MCP servers
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Check the set-up: config, keys, advisors, and what is skipped
    Doctor(doctor::Args),
    /// Print what counsel makes of the set-up
    #[command(subcommand)]
    Debug(debug::Command),
    /// Serve OpenCode's HTTP API
    Serve(serve::Args),
    /// Speak the Agent Client Protocol to an editor, on standard input and output
    Acp(acp::Args),
    /// Print a shell's completion script
    Completion(completion::Args),
    /// Print the manual page
    Manual(manual::Args),
}

impl Command {
    /// Whether it serves many sessions, and so is worth a thread for each core.
    pub fn is_long_lived(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Acp(_))
    }

    /// Returns the exit status.
    pub async fn run(self, context: &Context) -> Result<u8> {
        match self {
            Self::Run(args) => return run::run(*args, context).await,
            Self::Eval(args) => return eval::run(args, context).await,
            Self::Doctor(args) => return doctor::run(args, context),
            Self::Advisor(command) => advisor::run(command, context).await,
            Self::Session(command) => session::run(command, context).await,
            Self::Worktree(command) => worktree::run(command, context),
            Self::Export(args) => export::run(args, context),
            Self::Import(args) => import::run(args, context),
            Self::Share(args) => share::run(args, context),
            Self::Stats(args) => stats::run(args, context),
            Self::Models(args) => models::run(args, context).await,
            Self::Auth(command) => auth::run(command, context).await,
            Self::Trust(args) => trust::run(args, context),
            Self::Agent(command) => agent::run(command, context),
            Self::Mcp(command) => mcp::run(command, context).await,
            Self::Debug(command) => debug::run(command, context),
            Self::Serve(args) => serve::run(args, context).await,
            Self::Acp(args) => acp::run(args, context).await,
            Self::Completion(args) => completion::run(args),
            Self::Manual(args) => manual::run(args),
        }
        .map(|()| status::OK)
    }
}
