//! Each of these gets a clear error before anything is spent.

use counsel_testkit::*;

use super::*;

#[test]
fn a_shallow_clone() {
    let app = library(2);
    app.sh(&format!("git clone -q --depth 1 file://{} ../shallow", app.project.display()));
    let output = eval(&app, &["mine", "--test", TEST]).dir("../shallow").output();
    output.exits(1).reports("shallow clone").reports("git fetch --unshallow");
}

#[test]
fn no_commit_that_qualifies() {
    let app = library(0);
    app.write("src/lib.rs", "#[test]\nfn works() {}\n");
    commit(&app, "Test inside");
    mine(&app, "cargo test", &[])
        .exits(1)
        .reports("no commit qualifies")
        .reports("Tests inside source files");
    trials(&app, "alone", &[]).output().exits(1).reports("there are no tasks");
    eval(&app, &["report"]).output().exits(1).reports("there are no results");
}

#[test]
fn a_test_command_that_never_passes() {
    let app = library(2);
    mine(&app, "no-such-runner {tests}", &[]).exits(1).reports("never passed").reports("no-such-runner");
    mine(&app, TEST, &["--setup", "false"]).exits(1).reports("the set-up command never passed");
    eval(&app, &["mine"]).output().exits(2).reports("there is no test command");
}

#[test]
fn a_test_command_that_never_fails() {
    let app = library(2);
    mine(&app, "sh {tests} | cat", &[]).exits(1).reports("passed on every parent");
}

#[test]
fn an_unpriced_model_or_a_wrong_set_up() {
    let app = mined(1);
    eval(&app, &["run"]).output().exits(2).reports("--max-cost");
    trials(&app, "alone", &["--max-cost", "NaN"]).output().exits(2).reports("above zero");
    trials(&app, "alone,lonely", &[]).output().exits(1).reports("no set-up named `lonely`");
    trials(&app, "advised", &["--advisor", "off"]).output().exits(1).reports("needs an advisor");
    trials(&app, "alone", &["-m", "local/unpriced"]).output().exits(1).reports("local/unpriced has no price");
    for setup in ["advised", "verified", "strong"] {
        let run = trials(&app, &format!("alone,{setup}"), &["--advisor", "local/unpriced"]);
        run.output().exits(1).reports("local/unpriced has no price");
    }
    app.write("bad.jsonc", r#"{ "verify": { "rounds": "many" } }"#);
    trials(&app, "bad.jsonc", &[]).output().exits(1).reports("bad.jsonc").reports("verify.rounds");
    assert!(app.requests().is_empty());
}

#[test]
fn a_damaged_task_which_mining_rebuilds() {
    let app = mined(1);
    let folder = task_folders(&app).remove(0);
    for damage in [
        "rm environment/app/lib.sh",
        "rm -r tests/files",
        "rm -r solution",
        "rm tests/test.sh",
        "echo '[' >>task.toml",
        ": >instruction.md",
    ] {
        app.sh(&format!("cd {} && {damage}", folder.display()));
        trials(&app, "alone", &[]).output().exits(1).reports("is damaged").reports("counsel eval mine");
        mine(&app, TEST, &[]).ok();
    }
    assert!(app.requests().is_empty());
    app.respond(solves);
    trials(&app, "alone", &[]).output().ok();
    assert_eq!(scores(&report(&app)), ["alone 1/1"]);
}

#[test]
fn dependencies_that_have_changed_since_mining() {
    let app = library(2);
    app.write(".git/info/exclude", "vendor\n");
    app.write("vendor/needed.sh", "true\n");
    mine(&app, &format!(". vendor/needed.sh || exit 9; {TEST}"), &[]).ok();
    app.respond(solves);

    app.sh("rm -r vendor");
    let output = trials(&app, "alone", &["-j", "2"]).output().exits(1);
    output.reports("2 of 2 tasks can no longer be graded").reports("vendor/needed.sh").reports("restore");

    app.write("vendor/needed.sh", "exit 0\n");
    trials(&app, "alone", &[]).output().exits(1).reports("the tests pass with no change");
    assert!(app.requests().is_empty());

    app.write("vendor/needed.sh", "true\n");
    trials(&app, "alone", &[]).output().ok();
    assert_eq!(scores(&report(&app)), ["alone 2/2"]);
}

/// Runs a shell script in which `$data` is a disk of this size with the mined tasks on it, and `trials` runs them.
#[cfg(target_os = "linux")]
fn on_a_small_disk(app: &App, size: &str, script: &str) -> Output {
    let script = format!(
        r#"counsel=$1 data=$HOME/disk
        trials() {{ "$counsel" eval run --data "$data" -m {SMALL} --max-cost 5 -j 1; }}
        mkdir "$data" && mount -t tmpfs -o size={size} tmpfs "$data" && cp -R "$2/tasks" "$data" || exit 99
        {script}"#
    );
    let (counsel, mined) = (env!("CARGO_BIN_EXE_counsel"), data(app).display().to_string());
    app.program("unshare", ["--map-root-user", "--mount", "sh", "-c", &script, "sh", counsel, &mined])
        .output()
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk() {
    let app = mined(1);
    let script = r#""$counsel" eval mine --data "$data" --test true; echo $?; trials; echo $?"#;
    let output = on_a_small_disk(&app, "1m", script).ok().reports("--data");
    assert_eq!((output.stdout.as_str(), output.stderr.matches("the disk is full").count()), ("1\n1\n", 2));
    assert!(app.requests().is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_fills_during_a_run_loses_no_finished_trial_and_fails_none() {
    let app = mined(2);
    let mut sent = 0;
    app.respond(move |request| {
        sent += 1;
        if sent == 3 { bash("head -c 100000000 /dev/zero >big") } else { solves(request) }
    });

    let output = on_a_small_disk(&app, "80m", "trials; echo status $?; trials");

    output.ok().reports("free some space").prints("status 1").reports("1 trial to run").prints("2 of 2");
}
