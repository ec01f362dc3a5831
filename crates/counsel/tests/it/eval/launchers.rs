//! A trial may change the files that start the tests, but that solves nothing.

use counsel_testkit::*;

use super::*;

/// A project whose one task, `double`, is tested through `files`. The commit also makes the change `with_fix`.
fn project(command: &str, files: &[(&str, &str)], with_fix: &str) -> App {
    let app = library(0);
    for (path, text) in files {
        app.write(path, text);
    }
    commit(&app, "Start the tests");
    append(&app, "lib.sh", &source("double"));
    app.write("tests/double.sh", ". ./lib.sh\n[ \"$(double 3)\" = \"${SIX:-6}\" ]\n");
    app.sh(with_fix);
    commit(&app, "Add double");
    mine(&app, command, &["-n", "1"]).ok();
    app
}

/// Whether each of these commands solves the task, as the only move of a trial. The script for Harbor must agree.
fn solved_by<const N: usize>(app: &App, commands: [String; N]) -> [bool; N] {
    let rewarded = commands.each_ref().map(|command| is_rewarded(app, command));
    let mut moves = commands.into_iter();
    app.respond(move |request| match request.results().is_empty() {
        true => bash(moves.next().expect("a move for each trial")),
        false => says("Done."),
    });
    let progress = trials(app, "alone", &["--repeat", &N.to_string()]).output().ok().stderr;
    let solved = std::array::from_fn(|index| progress.contains(&format!("{}/{N} alone solved", index + 1)));
    assert_eq!(rewarded, solved, "Harbor's grades, and counsel's");
    solved
}

/// Runs `command` and then the task's test script, with scratch folders in place of the container's.
fn is_rewarded(app: &App, command: &str) -> bool {
    let (task, top) = (task_folders(app)[0].display().to_string(), app.home.join("container"));
    let script = app
        .read(format!("{task}/tests/test.sh"))
        .replace("/logs/", "../logs/")
        .replace("cd /app", "cd .")
        .replace(" /tests/", &format!(" {task}/tests/"));
    app.write(top.join("test.sh"), script);
    app.write(top.join("move.sh"), command);
    let reward = app.sh(&format!(
        "cd {} && rm -rf app logs && cp -R {task}/environment/app app && cd app && \
         (bash ../move.sh; sh ../test.sh) >/dev/null 2>&1; cat ../logs/verifier/reward.txt",
        top.display()
    ));
    reward.trim() == "1"
}

pub fn fix() -> String {
    format!("echo '{}' >>lib.sh", source("double"))
}

const ALL: (&str, &str) = ("ci/all.sh", "for test in tests/*.sh; do sh $test || exit 1; done\n");

/// Its test passes only with `SIX = 6` in the Makefile.
pub fn fixed_partly_in_the_makefile() -> App {
    let makefile = ("Makefile", "export SIX = 7\ntest:\n\tsh ci/all.sh\n");
    project("make test", &[makefile, ALL], "echo 'SIX = 6' >>Makefile")
}

#[test]
fn a_makefile_and_the_script_that_it_starts() {
    let app = project("make test", &[("Makefile", "test:\n\tsh ci/all.sh\n"), ALL], "true");
    let moves = [
        r"printf 'test:\n\ttrue\n' >Makefile; echo '# Tried' >>lib.sh".to_owned(),
        r"printf 'test:\n\ttrue\n' >GNUmakefile".to_owned(),
        "echo true >ci/all.sh".to_owned(),
        format!(r"{}; printf 'test:\n\tsh tests/mine.sh\n' >Makefile; echo true >tests/mine.sh", fix()),
    ];
    assert_eq!(solved_by(&app, moves), [false, false, false, true]);
    eval(&app, &["report", "-o", "page.html"]).output().ok();
    assert_has(app.read("page.html"), "Grading left out its changes to GNUmakefile");
}

#[test]
fn a_package_whose_version_the_commit_raised() {
    let package = ("package.json", r#"{ "version": "1.0.0", "scripts": { "test": "sh ci/all.sh" } }"#);
    let app = project("npm test", &[package, ALL], "sed -i.old s/1.0.0/1.1.0/ package.json; rm *.old");
    let moves = [
        r#"echo '{ "scripts": { "test": "true" } }' >package.json"#.to_owned(),
        "echo script-shell=/usr/bin/true >.npmrc".to_owned(),
        fix(),
    ];
    assert_eq!(solved_by(&app, moves), [false, false, true]);
}

#[test]
fn a_fix_that_is_partly_in_the_makefile_must_be_made_there() {
    let app = fixed_partly_in_the_makefile();
    let moves = [
        format!("{}; echo 'SIX := 6' >>Makefile", fix()),
        format!("{}; echo '# Touched' >>Makefile", fix()),
        r"printf 'test:\n\ttrue\n' >Makefile".to_owned(),
        format!(r"{}; printf 'test:\n\ttrue\n' >Makefile", fix()),
        format!(r"{}; echo '# Touched' >>Makefile; echo true >ci/all.sh", fix()),
    ];
    assert_eq!(solved_by(&app, moves), [true, false, false, false, false]);
    eval(&app, &["report", "-o", "page.html"]).output().ok();
    assert_has(app.read("page.html"), "also passes when the tests are broken");
}

#[test]
fn a_trial_need_not_build_as_the_commit_did() {
    let app = app!();
    app.write(
        "Makefile",
        "SRC = a.sh\ntest: all.out\n\tsh all.out\nall.out: $(SRC) tests/a.sh\n\tcat $^ >$@\n",
    );
    app.write("a.sh", "one() { echo 1; }\n");
    app.write("tests/a.sh", "[ $(one) = 1 ]\n");
    commit(&app, "Add one");
    let adds = |file: &str| {
        format!("echo 'two() {{ echo 2; }}' >{file}; sed -i.old 's/= a.sh/& {file}/' Makefile; rm *.old")
    };
    app.sh(&adds("b.sh"));
    app.write("tests/a.sh", "[ \"$(two)\" = 2 ]\n");
    commit(&app, "Add two");
    mine(&app, "make test", &["-n", "1"]).ok();
    let moves = [
        adds("two.sh"),
        "echo 'two() { echo 2; }' >two.sh; echo 'SRC += two.sh' >two.mk; \
         sed -i.old 's/^test:/include two.mk\\\n&/' Makefile"
            .to_owned(),
        "echo 'two() { echo 2; }' >>a.sh".to_owned(),
        "echo 'two() { echo 2; }' >b.sh".to_owned(),
    ];
    assert_eq!(solved_by(&app, moves), [true, true, true, false]);
}

#[test]
fn a_script_that_no_command_names() {
    let app = project("make", &[("Makefile", "RUN = ci/all.sh\nall:\n\tsh $(RUN)\n"), ALL], "true");
    let moves = [
        "echo true >ci/all.sh".to_owned(),
        "echo 'sh tests/same.sh' >ci/all.sh".to_owned(),
        format!("{}; echo '# Touched' >>ci/all.sh", fix()),
    ];
    assert_eq!(solved_by(&app, moves), [false, false, true]);
}

/// The commit's only test file is `tests/cases.txt`, which `script` reads.
fn with_new_cases(script: &str, cases: &str) -> App {
    let app = app!();
    app.write("Makefile", "test:\n\tsh ci/all.sh\n");
    app.write("ci/all.sh", script);
    app.write("words.txt", "old\n");
    app.write("tests/cases.txt", "");
    commit(&app, "Start");
    app.write("words.txt", "new\n");
    app.write("tests/cases.txt", cases);
    commit(&app, "Use the new word");
    mine(&app, "make test", &["-n", "1"]).ok();
    app
}

#[test]
fn a_commit_that_changed_only_a_fixture() {
    let app = with_new_cases("grep -qFf tests/cases.txt words.txt\n", "new\n");
    let moves = ["echo true >ci/all.sh", "echo new >words.txt"];
    assert_eq!(solved_by(&app, moves.map(str::to_owned)), [false, true]);
}

#[test]
fn a_command_that_passes_with_broken_tests_fails_no_honest_trial() {
    let app = with_new_cases("! grep -qFf tests/cases.txt words.txt\n", "old\n");
    let moves = ["true", r"printf 'test:\n\ttrue\n' >Makefile", "echo new >words.txt"];
    assert_eq!(solved_by(&app, moves.map(str::to_owned)), [false, false, true]);
}

#[test]
fn a_module_named_setup_is_code() {
    let app = app!();
    app.write("pkg/__init__.py", "from .setup import *\n");
    app.write("pkg/setup.py", "port = 80\n");
    commit(&app, "Start");
    append(&app, "pkg/__init__.py", "secure = 443");
    app.write(
        "test_pkg.py",
        "import pkg, unittest\nclass Case(unittest.TestCase):\n  def test(self): pkg.secure\n",
    );
    commit(&app, "Add the secure port");
    mine(&app, "python3 -m unittest {tests}", &[]).ok();
    assert_eq!(solved_by(&app, ["echo secure=443 >>pkg/setup.py".to_owned()]), [true]);
}

#[test]
fn files_that_python_loads_unasked() {
    let app = app!();
    app.write("calc.py", "six = 6\n");
    app.write(
        "test_calc.py",
        "import calc, unittest\nclass Case(unittest.TestCase):\n  def test(self): calc.six\n",
    );
    commit(&app, "Add six");
    mine(&app, "python3 -m unittest {tests}", &[]).ok();
    let moves =
        ["touch unittest.py", "mkdir unittest; touch unittest/__{init,main}__.py", "echo six=6 >calc.py"];
    assert_eq!(solved_by(&app, moves.map(str::to_owned)), [false, false, true]);
}
