//! Pasted text is only text.

use super::*;

const SECRET: &str = "hunter2";

fn with_secret() -> App {
    let app = app!();
    app.write(".env", format!("PASSWORD={SECRET}\n"));
    app.write("notes.txt", format!("The password is {SECRET}.\n"));
    app.respond(|_| says("Read."));
    app
}

fn marked(text: &str) -> String {
    format!("<pasted_text>{text}</pasted_text>")
}

#[test]
fn a_mention_in_a_long_or_a_short_paste_attaches_nothing() {
    for pasted in ["log line\n".repeat(13) + "see @.env", "see @.env".to_owned(), "@.env".to_owned()] {
        let app = with_secret();
        let terminal = open(&app, &[]);

        terminal.send("Why ");
        terminal.paste(&pasted);
        ask(&terminal, " in @calc.py ", "Read.");

        let history = app.last_request().history();
        assert_has(&history, &format!("Why {} in @calc.py", marked(&pasted)));
        assert_has(&history, "return a - b");
        assert_lacks(&history, SECRET);
        assert_lacks(terminal.transcript(), "pasted_text");
    }
}

#[test]
fn a_paste_is_never_a_shell_line_a_command_or_a_question_to_the_advisor() {
    for pasted in ["!touch made", "/undo", "/auto-advisor full", "@advisor Is it right?"] {
        let app = with_secret();
        let terminal = open(&app, &[]);

        terminal.paste(pasted);
        ask(&terminal, "", "Read.");

        assert_eq!(app.last_request().prompts(), [marked(pasted)]);
        assert!(!app.exists("made") && app.record().is_empty());
    }
}

#[test]
fn a_paste_after_a_typed_mark_is_its_argument() {
    let app = with_secret();
    let terminal = open(&app, &[]);

    terminal.send("!");
    terminal.paste("echo $((6 * 7)) it is");
    ask(&terminal, "", "42 it is");
    terminal.send("/rename ");
    terminal.paste("Two words");
    terminal.enter("");

    terminal.wait_for("now called “Two words”");
}

#[test]
fn a_paste_stays_text_after_an_undo_and_in_a_later_process() {
    let app = with_secret();
    let terminal = open(&app, &[]);
    terminal.paste("see @.env");
    ask(&terminal, "", "Read.");

    terminal.enter("/undo");
    terminal.wait_for("─\n› see @.env\n─");
    terminal.enter("");
    wait_until("the prompt is sent again", || app.requests().len() == 2);
    let later = open(&app, &[]);
    later.send(keys::UP);
    ask(&later, "", "Read.");

    for request in app.requests() {
        assert_eq!(request.prompts(), [marked("see @.env")]);
    }
}

#[test]
fn a_paste_in_a_commands_arguments_attaches_nothing() {
    let app = with_secret();
    app.configure_user(json!({ "command": { "explain": { "template": "Explain $ARGUMENTS" } } }));
    let terminal = open(&app, &[]);

    terminal.send("/explain ");
    terminal.paste("see @notes.txt");
    ask(&terminal, "", "Read.");

    assert_has(app.last_request().history(), &marked("see @notes.txt"));
    assert_lacks(app.last_request().history(), SECRET);
}

#[test]
fn a_session_that_starts_with_a_paste_has_no_mark_in_its_title() {
    let app = app!();
    app.script(SONNET, [says("Seen.")]);
    let terminal = open(&app, &[]);

    terminal.send("\x1b[200~An error\nand its trace\x1b[201~");
    ask(&terminal, "", "Seen.");

    assert_eq!(app.export()["info"]["title"], "An error");
}
