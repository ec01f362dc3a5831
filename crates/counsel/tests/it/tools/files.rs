//! Reading and changing files.

use std::fs;

use super::*;

const GPT: &str = "remote/gpt-5.5";

fn patches(body: &str) -> Reply {
    calls("apply_patch", json!({ "patchText": format!("*** Begin Patch\n{body}\n*** End Patch") }))
}

#[track_caller]
fn told_gpt(app: &App, call: Reply) -> String {
    app.script(GPT, [call, says("Done.")]);
    app.counsel(["run", "-m", GPT, "Go"]).ok();
    app.last_request().last_result()
}

#[test]
fn every_tool_that_writes_keeps_a_bom_and_crlf() {
    let app = app!();
    app.write("run.bat", "\u{feff}echo one\r\necho two\r\n");

    told(&app, edits("run.bat", "echo one\necho two", "echo 1\necho 2"));
    assert_eq!(app.read("run.bat"), "\u{feff}echo 1\r\necho 2\r\n");
    told_gpt(&app, patches("*** Update File: run.bat\n@@\n-echo 1\n+echo I\n echo 2"));
    assert_eq!(app.read("run.bat"), "\u{feff}echo I\r\necho 2\r\n");
    told(&app, writes("run.bat", "echo a\necho b\n"));
    assert_eq!(app.read("run.bat"), "\u{feff}echo a\r\necho b\r\n");
}

#[test]
fn bytes_that_are_not_utf8_survive_an_edit_and_a_patch() {
    let app = app!();
    let file = app.write("menu.txt", b"caf\xe9\nprice low\n");

    told(&app, reads("menu.txt") + edits("menu.txt", "low", "high"));
    assert_eq!(fs::read(&file).unwrap(), b"caf\xe9\nprice high\n");
    told_gpt(&app, patches("*** Update File: menu.txt\n@@\n-price high\n+price fair"));
    assert_eq!(fs::read(&file).unwrap(), b"caf\xe9\nprice fair\n");

    told(&app, writes("menu.txt", "caf\u{fffd}\nprice low\n"));
    assert_eq!(fs::read(&file).unwrap(), b"caf\xe9\nprice low\n");

    assert_has(told(&app, edits("menu.txt", "price low", "caf\u{fffd} au lait")), "UTF-8");
    assert_eq!(fs::read(&file).unwrap(), b"caf\xe9\nprice low\n");
}

#[test]
fn a_file_that_the_user_changed_after_it_was_read_must_be_read_again() {
    let app = app!();
    told(&app, reads("calc.py"));
    let users = "def add(a, b):\n    return a - b  # on purpose\n";
    app.write("calc.py", users);

    for stale in [edits("calc.py", "a - b", "a + b"), writes("calc.py", "pass\n")] {
        assert_has(told_with(&app, &["--continue"], stale), "changed");
        assert_eq!(app.read("calc.py"), users);
    }
    told_with(&app, &["--continue"], reads("calc.py") + edits("calc.py", "a - b", "a + b"));
    assert_has(app.read("calc.py"), "a + b  # on purpose");
}

#[test]
fn calls_of_one_response_see_the_changes_before_them() {
    let app = app!();
    let changes = edits("calc.py", "a - b", "a + b") + edits("calc.py", "def add", "def plus");
    let seen = told(&app, reads("calc.py") + changes + reads("calc.py"));
    assert_has(seen, "1: def plus(a, b):\n2:     return a + b");
}

#[test]
fn many_reads_and_searches_come_back_in_the_order_of_their_calls() {
    let app = app!();
    let mut all =
        calls("grep", json!({ "pattern": "^note 29$" })) + calls("glob", json!({ "pattern": "*.py" }));
    for number in 0..30 {
        app.write(format!("notes/{number}.txt"), format!("note {number}\n"));
        all = all + reads(&format!("notes/{number}.txt"));
    }
    told(&app, all);

    let results = app.last_request().results();
    assert_has(&results[0].text, "notes/29.txt");
    assert_has(&results[1].text, "calc.py");
    for number in 0..30 {
        assert_has(&results[number + 2].text, &format!("1: note {number}"));
    }
}

#[test]
fn gpt_models_get_apply_patch_in_place_of_edit_and_write() {
    let app = app!();
    for (model, is_patching) in [(GPT, true), ("remote/gpt-4.1", false), ("local/gpt-oss-20b", false)] {
        app.script(model, [says("Hello.")]);
        app.counsel(["run", "-m", model, "Hello"]).ok();
        let offered = ["apply_patch", "edit", "write"].map(|tool| app.last_request().offers(tool));
        assert_eq!(offered, [is_patching, !is_patching, !is_patching], "{model}");
    }
}

#[test]
fn a_patch_adds_moves_and_deletes_files_or_does_nothing() {
    let app = app!();
    app.write("old.txt", "old\n");
    let patch = "*** Add File: docs/new.md\n+# New\n*** Delete File: old.txt\n\
                 *** Update File: calc.py\n*** Move to: sums.py\n@@ def add(a, b):\n-    return a - b\n+    return a + b";

    assert_has(told_gpt(&app, patches(&patch.replace("a - b", "a * b"))), "calc.py");
    assert_eq!(app.sh("git status --porcelain"), "?? old.txt\n");

    told_gpt(&app, patches(patch));
    assert_eq!(app.sh("git status --porcelain"), " D calc.py\n?? docs/\n?? sums.py\n");
    assert_eq!(app.read("sums.py"), "def add(a, b):\n    return a + b\n");
}

#[test]
fn one_denied_path_stops_a_whole_patch() {
    let app = with_permission(json!({ "edit": { "*.lock": "deny" } }));
    assert_has(told_gpt(&app, patches("*** Add File: a.txt\n+a\n*** Add File: b.lock\n+b")), "deny");
    assert_eq!(app.sh("git status --porcelain"), "");
}
