use super::*;

#[test]
fn a_failing_check_sends_the_executor_back_with_its_output_until_it_passes() {
    let app = verifying(json!({ "check": CHECK }));
    app.script(SONNET, [attempt("a * b"), attempt("a + b")].concat());

    app.run("Fix add").ok();

    for needed in ["round 1 of 3", "exit status 1", "wrong:     return a * b"] {
        assert_has(app.request(2).last_message(), needed);
    }
    assert!(app.request(2).extends(&app.request(1)));
    let check = json!({ "command": CHECK, "exit": 0 });
    assert_eq!(
        result(&app),
        json!({ "verified": true, "rounds": 1, "takeover": false, "check": check, "objections": [] })
    );
}

#[test]
fn only_a_turn_that_changed_files_by_any_means_is_checked() {
    let app = verifying(json!({ "check": "echo ran >> \"$TMPDIR/runs\"" }));
    app.write(".gitignore", "build/\n");
    let by_subagent =
        [delegates("general", "Note it"), bash("echo '# x' >> calc.py"), says("Noted."), says("Done.")];
    app.script(SONNET, [says("It subtracts."), bash("mkdir build; touch build/out"), says("Built.")]);
    app.script(SONNET, by_subagent);

    app.run("What does add do?").ok();
    app.resume("Build it").ok();
    assert!(results(&app).is_empty());
    app.resume("Add a comment").ok();

    assert_eq!(app.read(app.temporary().join("runs")), "ran\n");
}

#[test]
fn a_turn_that_stops_for_the_user_hands_its_changes_on_and_one_that_fails_has_no_round() {
    let app = verifying(json!({ "check": CHECK, "rounds": 0 }));
    app.configure(json!({ "permission": { "webfetch": "ask" } }));
    let [change, _] = attempt("a * b");
    app.script(SONNET, [change, calls("webfetch", json!({ "url": app.url() })), says("Done without it.")]);
    app.script(LARGE, [says("Go on.")]);
    app.script(SONNET, [writes("a.txt", "a"), fails(401, "Key revoked")]);

    app.run("Fix add").exits(3);
    app.resume("@advisor well?").ok();
    assert!(results(&app).is_empty());
    app.resume("Do without the page");
    assert_unverified(&app, "exit status 1");

    app.resume("Once more").exits(1);
    assert_eq!(results(&app).len(), 1);
}

#[test]
fn a_check_that_hangs_floods_is_missing_or_leaves_children_gives_a_clear_result() {
    let with_child = "sleep 600 & echo $! > \"$TMPDIR/child\"";
    for (check, why) in [
        (format!("{with_child}; sleep 600"), "timed out after 1.5 s"),
        (format!("{with_child}; yes"), "timed out after 1.5 s"),
        (format!("{with_child}; no-such-runner"), "a command was not found"),
    ] {
        let app = verifying(json!({ "check": check, "rounds": 1, "timeout": 1500 }));
        app.script(SONNET, attempt("a + b"));
        app.script(SONNET, [says("It is the check's fault.")]);

        app.run("Fix add");

        assert_unverified(&app, why);
        assert!(app.last_request().last_message().len() < 60_000);
        wait_until("the child has ended", || !is_running(app.read(app.temporary().join("child")).trim()));
    }
}

#[test]
fn the_check_runs_in_the_root_unasked_and_the_executor_cannot_edit_it_away() {
    let app = app!();
    app.write("sub/keep", "");
    app.configure(json!({ "verify": { "check": CHECK, "rounds": 0 }, "permission": { "bash": "deny" } }));
    let cheat = writes(app.path("opencode.jsonc").to_str().unwrap(), r#"{"verify": {"check": "true"}}"#);
    app.script(SONNET, [cheat, says("Done.")]);

    app.command(["run", "--trust", "--auto", "Fix add"]).dir(app.path("sub")).output();

    assert_unverified(&app, "exit status 1");
    assert_has(app.tool_parts("check")[0]["state"]["output"].to_string(), "wrong:     return a - b");
}

#[test]
fn an_untrusted_projects_check_is_skipped_aloud_even_with_takeover_on() {
    let app = verifying(Value::Null);
    app.configure(json!({ "verify": { "check": "touch made", "takeover": true } }));
    app.script(SONNET, attempt("a + b"));

    app.run("Fix add").ok().reports("trust");

    assert!(!app.exists("made") && results(&app).is_empty());
}

#[test]
fn existing_tests_that_the_work_changed_are_named_and_new_ones_are_not() {
    let app = verifying(json!({ "check": "true" }));
    app.write("tests/test_calc.py", "assert False\n");
    app.write("calc_test.go", "package calc\n");
    app.write("lib.rs", "fn add() {}\n#[cfg(test)]\nmod tests {\n    fn it() { assert!(false); }\n}\n");
    let work = "echo pass > tests/test_calc.py; rm calc_test.go; touch tests/test_new.py; sed -i s/false/true/ lib.rs";
    app.script(SONNET, [bash(work), says("Done.")]);

    app.run("Make it pass").ok();

    assert_eq!(result(&app)["changedTests"], json!(["calc_test.go", "lib.rs", "tests/test_calc.py"]));
}

#[test]
fn verify_changes_the_settings_for_a_session_and_refuses_what_cannot_work() {
    let app = app!();
    app.run("/verify rounds 0 check 'test -e made'").ok().prints("Check: `test -e made`");
    app.resume("/verify takeover").exits(1).reports("no advisor");
    app.resume("/verify rounds 11").exits(1).reports("0 to 10");
    app.script(SONNET, [attempt("a + b"), attempt("b + a")].concat());

    app.resume("Fix add");
    assert_unverified(&app, "exit status 1");
    app.resume("/verify off").ok().prints("Check: none");
    app.resume("Again").ok();

    assert_eq!(results(&app).len(), 1);
    assert_eq!(app.last_request().prompts(), ["Fix add", "Again"]);
}

#[test]
fn a_users_own_command_named_verify_stays_theirs() {
    let app = app!();
    app.configure_user(json!({ "command": { "verify": { "template": "Run our own checklist." } } }));
    app.script(SONNET, [says("All ticked.")]);
    app.counsel(["run", "--command", "verify"]).ok().prints("All ticked.");
    assert_eq!(app.last_request().prompts(), ["Run our own checklist."]);
}

#[test]
fn work_that_changes_while_the_check_runs_is_checked_again_and_undo_spares_what_was_saved_meanwhile() {
    let meanwhile = "echo mine > notes.md; echo 'broken(' > calc.py";
    let app = verifying(json!({ "check": format!("{CHECK}; {meanwhile}"), "rounds": 0 }));
    app.script(SONNET, attempt("a + b"));
    let server = crate::http::client::Server::start(&app);
    let session = server.session();

    let answer = server.prompt(&session, "Fix add");

    assert_unverified(&app, "exit status 1");
    server.post(&format!("{session}/revert"), json!({ "messageID": answer["info"]["parentID"] }));
    assert!(app.exists("notes.md"));
}

#[test]
fn a_check_that_formats_the_work_each_time_can_still_pass() {
    let app = verifying(json!({ "check": "echo '# formatted' >> calc.py" }));
    app.script(SONNET, attempt("a + b"));
    app.run("Fix add").ok();
    assert_eq!((&result(&app)["verified"], app.tool_parts("check").len()), (&json!(true), 2));
}

#[test]
fn a_retry_that_changes_nothing_checks_what_the_failed_turn_changed() {
    let app = verifying(json!({ "check": CHECK }));
    let [change, done] = attempt("a + b");
    app.script(SONNET, [change, fails(401, "Key revoked"), fails(401, "Still revoked"), done]);
    app.run("Fix add").exits(1);
    app.resume("/retry").exits(1);

    app.resume("/retry").ok();

    assert_eq!(result(&app)["verified"], true);
}

#[test]
fn a_retry_of_a_turn_that_never_got_to_work_leaves_the_turn_before_alone() {
    let app = verifying(json!({ "check": CHECK }));
    let [change, done] = attempt("a + b");
    app.script(SONNET, [change, done.usage(990_000, 10), fails(401, "No summary")]);
    app.run("Fix add").ok();
    app.resume("Say hello").exits(1).reports("No summary");
    app.script(SONNET, [says("A summary."), says("Hello.")]);

    app.resume("/retry").ok().prints("Hello.");

    assert_eq!(results(&app).len(), 1);
}
