//! The executor and advisor that the user picked in the interface. They apply where no config names any.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{ConfigError, Environment, files, jsonc};

/// The models are `provider/model`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    pub model: Option<String>,
    pub advisor: Option<String>,
    /// These two are settings of that advisor.
    pub repair: bool,
    pub caching: bool,
}

pub fn read(environment: &Environment) -> Result<Remembered, ConfigError> {
    let path = path(environment);
    Remembered::deserialize(jsonc::read(&path)?).map_err(|error| ConfigError::unreadable(&path, error))
}

/// Every loaded config becomes stale.
pub fn write(environment: &Environment, remembered: &Remembered) -> Result<(), ConfigError> {
    files::replace_private(&path(environment), &format!("{:#}\n", json!(remembered)))
}

pub fn path(environment: &Environment) -> PathBuf {
    environment.data_dir().join("defaults.json")
}
