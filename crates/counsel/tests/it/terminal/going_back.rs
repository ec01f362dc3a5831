//! Undo, rewind and retry, and what they leave in the scrollback.

use super::*;

#[test]
fn rewind_goes_back_to_the_chosen_prompt_with_its_files() {
    let app = app!();
    for name in ["one", "two", "three"] {
        app.script(SONNET, [writes(name, "made\n"), says(format!("Wrote {name}."))]);
    }
    app.script(SONNET, [says("Another way.")]);
    let terminal = open(&app, &[]);
    for name in ["one", "two", "three"] {
        ask(&terminal, &format!("Make {name}"), &format!("Wrote {name}."));
    }

    terminal.enter("/rewind");
    terminal.enter("Make two");

    terminal.wait_for("Undid 2 prompts from “Make two” on.");
    let shown = terminal.transcript();
    assert_has(&shown[..shown.find("Undid 2").unwrap()], "Files restored: three, two.");
    assert_eq!(["one", "two", "three"].map(|name| app.exists(name)), [true, false, false]);
    ask(&terminal, " again", "Another way.");
    assert_eq!(app.last_request().prompts(), ["Make one", "Make two again"]);
}

#[test]
fn undo_redo_and_resizes_print_nothing_twice() {
    let app = app!();
    let answer = |name: &str| {
        says((0..9).map(|line| format!("{name}{line} {}\n", "word ".repeat(14))).collect::<String>())
    };
    app.script(SONNET, ["a", "b", "c"].map(answer));
    let terminal = open(&app, &[]);
    for (prompt, last) in [("First", "a8"), ("Second", "b8"), ("Third", "c8")] {
        ask(&terminal, prompt, last);
    }

    for (command, told, columns) in [
        ("/undo", "Undid “Third”", 100),
        ("/undo", "Undid “Second”", 120),
        ("/redo", "Restored “Second”", 90),
        ("/redo", "Restored “Third”", 110),
    ] {
        terminal.send(keys::ctrl('u'));
        terminal.enter(command);
        terminal.wait_for(told);
        terminal.resize(24, columns);
        terminal.wait_for(&format!("\n{}\n›", "─".repeat(columns.into())));
    }

    let picture = picture(&terminal);
    for once in ["› First", "› Second", "› Third", "a0", "a8", "b0", "b8", "c0", "c8", "Undid “Third”"]
    {
        assert_eq!(picture.matches(once).count(), 1, "{once}\n{picture}");
    }
}

#[test]
fn retry_goes_on_after_an_error_with_no_prompt_of_its_own_and_is_undone_with_the_request() {
    let app = app!();
    app.script(SONNET, [bash("echo once >> ran"), fails(400, "The moon is full"), says("Finished.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Run it", "The moon is full");

    ask(&terminal, "/retry", "Finished.");

    assert_eq!(app.read("ran"), "once\n");
    assert_has(app.last_request().history(), "Run it");
    assert_lacks(terminal.transcript(), "Carry on");
    ask(&terminal, "/retry", "ended without an error");
    terminal.enter("/undo");
    terminal.wait_for("─\n› Run it\n─");
    assert!(!app.exists("ran"));
}

#[test]
fn retry_still_works_after_the_user_has_mended_the_cause_and_in_a_run() {
    let app = app!();
    app.script(SONNET, [fails(400, "The moon is full"), fails(400, "It is new"), says("Finished.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Run it", "The moon is full");
    ask(&terminal, "!echo $((6 * 7)) moons", "42 moons");
    ask(&terminal, "/advisor off", "The advisor is off.");

    ask(&terminal, "/retry", "It is new");

    app.resume("/retry").ok().prints("Finished.");
}

#[test]
fn undoing_a_retry_keeps_what_the_user_did_to_mend_the_cause() {
    let app = app!();
    app.script(SONNET, [fails(400, "The moon is full"), writes("made", ""), says("Finished.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Run it", "The moon is full");
    ask(&terminal, "!echo $((6 * 7)) moons | tee mended", "42 moons");
    ask(&terminal, "/retry", "Finished.");

    terminal.enter("/undo");

    terminal.wait_for("Undid “/retry”");
    assert_eq!(["mended", "made"].map(|name| app.exists(name)), [true, false]);
}

#[test]
fn a_shell_line_and_a_compaction_are_named_as_they_were_typed() {
    let app = app!();
    app.script(SONNET, [says("Hello."), says("In short.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Hi", "Hello.");
    ask(&terminal, "/compact the greeting", "The context held");
    assert_has(terminal.transcript(), "› /compact the greeting");
    ask(&terminal, "!echo $((6 * 7)) > made; cat made", "42");

    terminal.enter("/rewind");
    terminal.enter("made");

    terminal.wait_for("─\n› !echo $((6 * 7)) > made; cat made\n─");
    assert!(!app.exists("made"));
}

#[test]
fn an_overload_is_waited_out_for_longer_than_in_a_run() {
    let app = app!();
    app.script(SONNET, (0..9).map(|_| fails(529, "Overloaded").header("retry-after", "0")));
    app.script(SONNET, [says("At last.")]);

    ask(&open(&app, &[]), "Hi", "At last.");

    assert_eq!(app.requests().len(), 10);
}
