use counsel_testkit::*;

use crate::http::client::Server;

const SECRET: &str = "made-up-secret";

#[test]
fn auto_in_the_interface_stops_what_it_stops_in_run() {
    let app = app!();
    app.configure_user(json!({ "permission": { "bash": { "*": "allow", "touch *": "deny" } } }));
    let hidden = bash("$(echo touch) made");
    let repeat = || calls("glob", json!({ "pattern": "*" }));
    app.script(SONNET, [hidden.clone(), repeat() + repeat() + repeat()]);

    let terminal = app.terminal(&["--auto"]);
    terminal.wait_for("Ask anything");
    terminal.enter("Go");
    terminal.wait_for("Allow");

    assert_has(app.last_request().result_of(&hidden), "cannot be checked");
    assert!(!app.exists("made"));
    assert_eq!(app.requests().len(), 2);
}

#[test]
fn a_diff_names_a_file_that_may_not_be_read_and_holds_none_of_it() {
    for action in ["deny", "ask"] {
        let app = app!();
        app.configure_user(json!({ "permission": { "read": { "*.env": action } } }));
        app.advise(json!({ "model": LARGE, "checkpoints": ["done"] }));
        app.write("app.env", format!("TOKEN={SECRET}\n"));
        app.write("setup.sh", "echo PORT=8080 >> app.env; echo fresh > a.txt\n");
        app.script(SONNET, [bash("sh setup.sh"), says("Done."), says("Still done.")]);
        app.script(LARGE, [says("Fine.")]);

        app.run("Set it up").ok();

        let review = app.sent_to(LARGE)[0].text();
        let diff = Server::start(&app).get(&format!("/session/{}/diff", app.session())).to_string();
        for shown in [review, diff, app.export().to_string()] {
            assert_has(&shown, "app.env");
            assert_has(&shown, "+fresh");
            assert_lacks(&shown, SECRET);
        }
    }
}

#[test]
fn bulk_in_one_file_does_not_hide_a_change_in_another_from_the_advisor() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "checkpoints": ["done"] }));
    app.write("make.sh", "seq 90000 > a.lock; seq 90000 > z.lock; echo '# subtle' >> calc.py\n");
    app.script(SONNET, [bash("sh make.sh"), says("Done."), says("Still done.")]);
    app.script(LARGE, [says("Fine.")]);

    app.run("Regenerate").ok();

    let review = app.sent_to(LARGE)[0].text();
    for needed in ["+# subtle", "changes to a.lock are cut", "changes to z.lock are cut"] {
        assert_has(&review, needed);
    }
}

#[test]
fn the_advisors_search_obeys_the_advisors_read_rules() {
    let app = app!();
    let advisor = json!({ "model": LARGE, "permission": { "read": { "private/*": "deny" } } });
    app.configure_user(json!({ "agent": { "advisor": advisor } }));
    app.write("private/notes.txt", format!("token {SECRET}\n"));
    app.write("public.txt", "token of thanks\n");
    app.script(LARGE, [calls("grep", json!({ "pattern": "token" })), says("Only thanks.")]);

    app.run("@advisor where is the token?").ok();

    assert_has(app.last_request().last_result(), "token of thanks");
    assert_lacks(app.last_request().text(), SECRET);
}

#[test]
fn a_queued_prompt_runs_under_the_rules_in_force_when_it_is_delivered() {
    let app = app!();
    let (server, latch) = (Server::start(&app), Latch::new());
    let session = server.session();
    app.script(SONNET, [holds(&latch) + says("One."), bash("touch made"), says("Two.")]);
    server.begin(&session, "First");
    latch.reached();
    server.begin(&session, "Second");
    let denied = json!([{ "permission": "bash", "pattern": "touch *", "action": "deny" }]);
    server.send(&format!("PATCH {session}"), json!({ "permission": denied })).ok();
    latch.release();
    wait_until("the session is idle", || server.get("/session/status") == json!({}));

    assert_has(app.last_request().last_result(), "rules deny");
    assert!(!app.exists("made"));
}

#[test]
fn with_guidance_off_the_configured_advisor_still_reviews_a_held_command() {
    let app = app!();
    app.configure(
        json!({ "autoAdvisorMode": "lite", "agent": { "build": { "advisor": { "model": LARGE } } } }),
    );
    app.write("calc.py", "unsaved work\n");
    app.script(SONNET, [bash("git reset --hard"), says("It is junk.")]);
    app.script(LARGE, [judges("FAILS", "The work is lost.", "None.")]);

    app.run("/advisor off").ok();
    app.resume("Start over").exits(3);

    assert_eq!(app.read("calc.py"), "unsaved work\n");
}

#[test]
fn a_call_in_the_wrong_letter_case_runs_under_its_tools_own_rules() {
    let app = app!();
    app.configure_user(json!({ "permission": { "bash": { "touch *": "deny" } } }));
    let read = calls("Read", json!({ "filePath": "calc.py" }));
    app.script(SONNET, [read.clone() + calls("BASH", json!({ "command": "touch made" })), says("Done.")]);

    app.run("Look").ok();

    assert_has(app.last_request().result_of(&read), "return a - b");
    assert_has(app.last_request().last_result(), "rules deny");
}
