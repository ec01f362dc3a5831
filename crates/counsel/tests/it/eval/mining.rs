use counsel_testkit::*;

use super::*;

fn statement(app: &App) -> String {
    app.read(task_folders(app)[0].join("instruction.md"))
}

#[test]
fn each_commit_is_a_task_or_has_its_reason_and_the_project_is_untouched() {
    let app = library(0);
    let change = |name: &str, code: &str, test: &str| {
        append(&app, "lib.sh", code);
        app.write(format!("tests/{name}.sh"), format!(". ./lib.sh\n{test}\n"));
        commit(&app, name)
    };
    let task = change("one", "one() { true; }", "one");
    let covered = change("covered", "# A comment", "true");
    let broken = change("broken", "# Another", "false");
    let flaky = change("flaky", "two() { mkdir only-once; }", "two");
    app.write("README.md", "Sums.\n");
    let prose = commit(&app, "Describe it");
    app.write("tests/more.sh", "true\n");
    let only_tests = commit(&app, "Test more");
    let state = "git status --porcelain --ignored; git for-each-ref; git worktree list; cksum .git/index";
    app.sh(state);
    let before = app.sh(state);

    let output = mine(&app, TEST, &[]).ok().reports("Found 1 task in 7 commits");

    let reason = reasons(&output);
    assert_has(reason(&task), "task: ");
    assert_has(reason(&covered), "skipped: has tests that already pass");
    assert_has(reason(&broken), "skipped: fails its own tests");
    assert_has(reason(&flaky), "skipped: has tests that pass only sometimes");
    assert_has(reason(&prose), "skipped: changes no test file");
    assert_has(reason(&only_tests), "skipped: changes no code");
    assert_eq!(app.sh(state), before);
    assert!(app.requests().is_empty());
}

#[test]
fn a_parent_that_hangs_has_failed() {
    let app = library(0);
    append(&app, "lib.sh", "quick() { true; }");
    app.write("tests/quick.sh", ". ./lib.sh\nquick || sleep 600\n");
    commit(&app, "Stop hanging");
    mine(&app, TEST, &["--timeout", "4s"]).ok().reports("Found 1 task");
}

#[test]
fn the_statement_has_no_trailers_and_an_edit_survives_mining_again() {
    let app = library(1);
    app.sh("git commit -q --amend -m 'Add double' -m 'It doubles.' -m 'Signed-off-by: Test <test@example.invalid>'");
    mine(&app, TEST, &[]).ok();
    assert_eq!(statement(&app), "Add double\n\nIt doubles.\n");

    app.write(task_folders(&app)[0].join("instruction.md"), "\u{feff}Add double, please.\r\n");
    mine(&app, TEST, &[]).ok();
    assert_eq!(statement(&app), "Add double, please.\n");
}

#[test]
fn a_model_describes_only_tasks_and_only_once() {
    let app = library(1);
    app.script(LARGE, [says("Provide `double N`.")]);
    mine(&app, TEST, &["--describe", LARGE]).ok().reports("The statements cost $0.0014");
    mine(&app, TEST, &["--describe", LARGE]).ok();

    assert_eq!(statement(&app), "Provide `double N`.\n");
    assert_has(app.request(0).history(), "double_unseen");
    assert!(app.request(0).tool_names().is_empty());
    assert!(app.sessions().is_empty());
}

#[test]
fn a_python_project_gives_the_command_no_fixture() {
    let app = app!();
    app.write("calc.py", "def add(a, b):\n    return a + b\n");
    app.write("tests/__init__.py", "");
    app.write("tests/sums.txt", "5");
    let case = "def test_add(self): assert calc.add(2, 3) == int(open('tests/sums.txt').read())";
    app.write(
        "tests/test_add.py",
        format!("import calc, unittest\nclass Case(unittest.TestCase):\n  {case}\n"),
    );
    commit(&app, "Add, and do not subtract");

    mine(&app, "python3 -m unittest {tests}", &[]).ok().reports("Found 1 task");

    assert_has(app.read(task_folders(&app)[0].join("task.toml")), "tests = [\"tests/test_add.py\"]");
}

#[test]
fn a_node_project_reads_its_ignored_packages() {
    let app = app!();
    app.write(".gitignore", "node_modules\n");
    app.write("node_modules/two/index.js", "module.exports = 2;\n");
    commit(&app, "Ignore packages");
    app.write("index.js", "exports.double = (n) => n * require('two');\n");
    app.write("test/double.js", "require('assert').equal(require('..').double(3), 6);\n");
    commit(&app, "Add double");

    mine(&app, "node --test {tests}", &[]).ok().reports("Found 1 task");
}

#[test]
fn set_up_writes_its_copy_and_not_the_users_folders() {
    let app = library(1);
    let setup = format!("touch ready; touch {0}/stray {0}/.cache/stray; true", app.home.display());
    app.write(app.home.join(".cache/kept"), "");
    mine(&app, &format!("test -f ready && {TEST}"), &["--setup", &setup]).ok().reports("Found 1 task");
    assert!(!app.exists(app.home.join("stray")) && !app.exists(app.home.join(".cache/stray")));
}

#[test]
fn tests_that_reach_for_the_checkout_fail_aloud() {
    let app = library(1);
    let command = format!("cp {}/lib.sh . && {TEST}", app.project.display());
    mine(&app, &command, &[]).exits(1).reports("the test command never passed");
}

#[test]
fn a_javascript_runner_is_not_given_the_tests_of_types() {
    let app = app!();
    app.write("index.js", "exports.double = (n) => n * 2;\n");
    app.write("test/double.js", "require('assert').equal(require('..').double(3), 6);\n");
    app.write("test/types.ts", "import { double } from 'a compiler';\n");
    commit(&app, "Add double");

    mine(
        &app,
        "for it in {tests}; do node $it || exit 1; done",
        &["--test-files", "test/*.ts", "--test-files", "test/*.js"],
    )
    .ok();

    assert_has(app.read(task_folders(&app)[0].join("task.toml")), "tests = [\"test/double.js\"]");
}
