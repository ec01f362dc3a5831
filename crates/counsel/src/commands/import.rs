//! `counsel import`

use std::path::PathBuf;

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// An export of counsel's or OpenCode's
    file: Option<PathBuf>,
    /// Read every session from OpenCode's database, which is not changed
    #[arg(long)]
    opencode: bool,
}

pub fn run(_args: Args, _context: &Context) -> Result {
    Err(Error::new("this build cannot import", "use a later one"))
}
