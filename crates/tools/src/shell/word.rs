//! A word of a command: its text once quotes are gone, and the paths that it stands for.

use std::env;
use std::path::{Component, Path, PathBuf};

use globset::Glob;
use tree_sitter::Node;

use super::options::listed;
use super::scope::Scope;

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
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { source: text.to_owned(), text: text.to_owned(), ..Self::default() }
    }

    pub fn of(node: Node<'_>, script: &str, scope: &Scope) -> Self {
        let mut word = Self { source: source(node, script).to_owned(), ..Self::default() };
        word.append(node, script, scope, false);
        if word.source == "~" || word.source.starts_with("~/") {
            word.text.replace_range(..word.text.len().min(1), scope.variable("HOME").unwrap_or("~"));
        }
        word.dynamic |= word.source.starts_with('~') && word.text.starts_with('~');
        word.wild &= !matches!(word.text.as_str(), "{}" | "[" | "{");
        word
    }

    /// Adds what the shell reads as the rest of this word.
    pub fn extend(&mut self, rest: &Self) {
        self.source += &rest.source;
        self.text += &rest.text;
        self.dynamic |= rest.dynamic;
        self.wild |= rest.wild;
    }

    fn append(&mut self, node: Node<'_>, script: &str, scope: &Scope, quoted: bool) {
        let text = source(node, script);
        let inside = |start: usize| text.get(start..text.len().saturating_sub(1)).unwrap_or_default();
        match node.kind() {
            "command_name" | "concatenation" | "translated_string" => {
                let parts = children(node)
                    .into_iter()
                    .filter(|part| part.is_named() || node.kind() != "translated_string");
                parts.for_each(|part| self.append(part, script, scope, quoted));
            }
            "string" => {
                let mut at = node.start_byte() + 1;
                for part in children(node)
                    .into_iter()
                    .filter(|part| part.is_named() && part.kind() != "string_content")
                {
                    // The grammar counts blanks before an expansion as part of it.
                    let start = part.end_byte() - source(part, script).trim_start().len();
                    self.text += &unescape(script.get(at..start).unwrap_or_default(), true);
                    self.append(part, script, scope, true);
                    at = part.end_byte();
                }
                self.text +=
                    &unescape(script.get(at..node.end_byte().saturating_sub(1)).unwrap_or_default(), true);
            }
            "raw_string" => self.text += inside(1),
            "ansi_c_string" => {
                let text = inside(2).replace("\\n", "\n").replace("\\t", "\t");
                self.dynamic |= text.contains('\\');
                self.text += &text;
            }
            "simple_expansion"
            | "expansion"
            | "command_substitution"
            | "process_substitution"
            | "arithmetic_expansion" => {
                let value = known_value(text.trim_start(), scope);
                let value = value.filter(|value| quoted || !value.contains([' ', '\t', '\n', '*', '?', '[']));
                self.dynamic |= value.is_none();
                self.text += value.as_deref().unwrap_or(text.trim_start());
            }
            _ => {
                self.wild |= text.contains(['*', '?', '[', '{']);
                self.dynamic |= text.contains('$') && !text.contains("\\$");
                self.text += &unescape(text, false);
            }
        }
    }

    /// The absolute paths that it names from any of `directories`, with wildcards expanded. `None` if there is
    /// no telling, or if that takes more folder entries than `budget` has left.
    pub fn paths(&self, directories: &[PathBuf], budget: &mut usize) -> Option<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for text in if self.wild { alternatives(&self.text)? } else { vec![self.text.clone()] } {
            let root = [PathBuf::from("/")];
            let starts = if text.starts_with('/') {
                &root
            } else {
                Some(directories).filter(|all| !all.is_empty())?
            };
            for start in starts {
                let matches = if self.wild { expand(start, &text, budget)? } else { Vec::new() };
                paths.extend(if matches.is_empty() { vec![start.join(&text)] } else { matches });
            }
        }
        match &self.found {
            Some(name) => find(paths, name, budget),
            None => Some(paths),
        }
    }
}

pub fn source<'a>(node: Node<'_>, script: &'a str) -> &'a str {
    script.get(node.byte_range()).unwrap_or_default()
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn unescape(text: &str, quoted: bool) -> String {
    let (mut plain, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        match characters.next_if(|next| character == '\\' && (!quoted || "$`\"\\\n".contains(*next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(character)),
        }
    }
    plain
}

fn known_value(expansion: &str, scope: &Scope) -> Option<String> {
    let name = match expansion {
        "$(pwd)" | "`pwd`" => "PWD",
        "$(mktemp)" | "$(mktemp -d)" if !scope.remote => {
            return env::temp_dir().join("tmp.XXXXXXXXXX").to_str().map(str::to_owned);
        }
        _ => expansion.strip_prefix('$')?,
    };
    let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
    scope.variable(name.strip_suffix(":?").unwrap_or(name)).map(str::to_owned)
}

/// `a{b,c}` gives `ab` and `ac`.
fn alternatives(text: &str) -> Option<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = pending.pop() {
        let group = text.match_indices('}').take(MAX_ALTERNATIVES).find_map(|(close, _)| {
            let (before, inside) = text[..close].rsplit_once('{')?;
            inside.contains(',').then_some((before, inside, &text[close + 1..]))
        });
        match group {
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

/// The entries of `folder`, paid for from `budget`.
fn entries(folder: &Path, budget: &mut usize) -> Option<Vec<std::fs::DirEntry>> {
    let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().take(*budget).collect();
    *budget -= entries.len();
    (*budget > 0).then_some(entries)
}

fn matcher(pattern: &str) -> Option<globset::GlobMatcher> {
    Some(Glob::new(Some(pattern).filter(|pattern| pattern.len() <= 255)?).ok()?.compile_matcher())
}

fn expand(start: &Path, pattern: &str, budget: &mut usize) -> Option<Vec<PathBuf>> {
    let mut paths = vec![start.to_owned()];
    for component in Path::new(pattern).components().filter(|component| *component != Component::RootDir) {
        let part = component.as_os_str().to_string_lossy();
        let Some(matcher) =
            Some(&part).filter(|part| part.contains(['*', '?', '['])).and_then(|part| matcher(part))
        else {
            paths.iter_mut().for_each(|path| path.push(component));
            continue;
        };
        for folder in std::mem::take(&mut paths) {
            let names = entries(&folder, budget)?.into_iter().map(|entry| entry.file_name());
            let visible =
                names.filter(|name| part.starts_with('.') || !name.as_encoded_bytes().starts_with(b"."));
            paths.extend(visible.filter(|name| matcher.is_match(name)).map(|name| folder.join(name)));
        }
    }
    if pattern.ends_with('/') {
        paths.iter_mut().for_each(|path| path.push(""));
    }
    Some(paths)
}

fn find(mut pending: Vec<PathBuf>, name: &str, budget: &mut usize) -> Option<Vec<PathBuf>> {
    let (matcher, mut found) = (matcher(name)?, Vec::new());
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
