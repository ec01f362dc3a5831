//! Finds what a line would destroy for good, so that it can be reviewed first.
//!
//! A command is first read for what it removes or overwrites. git is then asked whether it has another copy of
//! that. Where nobody can tell, as on a remote or in a database, the command is held.

mod discards;
mod files;
mod finding;
mod git;
mod git_arguments;
mod head;
mod history;
mod inquiry;
mod report;
mod repository;
mod services;
mod sql;
mod unsaved;

use super::line::{Command, Line};
use super::parse;
use crate::Toolbox;
use inquiry::Inquiry;

/// Why the line cannot be taken back, in one line, and then what is at stake. `may_read` says, by a file's
/// label, whether its content may be shown.
pub fn irreversible(line: &Line, toolbox: &Toolbox, may_read: &dyn Fn(&str) -> bool) -> Option<String> {
    if line.is_cut {
        return Some("the line is too large to be checked".to_owned());
    }
    let inquiry = Inquiry::new(toolbox);
    let commands = with_aliases_spelled_out(&inquiry, line);
    let mut findings = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let earlier = &commands[..index];
        findings.extend(files::check_redirections(&inquiry, command, earlier));
        if !command.arg_texts().contains(&"--help") {
            findings.extend(git::check(&inquiry, command, earlier));
            findings.extend(files::check(&inquiry, command, earlier));
            findings.extend(services::check(command));
        }
    }
    report::write(&findings, &inquiry, may_read)
}

/// The line's commands, with what a git alias stands for after each use of one.
fn with_aliases_spelled_out(inquiry: &Inquiry<'_>, line: &Line) -> Vec<Command> {
    let mut commands = Vec::new();
    for command in &line.commands {
        commands.push(command.clone());
        if let Some(script) = git::alias(inquiry, command)
            && let Some(directory) = command.directories.first()
        {
            let meant = parse::analyse(&script, directory).commands;
            commands.extend(meant.into_iter().map(|inner| Command { chain: command.chain, ..inner }));
        }
    }
    commands
}
