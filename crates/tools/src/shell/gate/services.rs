//! Commands that destroy what lies beyond git's sight: in a database, a cluster or a cloud.

use std::path::PathBuf;

use super::finding::Finding;
use super::sql;
use crate::files;
use crate::shell::line::{Command, Feed};
use crate::shell::options::{listed, subcommand_at};
use crate::shell::word::Word;

const DATABASE_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite sqlite3 litecli duckdb sqlcmd sqlplus usql cqlsh \
    clickhouse clickhouse-client cockroach snowsql bq turso";

pub fn check(command: &Command) -> Option<Finding> {
    let args = command.arg_texts();
    match command.name() {
        "terraform" | "tofu" | "terragrunt" if terraform_destroys(&args) => {
            Finding::unknown("terraform destroy removes", "infrastructure")
        }
        "kubectl" | "oc" if kubectl_deletes(&args) => {
            Finding::unknown("kubectl delete removes", "resources from a cluster")
        }
        "gh" if args.starts_with(&["repo", "delete"]) => {
            Finding::unknown("gh deletes", "a remote repository")
        }
        "dropdb" => Finding::unknown("dropdb drops", "a database"),
        "mysqladmin" if args.contains(&"drop") => Finding::unknown("mysqladmin drops", "a database"),
        client if listed(DATABASE_CLIENTS, client) => {
            Finding::unknown(format!("{}, given to {client}, destroys", statement(command)?), "data")
        }
        _ => None,
    }
}

fn terraform_destroys(args: &[&str]) -> bool {
    let destroys = match args.iter().find(|arg| !arg.starts_with('-') && !listed("run run-all", arg)) {
        Some(&"destroy") => true,
        Some(&"apply") => args.iter().any(|arg| listed("-destroy --destroy -destroy=true", arg)),
        _ => false,
    };
    destroys && !args.contains(&"-help")
}

fn kubectl_deletes(args: &[&str]) -> bool {
    let is_rehearsal = args.iter().any(|arg| listed("--dry-run --dry-run=client --dry-run=server -h", arg));
    args.get(subcommand_at("kubectl", args)) == Some(&"delete") && !is_rehearsal
}

/// Looks at a database client's arguments, its input, and the SQL files that it is given.
fn statement(command: &Command) -> Option<&'static str> {
    for word in command.args() {
        let text = value_of(&word.text);
        if let Some(kind) = sql::destructive(text) {
            return Some(kind);
        }
        if let Some(file) = text.rsplit(' ').next()
            && file.ends_with(".sql")
            && let Some(kind) = in_file(&Word::literal(file), &command.directories)
        {
            return Some(kind);
        }
    }
    match command.input.as_ref()? {
        Feed::Text(text) => sql::destructive(text),
        Feed::File(file, directories) => in_file(file, directories),
        Feed::Found(_) => None,
    }
}

/// The value in `--command=VALUE` or `-eVALUE`; any other argument as it is.
fn value_of(argument: &str) -> &str {
    if let Some(option) = argument.strip_prefix("--") {
        return match option.split_once('=') {
            Some((name, value)) if !name.contains(' ') => value,
            _ => argument,
        };
    }
    if argument.starts_with('-') { argument.get(2..).unwrap_or(argument) } else { argument }
}

fn in_file(file: &Word, directories: &[PathBuf]) -> Option<&'static str> {
    for path in file.paths(directories, &mut 1000)? {
        if let Ok(content) = files::load(&path)
            && let Some(kind) = sql::destructive(&String::from_utf8_lossy(&content))
        {
            return Some(kind);
        }
    }
    None
}
