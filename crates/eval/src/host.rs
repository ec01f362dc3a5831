//! What an evaluation starts from.

use counsel_api::{Error, Result};
use counsel_config::{Config, ConfigError, Environment, Project};
use tokio_util::sync::CancellationToken;

use crate::data::Data;

#[derive(Clone)]
pub struct Host {
    pub environment: Environment,
    /// The project around the working directory, whose config gives trials their providers.
    pub project: Project,
    /// Trusts that project's config for as long as this process runs.
    pub trust: bool,
    /// Whether tests and trials run in the sandbox.
    pub sandboxed: bool,
    pub data: Data,
    pub cancel: CancellationToken,
}

impl Host {
    /// The config of the working directory.
    pub(crate) fn config(&self) -> Result<Config> {
        counsel_config::load(&self.environment, &self.project.directory, self.trust).map_err(refused)
    }
}

pub fn refused(error: ConfigError) -> Error {
    Error::invalid(format!("{}: {}", error.place, error.message)).with_hint(error.hint)
}

/// Each turn and each command has a runtime of its own, so that nothing of it stays behind.
pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    Ok(runtime.map_err(Error::internal)?.block_on(work))
}
