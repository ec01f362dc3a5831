//! A command line once it is parsed.

use std::path::PathBuf;
use std::sync::Arc;

use super::options::listed;
use super::word::Word;

/// What can be told of a command line without running it.
#[derive(Debug, Default)]
pub struct Line {
    /// A wrapper such as `sudo` comes before the command that it runs.
    pub commands: Vec<Command>,
    /// It may run commands that are not listed.
    pub opaque: bool,
    /// Not even a rough reading got to its end.
    pub is_cut: bool,
}

/// A simple command. One with no words stands for redirections, an assignment or a loop's values.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// As written, such as `CI=1`.
    pub assignments: Vec<String>,
    pub words: Vec<Word>,
    /// Words from here on belong to a wrapped command, which is listed too.
    pub own: usize,
    pub redirects: Vec<Redirect>,
    pub input: Option<Feed>,
    /// Where it may run; empty if that is unknown.
    pub directories: Vec<PathBuf>,
    /// It runs on another machine or in a container.
    pub remote: bool,
    /// Commands with the same number are joined by `&&`: a later one runs only if the earlier ones succeeded.
    pub chain: usize,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    /// Such as `2>>`; empty for a path that is only named.
    pub operator: String,
    pub target: Word,
}

/// What a command gets on its standard input.
#[derive(Clone, Debug)]
pub enum Feed {
    Text(Arc<str>),
    /// With the directories from which it is named.
    File(Word, Vec<PathBuf>),
    /// The paths that `find` lists when given these arguments, or some of them.
    Found(Arc<[Word]>),
}

impl Command {
    /// The program without its folder.
    pub fn name(&self) -> &str {
        self.words.first().and_then(|word| word.text.rsplit('/').next()).unwrap_or_default()
    }

    pub fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn arg_texts(&self) -> Vec<&str> {
        self.args().iter().map(|word| word.text.as_str()).collect()
    }

    /// Whether the program is the one that its name suggests, not a file of the project.
    pub fn is_system_program(&self) -> bool {
        let folder = self.words.first().and_then(|word| word.text.strip_suffix(self.name()));
        folder.is_some_and(|folder| {
            folder.is_empty() || listed("/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/", folder)
        })
    }
}

impl Redirect {
    pub fn writes(&self) -> bool {
        self.operator.contains('>')
    }

    /// Whether it replaces what the file holds.
    pub fn truncates(&self) -> bool {
        self.writes() && !self.operator.contains(">>") && !self.operator.contains('<')
    }
}
