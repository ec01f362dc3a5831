//! Advice that is paid for is used, and each model is told what it needs.

use super::*;

#[test]
fn a_decisions_advisor_gets_the_instructions_and_the_executor_gets_its_reasoning() {
    let app = in_mode("lite");
    app.write("AGENTS.md", "We deploy on Postgres.");
    app.script(SONNET, [which_store(), says("Postgres, then.")]);
    app.script(LARGE, [postgres(9)]);

    app.run("Add storage").exits(3);
    app.resume("postgres").ok();

    assert_has(app.sent_to(LARGE)[0].history(), "We deploy on Postgres.");
    assert_has(app.last_request().history(), "Production runs it.");
}

#[test]
fn a_reply_whose_meaning_is_plain_is_taken() {
    let misnamed =
        json!({ "Kind": "factual", "option": "Postgres", "confidence": "9", "reason": "It runs there." });
    for reply in [calls("opinion", misnamed.clone()), says(format!("```json\n{misnamed}\n```"))] {
        let app = in_mode("full");
        app.script(SONNET, [which_store(), says("Done.")]);
        app.script(LARGE, [reply]);

        app.run("Add storage").ok();

        assert_has(app.last_request().last_result(), "Decided: postgres");
    }
}

#[test]
fn with_repair_on_the_advisor_is_told_what_is_wrong_and_asked_once_more() {
    for (second, status) in [(verdict("HOLDS"), "completed"), (says("Still prose."), "malformed")] {
        let app = app!();
        app.advise(json!({ "model": LARGE, "repair": true }));
        app.script(LARGE, [says("It holds, I think."), second]);

        app.run("/red-team Drop the table");

        assert_has(app.last_request().last_message(), "without calling `verdict`");
        assert_eq!(app.recorded(&["status"]), [status]);
    }
}

#[test]
fn a_checkpoints_advisor_can_let_the_held_edit_run_and_the_turn_end() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "checkpoints": ["plan", "done"] }));
    app.script(SONNET, [writes("a.txt", "a"), says("Done.")]);
    app.script(LARGE, [calls("proceed", json!({})), says("Looks complete.") + calls("proceed", json!({}))]);

    app.run("Build it").ok();

    assert_eq!(app.read("a.txt"), "a");
    assert_eq!(app.recorded(&["trigger", "outcome"]), ["plan proceed", "done proceed"]);
}

#[test]
fn a_large_entry_is_cut_only_to_fit_the_budget() {
    let prompt = format!("{} MIDDLE {}", "before ".repeat(15_000), "after ".repeat(15_000));
    for (budget, is_whole) in [(9.0, true), (0.4, false)] {
        let app = app!();
        app.advise(json!({ "model": LARGE, "budget": budget }));
        app.script(SONNET, [asks_advisor("How?"), says("Done.")]);
        app.script(LARGE, [says("Like so.")]);

        app.command(["run"]).stdin(&prompt).output().ok();

        assert_eq!(app.sent_to(LARGE)[0].history().contains("MIDDLE"), is_whole);
    }
}

#[test]
fn counsel_says_when_a_cache_would_have_paid() {
    for (caching, is_said) in [(Value::Null, true), (json!("5m"), false)] {
        let app = app!();
        let mut advisor = json!({ "model": OPUS, "transport": "portable" });
        if !caching.is_null() {
            advisor["caching"] = caching;
        }
        app.advise(advisor);
        app.script(SONNET, [asks_advisor("One?"), asks_advisor("Two?"), says("Done.")]);
        app.script(OPUS, [says("First."), says("Second.")]);

        let output = app.command(["run"]).stdin("words ".repeat(15_000)).output().ok();

        assert_eq!(output.to_string().contains("Set `caching"), is_said);
    }
}

#[test]
fn after_a_compaction_a_verdict_keeps_its_subject_and_the_users_answer() {
    let app = in_mode("lite");
    let proposal = calls("red_team", json!({ "proposal": "Drop the orders table" }));
    let long = says("Words. ".repeat(9000));
    app.script(SONNET, [proposal, says("It is old."), long, says("Second."), says("A summary.")]);
    app.script(LARGE, [verdict("FAILS")]);
    app.run("Clean up").exits(3);
    app.resume("archive it first").ok();
    app.resume("More").ok();

    app.resume("/compact").ok();

    let summary = &next_request(&app).prompts()[0];
    assert_in_order(summary, &["A summary.", "Drop the orders table", "FAILS", "archive it first"]);
}

#[test]
fn the_executor_is_told_its_situation_when_that_changes_and_the_cached_start_stays() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "maxUses": 2 }));
    app.sh("git checkout -q -b topic && touch draft.txt");
    app.script(SONNET, [says("One."), says("Two."), says("Three."), says("Four.")]);

    app.run("First").ok();
    app.resume("Second").ok();
    app.sh("git checkout -q -b other");
    app.resume("Third").ok();
    app.counsel(["run", "--continue", "--agent", "plan", "Fourth"]).ok();

    assert_in_order(&app.request(0).last_message(), &["First", "topic", "draft.txt", "Nobody attends"]);
    assert_has(app.request(0).system(), "use it 2 times in a turn");
    assert_lacks(app.request(1).last_message(), "situation");
    assert_has(app.request(2).last_message(), "Git branch: other");
    assert!(app.request(2).extends(&app.request(1)));
    assert_has(app.request(3).last_message(), "from `build` to `plan`");
}
