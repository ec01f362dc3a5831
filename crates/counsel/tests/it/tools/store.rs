//! A store that cannot be used gives a clear error and loses nothing.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::*;

const BINARY: &str = env!("CARGO_BIN_EXE_counsel");

/// An app with one session, and its database with all of its content in the one file.
fn with_session() -> (App, PathBuf) {
    let app = app!();
    app.script(SONNET, [says("Noted.")]);
    app.run("Remember the milk").ok();
    let file = app.data().join("counsel.db");
    execute(&file, "PRAGMA wal_checkpoint(TRUNCATE)");
    (app, file)
}

fn execute(file: &Path, sql: &str) {
    let database = Connection::open(file).expect("the store opens");
    database.prepare(sql).and_then(|mut it| it.query([])?.next().map(drop)).expect("valid SQL");
}

#[track_caller]
fn assert_continues(app: &App) {
    app.script(SONNET, [says("Milk.")]);
    app.resume("What was it?").ok();
    assert_has(app.last_request().history(), "Noted.");
}

#[track_caller]
fn assert_refused_and_untouched(app: &App, file: &Path, hint: &str) {
    let before = fs::read(file).expect("the store");
    for command in
        [&["run", "Hello"][..], &["run", "-c", "Hello"], &["session", "list"], &["export"], &["stats"]]
    {
        app.counsel(command).exits(1).reports("counsel.db").reports(hint);
    }
    assert!(fs::read(file).expect("the store") == before);
    assert_eq!(app.requests().len(), 1);
}

#[test]
fn a_store_from_a_newer_version() {
    let (app, file) = with_session();
    execute(&file, "PRAGMA user_version = 99");
    assert_refused_and_untouched(&app, &file, "upgrade counsel");
}

#[test]
fn a_damaged_store() {
    let (app, file) = with_session();
    let sound = fs::read(&file).unwrap();
    for kept in [0, 4096] {
        app.write(&file, [&sound[..kept], &vec![0xff; sound.len() - kept]].concat());
        assert_refused_and_untouched(&app, &file, "damaged");
    }
    app.write(&file, sound);
    assert_continues(&app);
}

#[test]
fn a_read_only_store_can_still_be_read() {
    let (app, file) = with_session();
    let is_root = fs::metadata(&file).unwrap().uid() == 0;
    // File modes do not bind root, so root runs a link to the binary as the user `nobody`.
    let binary = app.temporary().join("counsel");
    fs::hard_link(BINARY, &binary).or_else(|_| fs::copy(BINARY, &binary).map(drop)).unwrap();
    app.sh("chmod -R a+rX ~ . && chmod a+rx .. ../tmp && chmod -R a-w ~/.local/share/counsel");
    let counsel = |args: &[&str]| {
        let mut command = app.program(&binary, args).into_command();
        if is_root {
            command.uid(65534);
        }
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };

    let (exported, refused) = (counsel(&["export"]), counsel(&["run", "--continue", "Go on"]));

    app.sh("chmod -R u+w ~/.local/share/counsel");
    assert!(exported.0 == Some(0) && exported.1.contains("Noted."), "{exported:?}");
    assert!(refused.0 == Some(1) && refused.1.contains("cannot be written"), "{refused:?}");
    assert_continues(&app);
}

#[test]
fn doctor_names_a_disk_that_takes_no_more() {
    let (app, _) = with_session();
    app.counsel(["doctor"]).ok();
    let full = app.program("bash", ["-c", "ulimit -f 200; exec \"$0\" doctor", BINARY]).output();
    full.exits(1).prints("no session can be saved").prints("free some space");
}

/// A limit on the size of files stands in for the disk, which fills at another point of the turn each time.
#[test]
fn a_disk_that_fills_stops_the_turn_before_anything_unrecorded_runs() {
    for kilobytes in [40, 100, 200, 400] {
        let (app, _) = with_session();
        app.configure_user(json!({ "snapshot": false }));
        let mut step = 0;
        app.respond(move |_| {
            step += 1;
            says("word ".repeat(2000)) + bash(format!("echo {step} >> steps"))
        });
        app.write("steps", "");

        let line =
            format!("trap '' XFSZ; ulimit -f {kilobytes}; exec \"$0\" run --continue 'Go on' > /dev/null");
        app.program("bash", ["-c", &line, BINARY]).output().exits(1).reports("counsel.db").reports("space");

        assert_continues(&app);
        let history = app.last_request().history();
        app.read("steps").lines().for_each(|step| assert_has(&history, &format!("echo {step} >>")));
    }
}
