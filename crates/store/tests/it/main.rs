//! The store, on real files.

mod derived;
mod faults;
mod locks;
mod opencode;
mod sessions;

use counsel_session::{Body, Charge, Entry, Header, Log, Millis, ModelRef, Reminder, Role, Tokens};
use counsel_store::Store;
use tempfile::TempDir;

fn new_store() -> (TempDir, Store) {
    let folder = TempDir::new().expect("a temporary folder");
    let store = Store::open(folder.path()).expect("a new store");
    (folder, store)
}

fn header(id: &str) -> Header {
    Header { id: id.into(), project: "/app".into(), directory: "/app".into(), ..Header::default() }
}

fn child(id: &str, parent: &str) -> Header {
    Header { parent: Some(parent.into()), ..header(id) }
}

fn text(time: Millis, text: &str) -> Entry {
    Entry { time, body: Body::Reminder(Reminder { text: text.into(), inside: None }) }
}

fn charge(time: Millis, dollars: &str) -> Entry {
    let charge = Charge::new(Role::Executor, ModelRef::new("acme", "small"), Tokens::default(), None);
    Entry { time, body: Body::Charge(Charge { cost: dollars.parse().ok(), ..charge }) }
}

fn create(store: &Store, header: &Header, entries: &[Entry]) {
    let log: Log = entries.iter().cloned().collect();
    store.create(header, log.summary(), entries).expect("a new session");
}

fn append(store: &Store, id: &str, entry: Entry) -> counsel_store::Result<()> {
    let lock = store.lock(id)?;
    let mut log = store.load(id)?;
    let position = log.push(entry);
    store.append(&lock, position, &log)
}

/// A store of format 1 with the sessions of `store`.
fn in_format_1(store: &Store) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder");
    let old = rusqlite::Connection::open(folder.path().join("counsel.db")).expect("a database");
    old.execute_batch("PRAGMA journal_mode = WAL; PRAGMA user_version = 1").expect("the settings");
    old.execute_batch(include_str!("../../migrations/001.sql")).expect("the tables");
    old.execute("ATTACH ?1 AS new", [store.path().to_str()]).expect("the store");
    let copy = "INSERT INTO entries SELECT * FROM new.entries;
        INSERT INTO sessions SELECT key, id, parent, project, directory, title, updated, waiting, length,
            own_from, consulted, summary, header FROM new.sessions";
    old.execute_batch(copy).expect("the rows");
    folder
}

/// The name and content of every file in `folder`.
fn files(folder: &std::path::Path) -> std::collections::BTreeMap<String, Vec<u8>> {
    let entries = std::fs::read_dir(folder).expect("a folder").flatten();
    let read = |entry: std::fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, std::fs::read(entry.path()).ok()?))
    };
    entries.filter_map(read).collect()
}
