//! How a run shows each kind of consultation, and `counsel advisor`.

use super::*;

fn decision(app: &App, question: &str, kind: &str, confidence: u8) {
    app.script(SONNET, [decides(question, &["sqlite", "postgres"], "It needs no server.")]);
    app.script(OPUS, [opines(kind, "postgres", confidence, "Production runs it.")]);
}

#[test]
fn a_running_consultation_shows_its_model_and_a_clock_that_then_goes_away() {
    let (app, latch) = (app!(), Latch::new());
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [advisor_call() + holds(&latch) + advice("Use a queue.") + says("Planned.")]);
    let terminal = app.terminal(&["run", "Plan"]);
    terminal.wait_for(&format!("{OPUS} has been thinking for "));
    latch.release();
    terminal.wait_for("cost ");
    assert_lacks(terminal.screen(), "thinking for");
    assert_eq!(terminal.screen().matches("Use a queue.").count(), 1);
}

#[test]
fn portable_guidance_streams_once_to_standard_error() {
    let (app, latch) = (app!(), Latch::new());
    app.advise(json!({ "model": LARGE }));
    app.script(SONNET, [asks_advisor("Queue or lock?"), says("Done.")]);
    app.script(LARGE, [(says("Use a queue.\nBound it.") + holds(&latch)).usage(2000, 400)]);
    let mut running = app.spawn(["run", "Plan"]);
    running.wait_for("  │ Use a queue.\n  │ Bound it.");
    latch.release();
    let done = running.finish().ok().reports("consulting local/large for guidance").reports(", $0.036)");
    assert_eq!((done.stdout.as_str(), done.stderr.matches("Bound it.").count()), ("Done.\n", 1));
}

#[test]
fn encrypted_advice_and_error_codes_are_named() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    let failed = advisor_call() + advisor_error("too_many_requests");
    app.script(SONNET, [failed + advisor_call() + encrypted_advice("U2VjcmV0") + says("Ok.")]);
    let done = app.run("Plan").ok().reports("too_many_requests").reports("encrypted").omits("U2VjcmV0");
    done.reports("transport: \"portable\"");
}

#[test]
fn a_decision_prints_both_views_and_a_command_that_answers_it() {
    let app = with_mode("lite");
    decision(&app, "Which store?", "PREFERENCE", 6);
    let asked = app.run("Add storage").exits(3).prints("It needs no server.").prints("Production runs it.");
    let command = last_line(&asked.stdout).replace("counsel", "\"$0\"").replace("ANSWER", "postgres");
    asked.prints("  postgres  (the advisor recommends it)");
    app.script(SONNET, [says("Postgres it is.")]);
    assert_eq!(shell(&app, &command).output().ok().stdout, "Postgres it is.\n");
}

#[test]
fn json_carries_a_decision_as_a_question() {
    let app = with_mode("lite");
    decision(&app, "Which store?", "PREFERENCE", 6);
    let lines = app.counsel(["run", "--format", "json", "Add storage"]).exits(3).json_lines();
    let asked = lines.iter().find(|line| line["type"] == "question").unwrap();
    assert_eq!(asked["question"]["dilemma"]["opinion"]["choice"], "postgres");
}

#[test]
fn an_auto_execution_is_announced_once_with_its_count() {
    let app = with_mode("full");
    decision(&app, "Which store?", "FACTUAL", 9);
    app.script(SONNET, [says("Done.")]);
    let done =
        app.run("Add storage").ok().reports("auto-executed 1/10: postgres").reports("Production runs it.");
    assert_eq!((done.stdout.as_str(), done.stderr.matches("/10: ").count()), ("Done.\n", 1));
}

#[test]
fn what_the_user_asked_of_the_advisor_is_printed_once_as_the_answer() {
    let app = with_mode("off");
    app.script(OPUS, [says("Go with postgres."), judges("HOLDS", "No backup.", "It is old.")]);
    for (prompt, reply) in
        [("@advisor which store?", "Go with postgres."), ("/red-team drop it", "No backup.")]
    {
        let done = app.run(prompt).ok().prints(reply);
        assert_eq!(done.to_string().matches(reply).count(), 1, "{done}");
    }
}

#[test]
fn a_review_that_holds_is_progress_and_one_that_fails_is_the_answer() {
    let app = with_mode("lite");
    app.script(SONNET, [bash("git reset --hard"), bash("git clean -fd"), says("They are scratch files.")]);
    app.script(
        OPUS,
        [judges("HOLDS", "Edits are lost.", "None exist."), judges("FAILS", "Notes are lost.", "Few.")],
    );
    app.sh("git add . && git commit -qm Configure && echo edit >> calc.py && echo note > notes");
    let done =
        app.run("Start over").exits(3).reports("Edits are lost.").prints("Held command: git clean -fd");
    for once in ["Notes are lost.", "They are scratch files."] {
        assert_eq!(done.to_string().matches(once).count(), 1, "{done}");
    }
}

#[test]
fn the_mode_is_shown_and_set_with_no_session_and_no_key() {
    let app = without_config();
    app.counsel(["advisor", "mode"]).ok().prints("off");
    app.counsel(["advisor", "mode", "LITE"]).ok().prints("lite");
    app.run("/auto-advisor").ok().prints("lite").prints("opencode.jsonc");
    app.counsel(["run", "--command", "auto-advisor", "full"]).ok().prints("agent.advisor.model");
    app.counsel(["advisor", "mode", "turbo"]).exits(2).reports("off, lite, full");
    assert_has(app.read("opencode.jsonc"), "\"full\"");
    assert!(app.sessions().is_empty());
}

#[test]
fn the_log_is_a_table_and_can_be_narrowed_to_a_session() {
    let app = app!();
    app.counsel(["advisor", "log"]).ok().prints("No consultations.");
    app.advise(json!({ "model": OPUS }));
    let long = format!("Use a queue.\n{}The end.", "Bound it. ".repeat(20));
    app.script(SONNET, [advised(&long), advised("Use a lock.")]);
    app.run("First").ok();
    app.run("Second").ok();

    let table = app.counsel(["advisor", "log"]).ok().omits("The end.");
    assert_has(row(&table, "queue"), &format!("guidance executor {OPUS} completed $0.02 Use a queue. Bound"));
    app.counsel(["advisor", "log", "--full"]).ok().prints("The end.");
    app.counsel(["advisor", "log", "--session", &app.session()]).ok().prints("Use a lock.").omits("queue");
    app.counsel(["advisor", "log", "--session", "ses_missing"]).exits(1).reports("ses_missing");
}

#[test]
fn stats_show_the_share_the_attempts_and_whom_the_user_followed() {
    let app = with_mode("lite");
    app.counsel(["advisor", "stats"]).ok().prints("No consultations.");
    for answer in ["postgres", "sqlite"] {
        decision(&app, "Which store?", "PREFERENCE", 6);
        app.run("Add storage").exits(3);
        app.script(SONNET, [says("Ok.")]);
        app.resume(answer).ok();
    }
    let decided = app.session();
    app.script(OPUS, [fails(401, "Key revoked")]);
    assert_eq!(app.run("@advisor well?").exits(1).stderr.matches("Key revoked").count(), 1);

    let shown = app.counsel(["advisor", "stats"]).ok().prints("Opinions: 2. Against the executor: 2.");
    assert_has(row(&shown, "all"), "all 3 2 0 1 0 $");
    assert_eq!(row(&shown, "1 of"), "6 2 1 of 2");
    let one = app.counsel(["advisor", "stats", "--session", &decided, "--format", "json"]).ok().json();
    assert_eq!(one["all"]["attempted"], 1);
    assert_eq!(one["totalCost"], app.export_of(&decided)["info"]["cost"]);
}

#[test]
fn the_note_on_the_portable_transport_is_shown_once() {
    let app = app!();
    app.advise(json!({ "model": LARGE }));
    app.respond(|_| says("Hello."));

    app.run("Hi").ok().reports("portable transport");
    app.run("Hi again").ok().omits("portable transport");
}
