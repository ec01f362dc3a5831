//! Which of the files that a command harms have no other copy.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::finding::Stake;
use super::inquiry::{Inquiry, is_empty_folder};
use super::repository::{Repository, Work};
use crate::paths::{distinct, is_secret, resolve};
use crate::shell::options::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    /// Folders go with all that is in them.
    DeleteTree,
    /// Folders stay.
    DeleteFile,
    /// The file that a path leads to gets other content.
    Overwrite,
}

/// What git has no copy of among `paths`.
pub fn stakes_in(inquiry: &Inquiry<'_>, harm: Harm, paths: Vec<PathBuf>) -> Vec<Stake> {
    let toolbox = inquiry.toolbox;
    let mut stakes = Vec::new();
    let mut by_repository: BTreeMap<PathBuf, Vec<OsString>> = BTreeMap::new();
    for path in distinct(paths) {
        let Ok(kind) = path.symlink_metadata() else { continue };
        let is_harmed = kind.is_file() || (kind.is_dir() && harm == Harm::DeleteTree);
        let is_own = harm != Harm::DeleteTree && toolbox.activity.wrote(&path);
        if !is_harmed || is_temporary(&path, &toolbox.root) || (is_own && harm == Harm::Overwrite) {
            continue;
        }
        if path.components().any(|part| part.as_os_str() == ".git") {
            if path.extension() != Some(OsStr::new("lock")) && !is_own {
                stakes.push(Stake::History(path));
            }
            continue;
        }
        let holder = if path == toolbox.root { &path } else { path.parent().unwrap_or(&path) };
        match Repository::around(inquiry, holder) {
            Some(repository) if path.starts_with(&toolbox.root) => {
                if path == repository.top {
                    stakes.push(Stake::History(path.join(".git")));
                }
                let mut pathspec = OsString::from(":(literal)");
                pathspec.push(&path);
                // git ignores such a file because it is secret, not because it can be made again.
                if kind.is_file() && is_secret(&path) && !is_own && !repository.tracks(&pathspec) {
                    stakes.push(Stake::Untracked(path.clone()));
                }
                by_repository.entry(repository.top).or_default().push(pathspec);
            }
            _ if is_own || is_empty_folder(&path) || is_litter(&path) => {}
            _ => stakes.push(Stake::Unversioned(path)),
        }
    }
    for (top, pathspecs) in by_repository {
        for pathspecs in pathspecs.chunks(500) {
            let found = Repository::around(inquiry, &top).and_then(|git| unsaved(&git, harm, pathspecs));
            stakes.extend(
                found.unwrap_or_else(|| vec![Stake::Unknown("files that git could not list".to_owned())]),
            );
        }
    }
    stakes.retain(|stake| match stake {
        // Removing a scratch file that a call made is ordinary work. Removing a whole folder is not.
        Stake::Untracked(path) => {
            !(is_litter(path) || (harm == Harm::DeleteFile && toolbox.activity.wrote(path)))
        }
        _ => true,
    });
    stakes
}

/// The uncommitted work among `pathspecs`, and the ignored secrets that would go with their folder.
fn unsaved(repository: &Repository<'_>, harm: Harm, pathspecs: &[OsString]) -> Option<Vec<Stake>> {
    let mut stakes = repository.uncommitted(Work::IN_FILES, pathspecs)?;
    if harm == Harm::DeleteTree {
        let ignored = repository.ignored_files(pathspecs)?;
        stakes.extend(ignored.into_iter().filter(|path| is_secret(path)).map(Stake::Untracked));
    }
    Some(stakes)
}

/// What programs leave behind and make again, even where git is not told to ignore it.
fn is_litter(path: &Path) -> bool {
    path.components().any(|part| listed("__pycache__ .DS_Store", &part.as_os_str().to_string_lossy()))
}

/// Whether the path is in the system's temporary folder, and apart from the project and the home.
fn is_temporary(path: &Path, root: &Path) -> bool {
    let folders = [env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(|folder| resolve(&folder));
    let Some(folder) = folders.iter().find(|folder| path.starts_with(folder) && path != *folder) else {
        return false;
    };
    let touches =
        |kept: &Path| kept.starts_with(path) || (path.starts_with(kept) && !folder.starts_with(kept));
    !path.starts_with(root) && !touches(root) && !env::home_dir().is_some_and(|home| touches(&resolve(&home)))
}
