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
}

pub fn run(args: Args, context: &Context) -> Result {
    let workspace = context.history()?;
    let session = named_or_latest(&*workspace, args.session.as_deref())?;
    output::print_json(&workspace.export(&session, args.sanitize)?)
}
