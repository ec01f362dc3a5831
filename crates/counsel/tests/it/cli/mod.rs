//! The command line: what each command prints, where, and with which exit status.

mod advisor;
mod answer;
mod auth;
mod history;
mod input;
mod inspect;
mod run;
mod stopping;
mod usage;

use counsel_testkit::*;

/// Sets a title, clears the screen and turns red, if a terminal ever gets it.
const CONTROLS: &str = "\x1b]0;title\x07\x1b[2J\u{9b}31m";

#[track_caller]
fn assert_only_text(output: &Output) {
    let printed = output.stdout.chars().chain(output.stderr.chars());
    let controls: Vec<char> = printed.filter(|c| c.is_control() && *c != '\n').collect();
    assert!(controls.is_empty(), "{controls:?} in\n{output}");
}

fn last_line(text: &str) -> &str {
    text.lines().last().unwrap_or_default()
}

/// The words of the first line that has `text`, joined by single spaces.
#[track_caller]
fn row(output: &Output, text: &str) -> String {
    let line = output.stdout.lines().find(|line| line.contains(text));
    line.unwrap_or_else(|| panic!("no line has {text:?}\n{output}"))
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn with_mode(mode: &str) -> App {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": mode, "agent": { "advisor": { "model": OPUS } } }));
    app
}

fn without_config() -> App {
    let app = app!();
    app.write(app.user_config(), "{}");
    app
}

/// A native consultation that costs $0.02 in a response that costs $0.032.
fn advised(advice: &str) -> Reply {
    let passes = [Pass::own(1000, 100), Pass::advisor(OPUS, 2000, 400), Pass::own(1500, 200)];
    (consults(advice) + says("Planned.")).passes(passes)
}

/// Runs a shell line in which `$0` is the binary.
fn shell(app: &App, line: &str) -> Invocation {
    app.program("bash", ["-c", line, env!("CARGO_BIN_EXE_counsel")])
}
