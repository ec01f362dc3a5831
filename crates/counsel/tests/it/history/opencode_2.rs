//! Sessions, keys and config in the forms of OpenCode 2.

use counsel_testkit::*;
use rusqlite::{Connection, params};

use super::import;
use super::opencode::{exchange, export};

const LATER: i64 = 1_790_000_100_000;

fn prompt(text: &str) -> Value {
    json!({ "type": "user", "text": text, "files": [] })
}

fn response(finish: &str, content: Value) -> Value {
    let model = json!({ "providerID": "anthropic", "id": wire_id(SONNET) });
    json!({ "type": "assistant", "agent": "build", "model": model, "content": content, "finish": finish, "cost": 0.01 })
}

fn answer(text: &str) -> Value {
    response("stop", json!([{ "type": "text", "text": text }]))
}

fn tool(name: &str, state: Value) -> Value {
    json!({ "type": "tool", "id": format!("call_{name}"), "name": name, "state": state })
}

fn numbered(messages: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut messages: Vec<Value> = messages.into_iter().collect();
    for (message, number) in messages.iter_mut().zip(1..) {
        message["id"] = format!("msg_new_{number}").into();
        message["time"] = json!({ "created": LATER + number, "completed": LATER + number });
    }
    messages
}

fn new_export(messages: impl IntoIterator<Item = Value>) -> Value {
    let time = json!({ "created": LATER, "updated": LATER + 99 });
    let info = json!({ "id": "ses_new", "title": null, "time": time, "location": { "directory": "/gone" } });
    json!({ "info": info, "messages": numbered(messages) })
}

fn history_after(app: &App, session: &str) -> String {
    app.script(SONNET, [says("Going on.")]);
    app.counsel(["run", "--session", session, "Go on"]).ok();
    app.last_request().body["messages"].to_string()
}

fn database(app: &App, tables: &str) -> rusqlite::Result<Connection> {
    let database = Connection::open(app.write(app.home.join(".local/share/opencode/opencode.db"), ""))?;
    database.execute_batch(tables)?;
    Ok(database)
}

#[test]
fn an_export_continues_with_its_calls_under_our_names() {
    let app = app!();
    let done = |input, text: &str| json!({ "status": "completed", "input": input, "content": [{ "type": "text", "text": text }] });
    let calls = json!([
        tool("shell", done(json!({ "command": "make" }), "built")),
        tool("subagent", done(json!({ "agent": "explore", "prompt": "Look" }), "found")),
        tool(
            "read",
            json!({ "status": "error", "input": { "path": "a.py" }, "error": { "message": "No a.py" } })
        ),
        tool("glob", json!({ "status": "streaming", "input": "{\"pat" })),
    ]);
    let attached = json!({ "type": "user", "text": "Read it", "files": [{ "mime": "text/plain", "name": "n.txt", "data": "cXVpbmNl" }] });
    let messages = [
        attached,
        response("tool-calls", calls),
        json!({ "type": "system", "text": "Call bash shell." }),
        answer("Done."),
        json!({ "type": "shell", "command": "pwd", "exit": 0, "output": { "output": "/somewhere" } }),
        json!({ "type": "idle" }),
        json!({ "type": "novel" }),
    ];

    import(&app, &new_export(messages)).ok().reports("`novel` messages");

    let history = history_after(&app, "ses_new");
    for kept in [
        "quince",
        r#""name":"bash""#,
        "built",
        "subagent_type",
        r#""filePath":"a.py""#,
        "No a.py",
        "/somewhere",
    ] {
        assert_has(&history, kept);
    }
    assert_lacks(history, "Call bash shell.");
}

#[test]
fn only_a_finished_summary_stands_for_the_earlier_conversation() {
    for (status, kept, gone) in [("completed", "In short", "At length"), ("failed", "At length", "In short")]
    {
        let app = app!();
        let compaction =
            json!({ "type": "compaction", "status": status, "reason": "auto", "summary": "In short" });
        import(&app, &new_export([prompt("At length"), answer("Yes."), compaction, answer("After.")])).ok();

        let history = history_after(&app, "ses_new");
        assert_has(&history, kept);
        assert_has(&history, "After.");
        assert_lacks(history, gone);
    }
}

#[test]
fn a_session_that_both_versions_went_on_with_keeps_the_work_of_both() {
    let app = app!();
    let columns = "(id, parent_id, directory, title, time_created, time_updated)";
    let database = database(
        &app,
        &format!(
            "CREATE TABLE session {columns}; CREATE TABLE session_v2 {columns};
             CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data);
             CREATE TABLE session_message (id, session_id, type, seq, data);
             INSERT INTO session VALUES ('ses_both', NULL, '/gone', 'Old', 1, 2);
             INSERT INTO session_v2 VALUES ('ses_both', NULL, '/gone', 'New', 1, 3), ('ses_bad', NULL, '/gone', NULL, 4, 4);
             INSERT INTO session_message VALUES ('msg_bad', 'ses_bad', 'user', 1, '{{');"
        ),
    ).unwrap();
    let old = export("ses_both", exchange("Copied", "One.").into_iter().chain(exchange("Only old", "Two.")));
    for message in old["messages"].as_array().unwrap() {
        let info = &message["info"];
        let row = params![info["id"].as_str(), info["time"]["created"].as_i64(), info.to_string()];
        database.execute("INSERT INTO message VALUES (?1, 'ses_both', ?2, ?3)", row).unwrap();
        for part in message["parts"].as_array().unwrap() {
            let row = params![part["id"].as_str(), info["id"].as_str(), part.to_string()];
            database.execute("INSERT INTO part VALUES (?1, ?2, ?3)", row).unwrap();
        }
    }
    let mut new = numbered([prompt("Copied"), answer("One."), prompt("Only new"), answer("Three.")]);
    for (seq, message) in new.iter_mut().enumerate() {
        if seq < 2 {
            message["id"] = old["messages"][seq]["info"]["id"].clone();
        }
        let row = params![message["id"].as_str(), message["type"].as_str(), seq as i64, message.to_string()];
        database.execute("INSERT INTO session_message VALUES (?1, 'ses_both', ?2, ?3, ?4)", row).unwrap();
    }

    app.counsel(["import", "--opencode"])
        .exits(1)
        .prints("Imported 1 session")
        .reports("ses_bad was skipped");

    history_after(&app, "ses_both");
    assert_eq!(app.last_request().prompts(), ["Copied", "Only old", "Only new", "Go on"]);
}

#[test]
fn the_turns_that_a_compaction_kept_stay_beside_its_summary() {
    let app = app!();
    let compaction = json!({ "type": "compaction", "status": "completed", "reason": "manual", "summary": "In short",
                             "metadata": { "keepID": "msg_new_3" } });
    import(
        &app,
        &new_export([prompt("Early"), answer("One."), prompt("Recent"), answer("Two."), compaction]),
    )
    .ok();

    let history = history_after(&app, "ses_new");

    for kept in ["In short", "Recent", "Two."] {
        assert_has(&history, kept);
    }
    assert_lacks(history, "Early");
}

#[test]
fn a_fork_costs_only_what_it_added_whatever_its_title() {
    let app = app!();
    let mut export = new_export([prompt("Copied"), answer("One."), prompt("Own"), answer("Two.")]);
    export["info"]["fork"] = json!({ "sessionID": "ses_origin" });
    export["info"]["time"]["created"] = (LATER + 3).into();
    export["info"]["cost"] = 0.015.into();

    import(&app, &export).ok();

    assert_eq!(app.export()["info"]["cost"], 0.015);
}

#[test]
fn the_users_command_is_shown_and_told_once_and_a_time_out_is_no_success() {
    let app = app!();
    let slow = json!({ "status": "completed", "input": { "command": "sleep 9" }, "metadata": { "timeout": true },
                       "content": [{ "type": "text", "text": "Too slow" }] });
    let messages = [
        json!({ "type": "shell", "shellID": "sh_1", "command": "ls", "exit": 3, "output": { "output": "quince" } }),
        json!({ "type": "synthetic", "metadata": { "source": "shell", "shellID": "sh_1" }, "text": "It printed quince" }),
        prompt("Wait"),
        response("tool-calls", json!([tool("shell", slow)])),
        answer("Done."),
    ];
    import(&app, &new_export(messages)).ok();

    let page = app.read(app.counsel(["share"]).ok().stdout.trim());

    for shown in ["<p>!ls</p>", "badge bad\">exit 3", "badge bad\">timed out"] {
        assert_has(&page, shown);
    }
    assert_eq!(history_after(&app, "ses_new").matches("quince").count(), 1);
}
