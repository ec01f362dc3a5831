//! The built-in tools of one directory.
#![allow(unused, missing_docs)]

use std::path::{Path, PathBuf};

use counsel_session::{Attachment, FileStamp, ToolSpec};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::limits::Collector;
use crate::{Bounded, Effect, Limits, Need, Output, Progress, ToolError};

/// The built-in tools. With `patch`, `apply_patch` takes the place of `edit` and `write`.
pub fn specs(patch: bool) -> Vec<ToolSpec> { Vec::new() }

/// Whether the model was trained on `apply_patch`.
pub fn uses_patch(model_id: &str) -> bool {
    model_id.contains("gpt-") && !model_id.contains("gpt-4") && !model_id.contains("oss")
}

/// The permission that governs a built-in tool; `None` for any other name.
pub fn permission_of(tool: &str) -> Option<&'static str> { None }

/// A program that is run on each file that a tool has written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Formatter {
    pub name: String,
    /// `$FILE` stands for the file's path.
    pub command: Vec<String>,
    /// Such as `.rs`.
    pub extensions: Vec<String>,
    pub environment: Vec<(String, String)>,
}

impl Formatter {
    /// The well-known formatters. Each runs only where it is installed and the project uses it.
    pub fn built_in() -> Vec<Self> { Vec::new() }
}

/// Where the tools work, and their settings.
#[derive(Clone, Debug)]
pub struct Toolbox {
    /// The worktree, or outside git the working directory. Absolute, with symlinks resolved.
    pub root: PathBuf,
    /// What relative paths start from. Absolute, with symlinks resolved.
    pub directory: PathBuf,
    /// By default bash, or else `/bin/sh`.
    pub shell: Option<PathBuf>,
    /// The folder for output that is too long, made when first needed.
    pub spill: PathBuf,
    pub limits: Limits,
    pub formatters: Vec<Formatter>,
}

/// Gives the stamp of the latest [`FileStamp`] that the session has for a path.
pub type Seen<'a> = &'a (dyn Fn(&str) -> Option<String> + Send + Sync);

/// A call that is understood and has had no effect yet.
#[derive(Debug)]
pub struct Prepared {
    pub needs: Vec<Need>,
    pub title: String,
    pub effect: Effect,
}

/// A file or folder that the user put in a prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum Attached {
    /// As `read` shows it.
    Text { text: String, seen: Option<FileStamp> },
    Media(Attachment),
}

impl Toolbox {
    /// With default settings.
    pub fn new(root: &Path, directory: &Path, spill: &Path) -> Self {
        Self { root: root.into(), directory: directory.into(), shell: None, spill: spill.into(), limits: Limits::default(), formatters: Vec::new() }
    }

    /// Prepare an edit only after the calls before it have run: it is planned on the file as it is now.
    pub async fn prepare(&self, name: &str, input: &Value, seen: Seen<'_>) -> Result<Prepared, ToolError> {
        Err(ToolError::failed(format!("There is no tool named {name}.")))
    }

    /// Keeps the head and tail of `text` if it passes the limits, and saves all of it to a file.
    pub fn bound(&self, text: &str) -> Bounded {
        let mut collector = Collector::new(self.limits, &self.spill);
        text.as_bytes().chunks(64 << 10).for_each(|chunk| collector.push(chunk));
        collector.finish()
    }

    /// Reads a file or folder for a prompt, asking no permission. Blocks.
    pub fn attach(&self, path: &str) -> Result<Attached, ToolError> { Err(ToolError::interrupted()) }
}

impl Prepared {
    pub async fn run(self, cancel: CancellationToken, progress: Progress<'_>) -> Result<Output, ToolError> { Err(ToolError::interrupted()) }

    /// Why this call cannot be taken back, if it is a shell line that the gate holds.
    pub async fn irreversible(&self) -> Option<String> { None }
}

/// Up to `limit` files below `directory` that git does not ignore, as sorted relative paths. Blocks.
pub fn list_files(directory: &Path, limit: usize) -> Vec<String> { Vec::new() }

/// Whether `quote` is in the file at `path`, which must be inside `root`. Blocks.
pub fn quote_is_in_file(root: &Path, path: &str, quote: &str) -> bool { false }
