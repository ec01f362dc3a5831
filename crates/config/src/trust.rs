//! Giving trust to a project, and taking it back.

use std::io::ErrorKind;
use std::path::Path;

use crate::config::Config;
use crate::environment::Environment;
use crate::error::ConfigError;
use crate::files;
pub use crate::untrusted::part::{Part, Untrusted};
use crate::untrusted::record;

/// Trusts the project's programs, and the parts that `config` skipped as they were when it was loaded. That config
/// becomes stale.
pub fn grant(config: &Config) -> Result<(), ConfigError> {
    let record = record::file(&config.environment, &config.root, &config.untrusted.parts);
    files::replace_private(&record, &format!("{}\n", config.root.display()))
}

/// Takes back all trust in a project, and tells whether there was any.
pub fn revoke(environment: &Environment, root: &Path) -> Result<bool, ConfigError> {
    let folder = record::folder(environment, root);
    match std::fs::remove_dir_all(&folder) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(ConfigError::unwritable(&folder, error)),
    }
}
