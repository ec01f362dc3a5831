//! A store that an earlier version wrote can be read and continued.

use std::path::Path;

use rusqlite::Connection;

use super::attachments::GIF;
use super::*;
use crate::http::client::{Server, column, text};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores");
/// What a saved store has in place of the scratch folder in which it was made.
const SAVED_ROOT: &str = "/scratch-folder";
/// Of the first session, with its subagent and advisors.
const COST: f64 = 0.20495;
const KINDS: &str = "abandon answer ask auto_execute block charge compaction consult_end consult_start contest \
    context deliver estimate fork gate lineup note prompt rebuttal reminder repair resolution revert setting snapshot step_end \
    step_start tool_end tool_start turn_end";

fn advised() -> App {
    let app = app!();
    // A short prompt and few tools keep the store small.
    let tools = json!({ "glob": false, "grep": false, "webfetch": false });
    let build = json!({ "prompt": "Work.", "tools": tools, "advisor": { "model": OPUS } });
    app.configure(json!({ "autoAdvisorMode": "full", "agent": { "build": build } }));
    app
}

fn work(app: &App) {
    let todos = calls("todowrite", json!({ "todos": [{ "content": "Fix add", "status": "completed" }] }));
    let fix = thinks("A wrong sign.") + consults("Use a plus.") + edits("calc.py", "a - b", "a + b") + todos;
    let sealed = advisor_call() + encrypted_advice("U2VhbGVk") + says("It is").stop("max_tokens");
    app.script(SONNET, [fix, delegates("explore", "Find callers"), says("None."), sealed, says(" fixed.")]);
    app.write("dot.gif", GIF);
    app.counsel(["run", "Fix add", "-f", "dot.gif", "-f", "calc.py"]).ok();

    let refusal = fails(400, "Advisor tool result content could not be processed.");
    app.script(SONNET, [refusal, says("Let me ask.") + advisor_call()]);
    app.resume("Check it").ok();
    for model in [SMALL, REASONER] {
        app.script(model, [thinks("Look.") + reads("calc.py"), says("Right.")]);
        app.counsel(["run", "--continue", "-m", model, "And you?"]).ok();
    }
}

fn consult(app: &App) {
    app.write("calc.py", "unsaved work");
    let choice = decides("Which store?", &["sqlite", "postgres"], "It needs no server.");
    app.script(SONNET, [choice, bash("git reset --hard"), says("Nothing is lost."), says("Stopped.")]);
    let opinion = opines("FACTUAL", "postgres", 9, "Production runs it.");
    app.script(OPUS, [opinion, judges("FAILS", "The fix is lost.", "It is small."), says("Add a test.")]);
    app.counsel(["run", "--continue", "-m", SONNET, "Add storage"]).exits(3);
    app.resume("stop").ok();
    app.resume("@advisor what next?").ok();
    app.resume(&format!("/advisor {LARGE}")).ok();
}

fn queue_undo_and_compact(app: &App) {
    let (server, latch) = (Server::start(app), Latch::new());
    let session = format!("/session/{}", app.session());
    let long = says("One.").usage(60_000, 10);
    app.script(SONNET, [holds(&latch) + long, says("Two."), says("Undone."), says("Summary: add adds.")]);
    server.begin(&session, "One");
    latch.reached();
    server.begin(&session, "Two");
    latch.release();
    wait_until("the session is idle", || server.get("/session/status") == json!({}));
    let undone = server.prompt(&session, "Never mind")["info"]["parentID"].clone();
    server.post(&format!("{session}/revert"), json!({ "messageID": undone }));
    server.stop();
    app.resume("/compact").ok();
}

/// Leaves a session with a subagent, and a fork of it whose decision waits for the user.
fn live(app: &App) {
    work(app);
    consult(app);
    queue_undo_and_compact(app);
    app.script(SONNET, [decides("Which name?", &["plus", "sum"], "It is short.")]);
    app.script(LARGE, [opines("PREFERENCE", "sum", 5, "It is usual.")]);
    app.counsel(["run", "--continue", "--fork", "Rename add"]).exits(3);
}

fn root(app: &App) -> &str {
    app.project.parent().and_then(Path::to_str).expect("the scratch folder")
}

fn move_root(database: &Connection, from: &str, to: &str) {
    let mut fields =
        vec![("entries", "body"), ("sessions", "header"), ("sessions", "project"), ("sessions", "directory")];
    if database.table_exists(None, "consultations").expect("the schema") {
        fields.extend([("charges", "project"), ("consultations", "project")]);
    }
    for (table, field) in fields {
        let update = format!("UPDATE {table} SET {field} = replace({field}, ?1, ?2)");
        database.execute(&update, [from, to]).expect("the paths change");
    }
}

#[track_caller]
fn assert_whole_and_continues(app: &App) {
    let [fork, first]: [String; 2] = app.sessions().try_into().expect("two sessions");
    let export = app.export_of(&first);
    assert_eq!(export["info"]["title"], "Fix add");
    assert_eq!(export["info"]["cost"], COST);
    for said in ["A wrong sign.", "Use a plus.", "Find callers", "image/gif", "The fix is lost.", "add adds."]
    {
        assert_has(export.to_string(), said);
    }
    assert_lacks(export.to_string(), "U2VhbGVk");
    let outcomes = column(&app.record().into(), "/outcome");
    let outcomes: Vec<&str> = outcomes.iter().filter(|outcome| !outcome.is_null()).map(text).collect();
    assert_eq!(outcomes, ["auto-executed", "FAILS", "asked-user"]);

    for model in [SONNET, SMALL, REASONER] {
        app.script(model, [says("Going on.")]);
        app.counsel(["run", "--session", &first, "-m", model, "Go on"]).ok();
        assert_has(app.last_request().history(), "Summary: add adds.");
        assert_lacks(app.last_request().history(), "Never mind");
    }
    app.script(SONNET, [says("Renamed.")]);
    app.counsel(["run", "--session", &fork, "sum"]).ok();
    assert_has(app.last_request().history(), "Which name?");
}

/// With `SAVE_STORE=FILE`, this also saves the store.
#[test]
fn todays_store_holds_a_long_life_whole() {
    let app = advised();
    live(&app);

    let database = Connection::open(app.data().join("counsel.db")).unwrap();
    let kinds = "SELECT group_concat(kind, ' ') FROM (SELECT DISTINCT kind FROM entries ORDER BY kind)";
    assert_eq!(database.query_row(kinds, [], |row| row.get::<_, String>(0)).unwrap(), KINDS);
    if let Ok(file) = std::env::var("SAVE_STORE") {
        database.execute("VACUUM INTO ?1", [&file]).unwrap();
        let saved = Connection::open(file).unwrap();
        move_root(&saved, root(&app), SAVED_ROOT);
        saved.execute_batch("VACUUM; PRAGMA journal_mode = WAL").unwrap();
    }
    assert_whole_and_continues(&app);
}

#[test]
fn the_store_of_each_released_format_opens_exports_and_continues() {
    let stores: Vec<_> = std::fs::read_dir(STORES).unwrap().map(|store| store.unwrap().path()).collect();
    assert!(!stores.is_empty());
    for store in stores {
        let app = advised();
        let file = app.write(app.data().join("counsel.db"), std::fs::read(store).unwrap());
        move_root(&Connection::open(file).unwrap(), SAVED_ROOT, root(&app));
        assert_whole_and_continues(&app);
    }
}
