//! `counsel acp`

use std::path::PathBuf;

use super::sandbox::SandboxFlags;
use crate::context::{Context, folder};
use crate::error::{Error, Result};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to work in, unless the editor names one
    #[arg(long, value_name = "PATH")]
    cwd: Option<PathBuf>,
    /// Trust the config of that folder's project until counsel ends
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

/// Ends when the editor hangs up or sends a signal.
pub async fn run(args: Args, context: &Context) -> Result {
    let directory = folder(args.cwd.as_deref())?;
    let open = context.opener(if args.trust { Some(directory.clone()) } else { None }, args.sandbox.choice());
    tokio::select! {
        _ = signals::first()? => Ok(()),
        served = counsel_server::acp::serve(Box::new(open), directory) => served.map_err(|error| {
            Error::new(format!("the connection to the editor broke: {error}"), "let the editor start counsel again")
        }),
    }
}
