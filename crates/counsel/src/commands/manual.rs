//! `counsel manual`

use std::path::PathBuf;

use clap::CommandFactory;

use crate::error::{Error, Result};
use crate::{Cli, output};

#[derive(clap::Args)]
#[command(after_help = "To read it:  counsel manual | man -l -")]
pub struct Args {
    /// Write a page for every command into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result {
    let Some(folder) = args.out else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command().disable_help_subcommand(true)).render(&mut page)?;
        return output::write(&page);
    };
    std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder)).map_err(
        |error| {
            Error::new(format!("cannot write to {}: {error}", folder.display()), "name a writable folder")
        },
    )
}
