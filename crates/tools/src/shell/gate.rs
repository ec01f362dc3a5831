//! Recognises commands that cannot be taken back, so that they can be reviewed first.

use std::env;
use std::path::{Path, PathBuf};

use super::line::{Command, Feed, Line};
use super::options::{has_flag, is_option, listed, subcommand_at};
use super::sql;
use super::word::{MAX_ENTRIES, Word};
use crate::paths::{Place, distinct, resolve};
use crate::{files, process};

const DATABASE_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite sqlite3 litecli duckdb sqlcmd sqlplus usql cqlsh \
    clickhouse clickhouse-client cockroach snowsql bq turso";

/// Why the line cannot be taken back, for the first of its commands that cannot.
pub fn irreversible(line: &Line, root: &Path) -> Option<String> {
    if line.is_cut {
        return Some("the line is too large to be checked".to_owned());
    }
    let mut budget = MAX_ENTRIES;
    line.commands.iter().find_map(|command| {
        let args = command.arg_texts();
        if args.contains(&"--help") {
            return None;
        }
        match command.name() {
            "git" => git(&args).map(str::to_owned),
            "rm" => removal(command, root, &mut budget),
            "terraform" | "tofu" | "terragrunt" => terraform(&args).map(str::to_owned),
            "kubectl" | "oc" => kubectl(&args).map(str::to_owned),
            "dropdb" => Some("dropdb drops a database".to_owned()),
            "mysqladmin" if args.contains(&"drop") => Some("mysqladmin drop drops a database".to_owned()),
            client if listed(DATABASE_CLIENTS, client) => {
                statement(command).map(|kind| format!("{kind}, given to {client}, destroys data"))
            }
            _ => None,
        }
    })
}

fn git(args: &[&str]) -> Option<&'static str> {
    let (verb, rest) = args[subcommand_at("git", args)..].split_first()?;
    let options = || rest.iter().take_while(|arg| **arg != "--");
    let has = |letters: &str, long: &str| options().any(|arg| has_flag(arg, letters) || is_option(arg, long));
    let setting = |start: &str| args.iter().any(|arg| arg.to_ascii_lowercase().starts_with(start));
    match *verb {
        "push" | "clean" if has("n", "--dry-run") => None,
        "push"
            if has("f", "--force-with-lease")
                || has("", "--mirror")
                || rest.iter().any(|arg| arg.starts_with('+')) =>
        {
            Some("a forced git push overwrites history on the remote")
        }
        "reset" if has("", "--hard") => Some("git reset --hard discards uncommitted work"),
        "clean" if has("f", "--force") || setting("clean.requireforce=") => {
            Some("git clean deletes untracked files")
        }
        _ => None,
    }
}

fn terraform(args: &[&str]) -> Option<&'static str> {
    let verb = args.iter().find(|arg| !arg.starts_with('-') && !listed("run run-all", arg))?;
    let has_destroy = args.iter().any(|arg| listed("-destroy --destroy -destroy=true", arg));
    let destroys = *verb == "destroy" || (*verb == "apply" && has_destroy);
    (destroys && !args.contains(&"-help")).then_some("terraform destroy removes infrastructure")
}

fn kubectl(args: &[&str]) -> Option<&'static str> {
    let is_rehearsal = args.iter().any(|arg| listed("--dry-run --dry-run=client --dry-run=server -h", arg));
    let deletes = *args.get(subcommand_at("kubectl", args))? == "delete";
    (deletes && !is_rehearsal).then_some("kubectl delete removes resources from a cluster")
}

/// Looks at a database client's arguments, its input, and the SQL files that it is given.
fn statement(command: &Command) -> Option<&'static str> {
    let in_file = |word: &Word, directories: &[PathBuf]| {
        let contents =
            word.paths(directories, &mut 1000)?.into_iter().filter_map(|path| files::load(&path).ok());
        contents.into_iter().find_map(|content| sql::destructive(&String::from_utf8_lossy(&content)))
    };
    let in_argument = |word: &Word| {
        let text = match word.text.strip_prefix("--") {
            Some(option) => {
                option.split_once('=').filter(|(name, _)| !name.contains(' ')).map(|(_, value)| value)
            }
            None => word.text.strip_prefix('-').and_then(|option| option.get(1..)),
        };
        let text = text.unwrap_or(&word.text);
        let file = text.rsplit(' ').next().filter(|last| last.ends_with(".sql"));
        sql::destructive(text).or_else(|| in_file(&Word::literal(file?), &command.directories))
    };
    command.args().iter().find_map(in_argument).or_else(|| match command.input.as_ref()? {
        Feed::Text(text) => sql::destructive(text),
        Feed::File(file, directories) => in_file(file, directories),
    })
}

fn removal(command: &Command, root: &Path, budget: &mut usize) -> Option<String> {
    let args = command.args();
    let (before, after) = args.split_at(args.iter().position(|arg| arg.text == "--").unwrap_or(args.len()));
    before.iter().find(|arg| has_flag(&arg.text, "rR") || is_option(&arg.text, "--recursive"))?;
    let mut targets = before.iter().filter(|arg| !arg.text.starts_with('-')).chain(after.iter().skip(1));
    targets.find_map(|target| {
        let paths = target.paths(&command.directories, budget).filter(|_| !target.dynamic && !command.remote);
        let name = if target.source.is_empty() { "what it is handed" } else { &target.source };
        match paths {
            None => Some(format!("rm -r deletes {name}, which cannot be checked beforehand")),
            Some(paths) if are_disposable(&paths, root) => None,
            Some(_) => Some(format!("rm -r deletes {name}, which is neither ignored by git nor temporary")),
        }
    })
}

fn are_disposable(paths: &[PathBuf], root: &Path) -> bool {
    let temporary = [env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(|folder| resolve(&folder));
    let home = env::home_dir().map(|home| resolve(&home));
    let is_temporary = |path: &PathBuf| {
        temporary.iter().any(|folder| path.starts_with(folder) && path != folder)
            && !root.starts_with(path)
            && !home.as_ref().is_some_and(|home| home.starts_with(path))
    };
    // rm follows a symlink only through a final slash.
    let removed = paths.iter().map(|path| {
        let (text, Place { real, named }) = (path.to_string_lossy(), Place::of(path));
        if text.ends_with('/') || text.ends_with("/.") { real } else { named }
    });
    let (inside, outside): (Vec<_>, Vec<_>) =
        distinct(removed).into_iter().partition(|path| path.starts_with(root));
    outside.iter().all(is_temporary) && inside.chunks(1000).all(|paths| are_ignored(paths, root))
}

/// git does not count a folder as ignored if it tracks a file in it.
fn are_ignored(paths: &[PathBuf], root: &Path) -> bool {
    let mut git = process::git();
    git.args(["-c", "core.fsmonitor=false", "check-ignore", "--"]).current_dir(root);
    // A rule such as `build/` covers a path that does not exist yet only if it is given as a folder.
    git.args(
        paths.iter().map(|path| if path.symlink_metadata().is_ok() { path.clone() } else { path.join("") }),
    );
    let is_the_project = |path: &PathBuf| path == root || path.starts_with(root.join(".git"));
    !paths.iter().any(is_the_project)
        && git.output().is_ok_and(|output| memchr::memchr_iter(b'\n', &output.stdout).count() == paths.len())
}
