use counsel_testkit::*;

use super::*;

#[test]
fn it_proposes_asks_before_it_spends_and_ends_with_the_report() {
    let app = library(1);
    app.write("Makefile", "test:\n\ttrue\n");
    app.configure_user(json!({ "model": SMALL }));
    app.respond(solves);
    let mut terminal = app.terminal(&["eval"]);
    let answer = |terminal: &Terminal, question: &str, line: &str| {
        terminal.wait_for(question);
        terminal.enter(line);
    };
    answer(&terminal, "[make test]", TEST);
    answer(&terminal, "How many tasks", "some");
    answer(&terminal, "write a whole number", "");
    answer(&terminal, "A stronger model to compare with local/small", "");
    answer(&terminal, "The most to spend", "$2");
    answer(&terminal, "Spend up to $2.00?", "");
    assert_eq!(terminal.finish(), 0);
    assert!(app.requests().is_empty());

    let mut terminal = app.terminal(&["eval"]);
    answer(&terminal, "Use the 1 task found earlier?", "");
    answer(&terminal, "A stronger model", "");
    answer(&terminal, "The most to spend", "");
    answer(&terminal, "Spend up to $20.00?", "Yes");
    terminal.wait_for("The page is in");
    assert_eq!(terminal.finish(), 0);
    assert_has(terminal.transcript(), "1 of 1");
}

#[test]
fn a_script_is_told_which_commands_to_use() {
    app!().counsel(["eval"]).exits(2).reports("counsel eval mine");
}
