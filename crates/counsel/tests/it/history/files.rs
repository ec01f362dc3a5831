//! `counsel import FILE` with OpenCode's exports.

use counsel_testkit::*;

use super::import;
use super::opencode::{SESSION, assistant, exchange, export, shell, text, user};
use crate::http::client::Server;

fn go_on(app: &App) -> std::sync::Arc<Request> {
    app.script(SONNET, [says("Going on.")]);
    app.resume("Go on").ok();
    app.last_request()
}

#[test]
fn an_imported_session_continues_on_every_protocol_without_its_signatures() {
    let thought =
        json!({ "type": "reasoning", "text": "Hm.", "metadata": { "anthropic": { "signature": "SIGNED" } } });
    let calls = [thought, shell("ls", "completed", "calc.py"), shell("pwd", "completed", "/gone")];
    let recorded = export(
        SESSION,
        [user([text("Look")]), assistant("tool-calls", calls), assistant("stop", [text("Seen.")])],
    );
    for model in [SONNET, SMALL, REASONER] {
        let app = app!();
        import(&app, &recorded).ok().prints(SESSION);
        app.assert_cost(0.02);
        app.script(model, [says("Going on.")]);

        app.counsel(["run", "--continue", "--model", model, "Go on"]).ok();

        let request = app.last_request();
        assert_eq!(request.prompts(), ["Look", "Go on"]);
        assert_eq!((request.results().len(), request.last_result().as_str()), (2, "/gone"));
        assert_lacks(request.text(), "SIGNED");
        app.assert_cost(0.02 + app.billed());
    }
}

#[test]
fn importing_twice_adds_nothing_and_keeps_what_was_added_since() {
    let app = app!();
    let recorded = export(SESSION, exchange("One", "Done."));
    import(&app, &recorded).ok();
    go_on(&app);
    let before = app.export();

    import(&app, &recorded).ok().prints("Already imported");

    assert_eq!((app.sessions().len(), app.export()), (1, before));
}

#[test]
fn a_session_that_went_on_in_opencode_is_named() {
    let app = app!();
    import(&app, &export(SESSION, exchange("One", "Done."))).ok();
    let mut longer = export(SESSION, [exchange("One", "Done."), exchange("Two", "Done.")].concat());
    longer["info"]["time"]["updated"] = json!(1_800_000_000_000_i64);

    import(&app, &longer).ok().reports("has grown since it was imported");
}

#[test]
fn calls_that_were_under_way_never_run_and_the_cost_is_partial() {
    let app = app!();
    let mut cut = assistant("", [shell("touch one", "running", ""), shell("touch two", "pending", "")]);
    (cut["info"]["finish"], cut["info"]["tokens"], cut["info"]["cost"]) = (Value::Null, json!({}), json!(0));
    import(&app, &export(SESSION, [user([text("Touch")]), cut])).ok();

    assert_has(go_on(&app).last_result(), "had no result");
    assert!(!app.exists("one") && !app.exists("two"));
    assert_eq!(app.export()["info"]["partial"], true);
}

#[test]
fn an_error_is_kept_and_the_model_learns_of_the_calls_before_it() {
    let app = app!();
    let error = json!({ "name": "APIError", "data": { "message": "Overloaded", "statusCode": 529, "isRetryable": false } });
    let mut failed = assistant("error", [shell("make", "completed", "built")]);
    failed["info"]["error"] = error.clone();
    import(&app, &export(SESSION, [user([text("Build")]), failed])).ok();

    assert_eq!(app.assistant_messages()[0]["error"], error);
    assert_eq!(go_on(&app).last_result(), "built");
}

#[test]
fn after_a_compaction_the_model_reads_the_summary_and_the_kept_tail() {
    let app = app!();
    let asked =
        user([json!({ "type": "compaction", "auto": true, "tail_start_id": "msg_ses_imported_003" })]);
    let mut summary = assistant("stop", [text("In short, it works.")]);
    summary["info"]["summary"] = json!(true);
    let messages = [exchange("Ancient", "Old."), exchange("Recent", "New."), [asked, summary]];
    import(&app, &export(SESSION, messages.concat())).ok();

    let history = go_on(&app).history();

    assert_lacks(&history, "Ancient");
    assert_has(&history, "Recent");
    assert_eq!(history.matches("In short, it works.").count(), 1);
}

#[test]
fn an_undone_turn_stays_undone_and_keeps_its_cost() {
    let app = app!();
    let mut recorded = export(SESSION, [exchange("Kept", "Yes."), exchange("Regretted", "Oh.")].concat());
    let revert = json!({ "messageID": recorded["messages"][2]["info"]["id"] });
    recorded["info"]["revert"] = revert.clone();
    import(&app, &recorded).ok();

    assert_eq!(app.export()["info"]["revert"], revert);
    assert_eq!(go_on(&app).prompts(), ["Kept", "Go on"]);
    app.assert_cost(0.02 + app.billed());
}

#[test]
fn a_fork_does_not_pay_again_for_what_it_copied() {
    let app = app!();
    let mut fork = export(SESSION, [exchange("Copied", "Yes."), exchange("Own", "Yes.")].concat());
    fork["info"]["title"] = json!("Old work (fork #1)");
    fork["info"]["time"]["created"] = fork["messages"][2]["info"]["time"]["created"].clone();

    import(&app, &fork).ok();

    app.assert_cost(0.01);
}

#[test]
fn a_subagent_imported_before_its_parent_joins_it_and_is_counted_once() {
    let app = app!();
    let mut child = export("ses_child", exchange("Search", "Found."));
    child["info"]["parentID"] = json!(SESSION);

    import(&app, &child).ok().reports("Import its parent");
    import(&app, &export(SESSION, exchange("Delegate", "Done."))).ok();

    assert_eq!(app.sessions(), [SESSION]);
    app.assert_cost(0.02);
}

#[test]
fn a_subagent_that_the_file_leaves_out_is_named_until_it_is_imported() {
    let app = app!();
    let mut task = shell("", "completed", "Found.");
    (task["tool"], task["state"]["metadata"]) = (json!("task"), json!({ "sessionId": "ses_child" }));
    let parent = export(SESSION, [user([text("Delegate")]), assistant("tool-calls", [task])]);
    let mut child = export("ses_child", exchange("Search", "Found."));
    child["info"]["parentID"] = json!(SESSION);

    import(&app, &parent).ok().reports("ses_child and its cost are not in the file");
    import(&app, &child).ok();

    import(&app, &parent).ok().omits("ses_child");
    app.assert_cost(0.02);
}

#[test]
fn an_imported_turn_is_undone_in_the_conversation_and_leaves_the_files() {
    let app = app!();
    let patch = json!({ "type": "patch", "hash": "c0ffee", "files": ["/gone/project/calc.py"] });
    let recorded = export(SESSION, [user([text("Edit")]), assistant("stop", [text("Edited."), patch])]);
    import(&app, &recorded).ok().reports("file snapshots for undo (1)");
    let (server, session) = (Server::start(&app), format!("/session/{SESSION}"));

    assert_eq!(server.get(&format!("{session}/diff")), json!([]));
    server.post(&format!("{session}/revert"), json!({ "messageID": recorded["messages"][0]["info"]["id"] }));

    assert_eq!(go_on(&app).prompts(), ["Go on"]);
    assert_eq!(app.sh("git status --porcelain calc.py"), "");
}

#[test]
fn images_reach_the_model_and_unknown_parts_are_named_once() {
    let app = app!();
    let image = json!({ "type": "file", "mime": "image/png", "url": "data:image/png;base64,iVBORw0KGgo=" });
    let odd = [
        json!({ "type": "hologram" }),
        json!({ "type": "hologram" }),
        json!({ "type": "tool" }),
        text("A dot."),
    ];

    let output =
        import(&app, &export(SESSION, [user([text("What is it?"), image]), assistant("stop", odd)])).ok();

    assert_eq!(output.stderr, "note: Not imported: `hologram` parts (2), unreadable `tool` parts (1).\n");
    let history = go_on(&app).history();
    assert!(history.contains("iVBORw0KGgo=") && history.contains("A dot."), "{history}");
}

#[test]
fn an_export_cannot_loosen_permissions() {
    let app = app!();
    let rule = |permission, action| json!({ "permission": permission, "pattern": "*", "action": action });
    app.configure_user(json!({ "permission": { "bash": "ask" } }));
    let mut recorded = export(SESSION, exchange("One", "Done."));
    recorded["info"]["permission"] = json!([rule("bash", "allow"), rule("webfetch", "deny")]);
    import(&app, &recorded).ok().reports("permission rules other than `deny`");
    app.script(SONNET, [bash("touch ran")]);

    app.resume("Go on").exits(3);

    assert!(!app.exists("ran") && !app.last_request().offers("webfetch"));
}

#[test]
fn a_file_as_windows_or_javascript_leaves_it_imports_like_a_clean_one() {
    let app = app!();
    let mut recorded = export(SESSION, exchange("Cut HALF", "Done."));
    recorded["messages"][1]["info"]["tokens"]["input"] = json!(-3);
    let saved = format!("\u{feff}{recorded:#}").replace('\n', "\r\n").replace("HALF", "\\ud83d");
    app.write("session.json", saved);

    app.counsel(["import", "session.json"]).ok();

    assert_eq!(go_on(&app).prompts(), ["Cut \u{fffd}", "Go on"]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_leaves_nothing() {
    let app = app!();
    let good = export(SESSION, exchange("One", "Done."));
    let with = |pointer: &str, value: Value| {
        let mut changed = good.clone();
        changed["children"] = json!([]);
        *changed.pointer_mut(pointer).unwrap() = value;
        changed.to_string().into_bytes()
    };
    let cases = [
        (good.to_string().as_bytes()[..200].to_vec(), "not valid JSON"),
        (b"\xff\xfe{\0}\0".to_vec(), "UTF-8"),
        (b"[1, 2]".to_vec(), "not a session's export"),
        (with("/info/id", json!("../../x")), "not a session's id"),
        (with("/messages/1/info/role", json!("robot")), "in message 2"),
        (with("/messages/1", good["messages"][0].clone()), "the same id"),
        (with("/children", json!([good])), "twice"),
    ];
    for (content, cause) in cases {
        app.write("bad.json", content);
        app.counsel(["import", "bad.json"]).exits(1).reports("bad.json").reports(cause);
    }
    std::fs::File::create(app.path("huge.json")).unwrap().set_len(300 << 20).unwrap();
    app.counsel(["import", "huge.json"]).exits(1).reports("256 MB");

    assert!(app.sessions().is_empty());
}
