//! The `bash` tool: what a line would do, and running it.

mod gate;
mod needs;
mod parse;
mod read_only;
mod run;
mod scope;
mod sql;
mod streams;
mod word;
mod wrappers;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use counsel_session::ToolSpec;
use schemars::JsonSchema;
use serde::Deserialize;

pub use gate::irreversible;
use word::Word;

use crate::toolbox::{Action, Plan};
use crate::{Need, ToolError, Toolbox};

/// Linux takes no single argument over 128 KiB.
const MAX_COMMAND: usize = 120_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    command: String,
    /// In milliseconds; by default 120000
    timeout: Option<u64>,
    /// Folder to run in, instead of using `cd`
    workdir: Option<String>,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "bash",
        "Run a command line in a new shell, with no input and no terminal; variables and `cd` do not carry over. \
         Gives its output, and its exit status unless that is 0. Long output is cut in the middle and saved to a \
         file. Start a server with `COMMAND > LOG 2>&1 &`. To read, search and change files, prefer the other \
         tools.",
    )
}

pub struct Job {
    command: String,
    directory: PathBuf,
    timeout: Duration,
    pub line: Arc<Line>,
    /// `read` for the files that the line names, other than `.env` files.
    pub reads: Option<Need>,
}

/// What can be told of a command line without running it.
#[derive(Debug, Default)]
pub struct Line {
    /// A wrapper such as `sudo` comes before the command that it runs.
    commands: Vec<Command>,
    /// It may run commands that are not listed.
    opaque: bool,
    /// Not even a rough reading got to its end.
    is_cut: bool,
}

/// A simple command. One with no words stands for redirections, an assignment or a loop's values.
#[derive(Clone, Debug, Default)]
struct Command {
    /// As written, such as `CI=1`.
    assignments: Vec<String>,
    words: Vec<Word>,
    /// Words from here on belong to a wrapped command, which is listed too.
    own: usize,
    redirects: Vec<Redirect>,
    input: Option<Feed>,
    /// Where it may run; empty if that is unknown.
    directories: Vec<PathBuf>,
    /// It runs on another machine or in a container.
    remote: bool,
}

#[derive(Clone, Debug)]
struct Redirect {
    /// Such as `2>>`; empty for a path that is only named.
    operator: String,
    target: Word,
}

/// What a command gets on its standard input.
#[derive(Clone, Debug)]
enum Feed {
    Text(Arc<str>),
    /// With the directories from which it is named.
    File(Word, Vec<PathBuf>),
}

impl Command {
    /// The program without its folder.
    fn name(&self) -> &str {
        self.words.first().and_then(|word| word.text.rsplit('/').next()).unwrap_or_default()
    }

    fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    fn arg_texts(&self) -> Vec<&str> {
        self.args().iter().map(|word| word.text.as_str()).collect()
    }

    /// Whether the program is the one that its name suggests, not a file of the project.
    fn is_system_program(&self) -> bool {
        let folder = self.words.first().and_then(|word| word.text.strip_suffix(self.name()));
        folder.is_some_and(|folder| {
            folder.is_empty() || listed("/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/", folder)
        })
    }
}

impl Redirect {
    fn writes(&self) -> bool {
        self.operator.contains('>')
    }
}

/// Whether `name` is one of the words of `list`.
fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}

/// Whether `arg` is a bundle of short options, such as `-rf`, with one of `letters`.
fn has_flag(arg: &str, letters: &str) -> bool {
    let bundle = arg.strip_prefix('-').unwrap_or_default();
    bundle.chars().take_while(char::is_ascii_alphanumeric).any(|letter| letters.contains(letter))
}

/// Whether `arg` is the long option `name`, or an abbreviation of it.
fn is_option(arg: &str, name: &str) -> bool {
    let given = arg.split('=').next().unwrap_or_default();
    given.len() > 2 && name.starts_with(given)
}

/// How many of `args` are leading options, of which those in `valued` take the next word.
fn leading_options(args: &[&str], valued: &str) -> usize {
    let mut count = 0;
    while let Some(&arg) = args.get(count).filter(|arg| arg.starts_with('-')) {
        if arg == "--" {
            return count + 1;
        }
        let takes = |letter: char| listed(valued, &format!("-{letter}"));
        let ends_bundle = !arg.starts_with("--") && arg.find(takes) == Some(arg.len() - 1);
        count += if listed(valued, arg) || ends_bundle { 2 } else { 1 };
    }
    count.min(args.len())
}

/// git's subcommand and its arguments, without the options before it.
fn git_subcommand<'a>(args: &'a [&'a str]) -> &'a [&'a str] {
    &args[leading_options(args, "-C -c --git-dir --work-tree --namespace --config-env")..]
}

pub fn plan(toolbox: &Toolbox, input: Input) -> Result<Plan, ToolError> {
    let command = input.command;
    if command.trim().is_empty() || command.contains('\0') {
        return Err(ToolError::failed("The command is empty or holds a NUL character."));
    }
    if command.len() > MAX_COMMAND {
        return Err(ToolError::failed("The command is over 120,000 bytes. Write it to a file and run that."));
    }
    let place = toolbox.place(input.workdir.as_deref().unwrap_or_default());
    let line = parse::analyse(&command, &place.real);
    let (needs, reads) = needs::of(toolbox, &command, &line, &place);
    let timeout = input.timeout.filter(|&ms| ms > 0).map_or(DEFAULT_TIMEOUT, Duration::from_millis);
    let job = Job { command: command.clone(), directory: place.real, timeout, line: Arc::new(line), reads };
    Ok(Plan { needs, title: command, action: Action::Shell(job) })
}

impl Job {
    pub fn is_read_only(&self) -> bool {
        !self.line.opaque && self.line.commands.iter().all(read_only::is_read_only)
    }
}
