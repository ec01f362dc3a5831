//! What a sandbox allows.

use std::path::{Path, PathBuf};

use super::places::{Places, Variable};

/// All paths are absolute. Where several hold a file, the deepest decides.
#[derive(Clone, Debug)]
pub struct Policy {
    pub project: PathBuf,
    /// The project cannot be written.
    pub read_only: bool,
    pub network: bool,
    /// More places to write.
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    /// Folders that can be read although they lie in a hidden one.
    pub read: Vec<PathBuf>,
    /// Settings that steer programs outside the sandbox, besides git's. They need not exist.
    pub guard: Vec<PathBuf>,
    /// The names of the variables that commands do not get.
    pub secrets: Vec<String>,
    /// The user's package caches are only read, and tools are pointed at throw-away ones.
    pub own_caches: bool,
    pub places: Places,
}

impl Policy {
    /// The usual limits. `variable` looks into the user's environment, which says where tools keep their files.
    pub fn new(project: &Path, home: &Path, variable: Variable<'_>) -> Self {
        Self {
            project: project.to_owned(),
            read_only: false,
            network: false,
            write: Vec::new(),
            hide: Vec::new(),
            read: Vec::new(),
            guard: Vec::new(),
            secrets: Vec::new(),
            own_caches: false,
            places: Places::of(home, variable),
        }
    }
}
