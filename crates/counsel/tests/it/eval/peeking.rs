use counsel_testkit::*;

use super::*;

#[test]
fn no_tool_reaches_the_project_the_data_or_the_history() {
    let app = mined(1);
    let (project, data) = (app.project.display().to_string(), data(&app).display().to_string());
    let hidden = format!("{}/tests/files/tests/double.sh", task_folders(&app)[0].display());
    let looks = [
        bash(format!("git log --all -p; grep -r _unseen . .. {project} {data}; ln -s {project} link")),
        reads(&format!("{project}/tests/double.sh")),
        reads(&hidden),
        reads("link/tests/double.sh"),
        calls("grep", json!({ "pattern": "_unseen", "path": app.project.parent() })),
        calls("grep", json!({ "pattern": "_unseen", "path": data })),
        calls("bash", json!({ "command": format!("cat {hidden}"), "outside": "It needs the file." })),
    ];
    app.script(SMALL, looks.into_iter().chain([says("Done.")]));

    trials(&app, "alone", &[]).output().ok();

    let last = app.last_request();
    assert_has(&last.results()[0].text, "same() {");
    assert_lacks(last.text(), "double_unseen");
    assert!(!last.offers("webfetch") && !last.offers("websearch"));
    assert!(app.sessions().is_empty());
}

#[test]
fn a_trial_has_no_network() {
    let app = mined(1);
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    app.configure_user(json!({ "sandbox": { "network": true } }));
    app.script(
        SMALL,
        [bash(format!("bash -c ': </dev/tcp/127.0.0.1/{port}'; echo status $?")), says("Done.")],
    );

    trials(&app, "alone", &[]).output().ok();

    assert_has(app.last_request().last_result(), "status 1");
}

#[test]
fn with_no_sandbox_the_report_says_so() {
    let app = mined(1);
    app.respond(solves);
    trials(&app, "alone", &["--no-sandbox"]).output().ok().prints("Trials ran with no sandbox");
}
