//! What `counsel run` prints.

use super::*;

#[test]
fn the_answer_alone_is_on_standard_output_and_the_work_on_standard_error() {
    let app = app!();
    app.script(
        SONNET,
        [says("Looking.") + reads("calc.py") + bash("true\nexit 7"), reads("gone.py"), says("Done.")],
    );
    let done = app.run("Fix add").ok().reports("→ read calc.py\n").reports("→ bash true ↵ exit 7\n");
    assert_eq!(done.stdout, "Looking.\nDone.\n");
    assert_eq!(done.stderr.matches("→ ").count(), 3, "{done}");
    done.reports("✗ bash: exit status 7").reports("→ read gone.py").reports("✗ read: ");
}

#[test]
fn text_is_printed_while_the_response_is_still_open() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says("First.") + holds(&latch) + says("Second.")]);
    let mut running = app.spawn(["run", "Go"]);
    running.wait_for("First.");
    latch.release();
    assert_eq!(running.finish().ok().stdout, "First.\nSecond.\n");
}

#[test]
fn thousands_of_deltas_are_each_printed_once() {
    let (app, text) = (app!(), "word 方案 🙂\n".repeat(2000));
    app.script(SONNET, [says(&text).in_deltas_of(1)]);
    assert!(app.run("Go").ok().stdout == text);
}

#[test]
fn the_last_line_has_the_cost_of_this_run_and_the_advisors_share() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [advised("Use a queue."), says("Next.").usage(1000, 200)]);
    let first = app.run("Plan").ok();
    assert_has(last_line(&first.stderr), "cost $0.032 (advisor $0.02, 62%) · ");
    assert_has(last_line(&first.stderr), &app.session());
    assert_has(last_line(&app.resume("Go on").ok().stderr), "cost $0.006, session $0.038 · ");
}

#[test]
fn a_model_with_no_price_makes_the_cost_partial() {
    let app = app!();
    app.script("claude-unreleased", [says("Hi.")]);
    assert_has(
        last_line(&app.counsel(["run", "-m", "anthropic/claude-unreleased", "Hi"]).ok().stderr),
        "partial",
    );
}

#[test]
fn a_failure_has_a_hint_and_still_ends_with_the_cost() {
    let app = app!();
    app.script(SONNET, [bash("true").usage(1000, 200), fails(401, "Key revoked")]);
    let failed = app.run("Go").exits(1).reports("Key revoked").reports("hint: ");
    assert_eq!(failed.stderr.matches("Key revoked").count(), 1, "{failed}");
    assert_has(last_line(&failed.stderr), "cost $0.006");
}

#[test]
fn a_retry_says_why_and_how_long_it_waits() {
    let app = app!();
    app.script(SONNET, [fails(529, "Overloaded"), says("Through.")]);
    app.run("Go").ok().reports("waiting: ").reports("Overloaded").reports("(retry 1 in ").prints("Through.");
}

#[test]
fn a_subagent_shows_its_calls_and_keeps_its_text_to_itself() {
    let app = app!();
    app.script(
        SONNET,
        [delegates("explore", "Find add"), reads("calc.py"), says("In calc.py."), says("Found.")],
    );
    assert_eq!(app.run("Where?").ok().reports("  [explore] → read calc.py").stdout, "Found.\n");
}

#[test]
fn reasoning_is_shown_only_on_request() {
    let app = app!();
    app.script(SONNET, [thinks("Let me see.") + says("One."), thinks("Let me see.") + says("Two.")]);
    app.run("Go").ok().omits("Let me see.");
    assert_eq!(app.counsel(["run", "--thinking", "Go"]).ok().reports("│ Let me see.\n").stdout, "Two.\n");
}

#[test]
fn control_sequences_from_models_tools_and_config_are_not_printed() {
    let app = app!();
    app.configure(json!({ "agent": { "build": { "advisor": { "model": OPUS } } }, CONTROLS: 1 }));
    let marked = |text: &str| format!("{text}{CONTROLS}");
    let reply =
        || thinks(&marked("Hm")) + consults(&marked("Advice")) + says(marked("Text")) + reads(&marked("a"));
    for format in ["default", "json"] {
        app.script(SONNET, [reply().in_deltas_of(2), fails(400, &marked("Refused"))]);
        let done = app.counsel(["run", "--thinking", "--format", format, &marked("Go")]).exits(1);
        assert_only_text(&done.prints("Text").reports("Advice").reports("Refused"));
    }
    for command in [
        &["session", "list"][..],
        &["export"],
        &["advisor", "log", "--full"],
        &["doctor"],
        &["debug", "config"],
    ] {
        assert_only_text(&app.counsel(command).ok());
    }
}

#[test]
fn json_has_one_line_for_each_finished_part_of_the_session_itself() {
    let app = app!();
    app.script(SONNET, [thinks("Hm.") + delegates("explore", "Look"), says("Inner."), says("Done.")]);
    let lines = app.counsel(["run", "--format", "json", "--thinking", "Go"]).ok().json_lines();
    let kinds: Vec<_> = lines.iter().map(|line| &line["type"]).collect();
    assert_eq!(
        kinds,
        ["step_start", "reasoning", "tool_use", "step_finish", "step_start", "text", "step_finish"]
    );
    let session = app.session();
    assert!(lines.iter().all(|line| line["sessionID"] == session && line["timestamp"].is_i64()));
    assert_eq!(lines[5]["part"]["text"], "Done.");
}

#[test]
fn json_reports_a_failure_before_and_during_the_turn() {
    let app = app!();
    let early = app.counsel(["run", "--format", "json", "--agent", "nobody", "Go"]).exits(1).json();
    assert_eq!((&early["type"], &early["sessionID"]), (&json!("error"), &Value::Null));
    app.script(SONNET, [fails(400, "Not today")]);
    let late = app.counsel(["run", "--format", "json", "Go"]).exits(1).json_lines().pop().unwrap();
    assert_eq!((&late["type"], &late["error"]["name"]), (&json!("error"), &json!("APIError")));
}

#[test]
fn on_a_screen_progress_starts_on_a_line_of_its_own() {
    let app = app!();
    app.script(SONNET, [says("Half a li").cut(), says("Whole.")]);
    let mut terminal = app.terminal(&["run", "Go"]);
    terminal.wait_for("cost ");
    assert_eq!(terminal.finish(), 0);
    let screen = terminal.screen();
    assert!(screen.lines().any(|line| line.starts_with("waiting: ")), "{screen}");
    assert!(screen.lines().any(|line| line.trim_end() == "Whole."), "{screen}");
}

#[test]
fn no_color_leaves_a_terminal_without_colours() {
    let app = app!();
    app.script(SONNET, [bash("true"), says("Done.")]);
    let terminal = app.command(["run", "Go"]).env("NO_COLOR", "1").terminal(30, 100);
    terminal.wait_for("cost ");
    assert_lacks(terminal.written(), "\x1b");
}

#[test]
fn logs_go_where_the_flags_say_and_hold_no_key() {
    let app = app!();
    app.script(SONNET, [says("One."), says("Two.")]);
    app.counsel(["--print-logs", "run", "--log-level", "debug", "Go"]).ok().reports(" INFO ").omits(KEY);
    app.counsel(["run", "--log-level", "INFO", "Go"]).ok().omits(" INFO ");
    assert_has(app.read(app.home.join(".local/state/counsel/counsel.log")), " INFO ");
}

#[test]
fn text_that_broke_off_keeps_a_line_of_its_own_and_is_disowned() {
    let app = app!();
    app.script(SONNET, [says("A false start").cut(), says("The whole answer.")]);
    let done = app.run("Go").ok();
    assert_eq!(done.stdout, "A false start\nThe whole answer.\n");
    assert_eq!(done.stderr.matches("does not count").count(), 1, "{done}");
}
