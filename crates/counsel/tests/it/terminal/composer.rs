//! What the user types, and what the model gets.

use super::*;

#[test]
fn several_lines_and_a_long_paste_are_sent_as_one_prompt() {
    let app = app!();
    app.script(SONNET, [says("Read.")]);
    let terminal = open(&app, &[]);

    terminal.send(format!("One{}Two{}", keys::ALT_ENTER, keys::ctrl('j')));
    terminal.paste(&"log line\r\n".repeat(500));
    terminal.wait_for("› One\n  Two\n  [paste 1: 500 lines]");
    ask(&terminal, "Three", "Read.");

    assert_eq!(
        app.last_request().prompts(),
        [format!("One\nTwo\n<pasted_text>{}</pasted_text>Three", "log line\n".repeat(500))]
    );
}

#[test]
fn earlier_prompts_come_back_after_a_restart() {
    let app = app!();
    app.script(SONNET, [says("First."), says("Second.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "An old prompt", "First.");
    ask(&terminal, "A newer one", "Second.");
    let terminal = open(&app, &[]);

    terminal.send(keys::UP);
    terminal.wait_for("› A newer one");
    terminal.send(keys::ctrl('r'));
    terminal.enter("old");

    terminal.wait_for("─\n› An old prompt\n─");
}

#[test]
fn a_completed_mention_and_an_image_by_path_are_attached() {
    let app = app!();
    let image = app.write("a shot.png", b"\x89PNG\r\n\x1a\n");
    app.script(SONNET, [says("Seen.")]);
    let terminal = open(&app, &[]);

    terminal.send("Compare @cal");
    terminal.wait_for("› calc.py");
    terminal.send(keys::TAB);
    terminal.paste(&format!("'{}'", image.display()));
    ask(&terminal, "", "Seen.");

    assert_has(app.last_request().history(), "return a - b");
    assert!(
        app.last_request().blocks("user").iter().any(|block| block["source"]["media_type"] == "image/png")
    );
}

#[test]
fn a_shell_command_shows_all_its_output_and_the_model_sees_it_next() {
    let app = app!();
    app.script(SONNET, [says("Twelve.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "!seq 101 112", "│ 112");
    assert_has(terminal.transcript(), "│ 101");
    assert!(app.requests().is_empty());
    ask(&terminal, "How many?", "Twelve.");

    assert_has(app.last_request().history(), "111\n112");
}

#[test]
fn the_editor_gets_the_draft_and_the_keyboard() {
    let app = app!();
    let editor =
        app.write("edit.sh", "echo \"Editing $(cat \"$2\")\"; read -r word; echo \" $1 $word\" >> \"$2\"");
    let command =
        app.command([app.project.as_os_str()]).env("EDITOR", format!("sh {} and", editor.display()));
    let terminal = ready(command.terminal(24, 80));

    terminal.send(format!("Draft{}", keys::ctrl('g')));
    terminal.wait_for("Editing Draft");
    terminal.enter("more");

    terminal.wait_for("› Draft and more");
}

#[test]
fn a_shell_command_typed_during_a_turn_waits_in_sight() {
    let (app, latch) = (app!(), Latch::new());
    app.script(SONNET, [says("Answered.").after(&latch)]);
    let terminal = open(&app, &["--prompt", "Go"]);
    latch.reached();

    terminal.enter("!echo $((6 * 7)) it is");
    terminal.wait_for("after this turn › !echo");
    latch.release();

    settle(&terminal, "42 it is");
    assert_lacks(terminal.transcript(), "queued");
}

#[test]
fn a_burst_of_keys_arrives_whole() {
    let (app, prompt) = (app!(), "word ".repeat(600) + "end");
    app.script(SONNET, [says("Read.")]);

    ask(&open(&app, &[]), &prompt, "Read.");

    assert_eq!(app.last_request().prompts(), [prompt]);
}
