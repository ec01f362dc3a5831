//! Where the built-in tools work, and the permissions that going to a path takes.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::activity::Activity;
use crate::call::Need;
use crate::formatter::{Formatter, Site};
use crate::limits::{Bounded, Collector, Limits};
use crate::lookalike;
use crate::paths::{Place, distinct, resolve};
use crate::running::Jobs;
use crate::sandbox::{Sandbox, View};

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
    /// The folder for temporary files, which is judged as a folder even before it is made.
    pub scratch: Option<PathBuf>,
    pub limits: Limits,
    pub formatters: Vec<Formatter>,
    /// Whether a formatter may run code that the project brings.
    pub trusted: bool,
    pub activity: Activity,
    pub sandbox: Option<Sandbox>,
    /// Without them, no command runs in the background.
    pub jobs: Option<Jobs>,
}

impl Toolbox {
    /// With default settings. The paths are absolute.
    pub fn new(root: &Path, directory: &Path, spill: &Path) -> Self {
        Self {
            root: resolve(root),
            directory: resolve(directory),
            shell: None,
            spill: spill.to_owned(),
            scratch: None,
            limits: Limits::default(),
            formatters: Vec::new(),
            trusted: true,
            activity: Activity::default(),
            sandbox: None,
            jobs: None,
        }
    }

    /// Keeps the head and tail of `text` if it passes the limits, and saves all of it to a file.
    pub fn bound(&self, text: &str) -> Bounded {
        let mut collector = Collector::new(self.limits, &self.spill);
        for chunk in text.as_bytes().chunks(64 << 10) {
            collector.push(chunk);
        }
        collector.finish()
    }

    pub(crate) fn site(&self) -> Site<'_> {
        Site {
            root: &self.root,
            directory: &self.directory,
            trusted: self.trusted,
            sandbox: self.sandbox.as_ref(),
        }
    }

    /// What the sandbox lets the file tools do.
    pub(crate) fn view(&self) -> View {
        self.sandbox.as_ref().map(Sandbox::view).unwrap_or_default()
    }

    pub(crate) fn place(&self, path: &str) -> Place {
        Place::of(&self.absolute(path))
    }

    /// As [`place`](Self::place), but a name that is not there leads to the one that looks the same.
    pub(crate) fn find(&self, path: &str) -> Place {
        Place::of(&lookalike::correct(&self.absolute(path)))
    }

    fn absolute(&self, path: &str) -> PathBuf {
        if (path == "~" || path.starts_with("~/"))
            && let Some(home) = env::home_dir()
        {
            return home.join(path[1..].trim_start_matches('/'));
        }
        self.directory.join(path)
    }

    /// Relative to the root for a path inside it, else absolute.
    pub(crate) fn label(&self, path: &Path) -> String {
        let label = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        if label.is_empty() { ".".to_owned() } else { label.into_owned() }
    }

    /// `permission` for each place. A symlink inside the project is judged by its own name too.
    pub(crate) fn need<'a>(
        &self,
        permission: &str,
        places: impl IntoIterator<Item = &'a Place>,
    ) -> Option<Need> {
        let mut patterns = Vec::new();
        for place in places {
            patterns.push(self.label(&place.real));
            if place.named.starts_with(&self.root) {
                patterns.push(self.label(&place.named));
            }
        }
        if patterns.is_empty() {
            return None;
        }
        Some(Need::new(permission, distinct(patterns)))
    }

    /// `external_directory` for the places outside the project and the saved output.
    pub(crate) fn external<'a>(&self, places: impl IntoIterator<Item = &'a Place>) -> Option<Need> {
        let paths = places.into_iter().map(|place| place.real.as_path());
        let outside: Vec<&Path> = paths
            .filter(|path| !path.starts_with(&self.root) && !path.starts_with(resolve(&self.spill)))
            .collect();
        let first = outside.first()?;
        let metadata = json!({ "filepath": first.to_string_lossy(), "parentDir": self.folder_of(first).to_string_lossy() });
        let patterns = distinct(
            outside.iter().map(|path| self.folder_of(path).join("*").to_string_lossy().into_owned()),
        );
        Some(Need { always: patterns.clone(), metadata, ..Need::new("external_directory", patterns) })
    }

    /// `path` itself if it is a folder.
    fn folder_of<'a>(&self, path: &'a Path) -> &'a Path {
        if path.is_dir() || self.scratch.as_deref() == Some(path) {
            path
        } else {
            path.parent().unwrap_or(path)
        }
    }
}
