//! The instruction files that go into the system text.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use indexmap::IndexMap;

use crate::config::Config;
use crate::files;
use crate::project::{Project, folders_up};
use crate::worktree::moved;

/// The first name that the project has is the only one read.
const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

/// Each file with its text: the user's AGENTS.md, the project's, then those of the `instructions` key. It reads
/// them anew at each call.
pub fn instructions(config: &Config) -> Vec<(PathBuf, String)> {
    let listed = config.instructions.iter().flat_map(|entry| listed(config, entry));
    read_once(usual(config).chain(listed))
}

/// A notice for each of the user's and the project's files whose rules will not reach the model.
pub(crate) fn unreadable(config: &Config) -> Vec<String> {
    usual(config).filter_map(|path| Some(files::read_exact(&path).err()?.skipped())).collect()
}

fn usual(config: &Config) -> impl Iterator<Item = PathBuf> {
    let mut users = vec![config.environment.config_dir().join("AGENTS.md")];
    if reads_claude(config) {
        users.push(config.environment.home().join(".claude/CLAUDE.md"));
    }
    users.into_iter().find(|path| path.is_file()).into_iter().chain(projects(config))
}

fn projects(config: &Config) -> Vec<PathBuf> {
    for name in names(config) {
        let paths = folders_up(&config.root, &config.directory)
            .map(|folder| here_or_in_origin(config, folder.join(name)));
        let found: Vec<_> = paths.filter(|path| is_readable(config, path)).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// The instruction files of the folders that hold `file` and that [`instructions`] does not cover, outermost first.
pub fn nested_instructions(config: &Config, file: &Path) -> Vec<(PathBuf, String)> {
    let file = files::resolved(&config.directory.join(file));
    let folders =
        folders_up(&config.root, &file).skip(1).take_while(|folder| !config.directory.starts_with(folder));
    let in_folder =
        |folder: &Path| names(config).map(|name| folder.join(name)).find(|path| is_readable(config, path));
    let mut paths: Vec<_> = folders.filter_map(in_folder).filter(|path| *path != file).collect();
    paths.reverse();
    read_once(paths)
}

/// The paths in the project at which the search for instructions starts. One that is a link may need trust.
pub(crate) fn starting_points(project: &Project, entries: &[&str]) -> Vec<PathBuf> {
    let below = entries.iter().filter(|entry| files::stays_below(entry)).map(|entry| split_glob(entry).0);
    let mut paths = Vec::new();
    for start in NAMES.into_iter().chain(below) {
        paths.extend(folders_up(&project.root, &project.directory).map(|folder| folder.join(start)));
    }
    paths
}

/// A worktree lacks the files that git does not track.
fn here_or_in_origin(config: &Config, path: PathBuf) -> PathBuf {
    if path.exists() { path } else { moved(&path, &config.root, &config.origin.root) }
}

fn reads_claude(config: &Config) -> bool {
    !["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"]
        .iter()
        .any(|name| config.environment.flag(name))
}

fn names(config: &Config) -> impl Iterator<Item = &'static str> {
    let disabled = config.environment.flag("OPENCODE_DISABLE_PROJECT_CONFIG");
    NAMES.into_iter().filter(move |name| !disabled && (*name != "CLAUDE.md" || reads_claude(config)))
}

/// A project's link to a file elsewhere would send that file to the model.
fn is_readable(config: &Config, path: &Path) -> bool {
    path.is_file() && may_enter(config, path)
}

fn may_enter(config: &Config, path: &Path) -> bool {
    [&config.root, &config.origin.root].iter().any(|root| files::is_inside(root, path))
        || config.trusted_links.iter().any(|link| path.starts_with(link))
}

/// A relative entry is looked for in each folder from the working directory up to the root.
fn listed(config: &Config, entry: &str) -> Vec<PathBuf> {
    let (start, glob) = split_glob(entry);
    if !files::stays_below(entry) {
        return matching(&config.environment.path_from(&config.directory, start), glob);
    }
    let starts = folders_up(&config.root, &config.directory)
        .map(|folder| here_or_in_origin(config, folder.join(start)));
    let found = starts.filter(|start| may_enter(config, start)).flat_map(|start| matching(&start, glob));
    found.filter(|path| is_readable(config, path)).collect()
}

/// The folders before the first wildcard, and the rest.
fn split_glob(entry: &str) -> (&str, &str) {
    let Some(wildcard) = entry.find(['*', '?', '[', '{']) else { return (entry, "") };
    match entry[..wildcard].rfind('/') {
        Some(slash) => entry.split_at(slash + 1),
        None => ("", entry),
    }
}

fn matching(start: &Path, glob: &str) -> Vec<PathBuf> {
    if glob.is_empty() {
        return if start.is_file() { vec![start.to_owned()] } else { Vec::new() };
    }
    let Ok(pattern) = GlobBuilder::new(glob).literal_separator(true).build() else { return Vec::new() };
    let pattern = pattern.compile_matcher();
    let is_deep = glob.contains("**");
    let mut walk = WalkBuilder::new(start);
    // A deep search skips what git ignores, or it would gather the instructions of every dependency.
    walk.standard_filters(false).git_ignore(is_deep).parents(is_deep).sort_by_file_path(Path::cmp);
    walk.filter_entry(|entry| entry.file_name() != ".git");
    if !is_deep {
        walk.max_depth(Some(glob.split('/').count()));
    }
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    paths
        .filter(|path| path.strip_prefix(start).is_ok_and(|rest| pattern.is_match(rest)) && path.is_file())
        .collect()
}

/// A file that cannot be read is named with the cause, so that the model does not assume it was.
fn read_once(paths: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, String)> {
    let mut unique = IndexMap::new();
    for path in paths {
        unique.entry(files::resolved(&path)).or_insert(path);
    }
    let mut texts = Vec::new();
    for path in unique.into_values() {
        let text = match files::read(&path) {
            Ok(text) => text.unwrap_or_default(),
            Err(error) => format!("(This file {}.)", error.message),
        };
        if !text.trim().is_empty() {
            texts.push((path, text.trim().to_owned()));
        }
    }
    texts
}
