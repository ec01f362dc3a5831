//! `counsel share`

use std::io;
use std::path::{Path, PathBuf};

use counsel_api::Export;

use super::session::named_or_latest;
use crate::context::Context;
use crate::error::Result;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id; by default the project's latest
    session: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let workspace = context.workspace()?;
    let session = named_or_latest(&*workspace, args.session.as_deref())?;
    let page = save(&context.environment.data_dir(), &workspace.export(&session, false)?)?;
    output::print(&page.to_string_lossy())
}

/// Writes the page under the data folder, and returns where it is.
pub fn save(_data: &Path, _export: &Export) -> io::Result<PathBuf> {
    Err(io::Error::other("this build cannot make a share page"))
}
