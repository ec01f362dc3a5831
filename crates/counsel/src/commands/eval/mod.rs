//! `counsel eval`

mod guided;
mod mine;
mod report;
mod run;
mod status_line;
mod work;

use std::path::PathBuf;

use counsel_eval::{Data, Host};

use self::work::Work;
use crate::context::{Context, project};
use crate::error::{Result, status};

// A global flag also sets any field of its name above it, so these differ from the interface's.
#[derive(clap::Args)]
#[command(after_help = "With no command, it leads you through all three, and asks before it spends.")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The folder that holds tasks/ and results/ [default: this project's, in counsel's data]
    #[arg(long, global = true, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// Run tests and trials unconfined, where a model can read the answers
    #[arg(long = "no-sandbox", global = true)]
    unconfined: bool,
    /// Trust the project's config this once
    #[arg(long = "trust", global = true)]
    trusts_once: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make tasks of this project's commits
    Mine(mine::Args),
    /// Try the tasks under each set-up
    Run(run::Args),
    /// Compare the set-ups by what a solved task cost
    Report(report::Args),
}

pub async fn run(args: Args, context: &Context) -> Result<u8> {
    let project = project(None)?;
    let data = match &args.data {
        Some(folder) => Data::at(folder)?,
        None => Data::of_project(&context.environment, &project.root),
    };
    let host = Host {
        environment: context.environment.clone(),
        project,
        trust: args.trusts_once,
        sandboxed: !args.unconfined,
        data,
        cancel: Default::default(),
    };
    match args.command {
        Some(Command::Mine(args)) => mine::run(args, &mut Work::new(host)?).await?,
        Some(Command::Run(args)) => return run::run(args, &mut Work::new(host)?).await,
        Some(Command::Report(args)) => report::run(args, &host.data)?,
        None => return guided::lead(&mut Work::new(host)?).await,
    }
    Ok(status::OK)
}
