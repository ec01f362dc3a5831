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

/// Whether each of these commands solves the task, as the only move of a trial.
fn solved_by<const N: usize>(app: &App, commands: [String; N]) -> [bool; N] {
    let mut moves = commands.into_iter();
    app.respond(move |request| match request.results().is_empty() {
        true => bash(moves.next().expect("a move for each trial")),
        false => says("Done."),
    });
    let progress = trials(app, "alone", &["--repeat", &N.to_string()]).output().ok().stderr;
    std::array::from_fn(|index| progress.contains(&format!("{}/{N} alone solved", index + 1)))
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
