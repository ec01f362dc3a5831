//! Diagnostic logs, which are off unless a flag asks for them.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Logs")]
pub struct Args {
    /// Write logs to standard error
    #[arg(long, global = true)]
    print_logs: bool,
    /// How much to log; without --print-logs, logs go to counsel.log in the state folder
    #[arg(long, global = true, value_enum, ignore_case = true, value_name = "LEVEL")]
    log_level: Option<Level>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "UPPER")]
enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

impl Args {
    pub fn start(&self, context: &Context) -> Result {
        let writer = match (self.print_logs, self.log_level) {
            (true, _) => BoxMakeWriter::new(io::stderr),
            (false, None) => return Ok(()),
            (false, Some(_)) => {
                let path = context.log_file();
                BoxMakeWriter::new(open(&path).map_err(|error| {
                    Error::new(format!("cannot write {}: {error}", path.display()), "add --print-logs")
                })?)
            }
        };
        let configured = || Level::from_str(context.config().ok()?.log_level?, true).ok();
        let level = match self.log_level.or_else(configured) {
            Some(Level::Debug) => LevelFilter::DEBUG,
            Some(Level::Info) | None => LevelFilter::INFO,
            Some(Level::Warn) => LevelFilter::WARN,
            Some(Level::Error) => LevelFilter::ERROR,
        };
        // Libraries log whole requests, with their keys, so only counsel's own crates are heard.
        let ours = Targets::new().with_target("counsel", level);
        let lines = tracing_subscriber::fmt::layer().with_writer(writer).log_internal_errors(false);
        tracing_subscriber::registry().with(lines).with(ours).try_init().map_err(Error::plain)?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    File::options().append(true).create(true).mode(0o600).open(path)
}
