//! Queued prompts can be edited, dropped or sent at once.

use super::*;

/// The model is held in its first response, and `Two` and `Three` are queued.
fn with_queue(app: &App, latch: &Latch) -> Terminal {
    app.script(SONNET, [holds(latch) + says("First.")]);
    let terminal = open(app, &["--prompt", "One"]);
    latch.reached();
    for prompt in ["Two", "Three"] {
        terminal.enter(prompt);
        terminal.wait_for(&format!("queued › {prompt}"));
    }
    terminal
}

#[test]
fn up_takes_the_queue_back_and_the_model_gets_only_the_edited_text() {
    let (app, latch) = (app!(), Latch::new());
    let terminal = with_queue(&app, &latch);
    app.script(SONNET, [says("Second.")]);

    terminal.send(keys::UP);
    terminal.wait_for("─\n› Two\n  Three\n─");
    terminal.enter(" and a half");
    terminal.wait_for("queued › Two");
    latch.release();

    settle(&terminal, "Second.");
    assert_eq!(app.last_request().prompts(), ["One", "Two\nThree and a half"]);
    assert_eq!(app.export().to_string().matches("Three").count(), 1);
}

#[test]
fn an_interruption_gives_the_queue_back_and_what_is_cleared_is_never_sent() {
    let (app, latch) = (app!(), Latch::new());
    let terminal = with_queue(&app, &latch);
    app.script(SONNET, [says("Fourth.")]);

    terminal.send(keys::ESC);
    terminal.wait_for("─\n› Two\n  Three\n─");
    terminal.send(keys::ctrl('c'));
    ask(&terminal, "Four", "Fourth.");

    assert_lacks(app.last_request().history(), "Three");
}

#[test]
fn ctrl_s_interrupts_and_sends_the_queue_with_the_draft() {
    let (app, latch) = (app!(), Latch::new());
    let terminal = with_queue(&app, &latch);
    app.script(SONNET, [says("At once.")]);

    terminal.send(format!("Four{}", keys::ctrl('s')));

    settle(&terminal, "At once.");
    assert_has(app.last_request().last_message(), "Two\nThree\nFour");
    assert_lacks(terminal.transcript(), "First.");
}

#[test]
fn ctrl_s_sends_the_draft_when_nothing_is_under_way() {
    let app = app!();
    app.script(SONNET, [says("Hello.")]);
    let terminal = open(&app, &[]);

    terminal.send(format!("Hi{}", keys::ctrl('s')));

    settle(&terminal, "Hello.");
}

#[test]
fn one_undo_takes_back_and_offers_all_the_prompts_that_one_response_answered() {
    let (app, latch) = (app!(), Latch::new());
    let terminal = with_queue(&app, &latch);
    app.script(SONNET, [says("Second.")]);
    latch.release();
    settle(&terminal, "Second.");

    terminal.enter("/undo");

    terminal.wait_for("Undid 2 prompts from “Two” on.");
    terminal.wait_for("─\n› Two\n  Three\n─");
}
