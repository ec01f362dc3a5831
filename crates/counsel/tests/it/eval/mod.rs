//! `counsel eval`, on a library of shell functions whose commits each add one.

mod bad_input;
mod grading;
mod guided;
mod harbor;
mod history;
mod launchers;
mod mining;
mod money;
mod page;
mod peeking;
mod setups;
mod trajectory;

use std::path::{Path, PathBuf};

use counsel_testkit::*;

const TEST: &str = "for test in {tests}; do sh $test || exit 1; done";
/// Each with what it prints for 3.
const FUNCTIONS: [(&str, &str, i32); 3] =
    [("double", "$1 * 2", 6), ("square", "$1 * $1", 9), ("negate", "-$1", -3)];
/// What [`SMALL`] costs for one command and its last message.
const SMALL_TRIAL: f64 = 0.00024;

fn source(name: &str) -> String {
    let (_, formula, _) = FUNCTIONS.iter().find(|function| function.0 == name).expect("a known function");
    format!("{name}() {{ echo $(({formula})); }}")
}

/// Commits the whole project, and returns the commit's id.
fn commit(app: &App, message: &str) -> String {
    let git = |arguments: &[&str]| app.program("git", arguments).output().ok().stdout;
    git(&["add", "--all"]);
    git(&["commit", "--quiet", "--message", message]);
    git(&["rev-parse", "HEAD"]).trim().to_owned()
}

fn append(app: &App, file: &str, line: &str) {
    app.write(file, format!("{}{line}\n", app.read(file)));
}

/// A project whose last `tasks` commits are tasks.
fn library(tasks: usize) -> App {
    let app = app!();
    app.write("lib.sh", "same() { echo $1; }\n");
    app.write("tests/same.sh", ". ./lib.sh\n[ $(same 3) = 3 ]\n");
    app.sh("git add . && git commit -q --amend -m 'Start the library'");
    for (name, _, result) in &FUNCTIONS[..tasks] {
        append(&app, "lib.sh", &source(name));
        app.write(
            format!("tests/{name}.sh"),
            format!(". ./lib.sh\n[ \"$({name} 3)\" = {result} ] # {name}_unseen\n"),
        );
        commit(&app, &format!("Add {name}"));
    }
    app
}

fn mined(tasks: usize) -> App {
    let app = library(tasks);
    eval(&app, &["mine", "--test", TEST]).output().ok();
    app
}

fn mine(app: &App, command: &str, more: &[&str]) -> Output {
    eval(app, &[&["mine", "--format", "json", "--test", command], more].concat()).output()
}

/// The reason for each commit, by its id.
fn reasons(output: &Output) -> impl Fn(&str) -> String + use<> {
    let rows = output.json();
    move |commit| {
        let row = rows.as_array().into_iter().flatten().find(|row| row["commit"] == commit);
        let row = row.expect("every commit has a row");
        format!("{}: {}", row["status"], row["reason"]).replace('"', "")
    }
}

fn data(app: &App) -> PathBuf {
    app.home.join("evaluation")
}

fn task_folders(app: &App) -> Vec<PathBuf> {
    std::fs::read_dir(data(app).join("tasks"))
        .expect("the tasks")
        .map(|entry| entry.expect("a task").path())
        .collect()
}

fn eval(app: &App, arguments: &[&str]) -> Invocation {
    app.command([&["eval", "--data", data(app).to_str().expect("a plain path")], arguments].concat())
}

/// One trial at a time, with [`SMALL`] and [`LARGE`]. A flag in `more` replaces the usual one.
fn trials(app: &App, setups: &str, more: &[&str]) -> Invocation {
    let mut arguments = [&["run", "--setups", setups], more].concat();
    for usual in [["-m", SMALL], ["--advisor", LARGE], ["--max-cost", "5"], ["-j", "1"]] {
        if !more.contains(&usual[0]) {
            arguments.extend(usual);
        }
    }
    eval(app, &arguments)
}

fn report(app: &App) -> Value {
    eval(app, &["report", "--format", "json"]).output().ok().json()
}

/// Each set-up as `NAME SOLVED/TRIALS`.
fn scores(report: &Value) -> Vec<String> {
    let score =
        |it: &Value| format!("{} {}/{}", it["name"].as_str().expect("a name"), it["solved"], it["trials"]);
    report["setups"].as_array().expect("a list").iter().map(score).collect()
}

/// The function that a request's task asks for.
fn wanted(request: &Request) -> &'static str {
    let history = request.history();
    FUNCTIONS
        .iter()
        .map(|function| function.0)
        .find(|name| history.contains(&format!("Add {name}")))
        .expect("a known task")
}

fn solution(request: &Request) -> Reply {
    bash(format!("echo '{}' >>lib.sh", source(wanted(request))))
}

/// The model makes `first` as its only move, and then stops.
fn once(request: &Request, first: Reply) -> Reply {
    if request.results().is_empty() { first } else { says("Done.") }
}

fn solves(request: &Request) -> Reply {
    once(request, solution(request))
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().expect("the repository")
}

/// A program of the Python environment that `.ci/run` makes.
pub fn python_tool(name: &str) -> PathBuf {
    repository().join("target/python/bin").join(name)
}

/// Runs a program that may be slower than the harness waits for, and returns what it printed. It must succeed.
#[track_caller]
pub fn patiently(program: Invocation) -> String {
    let output = program.into_command().output().expect("the program starts");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}
