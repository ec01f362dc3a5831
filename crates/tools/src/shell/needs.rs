//! The permissions that a line needs.

use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::line::{Command, Line, Redirect};
use super::options::{has_flag, listed, subcommand_at};
use super::word::{MAX_ENTRIES, Word, is_harmless_device};
use crate::paths::{Place, distinct, is_secret};
use crate::{Need, Toolbox};

/// Bounds the time spent on looking paths up.
const MAX_PLACES: usize = 20_000;

/// Programs whose first argument says what they do.
const WITH_SUBCOMMANDS: &str = "apt apt-get aws brew bun bundle cargo composer conda counsel deno docker dotnet gcloud \
    gem gh git go gradle helm kubectl make mix mvn npm npx pip pip3 pnpm podman poetry rustup systemctl terraform uv yarn";
/// Programs that run the script or the code that they are given. A version may follow the name.
const INTERPRETERS: &str =
    "bash dash fish java lua node perl php pypy python Rscript ruby sh ts-node tsx zsh";
/// Subcommands that have their own.
const WITH_GROUPS: &str = "run exec compose container image stash remote config pr issue repo pip";
/// Programs whose arguments are text, never files.
const TEXT_ONLY: &str = "echo printf tr basename dirname export unset which type command seq sleep exit";
/// Programs whose first operand is a pattern or a script, unless an option gives that.
const PATTERN_FIRST: &str = "grep egrep fgrep rg sed awk gawk jq yq";
/// Programs that create what they are given, so that a path counts even if none of it exists.
const CREATORS: &str = "mkdir touch cp mv ln tee install rsync dd";

pub struct Needs {
    pub all: Vec<Need>,
    /// `read` for the ordinary files that the line names, which only some rules concern.
    pub reads: Option<Need>,
    /// The line may do more than its patterns show.
    pub is_unsure: bool,
}

/// A path that a command names.
struct Named {
    place: Place,
    may_be_read: bool,
}

pub fn of(toolbox: &Toolbox, script: &str, line: &Line, directory: &Place) -> Needs {
    let mut budget = MAX_ENTRIES;
    let mut named = Vec::new();
    for command in local_commands(line) {
        add_places(command, &mut budget, &mut named);
    }
    let is_unsure = line.opaque || budget == 0 || named.len() == MAX_PLACES;

    let mut secrets = Vec::new();
    let mut others = Vec::new();
    for Named { place, may_be_read } in &named {
        if *may_be_read && place.is_secret() {
            secrets.push(place);
        } else if *may_be_read && place.real.is_file() {
            others.push(place);
        }
    }
    let mut all = Vec::new();
    all.extend(toolbox.external(named.iter().map(|named| &named.place).chain([directory])));
    all.extend(toolbox.need("read", secrets));
    all.push(to_run(script, line, is_unsure));
    Needs { all, reads: toolbox.need("read", others), is_unsure }
}

fn local_commands(line: &Line) -> impl Iterator<Item = &Command> {
    line.commands.iter().filter(|command| !command.remote)
}

pub fn redirects_to_a_file(line: &Line) -> bool {
    local_commands(line).any(|command| command.redirects.iter().any(Redirect::writes))
}

/// The permission `bash` for each of the commands.
pub fn to_run(script: &str, line: &Line, force_ask: bool) -> Need {
    let mut spellings = Vec::new();
    let mut prefixes = Vec::new();
    for command in local_commands(line) {
        // Where `cd` leads is judged as a path.
        if command.name() != "cd" || !command.redirects.is_empty() {
            spellings.extend(patterns(command));
            prefixes.extend(always(command));
        }
    }
    if spellings.is_empty() || force_ask {
        spellings.insert(0, script.trim().to_owned());
    }
    let always = if force_ask { Vec::new() } else { distinct(prefixes) };
    let metadata = json!({ "command": script });
    Need { always, metadata, force_ask, ..Need::new("bash", distinct(spellings)) }
}

/// A word as a rule would spell it: needless quotes do not hide it from a rule.
fn spelling(word: &Word) -> &str {
    let is_plain = |character: char| character.is_alphanumeric() || "-_./=:+@,".contains(character);
    let expands = word.source.contains(['$', '~', '`']) || word.found.is_some();
    if !expands && !word.text.is_empty() && word.text.chars().all(is_plain) {
        &word.text
    } else {
        &word.source
    }
}

/// The ways to write the start of a command: as it is, without assignments, and without the system's folder.
fn starts(command: &Command) -> Vec<String> {
    let Some(program) = command.words.first() else { return vec![command.assignments.join(" ")] };
    let mut as_written = command.assignments.clone();
    as_written.push(spelling(program).to_owned());
    let plain = if command.is_system_program() { command.name() } else { spelling(program) };
    distinct([as_written.join(" "), plain.to_owned()])
}

/// Options before a subcommand do not hide it from a rule: `git -C sub push` is also `git push`.
fn patterns(command: &Command) -> Vec<String> {
    let mut rest: Vec<String> = command.args().iter().map(|word| spelling(word).to_owned()).collect();
    for redirect in &command.redirects {
        if !redirect.operator.is_empty() {
            rest.push(format!("{} {}", redirect.operator, spelling(&redirect.target)));
        }
    }
    let pattern = |start: &str, from: usize| format!("{start} {}", rest[from..].join(" ")).trim().to_owned();
    let starts = starts(command);
    let mut patterns: Vec<String> = starts.iter().map(|start| pattern(start, 0)).collect();
    let subcommand = subcommand_at(command.name(), &command.arg_texts());
    if (1..command.args().len()).contains(&subcommand)
        && let Some(plainest) = starts.last()
    {
        patterns.push(pattern(plainest, subcommand));
    }
    patterns.retain(|pattern| !pattern.is_empty());
    patterns
}

/// The prefixes that cover this command and others like it.
fn always(command: &Command) -> Vec<String> {
    let args: Vec<&str> = command.args().iter().map(spelling).collect();
    let is_verb =
        |arg: &str| arg.starts_with(|first: char| first.is_ascii_alphabetic()) && !arg.contains('/');
    let name = command.name().trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let is_interpreter = listed(INTERPRETERS, name);
    let depth = match args[..] {
        _ if command.words.is_empty() => None,
        // `python *` would grant any code at all.
        ["-m" | "-jar", _, ..] if is_interpreter => Some(2),
        [script, ..] if is_interpreter && !script.starts_with('-') => Some(1),
        _ if is_interpreter => None,
        _ if !listed(WITH_SUBCOMMANDS, command.name()) => Some(0),
        [group, verb, ..] if listed(WITH_GROUPS, group) && is_verb(verb) => Some(2),
        [verb, ..] if is_verb(verb) => Some(1),
        // `git *` would grant far more than was asked.
        _ => None,
    };
    let prefix =
        |start: &String, depth| format!("{} *", [&[start.as_str()], &args[..depth]].concat().join(" "));
    match depth {
        Some(depth) => starts(command).iter().map(|start| prefix(start, depth)).collect(),
        None => patterns(command),
    }
}

/// Adds the paths that a command names.
fn add_places(command: &Command, budget: &mut usize, named: &mut Vec<Named>) {
    let creates = listed(CREATORS, command.name());
    let mut add = |word: &Word, is_read: bool, is_created: bool| {
        let is_uncertain = word.dynamic || command.directories.is_empty();
        for path in paths_of(word, command, budget) {
            if named.len() < MAX_PLACES && (is_created || could_exist(&path)) {
                let may_be_read = is_read && may_be_file(&path, is_uncertain, creates);
                named.push(Named { place: Place::of(&path), may_be_read });
            }
        }
    };
    for word in operands(command) {
        add(&word, true, creates);
    }
    for redirect in &command.redirects {
        add(&redirect.target, !redirect.writes() || redirect.operator.contains('<'), redirect.writes());
    }
    if command.name() == "cd"
        && command.args().is_empty()
        && let Some(home) = std::env::home_dir()
    {
        add(&Word::literal(&home.to_string_lossy()), false, true);
    }
}

fn paths_of(word: &Word, command: &Command, budget: &mut usize) -> Vec<PathBuf> {
    if is_harmless_device(&word.text) {
        return Vec::new();
    }
    if let Some(paths) = word.paths(&command.directories, budget) {
        return paths;
    }
    // If the folder is unknown or the wildcard too wide, the word's own text still tells something.
    let plain = Word { wild: false, ..word.clone() };
    match plain.paths(&command.directories, &mut 0) {
        Some(paths) => paths,
        None if is_secret(word.text.as_ref()) => vec![Path::new("/").join(&word.text)],
        None => Vec::new(),
    }
}

/// Tells a file from code such as `process.env.PORT`. A `.env` file may be made earlier in the line.
fn may_be_file(path: &Path, is_uncertain: bool, is_created: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.exists() || (name.starts_with(".env") && !is_created) || (is_uncertain && !name.contains('('))
}

/// Tells a path from other text that starts with a slash, such as `/api/users`.
fn could_exist(path: &Path) -> bool {
    let top: PathBuf = path.components().take(2).collect();
    path.as_os_str().len() < 4096
        && (top.exists() || path.components().any(|part| part == Component::ParentDir))
}

/// The arguments that may be paths, including the values of `--option=PATH` and `of=PATH`.
fn operands(command: &Command) -> Vec<Word> {
    let name = command.name();
    let args = command.words.get(1..command.own).unwrap_or_default();
    if listed(TEXT_ONLY, name) {
        return Vec::new();
    }
    let gives_pattern = |Word { text, .. }: &Word| {
        let with_value =
            text.split_once('=').is_some_and(|(option, _)| listed("--regexp --expression --file", option));
        has_flag(text, "f") || listed("--file --files", text) || with_value
    };
    let mut pattern_pending = listed(PATTERN_FIRST, name) && !args.iter().any(gives_pattern);
    let mut operands = Vec::new();
    let mut previous = "";
    for word in args {
        let before = std::mem::replace(&mut previous, &word.text);
        let is_text = listed("-m --message -name -iname -path --exclude --grep", before)
            || (word.text == "/" && listed("-d -F -t", before))
            || (before == "-e" && listed("grep egrep fgrep rg sed", name) && !pattern_pending)
            || word.text.starts_with("--exclude");
        let is_option = word.text.starts_with('-');
        if is_text || word.found.is_some() || (!is_option && std::mem::take(&mut pattern_pending)) {
            continue;
        }
        let value = match word.text.split_once('=') {
            Some((key, value)) if !key.contains([' ', '/']) => value,
            _ if is_option => continue,
            _ => &word.text,
        };
        if !value.contains('\n') {
            // curl and others read the file named after an at sign.
            operands.push(Word { text: value.trim_start_matches('@').to_owned(), ..word.clone() });
        }
    }
    operands
}
