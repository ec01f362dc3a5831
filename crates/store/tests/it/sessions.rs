use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;

use counsel_session::record::Consultation;
use counsel_session::{Ask, Block, LoggedBlock, Meaning, PendingChoice, Summary, ToolEnd, ToolStatus};
use counsel_store::{Error, Filter, NewSession};
use serde_json::json;
use serde_json::value::RawValue;

use super::*;

fn ids(store: &Store, filter: Filter<'_>) -> Vec<String> {
    store.list(&filter).expect("a list").into_iter().map(|session| session.header.id).collect()
}

fn block(meaning: Meaning, native: &str) -> Entry {
    let block = Block { meaning, native: RawValue::from_string(native.into()).ok() };
    Entry { time: 1, body: Body::Block(LoggedBlock { id: "prt".into(), step: 0, started: 1, block }) }
}

#[test]
fn a_log_comes_back_byte_for_byte_after_a_restart() {
    let (folder, store) = new_store();
    let native = r#"{"z": 1.10,  "a":"\u00e9"}"#;
    let entries = [text(1, "nul \0, quote ' and 🙂"), block(Meaning::Unknown, native), charge(3, "0.1")];
    create(&store, &header("a"), &entries[..1]);
    entries[1..].iter().for_each(|entry| append(&store, "a", entry.clone()).unwrap());
    drop(store);

    let store = Store::open(folder.path()).unwrap();
    let log = store.load("a").unwrap();
    assert_eq!(json!(log.entries()), json!(entries));
    assert_eq!(log.block(1).unwrap().block.native.as_ref().unwrap().get(), native);
    assert_eq!(json!(store.load_from("a", 2).unwrap()), json!(entries[2..]));
    assert!(store.load_from("a", 9).unwrap().is_empty());
    let session = store.session("a").unwrap();
    assert_eq!((&session.summary, session.length), (log.summary(), 3));
    assert!(matches!(store.load("b"), Err(Error::NotFound(_))));
}

#[test]
fn an_append_that_would_leave_a_gap_or_overlap_is_refused() {
    let (_folder, store) = new_store();
    create(&store, &header("a"), &[text(1, "one")]);
    let lock = store.lock("a").unwrap();
    for position in [0, 2] {
        let refused =
            store.append(&lock, position, &Log::from_iter([0, 1, 2].map(|time| text(time, "more"))));
        assert!(matches!(refused, Err(Error::OutOfStep { length: 1, .. })));
    }
    assert_eq!(store.load("a").unwrap().len(), 1);
}

#[test]
fn an_entry_too_deep_to_read_back_is_refused_with_its_batch() {
    let (_folder, store) = new_store();
    create(&store, &header("a"), &[]);
    let metadata = (0..130).fold(json!(1), |inner, _| json!([inner]));
    let deep = Body::ToolEnd(ToolEnd { metadata, ..ToolEnd::new(0, ToolStatus::Completed, "") });
    let batch = [text(1, "fine"), Entry { time: 1, body: deep }];

    let refused = store.append(&store.lock("a").unwrap(), 0, &Log::from_iter(batch));

    assert!(matches!(refused, Err(Error::Unstorable(_))));
    append(&store, "a", text(2, &"[".repeat(500))).unwrap();
    assert_eq!(store.load("a").unwrap().len(), 1);
}

#[test]
fn an_import_that_meets_a_known_id_adds_nothing() {
    let (_folder, store) = new_store();
    create(&store, &header("known"), &[]);
    let (headers, summary) = ([header("new"), header("known")], Summary::default());
    let sessions = headers.each_ref().map(|header| NewSession { header, summary: &summary, entries: &[] });
    assert!(matches!(store.create_all(&sessions), Err(Error::Exists(id)) if id == "known"));
    assert_eq!(ids(&store, Filter::default()), ["known"]);
}

#[test]
fn lists_are_filtered_and_start_with_the_latest_update() {
    let (_folder, store) = new_store();
    create(&store, &Header { title: "Été 100%".into(), ..header("old") }, &[text(1, "")]);
    create(&store, &Header { directory: "/app/web".into(), created: 2, ..header("empty") }, &[]);
    create(&store, &child("task", "old"), &[text(9, "")]);
    create(&store, &Header { project: "/other".into(), ..header("away") }, &[text(4, "")]);
    append(&store, "old", text(5, "")).unwrap();

    let all = Filter::default();
    let here = Filter { project: Some("/app"), ..all };
    assert_eq!(ids(&store, all), ["task", "old", "away", "empty"]);
    assert_eq!(ids(&store, here), ["task", "old", "empty"]);
    assert_eq!(ids(&store, Filter { roots: true, limit: Some(1), ..here }), ["old"]);
    assert_eq!(ids(&store, Filter { parent: Some("old"), ..all }), ["task"]);
    assert_eq!(ids(&store, Filter { directory: Some("/app/web"), ..here }), ["empty"]);
    assert_eq!(ids(&store, Filter { since: Some(5), ..all }), ["task", "old"]);
    assert_eq!(ids(&store, Filter { search: Some("éTÉ"), ..all }), ["old"]);
    assert_eq!(ids(&store, Filter { search: Some("%"), ..all }), ["old"]);

    store.update_header("empty", |header| header.title = "Renamed".into()).unwrap();
    assert_eq!(ids(&store, Filter { search: Some("renamed"), ..all }), ["empty"]);
    assert_eq!(store.session("empty").unwrap().header.directory, "/app/web");
}

#[test]
fn sessions_that_wait_for_the_user_can_be_listed() {
    let (_folder, store) = new_store();
    let ask: Ask = Ask { id: "que".into(), call: None, matter: decision() };
    create(&store, &header("idle"), &[text(1, "")]);
    create(&store, &header("asking"), &[Entry { time: 1, body: Body::Ask(ask) }]);
    assert_eq!(ids(&store, Filter { waiting: true, ..Filter::default() }), ["asking"]);
}

fn decision() -> PendingChoice {
    let decision = json!({ "question": "Which?", "options": [], "recommendation": "a", "reason": "" });
    serde_json::from_value(json!({ "decision": { "decision": decision, "why": "" } })).expect("a decision")
}

#[test]
fn a_fork_leaves_charges_and_consultations_with_its_origin() {
    let (_folder, store) = new_store();
    let origin = [block(Meaning::AdvisorCall { id: "call".into() }, "{}"), charge(2, "1")];
    let mark = Entry { time: 3, body: Body::Fork { origin: "origin".into() } };
    create(&store, &header("origin"), &origin);
    create(&store, &header("fork"), &[&origin[..], &[mark]].concat());
    append(&store, "fork", charge(4, "2")).unwrap();

    let charges = |project, since| {
        let mut found = Vec::new();
        store.charges(project, since, |own| found.push(format!("{} {}", own.payer, own.time))).unwrap();
        found
    };
    assert_eq!(charges(None, 0), ["origin 2", "fork 4"]);
    assert_eq!(charges(Some("/app"), 3), ["fork 4"]);
    assert!(charges(Some("/other"), 0).is_empty());
    let mut consulted = Vec::new();
    let note = |session: &str, _: &Consultation<'_>| {
        consulted.push(session.to_owned());
        ControlFlow::Continue(())
    };
    store.consultations("/app", note).unwrap();
    assert_eq!(consulted, ["origin"]);
}

#[test]
fn a_family_is_summed_exactly_and_deleted_together() {
    let (_folder, store) = new_store();
    create(&store, &header("root"), &[charge(1, "0.1")]);
    create(&store, &child("task", "root"), &[charge(1, "0.2")]);
    create(&store, &child("subtask", "task"), &[charge(1, "0.3"), charge(1, "unknown")]);
    create(&store, &header("other"), &[charge(1, "5")]);

    let spend = store.session("root").unwrap().family_spend;
    assert_eq!((spend.total.to_string().as_str(), spend.partial), ("0.6", true));
    assert_eq!((store.children("root").unwrap().len(), store.descendants("root").unwrap().len()), (1, 2));

    let running = store.lock("subtask").unwrap();
    assert!(matches!(store.delete("root"), Err(Error::Locked(id)) if id == "subtask"));
    assert_eq!(store.load("root").unwrap().len(), 1);
    drop(running);
    assert_eq!(store.delete("root").unwrap().len(), 3);
    assert_eq!(ids(&store, Filter::default()), ["other"]);
    store.delete("other").unwrap();
    create(&store, &header("next"), &[text(1, "takes the place of the deleted rows")]);
}

#[test]
fn parents_that_form_a_ring_are_counted_once() {
    let (_folder, store) = new_store();
    create(&store, &child("a", "b"), &[charge(1, "1")]);
    create(&store, &child("b", "a"), &[charge(1, "2")]);
    assert_eq!(store.session("a").unwrap().family_spend.total.to_string(), "3");
    assert_eq!(store.delete("a").unwrap().len(), 2);
}

#[test]
fn only_the_owner_can_read_the_store() {
    let folder = TempDir::new().unwrap();
    let data = folder.path().join("share/counsel");
    let store = Store::open(&data).unwrap();
    let _lock = store.lock("a").unwrap();
    for name in ["", "counsel.db", "counsel.db-wal", "counsel.db-shm", "locks"] {
        assert_eq!(data.join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn the_write_ahead_log_stays_short() {
    let (folder, store) = new_store();
    let log_size = || folder.path().join("counsel.db-wal").metadata().unwrap().len();
    let megabyte = [text(1, &"x".repeat(1 << 20))];
    create(&store, &header("before a pause"), &megabyte);
    let shrinks = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        log_size() < 1 << 20
    });
    assert!(shrinks);
    drop(store);

    for run in 0..8 {
        create(&Store::open(folder.path()).unwrap(), &header(&format!("brief run {run}")), &megabyte);
        assert!(log_size() <= 4 << 20);
    }
}
