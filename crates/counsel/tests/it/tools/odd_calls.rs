//! Arguments in the wrong form, long attachments, folders with rules, and changes to files that may not be read.

use super::*;

#[test]
fn arguments_whose_meaning_is_plain_are_taken_by_every_tool() {
    let app = app!();
    let todos = json!([{ "content": "Sweep", "status": "In Progress", "priority": "high" }]).to_string();
    let all = calls("read", json!({ "file_path": "calc.py", "offset": "2", "limit": 1.0 }))
        + calls("bash", json!({ "command": "true", "timeout": 60000.0 }))
        + calls("todowrite", json!({ "todos": todos }));
    told(&app, all);
    assert!(
        app.last_request().results().iter().all(|result| !result.is_error),
        "{}",
        app.last_request().history()
    );
}

#[test]
fn a_folders_instructions_come_once_with_the_first_change() {
    let app = app!();
    app.write("billing/AGENTS.md", "Amounts are whole cents.");
    told(&app, writes("billing/a.py", "a") + writes("billing/b.py", "b") + reads("billing/a.py"));
    assert_has(&app.last_request().results()[0].text, "whole cents");
    assert_eq!(app.last_request().history().matches("whole cents").count(), 1);
}

#[test]
fn the_user_is_told_of_an_attachment_only_if_it_is_cut() {
    let app = app!();
    app.script(SONNET, [says("One."), says("Two.")]);
    app.write("rows.csv", "a row\n".repeat(3000) + "the last");
    app.counsel(["run", "--file", "rows.csv", "--", "Go"]).ok().omits("too long");
    assert_has(app.last_request().history(), "the last");

    app.write("rows.csv", "a longer row of data\n".repeat(20_000));
    app.counsel(["run", "--file", "rows.csv", "--", "Go"]).ok().reports("rows.csv is too long");
}

#[test]
fn a_file_that_may_not_be_read_is_not_edited_and_its_old_lines_are_in_no_export() {
    let app = with_permission(json!({ "read": { "private/*": "deny" } }));
    app.write("private/notes", "the password\nsecond\n");
    for guess in ["second", "wrong"] {
        assert_has(told(&app, edits("private/notes", guess, "third")), "deny read");
    }

    assert_has(told(&app, writes("private/notes", "new\n")), "Overwrote");

    assert!(!app.export().to_string().contains("the password"));
    assert_eq!(app.tool_parts("write")[0]["state"]["metadata"]["filediff"]["deletions"], 2);
}

#[test]
fn an_argument_that_the_tool_does_not_have_is_named() {
    let app = app!();
    let found = told(&app, calls("grep", json!({ "pattern": "return", "-C": 2, "path": null })));
    assert!(
        found.starts_with("(Ignored: -C. This tool takes only: pattern, path, include, context"),
        "{found}"
    );
    assert_eq!(told(&app, calls("bash", json!({ "command": "echo hi", "description": "Greets" }))), "hi\n");
}
