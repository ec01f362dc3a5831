//! A word of a command: its text once quotes are gone, and the paths that it stands for.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use globset::Glob;

use super::options::listed;

const MAX_ALTERNATIVES: usize = 64;
/// How many folder entries the wildcards of one line may look at.
pub const MAX_ENTRIES: usize = 50_000;

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// As written.
    pub source: String,
    /// Without quotes. An expansion whose value is unknown stays as written.
    pub text: String,
    /// Part of it is only known when the line runs.
    pub dynamic: bool,
    /// It has unquoted wildcards or braces.
    pub wild: bool,
    /// It stands for all that `find` finds below it with a name like this.
    pub found: Option<String>,
    /// It stands for what `find` lists when given these arguments.
    pub search: Option<Arc<[Word]>>,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { source: text.to_owned(), text: text.to_owned(), ..Self::default() }
    }

    /// Adds what the shell reads as the rest of this word.
    pub fn extend(&mut self, rest: &Self) {
        self.source += &rest.source;
        self.text += &rest.text;
        self.dynamic |= rest.dynamic;
        self.wild |= rest.wild;
    }

    /// The words that its braces stand for; `None` if there are too many.
    pub fn alternatives(&self) -> Option<Vec<String>> {
        if self.wild { alternatives(&self.text) } else { Some(vec![self.text.clone()]) }
    }

    /// The absolute paths that it names from any of `directories`, with wildcards expanded. `None` if there is
    /// no telling, or if that takes more folder entries than `budget` has left.
    pub fn paths(&self, directories: &[PathBuf], budget: &mut usize) -> Option<Vec<PathBuf>> {
        let mut paths = Vec::new();
        let root = [PathBuf::from("/")];
        for text in self.alternatives()? {
            let starts = if text.starts_with('/') { &root } else { directories };
            if starts.is_empty() {
                return None;
            }
            for start in starts {
                let matches = if self.wild { expand(start, &text, budget)? } else { Vec::new() };
                if matches.is_empty() {
                    paths.push(start.join(&text));
                }
                paths.extend(matches);
            }
        }
        match &self.found {
            Some(name) => find(paths, name, budget),
            None => Some(paths),
        }
    }
}

/// `a{b,c}` gives `ab` and `ac`.
fn alternatives(text: &str) -> Option<Vec<String>> {
    let mut done = Vec::new();
    let mut pending = vec![text.to_owned()];
    while let Some(text) = pending.pop() {
        match innermost_group(&text) {
            Some((before, inside, after)) => {
                let choices = inside.rsplit(',').take(MAX_ALTERNATIVES + 1);
                pending.extend(choices.map(|choice| [before, choice, after].concat()));
            }
            None => done.push(text),
        }
        if done.len() + pending.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}

/// The text before, inside and after the first braces that hold a choice.
fn innermost_group(text: &str) -> Option<(&str, &str, &str)> {
    for (close, _) in text.match_indices('}').take(MAX_ALTERNATIVES) {
        if let Some((before, inside)) = text[..close].rsplit_once('{')
            && inside.contains(',')
        {
            return Some((before, inside, &text[close + 1..]));
        }
    }
    None
}

/// The entries of `folder`, paid for from `budget`.
fn entries(folder: &Path, budget: &mut usize) -> Option<Vec<std::fs::DirEntry>> {
    let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().take(*budget).collect();
    *budget -= entries.len();
    if *budget == 0 { None } else { Some(entries) }
}

fn matcher(pattern: &str) -> Option<globset::GlobMatcher> {
    if pattern.len() > 255 {
        return None;
    }
    Some(Glob::new(pattern).ok()?.compile_matcher())
}

fn expand(start: &Path, pattern: &str, budget: &mut usize) -> Option<Vec<PathBuf>> {
    let mut paths = vec![start.to_owned()];
    for component in Path::new(pattern).components().filter(|component| *component != Component::RootDir) {
        let part = component.as_os_str().to_string_lossy();
        let matcher = if part.contains(['*', '?', '[']) { matcher(&part) } else { None };
        let Some(matcher) = matcher else {
            for path in &mut paths {
                path.push(component);
            }
            continue;
        };
        for folder in std::mem::take(&mut paths) {
            for entry in entries(&folder, budget)? {
                let name = entry.file_name();
                let is_visible = part.starts_with('.') || !name.as_encoded_bytes().starts_with(b".");
                if is_visible && matcher.is_match(&name) {
                    paths.push(folder.join(name));
                }
            }
        }
    }
    if pattern.ends_with('/') {
        for path in &mut paths {
            path.push("");
        }
    }
    Some(paths)
}

fn find(mut pending: Vec<PathBuf>, name: &str, budget: &mut usize) -> Option<Vec<PathBuf>> {
    let matcher = matcher(name)?;
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        if path.file_name().is_some_and(|name| matcher.is_match(name)) {
            found.push(path);
        } else if !path.is_symlink() {
            pending.extend(entries(&path, budget)?.iter().map(std::fs::DirEntry::path));
        }
    }
    Some(found)
}

/// Whether the path is a device that any command may use.
pub fn is_harmless_device(path: &str) -> bool {
    let name = path.strip_prefix("/dev/").unwrap_or_default();
    let is_descriptor = name.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok());
    is_descriptor || listed("null stdin stdout stderr zero random urandom tty", name)
}
