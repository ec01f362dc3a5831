//! Formatters after an edit.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use super::*;

fn with_formatter(script: &str) -> App {
    let app = app!();
    let command = ["sh", "-c", script, "tidy", "$FILE"];
    let tidy = json!({ "command": command, "extensions": [".py"], "environment": { "MARK": "# tidy" } });
    app.configure_user(json!({ "formatter": { "tidy": tidy } }));
    app
}

#[test]
fn a_formatter_runs_on_its_kind_of_file_and_its_work_does_not_make_the_next_edit_stale() {
    let app = with_formatter("echo \"$MARK\" >> \"$1\"");
    let odd = "a b; $(touch marker).py";
    told(&app, writes(odd, "a = 1\n") + edits(odd, "1", "2") + writes("notes.txt", "plain\n"));
    assert_eq!(app.read(odd), "a = 2\n# tidy\n# tidy\n");
    assert_eq!(app.read("notes.txt"), "plain\n");
    assert!(!app.exists("marker"));
}

#[test]
fn a_formatter_that_fails_leaves_the_edit_and_the_model_is_told_why() {
    let app = with_formatter("echo 'line 2: bad syntax' >&2; exit 1");
    assert_has(told(&app, edits("calc.py", "a - b", "a +")), "line 2: bad syntax");
    assert_has(app.read("calc.py"), "a +\n");
}

#[test]
fn the_well_known_formatters_run_once_the_key_is_there_unless_disabled() {
    let app = app!();
    let prettier = app.write("node_modules/.bin/prettier", "#!/bin/sh\necho pretty > \"$2\"\n");
    set_permissions(prettier, Permissions::from_mode(0o755)).unwrap();
    app.configure_user(json!({ "formatter": true }));
    told(&app, writes("page.css", "plain\n"));
    assert_eq!(app.read("page.css"), "plain\n", "a project's own program waits for trust");
    app.counsel(["trust"]).ok();
    let settings = [
        (Value::Null, "plain\n"),
        (json!(true), "pretty\n"),
        (json!({ "ruff": { "disabled": true } }), "pretty\n"),
        (json!({ "prettier": { "disabled": true } }), "plain\n"),
    ];
    for (formatter, content) in settings {
        app.configure_user(json!({ "formatter": formatter }));
        told(&app, writes("page.css", "plain\n"));
        assert_eq!(app.read("page.css"), content, "{formatter}");
    }
}
