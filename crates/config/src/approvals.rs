//! What the user has allowed for good in a project. It is kept in the data folder, so no clone can bring any.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::environment::Environment;
use crate::error::ConfigError;
use crate::{files, jsonc};

const FILE: &str = "approvals.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub permission: String,
    pub pattern: String,
    /// It also covers a call that may do more than its patterns show.
    #[serde(default)]
    pub unsure: bool,
}

pub fn read(environment: &Environment, root: &Path) -> Result<Vec<Approval>, ConfigError> {
    Ok(by_project(environment)?.remove(&*root.to_string_lossy()).unwrap_or_default())
}

pub fn change(
    environment: &Environment,
    root: &Path,
    change: impl FnOnce(&mut Vec<Approval>),
) -> Result<(), ConfigError> {
    let mut projects = by_project(environment)?;
    change(projects.entry(root.to_string_lossy().into_owned()).or_default());
    projects.retain(|_, approvals| !approvals.is_empty());
    files::replace_private(&environment.data_dir().join(FILE), &format!("{:#}\n", json!(projects)))
}

fn by_project(environment: &Environment) -> Result<BTreeMap<String, Vec<Approval>>, ConfigError> {
    let path = environment.data_dir().join(FILE);
    BTreeMap::deserialize(jsonc::read(&path)?).map_err(|error| ConfigError::unreadable(&path, error))
}
