//! The arguments of a git command, sorted into its verb, options and operands.

use std::path::PathBuf;

use crate::shell::line::Command;
use crate::shell::options::{has_flag, is_option, listed, subcommand_at};
use crate::shell::word::Word;

/// The options that take the next word, by verb.
const VALUED: &[(&str, &str)] = &[
    ("branch", "-u --set-upstream-to --format --sort"),
    ("checkout", "-b -B --orphan"),
    ("clean", "-e --exclude"),
    ("push", "-o --push-option --repo"),
    ("restore", "-s --source"),
    ("stash", "-m --message"),
    ("switch", "-c -C --create --force-create --orphan"),
    ("tag", "-m -F -u --message --file"),
    ("update-ref", "-m"),
];

pub struct Git {
    /// The options before the verb.
    pub global: Vec<Word>,
    pub verb: String,
    /// Each with its value, if it takes one.
    options: Vec<(String, Option<String>)>,
    /// Those before `--`.
    pub operands: Vec<Word>,
    /// The words after `--`.
    pub paths: Vec<Word>,
    /// As [`Command::chain`].
    pub chain: usize,
}

impl Git {
    /// `None` for another program, or if there is no verb.
    pub fn of(command: &Command) -> Option<Self> {
        if command.name() != "git" {
            return None;
        }
        let (global, rest) = command.args().split_at(subcommand_at("git", &command.arg_texts()));
        let (verb, rest) = rest.split_first()?;
        let valued = VALUED.iter().find(|(name, _)| *name == verb.text).map_or("", |(_, valued)| valued);
        let mut git = Self {
            global: global.to_vec(),
            verb: verb.text.clone(),
            options: Vec::new(),
            operands: Vec::new(),
            paths: Vec::new(),
            chain: command.chain,
        };
        let mut words = rest.iter();
        while let Some(word) = words.next() {
            if word.text == "--" {
                git.paths.extend(words.by_ref().cloned());
            } else if listed(valued, &word.text) {
                git.options.push((word.text.clone(), words.next().map(|value| value.text.clone())));
            } else if word.text.starts_with('-') && word.text != "-" {
                git.options.push((word.text.clone(), None));
            } else {
                git.operands.push(word.clone());
            }
        }
        Some(git)
    }

    /// Whether it has one of the short options `letters`, or the option `long`.
    pub fn has(&self, letters: &str, long: &str) -> bool {
        self.options.iter().any(|(option, _)| has_flag(option, letters) || is_option(option, long))
    }

    /// The values of the options in the list `names`.
    pub fn values(&self, names: &str) -> Vec<&str> {
        let mut values = Vec::new();
        for (option, value) in &self.options {
            match (value, option.split_once('=')) {
                (Some(value), _) if listed(names, option) => values.push(value.as_str()),
                (None, Some((name, value))) if listed(names, name) => values.push(value),
                _ => {}
            }
        }
        values
    }

    pub fn operand(&self, index: usize) -> Option<&str> {
        Some(&self.operands.get(index)?.text)
    }

    pub fn operand_texts(&self) -> Vec<&str> {
        self.operands.iter().map(|word| word.text.as_str()).collect()
    }

    /// The folders in which it may run, after any `-C`; `None` if its repository is unknown.
    pub fn folders(&self, command: &Command) -> Option<Vec<PathBuf>> {
        let names_repository = |text: &str| {
            ["--git-dir", "--work-tree", "GIT_DIR=", "GIT_WORK_TREE="]
                .iter()
                .any(|start| text.starts_with(start))
        };
        if command.remote
            || command.assignments.iter().any(|assignment| names_repository(assignment))
            || self.global.iter().any(|word| word.dynamic || names_repository(&word.text))
        {
            return None;
        }
        let mut folders = command.directories.clone();
        for [option, folder] in self.global.array_windows() {
            if option.text == "-C" {
                folders = folder.paths(&folders, &mut 1000)?;
            }
        }
        if folders.is_empty() { None } else { Some(folders) }
    }
}
