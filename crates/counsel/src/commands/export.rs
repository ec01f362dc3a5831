//! `counsel export`

use super::session::named_or_latest;
use crate::context::Context;
use crate::error::Result;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id; by default the project's latest
    session: Option<String>,
    /// Keep the shape, models and costs, and remove all that anyone wrote
    #[arg(long)]
    sanitize: bool,
    /// `atif` is Harbor's format for trajectories
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Json)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Atif,
}

pub fn run(args: Args, context: &Context) -> Result {
    let workspace = context.history()?;
    let session = named_or_latest(&*workspace, args.session.as_deref())?;
    let export = workspace.export(&session, args.sanitize)?;
    match args.format {
        Format::Json => output::print_json(&export),
        Format::Atif => output::print_json(&counsel_eval::atif::trajectory(&export, &context.engine)?),
    }
}
