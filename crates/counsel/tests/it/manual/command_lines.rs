//! The commands and flags that the pages name are those of the real command line.

use std::collections::BTreeSet;

use counsel_testkit::*;
use regex::Regex;

use super::assert_none;
use super::page::{self, Page};

/// The arguments of each `counsel` that starts a command, up to the shell's next operator or comment.
fn invocations(script: &str) -> Vec<String> {
    let start = r#"(?:^|[|(]|&&) *(?:\w+=\S* +)*counsel"#;
    let arguments = r#"((?: (?:[^|&;<>#)"'\\\n]|\\\n|"[^"]*"|'[^']*')*)?)(?:$|[|&;<>#)])"#;
    let pattern = Regex::new(&format!("(?m){start}{arguments}")).expect("a valid pattern");
    pattern.captures_iter(script).map(|found| found[1].trim().to_owned()).collect()
}

/// The words before the first flag, placeholder or value.
fn subcommands(arguments: &str) -> Vec<&str> {
    arguments.split(' ').take_while(|word| !word.is_empty() && word.chars().all(char::is_lowercase)).collect()
}

/// Whether the first word is a command. The parser takes any other word for the folder to work in.
fn starts_well(app: &App, arguments: &str) -> bool {
    subcommands(arguments).first().is_none_or(|first| app.counsel(["help", first]).status == 0)
}

/// Parses the whole line and runs nothing: counsel opens its log between the two, and this log cannot be opened.
fn is_accepted(app: &App, arguments: &str) -> bool {
    let line = format!("\"$0\" --log-level ERROR {arguments}");
    let parse = app.program("sh", ["-c", &line, env!("CARGO_BIN_EXE_counsel")]);
    let output = parse.env("XDG_STATE_HOME", app.path("calc.py")).output();
    (output.status == 0 || output.stderr.contains("counsel.log")) && starts_well(app, arguments)
}

fn flags(text: &str) -> BTreeSet<String> {
    Regex::new(r"--[a-z][a-z-]*")
        .expect("a valid pattern")
        .find_iter(text)
        .map(|flag| flag.as_str().to_owned())
        .collect()
}

#[test]
fn a_stale_command_line_is_found() {
    let script = "counsel\ngit diff | counsel run -f a \\\n  \"b; c\" > out # counsel no\nX=1 counsel doctor &\ncounsel-x";
    assert_eq!(invocations(script), ["", "run -f a \\\n  \"b; c\"", "doctor"]);

    let app = app!();
    for stale in ["run --chekc x", "run --rounds many", "advisor install", "advisor stat", "docter"] {
        assert!(!is_accepted(&app, stale), "{stale}");
    }
}

#[test]
fn every_command_line_in_a_shell_block_is_accepted() {
    let app = app!();
    let mut faults = Vec::new();
    for block in page::blocks_in(&["sh", "console"]) {
        let refused = invocations(&block.commands()).into_iter().filter(|line| !is_accepted(&app, line));
        faults.extend(refused.map(|line| format!("{}: `counsel {line}` is refused", block.place)));
    }
    assert_none(faults);
    assert!(app.requests().is_empty() && !app.data().exists());
}

/// Prose leaves arguments out or has placeholders for them, so only the names are checked.
#[test]
fn every_command_and_flag_in_the_prose_exists() {
    let app = app!();
    let spans: BTreeSet<_> = page::all().into_iter().flat_map(|page| page.spans).collect();
    let mut faults = Vec::new();
    for arguments in spans.iter().filter_map(|span| span.strip_prefix("counsel ")) {
        let help = app.counsel([subcommands(arguments), vec!["--help"]].concat());
        let has_flags = flags(arguments).is_subset(&flags(&help.stdout));
        if help.status != 0 || !has_flags || !starts_well(&app, arguments) {
            faults.push(format!("there is no `counsel {arguments}`"));
        }
    }
    assert_none(faults);
}

#[test]
fn the_reference_has_every_command_and_every_flag_of_run() {
    let app = app!();
    let reference = Page::read("docs/cli.md");
    let help = app.counsel(["--help"]).ok().stdout;
    let commands = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let names = commands.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let is_listed = |name: &&str| reference.spans.iter().any(|span| span.split(' ').next() == Some(name));
    let mut missing: Vec<_> =
        names.filter(|name| !["", "help"].contains(name) && !is_listed(name)).map(str::to_owned).collect();

    let of_run = flags(&app.counsel(["run", "--help"]).ok().stdout);
    missing.extend(of_run.difference(&flags(&reference.source)).cloned());
    assert_none(missing);
}
