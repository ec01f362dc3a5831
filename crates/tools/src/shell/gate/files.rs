//! Which files a command would delete or overwrite.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::finding::{Finding, Stake};
use super::inquiry::Inquiry;
use super::unsaved::{Harm, stakes_in};
use crate::paths::{Place, find_program, is_secret};
use crate::shell::line::{Command, Feed};
use crate::shell::options::{has_flag, is_option, listed};
use crate::shell::word::Word;

/// The tests and actions of `find` that do more than choose files.
const FIND_ACTIONS: &str = "-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf -ls -printf";

pub fn check(inquiry: &Inquiry<'_>, command: &Command, earlier: &[Command]) -> Option<Finding> {
    let name = command.name();
    let args = command.arg_texts();
    let has = |letters: &str, long: &str| {
        args.iter().take_while(|arg| **arg != "--").any(|arg| has_flag(arg, letters) || is_option(arg, long))
    };
    let (harm, targets) = match name {
        "rm" if has("rR", "--recursive") => (Harm::DeleteTree, operands(command, "")),
        "rimraf" => (Harm::DeleteTree, operands(command, "")),
        "rm" | "unlink" => (Harm::DeleteFile, operands(command, "")),
        "shred" => (Harm::Overwrite, operands(command, "-n -s")),
        "truncate" => (Harm::Overwrite, operands(command, "-s -r --size")),
        "tee" if !has("a", "--append") && !is_written_out(command) => {
            (Harm::Overwrite, operands(command, ""))
        }
        "dd" => (Harm::Overwrite, output_of_dd(command)),
        "find" if args.contains(&"-delete") => {
            let tests = command.args().split(|word| word.text == "-delete").next()?;
            (Harm::DeleteFile, vec![Word { dynamic: true, search: Some(tests.into()), ..Word::default() }])
        }
        "rsync" if args.iter().any(|arg| arg.starts_with("--del")) && !has("n", "--dry-run") => {
            let destination = operands(command, "-e --exclude --include").pop()?;
            if destination.text.contains(':') {
                return Finding::unknown("rsync deletes", "files on another machine");
            }
            (Harm::DeleteTree, vec![destination])
        }
        "cp" | "mv" | "ln" | "install"
            if !has("nib", "--backup") && (name != "ln" || has("f", "--force")) =>
        {
            let replaced = replaced(inquiry, command);
            let stakes = stakes_in(inquiry, Harm::Overwrite, replaced);
            return Finding::of(format!("{name} overwrites"), stakes);
        }
        _ => return None,
    };
    let verb = if harm == Harm::Overwrite { "overwrites" } else { "deletes" };
    Finding::of(format!("{name} {verb}"), stakes(inquiry, harm, &targets, command, earlier))
}

pub fn check_redirections(inquiry: &Inquiry<'_>, command: &Command, earlier: &[Command]) -> Option<Finding> {
    if command.name() == "cat" && is_written_out(command) {
        return None;
    }
    let truncating = command.redirects.iter().filter(|redirect| redirect.truncates());
    let targets: Vec<Word> = truncating.map(|redirect| redirect.target.clone()).collect();
    Finding::of("a redirection overwrites", stakes(inquiry, Harm::Overwrite, &targets, command, earlier))
}

/// Whether the line itself spells out the new content, which makes it an edit like those of the file tools.
fn is_written_out(command: &Command) -> bool {
    matches!(&command.input, Some(Feed::Text(text)) if !text.trim().is_empty())
}

/// The arguments that are not options. The options in `valued` take the next word.
fn operands(command: &Command, valued: &str) -> Vec<Word> {
    let mut operands = Vec::new();
    let mut words = command.args().iter();
    while let Some(word) = words.next() {
        if word.text == "--" {
            operands.extend(words.by_ref().cloned());
        } else if listed(valued, &word.text) {
            words.next();
        } else if !word.text.starts_with('-') && (word.dynamic || !word.text.is_empty()) {
            operands.push(word.clone());
        }
    }
    operands
}

fn output_of_dd(command: &Command) -> Vec<Word> {
    let mut outputs = Vec::new();
    for word in command.args() {
        if let Some(file) = word.text.strip_prefix("of=") {
            outputs.push(Word { text: file.to_owned(), ..word.clone() });
        }
    }
    outputs
}

/// Each path that a command like `mv` takes, with the path that it ends up at.
fn transfers(inquiry: &Inquiry<'_>, command: &Command) -> Vec<(PathBuf, PathBuf)> {
    let mut transfers = Vec::new();
    let mut sources = operands(command, "-m -o -g -S");
    if command.remote || sources.is_empty() {
        return transfers;
    }
    let destination = sources.remove(if command.arg_texts().contains(&"-t") { 0 } else { sources.len() - 1 });
    for directory in command.directories.chunks(1) {
        let Some(destination) = inquiry.paths(&destination, directory).and_then(|mut paths| paths.pop())
        else {
            continue;
        };
        for source in sources.iter().filter_map(|source| inquiry.paths(source, directory)).flatten() {
            let target = match source.file_name() {
                Some(name) if destination.is_dir() => destination.join(name),
                _ => destination.clone(),
            };
            transfers.push((Place::of(&source).named, Place::of(&target).named));
        }
    }
    transfers
}

/// The files that a command like `mv` replaces with other content. A source that is not there yet is made by
/// the line, as in `sort a > b && mv b a`, which is an edit.
fn replaced(inquiry: &Inquiry<'_>, command: &Command) -> Vec<PathBuf> {
    let mut replaced = Vec::new();
    for (source, target) in transfers(inquiry, command) {
        if source.exists() && (is_secret(&target) || !inquiry.toolbox.activity.wrote(&source)) {
            replaced.push(target);
        }
    }
    replaced
}

fn stakes(
    inquiry: &Inquiry<'_>,
    harm: Harm,
    targets: &[Word],
    command: &Command,
    earlier: &[Command],
) -> Vec<Stake> {
    let mut stakes = Vec::new();
    let mut paths = Vec::new();
    for target in targets {
        let named = match &target.search {
            _ if command.remote => None,
            Some(tests) => found_by(inquiry, tests, &command.directories),
            None => inquiry.paths(target, &command.directories),
        };
        match named {
            Some(named) => paths.extend(named),
            None => stakes.extend(unknown_target(inquiry, harm, target, command)),
        }
    }
    let mut paths: Vec<PathBuf> = paths.iter().map(|path| reached(path, harm)).collect();
    if harm != Harm::Overwrite && !paths.is_empty() {
        add_moved(inquiry, &mut paths, earlier);
    }
    // A move is no loss, and leaves nothing behind to lose.
    for command in earlier.iter().filter(|command| command.name() == "mv" && harm == Harm::Overwrite) {
        for (source, _) in transfers(inquiry, command) {
            paths.retain(|path| *path != source);
        }
    }
    stakes.extend(stakes_in(inquiry, harm, paths));
    stakes
}

/// What a target that is only known when the line runs may stand for.
fn unknown_target(inquiry: &Inquiry<'_>, harm: Harm, target: &Word, command: &Command) -> Vec<Stake> {
    let name =
        if target.source.is_empty() || target.text == "{}" { "what it is handed" } else { &target.source };
    let mut stakes = vec![Stake::Unknown(format!("{name}, which cannot be checked beforehand"))];
    if harm == Harm::DeleteTree
        || (command.name() == "find" && (command.remote || command.directories.is_empty()))
    {
        return stakes;
    }
    // Scripts write and remove single files all the time. Only a deletion beside unsaved work is worth a look.
    let nearby = if harm == Harm::DeleteFile { command.directories.clone() } else { Vec::new() };
    let mut unsaved = stakes_in(inquiry, Harm::DeleteTree, nearby);
    unsaved.retain(|stake| match stake {
        Stake::Untracked(path) | Stake::Changed(path) => !inquiry.toolbox.activity.wrote(path),
        _ => false,
    });
    if unsaved.is_empty() {
        return unsaved;
    }
    stakes.extend(unsaved);
    stakes
}

/// Runs the search itself, without its actions.
fn found_by(inquiry: &Inquiry<'_>, tests: &[Word], directories: &[PathBuf]) -> Option<Vec<PathBuf>> {
    if directories.is_empty() || tests.iter().any(|word| word.dynamic || listed(FIND_ACTIONS, &word.text)) {
        return None;
    }
    let first_test =
        tests.iter().position(|word| word.text.starts_with(['-', '(', '!'])).unwrap_or(tests.len());
    let (starts, tests) = tests.split_at(first_test);
    let mut found = Vec::new();
    for directory in directories.iter().filter(|directory| directory.is_dir()) {
        let mut folders = Vec::new();
        for start in starts {
            folders.extend(inquiry.paths(start, std::slice::from_ref(directory))?);
        }
        folders.retain(|folder| folder.exists());
        if folders.is_empty() && !starts.is_empty() {
            continue;
        }
        let mut find = std::process::Command::new(find_program("find", &[])?);
        // Tests such as `-path` see a folder as it was written.
        for start in starts.iter().filter(|start| !start.wild && directory.join(&start.text).exists()) {
            find.arg(&start.text);
            folders.retain(|folder| *folder != directory.join(&start.text));
        }
        find.args(folders).current_dir(directory);
        find.args(tests.iter().map(|word| &word.text).filter(|text| !listed("-print -print0", text)));
        find.arg("-print0");
        for name in inquiry.ask(find)?.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            found.push(directory.join(OsStr::from_bytes(name)));
        }
    }
    Some(found)
}

/// What is harmed through `path`. A deletion follows a symlink only through a final slash.
fn reached(path: &Path, harm: Harm) -> PathBuf {
    let text = path.to_string_lossy();
    let Place { real, named } = Place::of(path);
    if harm == Harm::Overwrite || text.ends_with('/') || text.ends_with("/.") { real } else { named }
}

/// Adds the paths that earlier commands move to where they are then deleted.
fn add_moved(inquiry: &Inquiry<'_>, paths: &mut Vec<PathBuf>, earlier: &[Command]) {
    for command in earlier.iter().rev().filter(|command| command.name() == "mv") {
        for (source, target) in transfers(inquiry, command) {
            if paths.iter().any(|path| target.starts_with(path)) {
                paths.push(source);
            }
        }
    }
}
