//! The user's own checkout, which holds the answers and also the dependencies that a copy needs.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use counsel_api::Result;

use crate::files::{self, At};
use crate::git;

const NODE_MODULES: &str = "node_modules";
const DEPENDENCY_FOLDERS: [&str; 4] = [".venv", "venv", NODE_MODULES, "vendor"];

#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub root: PathBuf,
    /// Every folder that has the project's files or history.
    pub places: Vec<PathBuf>,
    /// Ignored folders of installed packages, relative to the root.
    pub dependencies: Vec<PathBuf>,
}

impl Origin {
    /// A project that is gone, or is on another machine, has nothing to hide and nothing to lend.
    pub fn find(root: &Path) -> Self {
        let Ok(root) = root.canonicalize() else { return Self::default() };
        Self { places: places(&root), dependencies: dependencies(&root), root }
    }

    /// The folders inside the project that a copy's commands may read.
    pub fn readable(&self) -> impl Iterator<Item = PathBuf> {
        self.dependencies.iter().map(|folder| self.root.join(folder))
    }

    /// Links the dependency folders into a copy that has none of its own.
    pub fn lend_to(&self, copy: &Path) -> Result<()> {
        for folder in &self.dependencies {
            let (source, target) = (self.root.join(folder), copy.join(folder));
            let has_parent = target.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it));
            if !has_parent || target.symlink_metadata().is_ok() {
                continue;
            }
            if folder.ends_with(NODE_MODULES) {
                link_packages(&source, &target)?;
            } else {
                symlink(&source, &target).at(&target)?;
            }
        }
        Ok(())
    }
}

fn places(root: &Path) -> Vec<PathBuf> {
    let worktrees = git::text(root, &["worktree", "list", "--porcelain"]).unwrap_or_default();
    let history = git::text(root, &["rev-parse", "--git-common-dir"]).unwrap_or_default();
    let mut places = vec![root.to_owned()];
    for place in worktrees.lines().filter_map(|line| line.strip_prefix("worktree ")).chain(history.lines()) {
        if let Ok(place) = root.join(place).canonicalize()
            && !places.iter().any(|known| place.starts_with(known))
        {
            places.push(place);
        }
    }
    places
}

fn dependencies(root: &Path) -> Vec<PathBuf> {
    let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let ignored = git::output(&mut git::command(root, &arguments)).unwrap_or_default();
    let mut found: Vec<PathBuf> = Vec::new();
    for path in git::fields(&ignored) {
        let mut folder = git::path(path.strip_suffix(b"/").unwrap_or(path));
        // A virtual environment that ignores itself is listed by what it holds.
        if folder.ends_with("pyvenv.cfg") {
            folder.pop();
        }
        let is_named = DEPENDENCY_FOLDERS.iter().any(|name| folder.ends_with(name));
        let holds_packages = root.join(&folder).join("pyvenv.cfg").exists() || is_named;
        if holds_packages
            && files::is_inside(&folder)
            && root.join(&folder).is_dir()
            && !found.contains(&folder)
        {
            found.push(folder);
        }
    }
    found
}

/// Makes a folder with a link for each package. Tools can then keep their caches in it, and a workspace's
/// relative link leads to the copy's own package.
fn link_packages(source: &Path, target: &Path) -> Result<()> {
    fs::create_dir(target).at(target)?;
    for package in files::entries(source) {
        let name = package.file_name().unwrap_or_default();
        let link = target.join(name);
        let name = name.to_string_lossy();
        if name == ".cache" || name.starts_with(".vite") {
            continue;
        }
        match fs::read_link(&package) {
            Ok(leads_to) => symlink(leads_to, &link).at(&link)?,
            Err(_) if name.starts_with('@') && package.is_dir() => link_packages(&package, &link)?,
            Err(_) => symlink(&package, &link).at(&link)?,
        }
    }
    Ok(())
}
