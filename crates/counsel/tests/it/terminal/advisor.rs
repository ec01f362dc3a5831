//! Each kind of consultation.

use super::*;

const QUESTION: &str = "Which store should hold the job queue?";

fn advised(mode: &str) -> App {
    let app = app!();
    let advisor = json!({ "model": LARGE, "budget": 2 });
    app.configure(json!({ "autoAdvisorMode": mode, "agent": { "build": { "advisor": advisor } } }));
    app
}

fn torn() -> Reply {
    decides(QUESTION, &["Redis", "SQLite"], "It has blocking pops, so workers need not poll.")
}

fn cites(quote: &str) -> Reply {
    let evidence = [json!({ "path": "calc.py", "quote": quote })];
    let reasoning = "The project ships as one file and may not need a server.";
    calls(
        "opinion",
        json!({ "kind": "FACTUAL", "choice": "SQLite", "confidence": 9, "reasoning": reasoning, "evidence": evidence }),
    )
}

#[test]
fn guidance_shows_its_model_while_it_runs_and_then_its_advice_and_cost() {
    let (app, latch) = (advised("off"), Latch::new());
    app.script(SONNET, [asks_advisor("Poll or push?"), says("Pushing.")]);
    app.script(LARGE, [says("**Push**, since polling wastes the battery.").usage(2000, 500).after(&latch)]);
    let terminal = open(&app, &["--prompt", "Plan the sync"]);

    terminal.wait_for("Advisor · large · ");
    terminal.wait_for("Consulting the advisor");
    latch.release();

    settle(&terminal, "Pushing.");
    insta::assert_snapshot!(picture(&terminal));
}

#[test]
fn native_advice_stands_before_what_follows_it_and_its_cost_comes_after() {
    let (app, latch) = (app!(), Latch::new());
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [advisor_call() + holds(&latch) + advice("Use a queue.") + says("Queueing.")]);
    let terminal = open(&app, &["--prompt", "Plan the importer"]);

    terminal.wait_for("Advisor · claude-opus-4-6 · ");
    latch.release();

    settle(&terminal, "Queueing.");
    insta::assert_snapshot!(picture(&terminal));
}

#[test]
fn encrypted_advice_is_named_and_never_shown() {
    let app = app!();
    app.advise(json!({ "model": NEW_OPUS }));
    app.script(NEW_SONNET, [advisor_call() + encrypted_advice("c2VjcmV0") + says("Done.")]);

    let terminal = open(&app, &["-m", NEW_SONNET, "--prompt", "Plan"]);

    settle(&terminal, "Done.");
    assert_has(terminal.transcript(), "The advice is encrypted.");
    assert_lacks(terminal.written(), "c2VjcmV0");
}

#[test]
fn a_manual_answer_is_shown_once_also_when_the_session_is_opened_again() {
    let app = advised("off");
    app.script(LARGE, [says("It subtracts.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "@advisor Is add right?", "It subtracts.");

    assert_eq!(terminal.transcript().matches("It subtracts.").count(), 1);
    assert_eq!(open(&app, &["-c"]).transcript().matches("It subtracts.").count(), 1);
}

#[test]
fn a_decision_shows_both_views_and_takes_one_key() {
    let app = advised("lite");
    app.script(SONNET, [torn(), says("Going with it.")]);
    app.script(LARGE, [cites("def add(a, b):")]);
    let terminal = open(&app, &["--prompt", "Add a job queue"]);
    terminal.wait_for("Type your own answer");
    insta::assert_snapshot!(picture(&terminal));

    terminal.send("2");

    settle(&terminal, "Going with it.");
    assert_has(app.last_request().last_result(), "SQLite");
    for transcript in [terminal.transcript(), open(&app, &["-c"]).transcript()] {
        assert_eq!(transcript.matches(QUESTION).count(), 1, "{transcript}");
        assert_has(&transcript, "You answered: SQLite");
    }
}

#[test]
fn a_decision_left_by_run_waits_in_a_narrow_window_and_takes_words() {
    let app = advised("full");
    app.script(SONNET, [torn(), says("Postgres, then.")]);
    app.script(LARGE, [cites("import sqlite3")]);
    app.run("Add a job queue").exits(3);
    let terminal = app.command(["-c"]).terminal(40, 50);
    terminal.wait_for("Type your own answer");
    insta::assert_snapshot!(picture(&terminal));

    ask(&terminal, "Use Postgres", "Postgres, then.");

    assert_has(app.last_request().history(), "Use Postgres");
}

#[test]
fn an_auto_execution_is_announced_with_its_count() {
    let app = advised("full");
    app.script(SONNET, [torn(), says("Going with it.")]);
    app.script(LARGE, [cites("def add(a, b):")]);

    let terminal = app.command(["--prompt", "Add a job queue"]).terminal(30, 160);

    settle(&terminal, "Going with it.");
    insta::assert_snapshot!(picture(&terminal));
}

#[test]
fn a_held_command_shows_attacks_and_rebuttal_and_runs_only_on_proceed() {
    let app = advised("lite");
    app.write("data/only-copy.csv", "1");
    let attacks = json!([
        { "severity": "low", "claim": "The folder's name is in the docs." },
        { "severity": "critical", "claim": "Nothing else holds this data.", "evidence": "data/ is not in git." },
    ]);
    app.script(
        SONNET,
        [bash("rm -r data"), says("It can be downloaded again."), bash("rm -r data"), says("Removed.")],
    );
    app.script(
        LARGE,
        [calls(
            "verdict",
            json!({ "verdict": "FAILS", "attacks": attacks, "defense": "It looks like a cache." }),
        )],
    );
    let terminal = open(&app, &["--prompt", "Tidy up"]);
    terminal.wait_for("Type your own answer");
    insta::assert_snapshot!(picture(&terminal));
    assert!(app.exists("data"));

    terminal.send("1");

    settle(&terminal, "Removed.");
    assert!(!app.exists("data"));
    assert_eq!(terminal.transcript().matches("Nothing else holds").count(), 1);
}

#[test]
fn a_red_team_that_the_user_asked_for_is_shown_once_and_asks_nothing() {
    let app = advised("off");
    app.script(LARGE, [judges("FAILS", "Tokens never expire.", "It is simple.")]);
    app.script(SONNET, [says("We can rotate the key.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "/red-team Keep sessions in a JWT", "We can rotate the key.");

    for transcript in [terminal.transcript(), open(&app, &["-c"]).transcript()] {
        for text in ["FAILS", "Tokens never expire.", "It is simple.", "▌ We can rotate the key."] {
            assert_eq!(transcript.matches(text).count(), 1, "{text} in {transcript}");
        }
    }
}

#[test]
fn the_advisor_and_the_mode_are_chosen_from_lists() {
    let app = app!();
    let terminal = open(&app, &[]);

    terminal.enter("/advisor");
    terminal.wait_for("Advisor for this session");
    terminal.enter(LARGE);
    settle(&terminal, "advisor large (portable)");
    terminal.enter("/auto-advisor");
    terminal.wait_for("Blocking decisions");
    terminal.enter("lite");

    terminal.wait_for("mode lite");
    assert_has(app.read("opencode.jsonc"), "\"lite\"");
    terminal.enter("/auto-advisor full");
    terminal.wait_for("Auto-advisor mode: full");
    assert_lacks(terminal.screen(), "No advisor is configured");
    assert!(app.requests().is_empty());
}

#[test]
fn a_cost_that_is_not_all_known_says_partial() {
    let app = app!();
    app.script(SMALL, [says("Hello.").passes([])]);

    let terminal = open(&app, &["-m", SMALL, "--prompt", "Hi"]);

    settle(&terminal, "$0.00 partial");
}
