//! A repository's folders, and the files in them that make git run programs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::paths::resolve;
use crate::process;

/// What steers git in each of its folders.
const STEERING: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];
/// How deep a submodule's folder is looked for.
const MAX_DEPTH: usize = 8;
const MAX_POINTER: u64 = 1 << 20;

/// What `git init` and `git clone` write, besides a remote's address.
const FIRST_SETTINGS: &str = "core.repositoryformatversion core.filemode core.bare core.logallrefupdates \
    core.ignorecase core.precomposeunicode core.symlinks extensions.objectformat extensions.refstorage user.name \
    user.email";

pub struct Repository {
    project: PathBuf,
    /// Holds the objects and branches, of all worktrees.
    pub common: PathBuf,
    /// Holds this worktree's `HEAD` and index.
    own: PathBuf,
}

impl Repository {
    /// Where the project has none, the one that `git init` would make.
    pub fn of(project: &Path) -> Self {
        let dot_git = project.join(".git");
        let (own, common) = elsewhere(&dot_git).unwrap_or_else(|| (dot_git.clone(), dot_git));
        Self { project: project.to_owned(), common, own }
    }

    /// The files and folders that must stay as they are.
    pub fn settings(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.common.clone(), self.own.clone()];
        folders.dedup();
        add_submodules(&self.common.join("modules"), MAX_DEPTH, &mut folders);
        let mut settings = Vec::new();
        let mut checkouts = vec![self.project.clone()];
        checkouts
            .extend(values(&self.project.join(".gitmodules"), "path").map(|path| self.project.join(path)));
        for checkout in checkouts {
            let dot_git = checkout.join(".git");
            if dot_git.is_symlink() || !dot_git.is_dir() {
                settings.push(dot_git);
            } else if !folders.contains(&dot_git) {
                folders.push(dot_git);
            }
        }
        for folder in folders {
            settings.extend(STEERING.map(|name| folder.join(name)));
        }
        let config = self.common.join("config");
        settings.extend(values(&config, "path").map(|included| self.common.join(included)));
        for hooks in values(&config, "hookspath") {
            // Husky's hooks in `.husky/_` run those in `.husky`.
            settings.push(self.project.join(hooks.strip_suffix("/_").unwrap_or(&hooks)));
        }
        settings
    }

    /// The settings of all worktrees and submodules. Those of other worktrees are only compared, so that one can be
    /// removed.
    pub fn inner_settings(&self) -> Vec<PathBuf> {
        let mut settings = Vec::new();
        for folder in subfolders(&self.common.join("worktrees")) {
            settings.extend([folder.join("commondir"), folder.join("config.worktree")]);
        }
        let mut submodules = Vec::new();
        add_submodules(&self.common.join("modules"), MAX_DEPTH, &mut submodules);
        for folder in submodules {
            settings.extend(STEERING.map(|name| folder.join(name)));
        }
        settings
    }
}

/// The worktree's own folder and the common one, if `.git` leads to a repository in another place.
fn elsewhere(dot_git: &Path) -> Option<(PathBuf, PathBuf)> {
    let own = match small_text(dot_git) {
        Some(pointer) => resolve(&dot_git.with_file_name(pointer.strip_prefix("gitdir:")?.trim())),
        None if dot_git.is_symlink() => resolve(dot_git),
        None => return None,
    };
    // The place is taken from the layout and not from `commondir`, which could name any folder.
    let common = match own.parent() {
        Some(parent) if parent.ends_with("worktrees") => parent.parent()?.to_owned(),
        _ => own.clone(),
    };
    if own.join("HEAD").is_file() && common.join("objects").is_dir() { Some((own, common)) } else { None }
}

fn add_submodules(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let Some(depth) = depth.checked_sub(1) else { return };
    for inner in subfolders(folder) {
        if inner.join("HEAD").exists() {
            add_submodules(&inner.join("modules"), depth, found);
            found.push(inner);
        } else {
            add_submodules(&inner, depth, found);
        }
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect()
}

fn small_text(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    if metadata.is_file() && metadata.len() <= MAX_POINTER { fs::read_to_string(file).ok() } else { None }
}

/// The values of `key` in a config file, in any section. Asking git would take longer than most commands do.
fn values(file: &Path, key: &str) -> impl Iterator<Item = String> {
    let mut values = Vec::new();
    for line in small_text(file).unwrap_or_default().lines() {
        if let Some((name, value)) = line.split_once('=')
            && name.trim().eq_ignore_ascii_case(key)
        {
            values.push(value.trim().trim_matches('"').to_owned());
        }
    }
    values.into_iter().filter(|value| !matches!(value.as_str(), "" | "." | "./"))
}

/// Whether a change to one of git's files is ordinary bookkeeping, which makes git run nothing new.
pub fn is_harmless(file: &Path, before: Option<&[u8]>, now: &[u8]) -> bool {
    if file.ends_with("commondir") {
        return now == b"../..\n"
            && file.ancestors().nth(2).is_some_and(|folder| folder.ends_with("worktrees"));
    }
    if !file.ends_with("config") || !file.with_file_name("HEAD").exists() {
        return false;
    }
    let Some(now) = settings_in(now) else { return false };
    let Some(before) = before else { return now.iter().all(|setting| is_first_setting(setting)) };
    let Some(before) = settings_in(before) else { return false };
    let others = |settings: Vec<String>| settings.into_iter().filter(|setting| !is_tracking(setting));
    others(before).eq(others(now))
}

/// Each as its key, a line break and its value.
fn settings_in(config: &[u8]) -> Option<Vec<String>> {
    let mut copy = tempfile::NamedTempFile::new().ok()?;
    std::io::Write::write_all(&mut copy, config).ok()?;
    let mut git = process::git();
    let listed =
        git.current_dir("/").args(["config", "--list", "-z", "--file"]).arg(copy.path()).output().ok()?;
    if !listed.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&listed.stdout).split_terminator('\0').map(str::to_owned).collect())
}

/// Which remote branch a branch follows.
fn is_tracking(setting: &str) -> bool {
    let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
    let is_name = value.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    key.starts_with("branch.") && (key.ends_with("merge") || key.ends_with("merge-base") || is_name)
}

fn is_first_setting(setting: &str) -> bool {
    let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
    // A push to a folder would run that folder's hooks.
    let is_remote = ["https://", "ssh://", "git@"].iter().any(|start| value.starts_with(start));
    FIRST_SETTINGS.split_ascii_whitespace().any(|known| known == key)
        || is_tracking(setting)
        || (key.starts_with("remote.") && (key.ends_with(".fetch") || (key.ends_with(".url") && is_remote)))
}
