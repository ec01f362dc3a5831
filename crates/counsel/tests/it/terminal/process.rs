//! Starting, stopping and giving the terminal back.

use super::*;

const COUNSEL: &str = env!("CARGO_BIN_EXE_counsel");

#[track_caller]
fn assert_restored(terminal: &Terminal) {
    let left_on = terminal
        .inspect(|screen| [screen.bracketed_paste(), screen.hide_cursor(), screen.alternate_screen()]);
    assert_eq!(left_on, [false; 3]);
}

#[test]
fn a_terminal_that_cannot_be_drawn_on_is_pointed_to_run() {
    let app = app!();
    let mut terminal = app.command(["--prompt", "Hi"]).env("TERM", "dumb").terminal(24, 80);

    assert_eq!(terminal.finish(), 2);
    assert_has(terminal.transcript(), "counsel run");
}

#[test]
fn ctrl_c_clears_then_warns_then_quits_and_says_how_to_come_back() {
    let app = app!();
    app.script(SONNET, [says("Hello.")]);
    let mut terminal = open(&app, &[]);
    ask(&terminal, "Hi", "Hello.");

    terminal.send(format!("A draft{0}{0}", keys::ctrl('c')));
    terminal.wait_for("ctrl+c again");
    terminal.send(keys::ctrl('c'));

    assert_eq!(terminal.finish(), 0);
    assert_restored(&terminal);
    assert!(terminal.screen().ends_with(&format!("  Hello.\n\n  To continue: counsel -s {}", app.session())));
}

#[test]
fn a_signal_closes_the_turn_and_restores_the_terminal() {
    let app = app!();
    app.script(SONNET, [bash("kill -TERM $(cat pid); sleep 600")]);
    let script = "before=$(stty -g); sh -c 'echo $$ > pid; exec \"$0\"' \"$0\"; echo \"status $?\"; \
        [ \"$(stty -g)\" = \"$before\" ] && echo same modes";
    let terminal = ready(app.program("sh", ["-c", script, COUNSEL]).terminal(24, 80));

    terminal.send(format!("Go{}{}", keys::ENTER, keys::ctrl('o')));

    terminal.wait_for("status 143\nsame modes");
    assert_restored(&terminal);
    assert_eq!(app.tool_parts("bash")[0]["state"]["metadata"]["interrupted"], true);
}

#[test]
fn a_suspended_interface_gives_the_shell_its_terminal_and_comes_back() {
    let app = app!();
    let script =
        "before=$(stty -g); \"$0\"; [ \"$(stty -g)\" = \"$before\" ] && echo same modes; read -r line; fg";
    let terminal = ready(app.program("sh", ["-mc", script, COUNSEL]).terminal(24, 80));

    terminal.send(format!("A draft{}", keys::ctrl('z')));
    terminal.wait_for("same modes");
    assert_restored(&terminal);
    terminal.send(keys::ENTER);
    terminal.wait_for("› A draft");
    terminal.send(" goes on");

    terminal.wait_for("› A draft goes on");
}
