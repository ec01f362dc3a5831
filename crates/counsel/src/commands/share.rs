//! `counsel share`

use std::path::PathBuf;

use counsel_server::share::page;
pub use counsel_server::share::save;

use super::session::named_or_latest;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id; by default the project's latest
    session: Option<String>,
    /// Where to write the page [default: under the data folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let workspace = context.history()?;
    let session = named_or_latest(&*workspace, args.session.as_deref())?;
    let export = workspace.export(&session, false)?;
    let written = match args.output {
        Some(file) => std::fs::write(&file, page(&export)).map(|()| file),
        None => save(&context.environment.data_dir(), &export),
    };
    let file = written.map_err(|error| {
        Error::new(
            format!("cannot write the page: {error}"),
            "name a file in a writable folder with --output",
        )
    })?;
    output::print(&file.to_string_lossy())
}
