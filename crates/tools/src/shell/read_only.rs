//! Commands that are known to write nothing. Any other may.

use super::line::{Command, Redirect};
use super::options::{has_flag, is_option, leading_options, listed, subcommand_at};

/// Programs that write nothing, whatever their arguments.
const ALWAYS: &str = ": [ basename cat cd cmp column comm cut df diff dirname du echo egrep exit expr false fgrep fold \
    grep head hexdump id jq ls md5sum nl nproc od paste popd printenv ps pushd pwd readlink realpath rev seq sha1sum \
    sha256sum sleep stat strings tac tail test tr true type uname wc which whoami";
/// Those whose wrapped command is all that counts, and it is judged by itself.
const TRANSPARENT: &str = "bash sh command nice timeout xargs";
const GIT_READERS: &str = "blame cat-file check-ignore describe diff diff-tree grep log ls-files ls-tree merge-base \
    rev-list rev-parse shortlog show show-ref status";

pub fn is_read_only(command: &Command) -> bool {
    let is_locale =
        |text: &String| text.split('=').next().is_some_and(|name| listed("LANG LC_ALL TZ NO_COLOR", name));
    if command.redirects.iter().any(Redirect::writes) || !command.assignments.iter().all(is_locale) {
        return false;
    }
    if command.words.is_empty() {
        return true;
    }
    let own = command.words.get(1..command.own).unwrap_or_default();
    let is_certain = own.iter().all(|word| !word.dynamic || word.text.starts_with("./"));
    command.is_system_program() && (listed(ALWAYS, command.name()) || is_certain && reads_with(command))
}

/// For programs that write only with certain arguments.
fn reads_with(command: &Command) -> bool {
    let args = command.arg_texts();
    let none = |letters: &str, options: &str| lacks(&args, letters, options);
    let operands = args.iter().filter(|arg| !arg.starts_with('-')).count();
    match command.name() {
        "command" if args.first().is_some_and(|arg| has_flag(arg, "vV")) => true,
        name if listed(TRANSPARENT, name) => {
            command.own < command.words.len() && none("", "--rcfile --init-file")
        }
        "date" => none("s", "--set") && args.iter().all(|arg| arg.starts_with(['-', '+'])),
        "env" => args.is_empty(),
        "file" => none("C", "--compile"),
        "find" => !args.iter().any(|arg| *arg == "-delete" || *arg == "-fls" || arg.starts_with("-fprint")),
        "git" => git_reads(&args),
        "printf" => none("v", ""),
        "rg" => none("", "--pre --hostname-bin"),
        "sed" => sed_reads(&args),
        "sort" => none("o", "--output --compress-program"),
        "tree" => none("oR", ""),
        "uniq" => operands <= 1 && !args.contains(&"-") && command.args().iter().all(|word| !word.wild),
        _ => false,
    }
}

fn lacks(args: &[&str], letters: &str, options: &str) -> bool {
    !args.iter().any(|arg| has_flag(arg, letters) || options.split(' ').any(|option| is_option(arg, option)))
}

fn git_reads(args: &[&str]) -> bool {
    let (options, subcommand) = args.split_at(subcommand_at("git", args));
    let only = |rest: &[&str], allowed: &str| rest.iter().all(|arg| listed(allowed, arg));
    // A setting can name a program to run.
    lacks(options, "c", "--config-env --exec-path")
        && match subcommand {
            [verb, rest @ ..] if listed(GIT_READERS, verb) => {
                lacks(rest, "O", "--output --open-files-in-pager")
            }
            ["stash" | "worktree", "list"]
            | ["config", "--get" | "--list", ..]
            | ["remote", "get-url", _] => true,
            ["branch" | "tag" | "remote", rest @ ..] => {
                only(rest, "-a -r -v -vv -l --all --list --show-current")
            }
            _ => false,
        }
}

/// Only scripts that print a range of lines, since others can write and run programs.
fn sed_reads(args: &[&str]) -> bool {
    let (options, operands) = args.split_at(leading_options(args, ""));
    let prints_lines = |script: &&str| script.chars().all(|character| "0123456789,$;pq ".contains(character));
    options.iter().all(|option| *option == "-n")
        && operands.first().is_some_and(prints_lines)
        && operands.iter().all(|arg| !arg.starts_with('-'))
}
