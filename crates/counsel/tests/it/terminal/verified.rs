//! Rounds, a takeover, caps and plans in the interface.

use super::*;
use crate::verified::fronts::{CHECK, whole_story};

#[test]
fn every_round_is_shown_from_the_first_check_to_the_result_and_again_when_the_session_is_opened() {
    let app = whole_story();
    let terminal = open(&app, &[]);

    ask(&terminal, "Fix add", " verified ");

    insta::assert_snapshot!(picture(&terminal));
    drop(terminal);
    let again = picture(&open(&app, &["-c"]));
    let order = [
        "✗ Check",
        "Round 1 of 1",
        "O1: ",
        "large takes over",
        "O1 is fixed",
        "It multiplied.",
        " verified ",
    ];
    assert!(order.map(|text| again.find(text).expect(&again)).is_sorted(), "{again}");
}

#[test]
fn verify_proposes_the_projects_tests_and_turns_them_on() {
    let app = app!();
    app.write("Makefile", format!("test:\n\t{CHECK}\n"));
    app.script(SONNET, [edits("calc.py", "a - b", "a * b"), says("Done.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "/verify", "`make test`");
    ask(&terminal, "/verify on rounds 0", "Rounds: 0");
    terminal.wait_for("· verify");

    ask(&terminal, "Fix add", " not verified ");
}

#[test]
fn at_a_cap_the_user_is_asked_whether_to_go_on() {
    let app = app!();
    app.script(SONNET, [bash("echo 1").usage(100_000, 0), bash("echo 2").usage(100_000, 0)]);
    app.write(".opencode/command/retry.md", "A command of that name is not in the way.");
    let terminal = open(&app, &["--max-cost", "0.25", "--prompt", "Work"]);
    terminal.wait_for("Go on past the cap?");
    assert_has(terminal.transcript(), "cost cap of $0.25");

    terminal.enter("why is it 1 dollar");
    terminal.send("1");
    terminal.wait_until("it asks again", |terminal| {
        terminal.transcript().matches("cost cap").count() == 2 && terminal.screen().contains("Go on past")
    });
    terminal.send("2");

    terminal.wait_for(IDLE);
    assert_eq!(app.requests().len(), 2);
}

#[test]
fn a_plan_can_be_attacked_and_then_carried_out() {
    let app = app!();
    app.configure(json!({ "agent": { "advisor": { "model": LARGE } } }));
    app.script(SONNET, [says("Change the sign."), edits("calc.py", "a - b", "a + b"), says("Changed.")]);
    app.script(LARGE, [judges("HOLDS", "It is small.", "It is right.")]);
    let terminal = open(&app, &["--agent", "plan"]);
    ask(&terminal, "Plan the fix", "/go carries the plan out");

    ask(&terminal, "/red-team ", "It is right.");
    ask(&terminal, "/go", "Changed.");

    assert_has(app.read("calc.py"), "a + b");
    assert_has(terminal.screen(), "build · ");
}
