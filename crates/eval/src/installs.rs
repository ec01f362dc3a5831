//! Installed copies of the project itself, which spoil a task in one of two ways.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::files::{entries, read_text};
use crate::origin::Origin;

/// The file of an editable install, which makes the tests of every copy import the user's checkout.
pub fn editable(origin: &Origin) -> Option<PathBuf> {
    let root = origin.root.to_string_lossy();
    for file in python_folders(origin).iter().flat_map(|folder| entries(folder)) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let redirects =
            name.ends_with(".pth") || name.ends_with(".egg-link") || name.starts_with("__editable__");
        if redirects && read_text(&file).is_ok_and(|text| text.contains(&*root)) {
            return Some(file);
        }
    }
    None
}

/// An installed release that a trial can read, and that may hold the answers.
pub fn release(origin: &Origin) -> Option<PathBuf> {
    if let Some(name) = node_name(&origin.root) {
        let package = origin.root.join("node_modules").join(name);
        if package.is_dir() && !package.is_symlink() {
            return Some(package);
        }
    }
    let prefix = format!("{}-", python_name(&origin.root)?.to_lowercase().replace(['-', '.'], "_"));
    for folder in python_folders(origin).iter().flat_map(|folder| entries(folder)) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if name.starts_with(&prefix) && name.ends_with(".dist-info") {
            let source = read_text(&folder.join("direct_url.json")).unwrap_or_default();
            if !source.contains("\"editable\"") {
                return Some(folder);
            }
        }
    }
    None
}

fn node_name(root: &Path) -> Option<String> {
    let package: serde_json::Value =
        serde_json::from_str(&read_text(&root.join("package.json")).ok()?).ok()?;
    Some(package["name"].as_str().filter(|name| !name.is_empty())?.to_owned())
}

/// The name in `pyproject.toml`, or else that of the project's folder.
fn python_name(root: &Path) -> Option<String> {
    let settings = read_text(&root.join("pyproject.toml")).unwrap_or_default();
    let settings: serde_json::Value = toml::from_str(&settings).unwrap_or_default();
    let name = settings["project"]["name"].as_str().or(settings["tool"]["poetry"]["name"].as_str());
    Some(name.or(root.file_name()?.to_str())?.to_owned())
}

/// Where the project's own environments, and the Python on `PATH`, keep packages.
fn python_folders(origin: &Origin) -> Vec<PathBuf> {
    if !["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| origin.root.join(name).exists()) {
        return Vec::new();
    }
    let mut folders = Vec::new();
    for environment in origin.readable() {
        folders.extend(entries(&environment.join("lib")).iter().map(|python| python.join("site-packages")));
    }
    let mut python = Command::new("python3");
    python
        .args(["-B", "-c", "import sys; print(*sys.path, sep='\\n')"])
        .current_dir("/")
        .stdin(Stdio::null());
    if let Ok(output) = python.output() {
        folders.extend(String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from));
    }
    folders
}
