//! Reviews that the user or the executor asks for.

use counsel_testkit::*;

use super::{assert_in_order, in_mode, next_request, verdict};

fn proposes(proposal: &str) -> Reply {
    calls("red_team", json!({ "proposal": proposal }))
}

#[test]
fn a_sentence_that_starts_with_a_phrase_asks_for_a_review() {
    let app = in_mode("off");
    let prompts = [
        "We drop the table. Please RED TEAM THIS",
        "Drop the table?\nred team this plan",
        "删表！请压测这个方案",
        "唱反调",
    ];
    for prompt in prompts {
        app.script(LARGE, [verdict("HOLDS")]);
        app.run(prompt).ok().prints("HOLDS");
    }
    for mention in
        ["Do not red team this", "Red team thistle growers", "他总是唱反调", "/red-teamwork is a word"]
    {
        app.script(SONNET, [says("Noted.")]);
        app.run(mention).ok();
    }

    assert_eq!(app.record().len(), prompts.len());
}

#[test]
fn the_red_team_reads_proposal_transcript_and_code_and_its_attacks_are_sorted() {
    let app = in_mode("off");
    let attacks = ["medium", "low", "critical", "high"].map(|severity| {
        json!({ "severity": severity, "claim": format!("A {severity} flaw."), "evidence": format!("{severity}.py") })
    });
    let ruling = json!({ "verdict": "HOLDS WITH CAVEATS", "attacks": attacks, "defense": "It is small." });
    app.script(SONNET, [says("I would rewrite add.")]);
    app.script(LARGE, [reads("calc.py"), calls("verdict", ruling)]);
    app.run("Think").ok();

    let run = app.resume("/red-team the rewrite").ok();

    assert_in_order(
        &run.stdout,
        &["A critical", "critical.py", "A high", "A medium", "A low", "It is small."],
    );
    let asked = app.last_request();
    assert_in_order(&asked.history(), &["I would rewrite add.", "the rewrite", "return a - b"]);
    assert!(asked.offers("verdict") && !asked.offers("opinion") && !asked.offers("bash"));
    assert_has(next_request(&app).history(), "A critical flaw.");
}

#[test]
fn a_failed_review_that_the_user_asked_for_ends_with_the_rebuttal_and_no_question() {
    let app = in_mode("full");
    app.script(LARGE, [verdict("FAILS")]);
    app.script(SONNET, [says("Backups run nightly.") + bash("touch made")]);

    let run = app.run("/red-team drop the table").ok();

    assert_in_order(&run.stdout, &["FAILS", "There is no backup.", "Backups run nightly."]);
    assert_eq!(run.stdout.matches("Backups run nightly.").count(), 1);
    assert_has(next_request(&app).last_result().to_lowercase(), "not run");
    assert!(!app.exists("made"));
}

#[test]
fn a_review_that_holds_goes_to_the_executor_and_the_turn_goes_on() {
    let app = in_mode("lite");
    app.script(SONNET, [proposes("Drop the table"), says("With a backup, then.")]);
    app.script(LARGE, [verdict("HOLDS WITH CAVEATS")]);

    app.run("Clean up").ok().prints("With a backup, then.");

    assert_in_order(&app.last_request().last_result(), &["HOLDS WITH CAVEATS", "There is no backup."]);
    assert_eq!(app.recorded(&["kind", "trigger", "outcome"]), ["red-team executor HOLDS WITH CAVEATS"]);
}

#[test]
fn calls_behind_a_failed_review_do_not_run_and_the_user_gets_three_choices() {
    let app = in_mode("lite");
    app.script(SONNET, [proposes("Drop the table") + bash("touch made"), says("Backups run nightly.")]);
    app.script(LARGE, [verdict("FAILS")]);

    let run = app.run("Clean up").exits(3);

    assert_in_order(
        &run.stdout.to_lowercase(),
        &["there is no backup.", "nightly", "proceed", "revise", "stop"],
    );
    assert!(!app.exists("made"));
}

#[test]
fn the_subagent_that_made_the_design_writes_the_rebuttal() {
    let app = in_mode("lite");
    app.configure_user(json!({ "agent": { "general": { "model": SMALL } } }));
    app.script(SMALL, [says("Design: drop the table."), says("I checked the backups.") + bash("touch made")]);
    app.script(SONNET, [delegates("general", "Design the clean-up"), says("Designed.")]);
    app.run("Plan a clean-up").ok();
    let task = app.tool_parts("task")[0]["state"]["metadata"]["sessionId"].clone();
    app.script(SONNET, [calls("red_team", json!({ "proposal": "Drop the table", "task_id": task }))]);
    app.script(LARGE, [verdict("FAILS")]);

    app.resume("Carry it out").exits(3).prints("I checked the backups.");

    assert_in_order(&app.last_request().history(), &["Design: drop the table.", "There is no backup."]);
    assert!(!app.exists("made"));
}

#[test]
fn when_the_rebuttal_fails_the_user_still_sees_the_attacks() {
    let app = in_mode("lite");
    app.script(SONNET, [proposes("Drop the table"), fails(401, "Key revoked")]);
    app.script(LARGE, [verdict("FAILS")]);

    app.run("Clean up").exits(3).prints("There is no backup.");
}

#[test]
fn without_a_valid_verdict_the_user_is_asked_and_there_is_no_rebuttal() {
    let app = in_mode("full");
    let replies =
        [verdict("HOLDS, mostly"), opines("FACTUAL", "HOLDS", 10, "Sure."), fails(401, "Key revoked")];
    app.respond(|_| says("I give up."));
    for reply in replies {
        app.script(SONNET, [proposes("Drop the table")]);
        app.script(LARGE, [reply]);
        app.run("Clean up").exits(3);
    }

    assert_eq!(app.sent_to(SONNET).len(), 3);
    assert_eq!(app.recorded(&["status", "outcome"]), ["malformed null", "malformed null", "failed null"]);
}

#[test]
fn a_fourth_review_in_a_turn_goes_to_the_user_and_the_next_turn_has_three_again() {
    let app = in_mode("lite");
    app.script(SONNET, ["one", "two", "three", "four", "five"].map(proposes));
    app.script(SONNET, [says("Done.")]);
    app.script(LARGE, (0..4).map(|_| verdict("HOLDS")));

    app.run("Redesign it all").exits(3).prints("four");
    app.resume("revise").ok();
}

#[test]
fn in_mode_off_the_executor_cannot_start_a_review() {
    let app = in_mode("off");
    app.script(SONNET, [proposes("Drop the table"), says("Alone.")]);

    app.run("Clean up").ok();

    assert!(app.last_request().results()[0].is_error);
}
