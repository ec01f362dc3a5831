//! The instruction files that go into the system text.

use std::path::{Path, PathBuf};

use crate::Config;

/// Each file with its text: the user's AGENTS.md, the project's, then those of the `instructions` key.
pub fn instructions(_config: &Config) -> Vec<(PathBuf, String)> {
    Vec::new()
}

/// The AGENTS.md files between `file` and the working directory, which [`instructions`] does not hold.
pub fn nested_instructions(_config: &Config, _file: &Path) -> Vec<(PathBuf, String)> {
    Vec::new()
}
