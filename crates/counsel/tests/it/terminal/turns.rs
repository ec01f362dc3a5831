//! A turn as the user sees it.

use super::*;

const ANSWER: &str = "## Fixed\n\n`add` now **adds**:\n\n```python\nadd(2, 3)  # 5\n```\n\n- 日本語 and 👍 line up\n- That is all.";

fn fix(app: &App) {
    let work = edits("calc.py", "a - b", "a + b") + bash("seq 9; false");
    app.script(
        SONNET,
        [thinks("A sign error?") + says("Let me look.") + reads("calc.py"), work, says(ANSWER)],
    );
}

#[test]
fn a_turn_shows_thinking_calls_a_diff_and_the_answer() {
    let app = app!();
    fix(&app);
    let terminal = open(&app, &[]);

    ask(&terminal, "Fix add", "That is all.");

    assert_has(app.read("calc.py"), "a + b");
    insta::assert_snapshot!(picture(&terminal));
}

#[test]
fn the_transcript_page_has_what_was_left_out_and_leaves_no_trace() {
    let app = app!();
    app.script(SONNET, [bash("seq 101 200"), says("Counted.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Count", "Counted.");
    let before = picture(&terminal);
    assert_lacks(&before, "│ 120");

    terminal.send(keys::ctrl('o'));
    terminal.wait_for("Transcript");
    terminal.enter("/120");
    terminal.wait_for("│ 120");
    terminal.send("q");

    terminal.wait_for(IDLE);
    assert_eq!(picture(&terminal), before);
}

#[test]
fn a_long_answer_is_in_the_scrollback_once_and_in_order() {
    let app = app!();
    let lines: Vec<String> = (0..300).map(|n| format!("Line number {n}.")).collect();
    app.script(SONNET, [says(lines.join("\n")).in_deltas_of(7)]);
    let terminal = open(&app, &[]);

    ask(&terminal, "Go", "number 299.");

    let transcript = picture(&terminal);
    let shown: Vec<&str> =
        transcript.lines().map(str::trim).filter(|line| line.starts_with("Line")).collect();
    assert_eq!(shown, lines);
    assert_lacks(&transcript, "esc to interrupt");
}

#[test]
fn shell_output_shows_while_it_runs_and_esc_stops_it() {
    let app = app!();
    app.script(SONNET, [bash("echo $((6 * 7)) so far; sleep 600"), says("Ready again.")]);
    let terminal = open(&app, &[]);
    terminal.enter("Run it");
    terminal.wait_for("42 so far");

    terminal.send(keys::ESC);

    settle(&terminal, "Interrupted");
    assert_has(terminal.transcript(), "42 so far");
    ask(&terminal, "Next", "Ready again.");
}

#[test]
fn an_interrupted_answer_stays_on_screen_once() {
    let app = app!();
    app.script(SONNET, [says("Half of a thought").stalled()]);
    let terminal = open(&app, &[]);
    terminal.enter("Go");
    terminal.wait_for("Half of a thought");

    terminal.send(keys::ESC);

    settle(&terminal, "Interrupted");
    assert_eq!(terminal.transcript().matches("Half of a thought").count(), 1);
}

#[test]
fn a_prompt_typed_during_a_turn_is_queued_and_then_answered() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says("First answer.").after(&latch), says("Second answer.")]);
    let terminal = open(&app, &[]);
    terminal.enter("One");
    latch.reached();

    terminal.enter("Two");
    terminal.wait_for("queued › Two");
    latch.release();

    settle(&terminal, "Second answer.");
    assert_has(picture(&terminal), "› One\n\n  First answer.\n\n› Two\n\n  Second answer.");
}

#[test]
fn to_dos_and_a_subagents_latest_call_show_while_it_works() {
    let (app, latch) = (app!(), Latch::new());
    let todo = |content, status| json!({ "content": content, "status": status, "priority": "high" });
    let plan =
        calls("todowrite", json!({ "todos": [todo("Survey", "in_progress"), todo("Repair", "pending")] }));
    let subagent = [reads("calc.py"), says("It subtracts.").after(&latch)];
    app.script(
        SONNET,
        [plan, delegates("explore", "Look at calc.py")].into_iter().chain(subagent).chain([says("Seen.")]),
    );
    let terminal = open(&app, &[]);

    terminal.enter("Survey");

    for text in ["▸ Survey", "○ Repair", "Agent explore", "1 call", "│ Read calc.py"] {
        terminal.wait_for(text);
    }
    latch.release();
    settle(&terminal, "Seen.");
    terminal.wait_until_gone("○ Repair");
    assert_lacks(terminal.transcript(), "It subtracts.");
}

#[test]
fn a_providers_error_is_shown_once_and_the_next_prompt_works() {
    let app = app!();
    app.script(SONNET, [fails(400, "The moon is full"), says("Better.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "Go", "The moon is full");
    ask(&terminal, "Again", "Better.");

    assert_eq!(terminal.transcript().matches("The moon is full").count(), 1);
}

#[test]
fn a_resize_wraps_the_conversation_anew() {
    let app = app!();
    app.script(SONNET, [says("One two three four five six seven eight nine ten eleven twelve.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Count", "twelve.");
    let wide = picture(&terminal);

    terminal.resize(24, 36);
    terminal.wait_for("six seven\n  eight");
    insta::assert_snapshot!(picture(&terminal));

    terminal.resize(24, 80);
    terminal.wait_for("seven eight");
    assert_eq!(picture(&terminal), wide);
}

#[test]
fn what_ends_behind_the_page_is_printed_whole_also_after_a_resize() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says(format!("First.\n{}Last.", "More.\n".repeat(100))).after(&latch)]);
    let terminal = open(&app, &["--prompt", "Go"]);
    terminal.send(keys::ctrl('o'));
    terminal.wait_for("Transcript");
    terminal.resize(24, 70);
    latch.release();
    terminal.wait_until("the title says that the turn is over", |terminal| {
        terminal.written().contains("]2;counsel: Go")
    });

    terminal.send("q");

    settle(&terminal, "Last.");
    assert_eq!(terminal.transcript().matches("More.").count(), 100);
}

#[test]
fn a_response_that_breaks_off_is_retried_in_sight() {
    let app = app!();
    app.script(SONNET, [says("A false start").cut(), says("The whole answer.")]);

    let terminal = open(&app, &["--prompt", "Go"]);

    settle(&terminal, "The whole answer.");
    let transcript = terminal.transcript();
    let order =
        ["A false start", "does not count", "The whole answer."].map(|text| transcript.find(text).unwrap());
    assert!(order.is_sorted(), "{transcript}");
}

#[test]
fn a_tiny_window_does_no_harm() {
    let app = app!();
    fix(&app);
    let terminal = app.command(["--prompt", "Fix add"]).terminal(3, 4);
    wait_until("the turn is answered", || app.requests().len() == 3);

    terminal.resize(24, 80);

    // The answer may have been drawn at either width.
    terminal.wait_until("the turn ends", |terminal| terminal.screen().contains(IDLE));
    app.script(SONNET, [says("There is room again.")]);
    ask(&terminal, "And now?", "There is room again.");
}

#[test]
fn control_sequences_from_models_and_tools_never_reach_the_terminal() {
    let app = app!();
    let sequences = "\x1b]52;c;aGk=\x07\x1b[2J\x1b]2;owned\x07";
    app.write("odd.txt", format!("tool{sequences}text\n"));
    app.script(
        SONNET,
        [thinks(sequences) + bash("cat odd.txt"), says(format!("model{sequences}text")).in_deltas_of(3)],
    );
    let terminal = open(&app, &[]);

    ask(&terminal, "Go", "modeltext");

    assert_has(terminal.transcript(), "tooltext");
    for sequence in ["\x1b]52", "\x1b[2J", "\x1b]2;owned", "\x07"] {
        assert_lacks(terminal.written(), sequence);
    }
}

#[test]
fn backgrounds_suit_the_terminal_and_no_color_turns_colours_off() {
    let drawn = |name: &str, value: &str| {
        let app = app!();
        fix(&app);
        let terminal = app.command(["--prompt", "Fix add"]).env(name, value).terminal(40, 80);
        settle(&terminal, "That is all.");
        terminal.written()
    };
    let (dark_green, light_green) = ("48;5;22m", "48;5;194m");

    assert_has(drawn("NO_COLOR", ""), dark_green);
    assert_has(drawn("COUNSEL_THEME", "light"), light_green);
    let plain = drawn("NO_COLOR", "1");
    let styles = plain.split("\x1b[0;").skip(1).filter_map(|rest| rest.split_once('m'));
    let codes: Vec<&str> = styles.flat_map(|(codes, _)| codes.split(';')).collect();
    assert!(codes.contains(&"7") && codes.iter().all(|code| code.len() == 1), "{codes:?}");
}

#[test]
fn an_interruption_says_what_becomes_of_all_that_was_queued() {
    let app = app!();
    app.script(SONNET, [says("Thinking aloud").stalled(), says("Both done.")]);
    let terminal = open(&app, &[]);
    terminal.enter("One");
    app.wait_for_stalls(1);
    terminal.enter("Two");
    terminal.enter("!touch held");
    terminal.wait_for("queued › Two\n  after this turn › !touch held");

    terminal.send(keys::ESC);

    terminal.wait_for("Not run: !touch held");
    terminal.wait_for("─\n› Two\n─");
    ask(&terminal, " and three", "Both done.");
    assert!(!app.exists("held"));
    assert_has(app.last_request().history(), "Two");
}

#[test]
fn a_command_that_times_out_has_the_mark_of_a_failure() {
    let app = app!();
    app.script(SONNET, [calls("bash", json!({ "command": "sleep 600", "timeout": 50 })), says("Too slow.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "Wait", "Too slow.");

    assert_has(picture(&terminal), "✗ $ sleep 600 · timed out");
}
