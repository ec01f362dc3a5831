//! What the shell's state may be at one point of a line.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::line::{Command, Feed};
use super::word::Word;
use crate::paths::{distinct, resolve};

const MAX_DIRECTORIES: usize = 8;
const MAX_VARIABLES: usize = 64;
const MAX_VALUE: usize = 1024;

#[derive(Clone)]
pub struct Scope {
    /// Where the shell may be if the commands so far succeeded; empty if that is unknown.
    pub directories: Vec<PathBuf>,
    /// Where it may be if one of them failed.
    otherwise: Option<Vec<PathBuf>>,
    /// Those whose value is certain.
    variables: HashMap<Rc<str>, Rc<str>>,
    /// The variables that were set by commands that may not have run.
    provisional: Vec<Rc<str>>,
    pub input: Option<Feed>,
    pub remote: bool,
}

/// The folders of both lists; empty, for unknown, if either is or if there are too many.
fn either(a: &[PathBuf], b: &[PathBuf]) -> Vec<PathBuf> {
    let both = distinct([a, b].concat());
    if a.is_empty() || b.is_empty() || both.len() > MAX_DIRECTORIES { Vec::new() } else { both }
}

impl Scope {
    pub fn new(directory: &Path) -> Self {
        let mut variables = HashMap::new();
        if let Ok(home) = env::var("HOME") {
            variables.insert("HOME".into(), home.into());
        }
        // To a shell, a variable that is not set is empty.
        variables.insert("TMPDIR".into(), env::var("TMPDIR").unwrap_or_default().into());
        Self {
            directories: vec![directory.to_owned()],
            otherwise: None,
            variables,
            provisional: Vec::new(),
            input: None,
            remote: false,
        }
    }

    /// The scope of a command on another machine, of which nothing is known.
    pub fn go_remote(&mut self) {
        self.remote = true;
        self.directories.clear();
        self.otherwise = None;
        self.variables.clear();
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        match (name, self.directories.as_slice()) {
            ("PWD", [only]) => only.to_str(),
            _ => self.variables.get(name).map(AsRef::as_ref),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.forget(name);
        if value.len() > MAX_VALUE || self.variables.len() >= MAX_VARIABLES {
            return;
        }
        self.variables.insert(name.into(), value.into());
        if self.otherwise.is_some() && !self.provisional.iter().any(|set| &**set == name) {
            self.provisional.push(name.into());
        }
    }

    /// The variable's value is no longer known.
    pub fn forget(&mut self, name: &str) {
        self.variables.remove(name);
    }

    /// Takes in what a builtin does to the shell.
    pub fn apply(&mut self, command: &Command) {
        let mut operands = command.args().iter().filter(|arg| arg.text == "-" || !arg.text.starts_with('-'));
        match command.name() {
            "cd" | "pushd" => match (operands.next(), self.variable("HOME").map(Word::literal)) {
                (Some(target), _) => self.change_directory(target),
                (None, Some(home)) => self.change_directory(&home),
                (None, None) => self.directories.clear(),
            },
            "popd" => self.directories.clear(),
            "read" | "unset" | "mapfile" | "printf" => {
                for name in operands {
                    self.forget(&name.text);
                }
            }
            "source" | "." => self.variables.retain(|name, _| &**name == "HOME"),
            _ => {}
        }
    }

    pub fn change_directory(&mut self, target: &Word) {
        let is_known = !target.dynamic && target.text != "-";
        let paths = if is_known { target.paths(&self.directories, &mut 0) } else { None };
        let paths = distinct(paths.unwrap_or_default().iter().map(|path| resolve(path)));
        if !paths.iter().all(|path| path.is_dir()) {
            self.may_stop_here();
        }
        self.directories = either(&paths, &paths);
    }

    /// What follows in this `&&` chain may not run.
    pub fn may_stop_here(&mut self) {
        self.otherwise =
            Some(either(self.otherwise.as_ref().unwrap_or(&self.directories), &self.directories));
    }

    /// What follows runs whether or not the commands so far succeeded.
    pub fn go_on_regardless(&mut self) {
        for name in self.provisional.drain(..) {
            self.variables.remove(&name);
        }
        if let Some(otherwise) = self.otherwise.take() {
            self.directories = either(&self.directories, &otherwise);
        }
    }

    /// The commands since `before` may not have run.
    pub fn join(&mut self, before: &Self) {
        self.go_on_regardless();
        self.directories = either(&self.directories, &before.directories);
        self.otherwise.clone_from(&before.otherwise);
        self.variables.retain(|name, value| before.variables.get(name) == Some(value));
    }
}
