//! The sandbox as mining, trials and grading all use it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use counsel_api::format::duration;
use counsel_api::{Error, Result};
use counsel_config::{Config, SandboxSettings};
use counsel_engine::sandbox_policy;
use counsel_tools::Toolbox;
use counsel_tools::sandbox::{Enclosure, Level, Policy, Sandbox};
use tokio_util::sync::CancellationToken;

use crate::data::Workshop;
use crate::host::{Host, block_on};
use crate::origin::Origin;

/// How many of a failed command's last lines an account quotes.
const QUOTED_LINES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Network {
    Open,
    Closed,
}

pub struct Confinement {
    /// The user's config with the sandbox of a trial, or with none.
    config: Config,
    level: Option<Level>,
    cancel: CancellationToken,
}

/// A command that has ended.
pub struct Ran {
    command: String,
    /// Absent if it was killed.
    exit: Option<i64>,
    output: String,
    pub elapsed: Duration,
}

impl Confinement {
    /// Hides the data folder and every one of the `origins`, but for their dependencies.
    pub fn new(host: &Host, workshop: &Workshop, origins: &[&Origin]) -> Result<Self> {
        let mut config = host.config()?;
        let mut hide: Vec<PathBuf> = config.sandbox.take().unwrap_or_default().hide;
        let cancel = host.cancel.clone();
        if !host.sandboxed {
            return Ok(Self { config, level: None, cancel });
        }
        let level = Enclosure::default().level().map_err(|cause| {
            Error::invalid(format!("the sandbox cannot start: {}", cause.cause)).with_hint(cause.cure)
        })?;
        hide.push(workshop.data.clone());
        hide.extend(origins.iter().flat_map(|origin| origin.places.clone()));
        let read = origins.iter().flat_map(|origin| origin.readable()).collect();
        config.sandbox = Some(SandboxSettings { hide, read, own_caches: true, ..SandboxSettings::default() });
        Ok(Self { config, level: Some(level), cancel })
    }

    pub fn settings(&self) -> Option<SandboxSettings> {
        self.config.sandbox.clone()
    }

    pub fn is_sandboxed(&self) -> bool {
        self.level.is_some()
    }

    /// What a trial can do that it should not.
    pub fn caveat(&self) -> Option<String> {
        match self.level {
            None => {
                Some("there is no sandbox, so a model can read the answers and run anything as you".into())
            }
            Some(Level::Landlock { .. }) => Some(
                "the sandbox is the weaker one here, so a model can list the names of hidden files".into(),
            ),
            Some(_) => None,
        }
    }

    /// Runs a shell line in the copy at `root`. Whatever it started ends with it.
    pub fn run(&self, command: &str, root: &Path, network: Network, limit: Duration) -> Result<Ran> {
        let sandbox = self.config.sandbox.as_ref().map(|settings| {
            let mut config = self.config.clone();
            (config.root, config.directory) = (root.to_owned(), root.to_owned());
            let policy = Policy {
                network: network == Network::Open,
                write: Vec::new(),
                ..sandbox_policy(&config, settings, false)
            };
            Sandbox::new(policy, Arc::default())
        });
        let toolbox = Toolbox { sandbox, ..Toolbox::new(root, root, &root.with_file_name("output")) };
        let started = Instant::now();
        let output = block_on(toolbox.run_command(command, limit, &self.cancel))?
            .map_err(|cause| Error::internal(format!("cannot run `{command}`: {cause}")))?;
        let exit = output.metadata["exit"].as_i64();
        Ok(Ran { command: command.to_owned(), exit, output: output.text, elapsed: started.elapsed() })
    }
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.exit == Some(0)
    }

    /// How it ended, as a clause.
    fn ending(&self) -> String {
        match self.exit {
            Some(status) => format!("`{}` exited with status {status}", self.command),
            None => format!("`{}` was stopped after {}", self.command, duration(self.elapsed)),
        }
    }

    /// How it ended, and all that it printed.
    pub fn transcript(&self) -> String {
        format!("{}\n\n{}", self.ending(), self.output)
    }

    /// How it ended, and the last that it printed.
    pub fn account(&self) -> String {
        let lines: Vec<&str> = self.output.trim_end().lines().collect();
        let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
        format!("{}:\n  {}", self.ending(), last.join("\n  "))
    }
}
