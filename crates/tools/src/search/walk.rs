//! The files that a search looks at.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::call::{Need, ToolError};
use crate::sandbox::View;

/// A file or folder, and which names below it are wanted.
pub struct Scope {
    path: PathBuf,
    wanted: Override,
    view: View,
}

impl Scope {
    /// An empty `glob` wants every file.
    pub fn new(path: PathBuf, glob: &str, view: View) -> Result<Self, ToolError> {
        view.check_readable(&path)?;
        let glob = if glob.starts_with("./") { &glob[1..] } else { glob };
        let wanted = OverrideBuilder::new(&path).add(glob).and_then(|builder| builder.build());
        let wanted = wanted.map_err(|error| ToolError::failed(format!("The glob is not valid: {error}")))?;
        Ok(Self { path, wanted, view })
    }

    pub fn need(&self, permission: &str, pattern: &str) -> Need {
        let metadata = json!({ "pattern": pattern, "path": self.path.to_string_lossy() });
        Need { metadata, ..Need::new(permission, vec![pattern.to_owned()]) }
    }

    /// Shows each wanted entry that is not a folder to a visitor, of which each thread makes one. Returns a remark
    /// for the result if some folders could not be read.
    pub fn walk<Visitor: FnMut(&DirEntry) + Send>(
        &self,
        cancel: &CancellationToken,
        visitor: impl Fn() -> Visitor,
    ) -> Result<Option<String>, ToolError> {
        if let Err(error) = self.path.metadata() {
            return Err(ToolError::failed(format!("Cannot search {}: {error}.", self.path.display())));
        }
        let met_a_file = &AtomicBool::new(false);
        let unreadable = &AtomicUsize::new(0);
        let run = |walker: &WalkBuilder| {
            unreadable.store(0, Relaxed);
            walker.build_parallel().run(|| {
                let mut visit = visitor();
                Box::new(move |entry| {
                    match entry {
                        Ok(entry) if self.view.hides(entry.path()) => return WalkState::Skip,
                        Ok(entry) if !is_folder(&entry) => {
                            met_a_file.store(true, Relaxed);
                            if entry.depth() == 0 || !self.wanted.matched(entry.path(), false).is_ignore() {
                                visit(&entry);
                            }
                        }
                        Err(error) if error.is_io() => {
                            unreadable.fetch_add(1, Relaxed);
                        }
                        _ => {}
                    }
                    if cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
                })
            });
        };
        run(&walker(&self.path));
        if !met_a_file.load(Relaxed) {
            // All of it is ignored, as in a `.venv`, and the call asked for it by name.
            run(walker(&self.path).standard_filters(false));
        }
        if cancel.is_cancelled() {
            return Err(ToolError::interrupted());
        }
        Ok(match unreadable.load(Relaxed) {
            0 => None,
            count => Some(format!("(Folders not searched because they are unreadable: {count})")),
        })
    }
}

fn walker(path: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(path);
    // In a repository, the rules of the folders above it do not count. Outside one, `.gitignore` still does.
    let in_git = path.ancestors().any(|folder| folder.join(".git").exists());
    walker.hidden(false).require_git(in_git).filter_entry(|entry| entry.file_name() != ".git");
    walker
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_none_or(|kind| kind.is_dir())
}

/// Up to `limit` files below `directory` that git does not ignore, as sorted relative paths. Blocks.
pub fn list_files(directory: &Path, limit: usize) -> Vec<String> {
    let mut files = Vec::new();
    for entry in walker(directory).build().flatten().filter(|entry| !is_folder(entry)).take(limit) {
        if let Ok(path) = entry.path().strip_prefix(directory)
            && let Some(path) = path.to_str()
        {
            files.push(path.to_owned());
        }
    }
    files.sort_unstable();
    files
}
