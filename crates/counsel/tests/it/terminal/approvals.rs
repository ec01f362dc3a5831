//! Approvals that outlast the process.

use super::*;

#[test]
fn an_approval_for_good_holds_in_later_runs_until_it_is_dropped_and_never_beats_a_denial() {
    let app = app!();
    app.configure_user(json!({ "permission": { "bash": { "*": "ask", "touch secret": "deny" } } }));
    app.script(
        SONNET,
        [bash("touch one"), says("Made."), bash("touch two") + bash("touch secret"), says("Made.")],
    );
    let terminal = open(&app, &["--prompt", "Make it"]);
    terminal.wait_for("For good");
    ask(&terminal, "4", "Made.");

    app.run("Another").ok();
    assert_eq!(["one", "two", "secret"].map(|file| app.exists(file)), [true, true, false]);
    assert_eq!(app.sh("git status --short"), "?? one\n?? two\n");

    terminal.enter("/permissions");
    terminal.wait_for("bash: touch *");
    ask(&terminal, "", "Dropped bash: touch *");
    app.script(SONNET, [bash("touch three")]);
    app.run("A third").exits(3);
}
