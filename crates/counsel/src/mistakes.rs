//! Better errors than the parser's: for what only OpenCode has, a mistyped command, and a prompt with no `run`.

use std::path::Path;

use clap::CommandFactory;
use clap::error::{ContextKind, ErrorKind};

use crate::Cli;
use crate::error::Error;

const FOR_A_TASK: &str = "for a task, use `counsel run \"PROMPT\"`; `counsel --help` lists the commands";
const ATTACH: &str = "counsel runs in its own process; OpenCode's client can attach to `counsel serve`";
const MDNS: &str = "counsel does not announce itself; give clients the address that `counsel serve` prints";
const INSTALL: &str = "counsel is one file; replace or remove it as you installed it";
const GITHUB: &str = "check out the branch yourself, and use `counsel run` in the workflow";

/// OpenCode's commands and flags that counsel does not have, each with what to do in its place.
const LACKING: &[(&str, &str)] = &[
    ("--attach", ATTACH),
    ("--username", ATTACH),
    ("--password", ATTACH),
    ("-u", ATTACH),
    ("-p", ATTACH),
    ("--port", "only `counsel serve` listens on a port"),
    ("--hostname", "only `counsel serve` listens on a port"),
    ("--cors", "only `counsel serve` listens on a port"),
    ("--mdns", MDNS),
    ("--mdns-domain", MDNS),
    ("-i", "open the interface with `counsel --prompt \"PROMPT\"`"),
    ("--interactive", "open the interface with `counsel --prompt \"PROMPT\"`"),
    ("--tools", "`counsel export` has every tool call of a session"),
    ("--share", "afterwards, `counsel share` makes a page of the session"),
    ("attach", ATTACH),
    ("web", "`counsel serve` has the HTTP API, and `counsel share` makes a page of a session"),
    ("db", "`counsel debug paths` shows where the SQLite store is"),
    ("plugin", "JavaScript plugins are not run; an MCP server can add tools"),
    ("github", GITHUB),
    ("pr", GITHUB),
    ("upgrade", INSTALL),
    ("uninstall", INSTALL),
    ("agent create", "write .opencode/agents/NAME.md, with the agent's prompt as its text"),
    ("mcp debug", "`counsel mcp list` shows why a server failed"),
];

/// First words that other programs take, with what counsel calls them.
const ELSEWHERE: &[(&str, &str)] = &[
    ("version", "--version"),
    ("login", "auth login"),
    ("logout", "auth logout"),
    ("resume", "--continue"),
    ("continue", "--continue"),
    ("config", "debug config"),
    ("init", "run --command init"),
    ("review", "run --command review"),
    ("exec", "run"),
];

pub fn explain(error: &clap::Error) -> Option<Error> {
    if !matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand) {
        return None;
    }
    let arguments = std::env::args_os().skip(1).take(2);
    let words: Vec<_> = arguments.map(|word| word.to_string_lossy().into_owned()).collect();
    let first = words.first()?;
    if !first.starts_with('-')
        && Cli::command().find_subcommand(first).is_none()
        && !Path::new(first).is_dir()
    {
        return Some(unknown_word(first));
    }
    if ["-p", "--print"].contains(&first.as_str()) {
        return Some(Error::usage(format!("counsel has no `{first}`"), FOR_A_TASK));
    }
    lacking(&words.join(" ")).or_else(|| lacking(&error.get(ContextKind::InvalidArg)?.to_string()))
}

/// The error for a first argument that is neither a command nor a folder.
pub fn unknown_word(word: &str) -> Error {
    if let Some(error) = lacking(word) {
        return error;
    }
    let hint = match meant(word) {
        Some(meant) => format!("did you mean `counsel {meant}`?"),
        None => FOR_A_TASK.to_owned(),
    };
    Error::usage(format!("`{word}` is neither a command nor a folder"), hint)
}

/// counsel's name for what another program calls `word`, or the command that it is a slip for.
fn meant(word: &str) -> Option<String> {
    if let Some((_, ours)) = ELSEWHERE.iter().find(|(other, _)| *other == word) {
        return Some((*ours).to_owned());
    }
    let cli = Cli::command();
    let names = cli.get_subcommands().map(clap::Command::get_name);
    let (edits, nearest) = names.map(|name| (strsim::damerau_levenshtein(name, word), name)).min()?;
    if edits * 3 <= nearest.len() { Some(nearest.to_owned()) } else { None }
}

fn lacking(name: &str) -> Option<Error> {
    let (_, hint) = LACKING.iter().find(|(lacking, _)| *lacking == name)?;
    Some(Error::usage(format!("counsel does not have OpenCode's `{name}`"), hint))
}
