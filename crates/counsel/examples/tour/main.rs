//! Watch counsel work, with no API key: `cargo run --example tour [SCENARIO]`.
//!
//! The binary, its tools and its store are real, in a temporary home and project. Only the models are scripted.

mod evaluation;
mod practice;
mod scenarios;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use counsel_testkit::{App, Invocation, Signal, says, wait_until};
use rustix::process::{Pid, kill_process};

use scenarios::{Run, SCENARIOS, Scenario};

const ALL: &str = "all";
const PRACTICE: &str = "practice";
/// What the menu lists after the scenarios.
const OTHERS: [(&str, &str); 3] = [
    (evaluation::NAME, evaluation::ABOUT),
    (ALL, "Each of these in turn"),
    (PRACTICE, "A shell in which you follow the manual's first ten minutes yourself"),
];
/// How long a stalled consultation is shown before the tour interrupts it.
const STALL_SHOWN: Duration = Duration::from_secs(2);

/// Watch counsel work in a temporary project, with a scripted model
#[derive(Parser)]
#[command(name = "tour", after_help = menu())]
struct Options {
    #[arg(default_value = SCENARIOS[0].name, hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(SCENARIOS.iter().map(|it| it.name).chain(OTHERS.map(|(name, _)| name))))]
    scenario: String,
    /// Open the terminal interface in place of `counsel run`
    #[arg(short, long)]
    interface: bool,
}

fn menu() -> String {
    let rows = SCENARIOS.iter().map(|it| (it.name, it.about)).chain(OTHERS);
    rows.fold("Scenarios:".to_owned(), |menu, (name, about)| format!("{menu}\n  {name:<10} {about}"))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let binary = build()?;
    println!(
        "The models are scripted: no key is used, nothing leaves this machine, and no cost shown is real."
    );
    println!("Everything else is the real counsel, in a temporary project.");
    for scenario in SCENARIOS.iter().filter(|it| [it.name, ALL].contains(&options.scenario.as_str())) {
        let app = App::new(&binary);
        play(&app, scenario, options.interface)?;
    }
    if [evaluation::NAME, ALL].contains(&options.scenario.as_str()) {
        evaluate(&App::new(&binary), &binary.with_file_name("tour-report.html"))?;
    }
    if options.scenario == PRACTICE {
        practise(&App::new(&binary), &binary)?;
    }
    println!(
        "\nThe temporary project and its sessions are gone. To see another:\n  cargo run --example tour -- SCENARIO [--interface]\n\n{}",
        menu()
    );
    Ok(())
}

/// Cargo builds an example without its package's binary, so the tour asks for it.
fn build() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    // With the example named too, the dependencies keep the features that they were just built with.
    cargo.args([
        "build",
        "--bin",
        "counsel",
        "--example",
        "tour",
        "--message-format",
        "json-render-diagnostics",
    ]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Build scripts that watch these variables would otherwise run again.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    let built = cargo.stderr(Stdio::inherit()).output().context("cargo did not start")?;
    ensure!(built.status.success(), "counsel did not build");
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    let mut binaries = messages.flatten().filter(|message| message["target"]["name"] == "counsel");
    binaries.find_map(|message| Some(message["executable"].as_str()?.into())).context("cargo named no binary")
}

fn play(app: &App, scenario: &Scenario, interface: bool) -> Result<()> {
    let runs = scenario.stage(app);
    println!("\n== {}: {}", scenario.name, scenario.about);
    for file in ["opencode.jsonc", "counsel.jsonc"].into_iter().filter(|file| app.exists(file)) {
        println!("\n$ cat {file}\n{}", app.read(file).trim());
    }
    if interface {
        return open_interface(app, &runs);
    }
    for (index, run) in runs.iter().enumerate() {
        let flags: &[&str] = if index == 0 { &["run"] } else { &["run", "--continue"] };
        let status = show(app, &[flags, &[run.prompt]].concat(), run.status == scenarios::INTERRUPTED)?;
        ensure!(status == Some(run.status), "counsel should have ended with status {}", run.status);
        if run.status != 0 {
            println!("(exit status {})", run.status);
        }
    }
    let requests = app.requests();
    let resuming = requests.iter().filter(|request| !request.pending_calls().is_empty()).count();
    if resuming > 0 {
        println!("({resuming} of the {} requests resumed a paused consultation)", requests.len());
    }
    show(app, &["advisor", "log"], false).map(drop)
}

fn evaluate(app: &App, page: &Path) -> Result<()> {
    println!("\n== {}: {}", evaluation::NAME, evaluation::ABOUT);
    for arguments in evaluation::stage(app, page) {
        ensure!(show(app, &arguments, false)? == Some(0), "counsel should have ended with status 0");
    }
    Ok(())
}

fn practise(app: &App, binary: &Path) -> Result<()> {
    practice::stage(app);
    println!(
        "\nFollow docs/first-ten-minutes.md from step 2 in this shell, and type any word as the key. `exit` ends it."
    );
    let shell = app.program("bash", ["--norc", "-i"]).env("PATH", practice::path_with(binary));
    let mut shell = on_this_display(shell.env("PS1", "(practice) \\w $ ").dir(&app.home));
    // Its status is that of the user's last command.
    shell.stdin(Stdio::inherit()).status().context("bash did not start").map(drop)
}

/// Echoes a command line and runs it on the tour's own terminal.
fn show(app: &App, arguments: &[&str], interrupt: bool) -> Result<Option<i32>> {
    let quoted =
        arguments.iter().map(|word| if word.contains(' ') { format!("\"{word}\"") } else { (*word).into() });
    println!("\n$ counsel {}", quoted.collect::<Vec<_>>().join(" "));
    let mut child = command(app, arguments).spawn().context("counsel did not start")?;
    if interrupt {
        wait_until("the consultation stalls", || app.stalls() > 0);
        std::thread::sleep(STALL_SHOWN);
        println!("\n(the tour presses Ctrl+C)");
        kill_process(Pid::from_child(&child), Signal::INT)?;
    }
    Ok(child.wait()?.code())
}

fn open_interface(app: &App, runs: &[Run]) -> Result<()> {
    app.respond(|_| says("The script ends here. With an API key, a real model would answer that."));
    println!(
        "\nThe interface opens with the first prompt sent. Whatever you answer, the script stays the same."
    );
    let prompt = runs.first().context("the scenario has no prompt")?.prompt;
    let status = command(app, &["--prompt", prompt]).stdin(Stdio::inherit()).status();
    app.clear_scripts();
    ensure!(status.context("counsel did not start")?.success(), "the interface ended with an error");
    Ok(())
}

fn command(app: &App, arguments: &[&str]) -> Command {
    on_this_display(app.command(arguments))
}

fn on_this_display(invocation: Invocation) -> Command {
    let mut command = invocation.into_command();
    let display = ["TERM", "COLORTERM", "NO_COLOR"].into_iter();
    command.envs(display.filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}
