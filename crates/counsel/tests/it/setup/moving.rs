//! A project whose folder gets another name.

use std::fs;

use counsel_testkit::*;

#[test]
fn sessions_follow_a_renamed_folder_and_not_its_old_name() {
    let app = app!();
    app.script(SONNET, [says("Noted."), says("Quince.")]);
    app.run("Remember the quince").ok();
    let renamed = app.home.join("renamed");
    fs::rename(app.path(""), &renamed).unwrap();
    app.write("other.txt", "");

    app.command(["run", "--continue", "Which fruit?"]).dir(&renamed).output().ok();

    assert_eq!(app.last_request().prompts(), ["Remember the quince", "Which fruit?"]);
    assert!(app.sessions().is_empty());
}

#[test]
fn the_session_of_a_folder_that_is_gone_is_named_and_joins_the_project_that_continues_it() {
    let app = app!();
    let gone = app.write(app.home.join("gone/a.txt"), "").parent().unwrap().to_owned();
    app.script(SONNET, [says("Noted."), says("New."), says("Quince.")]);
    app.command(["run", "Remember the quince"]).dir(&gone).output().ok();
    let listed = app.command(["session", "list", "--format", "json"]).dir(&gone).output().json();
    let session = listed[0]["id"].as_str().unwrap();
    fs::remove_dir_all(&gone).unwrap();

    app.resume("Hello").ok().reports(&format!("--session {session}"));
    app.counsel(["run", "--session", session, "Which fruit?"]).ok();

    assert!(app.sessions().contains(&session.to_owned()));
}
