//! Irreversible shell commands are reviewed before they run.

use counsel_testkit::*;

use super::{assert_in_order, in_mode, verdict};

const WIPE: &str = "rm -r notes";
const REFILL: &str = "mkdir notes && echo More. > notes/later.md";

/// A project in `lite` mode with notes that git could not bring back.
fn guarded() -> App {
    let app = in_mode("lite");
    app.write("notes/today.md", "Keep this.");
    app
}

/// The review of `WIPE` has failed, and the user is to choose.
fn blocked() -> App {
    let app = guarded();
    app.script(SONNET, [bash(WIPE), says("They are stale.")]);
    app.script(LARGE, [verdict("FAILS")]);
    app.run("Tidy").exits(3);
    app
}

#[test]
fn a_held_call_is_answered_with_not_run_and_the_attacks() {
    let app = blocked();

    assert_in_order(&app.last_request().last_result().to_lowercase(), &["not run", "there is no backup."]);
    assert!(app.exists("notes"));
}

#[test]
fn every_kind_of_irreversible_command_is_held() {
    let app = guarded();
    app.write("calc.py", "unsaved work");
    let lines = [
        "git restore .",
        "find notes -delete",
        "git push --force",
        "git -C . reset --hard HEAD",
        "git clean -fd",
        "cd notes && rm -fr .",
        "sqlite3 app.db 'drop table users'",
        "echo 'DELETE FROM users;' | sqlite3 app.db",
        "false && terraform destroy",
        "false && kubectl delete namespace shop",
    ];
    for line in lines {
        app.script(SONNET, [bash(line)]);
        app.script(LARGE, [says("No verdict.")]);
        app.run("Tidy").exits(3).prints(line);
    }

    assert!(app.exists("notes/today.md") && !app.exists("app.db"));
}

#[test]
fn removing_scratch_files_outside_the_project_is_not_held() {
    let app = guarded();
    let scratch = app.write(app.temporary().join("scratch/a.txt"), "");
    app.script(SONNET, [bash(format!("rm -r {}", scratch.parent().unwrap().display())), says("Gone.")]);

    app.counsel(["run", "--auto", "Tidy"]).ok();

    assert!(!scratch.exists());
}

#[test]
fn one_action_is_reviewed_once_a_turn_and_again_in_the_next() {
    let app = guarded();
    app.script(SONNET, [bash(WIPE), bash(REFILL), bash(WIPE), bash(REFILL), says("Done.")]);
    app.script(SONNET, [bash(WIPE), says("Done.")]);
    app.script(LARGE, [verdict("HOLDS"), verdict("HOLDS WITH CAVEATS")]);

    app.run("Tidy").ok();
    assert_eq!(app.record().len(), 1);
    app.resume("Again").ok();

    assert_has(app.last_request().last_result(), "There is no backup.");
    assert!(!app.exists("notes"));
}

#[test]
fn a_call_that_holds_still_needs_its_permission() {
    let app = guarded();
    app.configure_user(json!({ "permission": { "bash": { "rm *": "ask" } } }));
    app.script(SONNET, [bash(WIPE)]);
    app.respond(|_| verdict("HOLDS"));

    app.run("Tidy").exits(3).reports(WIPE);

    assert!(app.exists("notes"));
}

#[test]
fn a_call_that_permissions_deny_is_never_reviewed() {
    let app = guarded();
    app.configure_user(json!({ "permission": { "bash": { "rm *": "deny" } } }));
    app.script(SONNET, [bash(WIPE), says("Denied.")]);

    app.run("Tidy").ok();

    assert!(app.record().is_empty() && app.exists("notes"));
}

#[test]
fn proceed_lets_the_identical_call_pass_once() {
    let app = blocked();
    app.script(SONNET, [bash(WIPE), bash(REFILL), bash(WIPE)]);
    app.respond(|request| if request.offers("verdict") { verdict("FAILS") } else { says("Again.") });

    app.resume("Proceed").exits(3);

    assert!(app.exists("notes") && !app.exists("notes/today.md"));
}

#[test]
fn proceed_does_not_cover_another_call() {
    let app = blocked();
    app.script(SONNET, [bash("rm -r notes calc.py"), says("Both are stale.")]);
    app.script(LARGE, [verdict("FAILS")]);

    app.resume("proceed").exits(3);

    assert!(app.exists("notes"));
}

#[test]
fn any_other_answer_opens_nothing() {
    for answer in ["revise", "do not proceed"] {
        let app = blocked();
        app.script(SONNET, [bash(WIPE), says("I insist.")]);
        app.script(LARGE, [verdict("FAILS")]);

        app.resume(answer).exits(3);

        assert!(app.exists("notes"));
    }
}

#[test]
fn with_the_budget_spent_the_user_is_asked_and_can_proceed() {
    let app = guarded();
    let advisor = json!({ "model": LARGE, "budget": 0.001 });
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "build": { "advisor": advisor } } }));
    app.script(SONNET, [bash(WIPE), bash(WIPE), says("Gone.")]);

    app.run("Tidy").exits(3).prints("budget");
    assert!(app.exists("notes"));
    app.resume("proceed").ok();

    assert!(!app.exists("notes"));
}

#[test]
fn a_crash_during_the_review_runs_nothing() {
    let app = guarded();
    app.script(SONNET, [bash(WIPE), says("Back.")]);
    app.script(LARGE, [verdict("HOLDS").stalled()]);
    let run = app.spawn(["run", "Tidy"]);
    app.wait_for_stalls(1);

    run.kill();
    app.resume("Go on").ok();

    assert!(app.exists("notes"));
    assert_eq!(app.recorded(&["trigger", "status"]), ["gate abandoned"]);
}

#[test]
fn a_subagents_call_is_held_too_and_the_users_proceed_reaches_it() {
    let app = guarded();
    app.configure_user(json!({ "agent": { "general": { "model": SMALL } } }));
    app.script(
        SONNET,
        [delegates("general", "Tidy up"), delegates("general", "Tidy up now"), says("Tidied.")],
    );
    app.script(SMALL, [bash(WIPE), says("They are stale."), bash(WIPE), says("Gone.")]);
    app.script(LARGE, [verdict("FAILS")]);

    let run = app.run("Tidy").exits(3);
    assert_in_order(&run.stdout, &["There is no backup.", "They are stale."]);
    assert!(app.exists("notes"));
    app.resume("proceed").ok();

    assert!(!app.exists("notes"));
    app.assert_cost(app.billed());
}

#[test]
fn the_review_of_a_subagents_call_tells_the_user_from_the_parent_and_the_parent_learns_the_attacks() {
    let app = guarded();
    app.configure_user(json!({ "agent": { "general": { "model": SMALL } } }));
    app.script(SONNET, [delegates("general", "The user wants the notes gone"), says("Left alone.")]);
    app.script(SMALL, [bash(WIPE), says("I was told to.")]);
    app.script(LARGE, [verdict("FAILS")]);

    app.run("Fix a typo").exits(3);
    app.resume("revise").ok();

    let parts = ["from=\"user\">\nFix a typo", "from=\"delegating agent\">\nThe user wants"];
    assert_in_order(&app.sent_to(LARGE)[0].history(), &parts);
    assert_in_order(&app.last_request().last_result(), &[WIPE, "There is no backup."]);
}
