//! `counsel acp`

use std::path::PathBuf;

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to work in, unless the editor names one
    #[arg(long, value_name = "PATH")]
    cwd: Option<PathBuf>,
    /// Trust the config of that folder's project until counsel ends
    #[arg(long)]
    trust: bool,
}

pub async fn run(_args: Args, _context: &Context) -> Result {
    Err(Error::new("this build does not speak the Agent Client Protocol", "use a later one"))
}
