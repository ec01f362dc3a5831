//! `counsel import --opencode`

use std::path::PathBuf;

use counsel_testkit::*;
use rusqlite::{Connection, params};

use super::opencode::{exchange, export};

fn file(app: &App) -> PathBuf {
    app.home.join(".local/share/opencode/opencode.db")
}

/// A database with one session for each id and directory.
fn database(app: &App, sessions: &[(&str, PathBuf)]) -> rusqlite::Result<Connection> {
    let database = Connection::open(app.write(file(app), ""))?;
    database.execute_batch(
        "CREATE TABLE session (id, project_id, parent_id, directory, title, time_created, time_updated);
         CREATE TABLE message (id, session_id, time_created, data);
         CREATE TABLE part (id, message_id, data);",
    )?;
    for (id, directory) in sessions {
        let row = params![id, format!("project_of_{id}"), directory.to_str()];
        database.execute("INSERT INTO session VALUES (?1, ?2, NULL, ?3, 'Old work', 1, 2)", row)?;
        for message in export(id, exchange(id, "Done."))["messages"].as_array().into_iter().flatten() {
            let info = &message["info"];
            let row = params![info["id"].as_str(), id, info["time"]["created"].as_i64(), info.to_string()];
            database.execute("INSERT INTO message VALUES (?1, ?2, ?3, ?4)", row)?;
            for part in message["parts"].as_array().into_iter().flatten() {
                let row = params![part["id"].as_str(), info["id"].as_str(), part.to_string()];
                database.execute("INSERT INTO part VALUES (?1, ?2, ?3)", row)?;
            }
        }
    }
    Ok(database)
}

#[test]
fn each_session_lands_in_its_own_project_once_and_the_database_is_unchanged() {
    let app = app!();
    app.write("src/lib.py", "");
    app.write(app.home.join("other/notes.txt"), "");
    app.write(".git/opencode", "project_of_ses_moved");
    let sessions = [
        ("ses_below", app.path("src")),
        ("ses_moved", app.home.join("old-name")),
        ("ses_other", app.home.join("other")),
        ("ses_gone", app.home.join("gone")),
    ];
    drop(database(&app, &sessions).unwrap());
    let before = std::fs::read(file(&app)).unwrap();

    app.counsel(["import", "--opencode"])
        .ok()
        .prints("4 sessions into 3 projects")
        .reports("gone no longer exists");
    app.counsel(["import", "--opencode"]).ok().prints("Nothing new to import; 4 already here.");

    let mut here = app.sessions();
    here.sort();
    assert_eq!(here, ["ses_below", "ses_moved"]);
    app.command(["session", "list"]).dir(app.home.join("other")).output().ok().prints("ses_other");
    assert_eq!(std::fs::read(file(&app)).unwrap(), before);
    for id in ["ses_moved", "ses_gone"] {
        app.script(SONNET, [says("Going on.")]);
        app.counsel(["run", "--session", id, "Go on"]).ok();
        assert_eq!(app.last_request().prompts(), [id, "Go on"]);
    }
}

#[test]
fn a_damaged_session_is_named_and_the_others_are_imported() {
    let app = app!();
    let database = database(&app, &[("ses_bad", app.path("")), ("ses_good", app.path(""))]).unwrap();
    database.execute("UPDATE message SET data = '{' WHERE session_id = 'ses_bad'", []).unwrap();

    app.counsel(["import", "--opencode"])
        .exits(1)
        .prints("Imported 1 session")
        .reports("ses_bad was skipped");

    assert_eq!(app.sessions(), ["ses_good"]);
}

#[test]
fn the_progress_bar_shows_only_on_a_terminal() {
    let app = app!();
    drop(database(&app, &[("ses_one", app.path(""))]).unwrap());
    app.counsel(["import", "--opencode"]).ok().omits("0/1");

    let terminal = app.terminal(&["import", "--opencode"]);

    terminal.wait_for("Nothing new");
    assert_has(terminal.written(), "0/1 sessions");
    assert_lacks(terminal.screen(), "0/1");
}

#[test]
fn without_a_database_the_place_is_named() {
    app!().counsel(["import", "--opencode"]).exits(1).reports(".local/share/opencode/opencode.db");
}
