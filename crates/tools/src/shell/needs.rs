//! The permissions that a line needs.

use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::line::{Command, Line};
use super::options::{has_flag, listed, subcommand_at};
use super::word::{MAX_ENTRIES, Word, is_harmless_device};
use crate::paths::{Place, distinct};
use crate::{Need, Toolbox};

/// Bounds the time spent on looking paths up.
const MAX_PLACES: usize = 20_000;

/// Programs whose first argument says what they do.
const WITH_SUBCOMMANDS: &str = "apt apt-get aws brew bun bundle cargo composer conda counsel deno docker dotnet gcloud \
    gem gh git go gradle helm kubectl make mix mvn npm npx pip pip3 pnpm podman poetry rustup systemctl terraform uv yarn";
/// Subcommands that have their own.
const WITH_GROUPS: &str = "run exec compose container image stash remote config pr issue repo pip";
/// Programs whose arguments are text, never files.
const TEXT_ONLY: &str = "echo printf tr basename dirname export unset which type command seq sleep exit";
/// Programs whose first operand is a pattern or a script, unless an option gives that.
const PATTERN_FIRST: &str = "grep egrep fgrep rg sed awk gawk jq yq";
/// Programs that create what they are given, so that a path counts even if none of it exists.
const CREATORS: &str = "mkdir touch cp mv ln tee install rsync dd";

/// The line's needs, and apart from them the reading of its ordinary files, which only some rules concern.
pub fn of(
    toolbox: &Toolbox,
    script: &str,
    line: &Line,
    directory: &Place,
) -> (Vec<Option<Need>>, Option<Need>) {
    let local = || line.commands.iter().filter(|command| !command.remote);
    let mut budget = MAX_ENTRIES;
    let places: Vec<(Place, bool)> =
        local().flat_map(|command| places(command, &mut budget)).take(MAX_PLACES).collect();
    let force_ask = line.opaque || budget == 0 || places.len() == MAX_PLACES;
    // Where `cd` leads is judged as a path.
    let judged = || local().filter(|command| command.name() != "cd" || !command.redirects.is_empty());
    let mut patterns = distinct(judged().flat_map(patterns).filter(|pattern| !pattern.is_empty()));
    if patterns.is_empty() || force_ask {
        patterns = distinct([script.trim().to_owned()].into_iter().chain(patterns));
    }
    let always = if force_ask { Vec::new() } else { distinct(judged().flat_map(always)) };
    let metadata = json!({ "command": script });
    let read = places.iter().filter(|(_, is_read)| *is_read).map(|(place, _)| place);
    let (secrets, others): (Vec<_>, Vec<_>) = read.partition(|place| place.is_secret());
    let needs = vec![
        toolbox.external(places.iter().map(|(place, _)| place).chain([directory])),
        toolbox.need("read", secrets),
        Some(Need { always, metadata, force_ask, ..Need::new("bash", patterns) }),
    ];
    (needs, toolbox.need("read", others.into_iter().filter(|place| place.real.is_file())))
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
    let mut starts =
        vec![[command.assignments.as_slice(), &[spelling(program).to_owned()]].concat().join(" ")];
    starts.push(if command.is_system_program() { command.name() } else { spelling(program) }.to_owned());
    distinct(starts)
}

/// Options before a subcommand do not hide it from a rule: `git -C sub push` is also `git push`.
fn patterns(command: &Command) -> Vec<String> {
    let redirects = command.redirects.iter().filter(|redirect| !redirect.operator.is_empty());
    let redirects = redirects.map(|redirect| format!("{} {}", redirect.operator, spelling(&redirect.target)));
    let rest: Vec<_> = command.args().iter().map(|word| spelling(word).to_owned()).chain(redirects).collect();
    let pattern =
        |start: &String, from: usize| format!("{start} {}", rest[from..].join(" ")).trim().to_owned();
    let (starts, subcommand) = (starts(command), subcommand_at(command.name(), &command.arg_texts()));
    let plainest = starts.last().filter(|_| (1..command.args().len()).contains(&subcommand));
    starts
        .iter()
        .map(|start| pattern(start, 0))
        .chain(plainest.map(|start| pattern(start, subcommand)))
        .collect()
}

/// The prefixes that cover this command and others like it.
fn always(command: &Command) -> Vec<String> {
    let args: Vec<&str> = command.args().iter().map(spelling).collect();
    let is_verb =
        |arg: &str| arg.starts_with(|first: char| first.is_ascii_alphabetic()) && !arg.contains('/');
    let depth = match args[..] {
        _ if command.words.is_empty() => None,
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
        None => patterns(command).into_iter().filter(|pattern| !pattern.is_empty()).collect(),
    }
}

/// The paths that a command names, each with whether it may be read.
fn places(command: &Command, budget: &mut usize) -> Vec<(Place, bool)> {
    let creates = listed(CREATORS, command.name());
    let operands = operands(command).into_iter().map(|word| (word, true, creates));
    let targets = command.redirects.iter().map(|redirect| {
        (redirect.target.clone(), !redirect.writes() || redirect.operator.contains('<'), redirect.writes())
    });
    let mut places = Vec::new();
    for (word, is_read, is_created) in
        operands.chain(targets).filter(|(word, ..)| !is_harmless_device(&word.text))
    {
        // If the folder is unknown or the wildcard too wide, the word's own text still tells something.
        let plain = || Word { wild: false, ..word.clone() }.paths(&command.directories, &mut 0);
        let secret =
            || crate::paths::is_secret(word.text.as_ref()).then(|| vec![Path::new("/").join(&word.text)]);
        let paths =
            word.paths(&command.directories, budget).or_else(plain).or_else(secret).unwrap_or_default();
        let paths = paths.iter().filter(|path| is_created || could_exist(path));
        let is_uncertain = word.dynamic || command.directories.is_empty();
        let place = |path: &PathBuf| (Place::of(path), is_read && may_be_file(path, is_uncertain, creates));
        places.extend(paths.take(MAX_PLACES - places.len()).map(place));
    }
    if command.name() == "cd" && command.args().is_empty() {
        places.extend(std::env::home_dir().map(|home| (Place::of(&home), false)));
    }
    places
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
    let (name, args) = (command.name(), command.words.get(1..command.own).unwrap_or_default());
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
        let value =
            word.text.split_once('=').filter(|(key, _)| !key.contains([' ', '/'])).map(|(_, value)| value);
        let value = value.or(Some(word.text.as_str()).filter(|_| !is_option));
        // curl and others read the file named after an at sign.
        let value = value.map(|value| value.trim_start_matches('@')).filter(|value| !value.contains('\n'));
        operands.extend(value.map(|text| Word { text: text.to_owned(), ..word.clone() }));
    }
    operands
}
