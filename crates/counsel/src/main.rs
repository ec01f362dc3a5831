//! The command line. It holds no agent logic: each command is a client of the engine.

mod ask;
mod browser;
mod commands;
mod context;
mod error;
mod json_schema;
mod logging;
mod mistakes;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod name_service;
mod output;
mod signals;
mod style;
mod table;

use clap::{ArgAction, Parser};
use tokio::runtime::Builder;

use crate::commands::{Command, interface};
use crate::context::Context;
use crate::error::{Error, Result};

/// A terminal coding agent that knows when to ask
#[derive(Parser)]
#[command(name = "counsel", bin_name = "counsel", version, disable_version_flag = true)]
#[command(override_usage = "counsel [OPTIONS] [PROJECT]\n       counsel <COMMAND> [OPTIONS]")]
#[command(after_help = "With no command, counsel opens its terminal interface.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    interface: interface::Args,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
    /// Accepted as OpenCode does; counsel never runs plugins
    #[arg(long, global = true, hide = true)]
    pure: bool,
    #[command(flatten)]
    logging: logging::Args,
}

fn main() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if cfg!(target_feature = "crt-static") {
        name_service::use_built_in_sources();
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => match mistakes::explain(&error) {
            Some(better) => exit(Err(better)),
            None => error.exit(),
        },
    };
    if let Err(error) = run(cli) {
        exit(Err(error))
    }
}

fn run(cli: Cli) -> Result {
    if cli.command.is_some() && cli.interface != interface::Args::default() {
        let hint = "put the command first, as in `counsel run --model MODEL \"PROMPT\"`";
        return Err(Error::usage("the arguments before the command belong to the terminal interface", hint));
    }
    let context = Context::new();
    cli.logging.start(&context)?;
    let is_long_lived = cli.command.as_ref().is_none_or(Command::is_long_lived);
    let mut builder = if is_long_lived { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let runtime = builder.enable_all().build()?;
    exit(runtime.block_on(async {
        signals::survive_file_size_limit();
        let result = match cli.command {
            Some(command) => command.run(&context).await,
            None => interface::run(cli.interface, &context).await,
        };
        context.engine.shutdown().await;
        result
    }))
}

/// Runs no destructor: all is saved by now, and dropping a runtime waits for its blocked threads.
fn exit(result: Result<u8>) -> ! {
    let status = result.unwrap_or_else(|error| {
        output::report(&error.render());
        error.status
    });
    std::process::exit(status.into())
}
