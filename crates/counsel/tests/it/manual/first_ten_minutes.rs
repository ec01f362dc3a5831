//! The page is followed word for word, against the models of the tour's practice shell.

use counsel_testkit::*;

use super::practice;
use super::reader::Reader;

const QUESTIONS: [(&str, &str); 5] = [
    ("Provider", ""),
    ("API key", "word"),
    ("Executor", ""),
    ("Advisor", ""),
    ("Decisions in this project", ""),
];

#[test]
fn a_newcomer_with_no_key_gets_from_an_empty_folder_to_verified_work() {
    let app = app!();
    practice::stage(&app);
    let split = app.home.join("bills/split.sh");
    let mut reader = Reader::of("docs/first-ten-minutes.md", &app);

    // The binary is built already.
    assert_has(reader.next(&["sh"]).text, "cargo install");
    assert_has(reader.next(&["sh"]).text, "tour -- practice");

    reader.folder = app.home.clone();
    reader.runs();
    reader.folder.push("bills");
    let original = app.read(&split);

    let mut terminal = reader.opens();
    for (question, answer) in QUESTIONS {
        terminal.wait_for(&format!("─ {question} "));
        terminal.enter(answer);
    }
    reader.sees(&terminal);

    reader.types(&terminal);
    reader.sees(&terminal);

    reader.types(&terminal);
    reader.sees(&terminal);
    assert_eq!(app.read(&split), original);
    terminal.send(keys::ENTER);
    terminal.wait_for("Each share is now rounded up.");
    assert_ne!(app.read(&split), original);

    reader.types(&terminal);
    reader.sees(&terminal);
    assert_eq!(app.read(&split), original);
    terminal.send(keys::ctrl('c'));

    reader.types(&terminal);
    reader.sees(&terminal);

    reader.types(&terminal);
    reader.sees(&terminal);
    reader.types(&terminal);
    terminal.wait_until("it asks about the edit", |terminal| terminal.screen().contains("For good"));
    terminal.send("2");
    reader.sees(&terminal);

    reader.types(&terminal);
    assert_eq!(terminal.finish(), 0);

    reader.runs();
    let history = app.last_request().history();
    assert_has(&history, "give one extra cent");
    assert_lacks(&history, "Round each share up");
    reader.finishes();
}
