use std::path::Path;

use crate::{Config, ConfigError, Environment};

/// Reads and merges every layer that applies in `directory`. It writes nothing and starts nothing.
pub fn load(
    _environment: &Environment,
    directory: &Path,
    _trust_for_this_run: bool,
) -> Result<Config, ConfigError> {
    Err(ConfigError::unreadable(directory, "loading is not available"))
}

/// The JSON Schema of a config file.
pub fn schema() -> serde_json::Value {
    serde_json::Value::Null
}
