//! The instruction files that go into the system text.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use indexmap::IndexMap;

use crate::project::folders_up;
use crate::{Config, Project, files};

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
    let environment = &config.environment;
    let claude = reads_claude(config).then(|| environment.home().join(".claude/CLAUDE.md"));
    let global =
        [environment.config_dir().join("AGENTS.md")].into_iter().chain(claude).find(|path| path.is_file());
    let in_project = |name| {
        let paths = folders_up(&config.root, &config.directory).map(|folder| folder.join(name));
        Some(paths.filter(|path| is_readable(config, path)).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
    };
    let project = names(config).find_map(in_project).unwrap_or_default();
    global.into_iter().chain(project)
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
pub(crate) fn starting_points<'a>(project: &Project, entries: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let below = entries.filter(|entry| files::stays_below(entry)).map(|entry| split_glob(entry).0);
    let starts = NAMES.into_iter().chain(below);
    starts
        .flat_map(|start| folders_up(&project.root, &project.directory).map(move |folder| folder.join(start)))
        .collect()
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
    files::is_inside(&config.root, path) || config.trusted_links.iter().any(|link| path.starts_with(link))
}

/// A relative entry is looked for in each folder from the working directory up to the root.
fn listed(config: &Config, entry: &str) -> Vec<PathBuf> {
    let (start, glob) = split_glob(entry);
    if !files::stays_below(entry) {
        return matching(&config.environment.path_from(&config.directory, start), glob);
    }
    let starts = folders_up(&config.root, &config.directory).map(|folder| folder.join(start));
    let found = starts.filter(|start| may_enter(config, start)).flat_map(|start| matching(&start, glob));
    found.filter(|path| is_readable(config, path)).collect()
}

/// The folders before the first wildcard, and the rest.
fn split_glob(entry: &str) -> (&str, &str) {
    let Some(wildcard) = entry.find(['*', '?', '[', '{']) else { return (entry, "") };
    let folders = entry.get(..wildcard).and_then(|head| head.rfind('/')).map_or(0, |slash| slash + 1);
    entry.split_at_checked(folders).unwrap_or((entry, ""))
}

fn matching(start: &Path, glob: &str) -> Vec<PathBuf> {
    if glob.is_empty() {
        return Vec::from_iter(start.is_file().then(|| start.to_owned()));
    }
    let Ok(pattern) = GlobBuilder::new(glob).literal_separator(true).build() else { return Vec::new() };
    let (pattern, is_deep) = (pattern.compile_matcher(), glob.contains("**"));
    let mut walk = WalkBuilder::new(start);
    // A deep search skips what git ignores, or it would gather the instructions of every dependency.
    walk.standard_filters(false).git_ignore(is_deep).parents(is_deep).sort_by_file_path(Path::cmp);
    walk.max_depth((!is_deep).then(|| glob.split('/').count()))
        .filter_entry(|entry| entry.file_name() != ".git");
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
    let read = |path: PathBuf| {
        let text =
            files::read(&path).unwrap_or_else(|error| Some(format!("(This file {}.)", error.message)))?;
        (!text.trim().is_empty()).then(|| (path, text.trim().to_owned()))
    };
    unique.into_values().filter_map(read).collect()
}
