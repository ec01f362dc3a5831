use std::fs;
use std::path::Path;

use counsel_session::without_lone_surrogates;
use counsel_store::opencode::{Database, Error};
use rusqlite::Connection;
use serde_json::json;

use super::*;

/// Until the connection closes, all of the content is in the write-ahead log.
fn running_opencode(folder: &Path) -> Connection {
    let sql = r#"
        PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, title, model, cost, tokens_cache_read, time_created, unheard_of);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data);
        INSERT INTO session VALUES ('ses_a', 'ses_b', 'Task', NULL, 0, 0, 2, 0),
                                   ('ses_b', NULL, '[1]', '{"id":"small"}', 0.25, 7, 1, 0);
        INSERT INTO message VALUES ('msg_1', 'ses_b', 2, '{"role":"assistant"}'),
                                   ('msg_2', 'ses_b', 1, '{"role":"user"}');
        INSERT INTO part VALUES ('prt_2', 'msg_2', 'ses_b', '{"text":"cut \ud83d"}'),
                                ('prt_1', 'msg_2', 'ses_b', '{"text":"first"}');"#;
    let connection = Connection::open(folder.join("opencode.db")).expect("a database");
    connection.execute_batch(sql).expect("valid SQL");
    connection
}

#[test]
fn sessions_are_read_as_exports_and_no_file_changes_however_opencode_ended() {
    let source = TempDir::new().unwrap();
    let opencode = running_opencode(source.path());
    let killed = files(source.path());
    let mut copied_without_shm = killed.clone();
    copied_without_shm.remove("opencode.db-shm").unwrap();
    drop(opencode);

    for state in [killed, copied_without_shm, files(source.path())] {
        let folder = TempDir::with_prefix("odd ?#% name").unwrap();
        state.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());

        let database = Database::open(&folder.path().join("opencode.db")).unwrap();
        assert_eq!(database.session_ids().unwrap(), ["ses_b", "ses_a"]);
        let part = |id, text| json!({ "id": id, "sessionID": "ses_b", "messageID": "msg_2", "text": text });
        let expected = json!({
            "info": {
                "id": "ses_b", "title": "[1]", "model": { "id": "small" }, "cost": 0.25,
                "tokens": { "cache": { "read": 7 } }, "time": { "created": 1 }
            },
            "messages": [
                {
                    "info": { "id": "msg_2", "sessionID": "ses_b", "role": "user" },
                    "parts": [part("prt_1", "first"), part("prt_2", "cut \u{fffd}")]
                },
                { "info": { "id": "msg_1", "sessionID": "ses_b", "role": "assistant" }, "parts": [] }
            ]
        });
        assert_eq!(database.export("ses_b").unwrap(), expected);
        drop(database);
        assert!(files(folder.path()) == state, "{:?}", state.keys());
    }
}

#[test]
fn a_running_opencode_goes_on_writing_while_it_is_read() {
    let folder = TempDir::new().unwrap();
    let opencode = running_opencode(folder.path());
    let database = Database::open(&folder.path().join("opencode.db")).unwrap();
    assert_eq!(database.session_ids().unwrap().len(), 2);
    opencode.execute_batch("DELETE FROM session WHERE id = 'ses_a'").unwrap();
    assert_eq!(database.session_ids().unwrap(), ["ses_b"]);
}

#[test]
fn a_write_that_no_lock_kept_out_is_noticed() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("opencode.db");
    drop(running_opencode(folder.path()));
    let database = Database::open(&path).unwrap();
    fs::File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(matches!(database.session_ids(), Err(Error::Changed(_))));
}

#[test]
fn a_missing_or_foreign_file_is_named() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("opencode.db");
    assert!(matches!(Database::open(&path), Err(Error::Absent(_))));
    fs::write(&path, "not a database ".repeat(100)).unwrap();
    assert!(matches!(
        Database::open(&path).and_then(|database| database.session_ids()),
        Err(Error::Unreadable { .. })
    ));
}

#[test]
fn only_half_pairs_are_replaced() {
    let kept = r#""\ud83d\ude42 \\ud83d \u00e9 \né\u12"#;
    assert_eq!(without_lone_surrogates(kept), kept);
    assert_eq!(without_lone_surrogates(r"\ude42\ud83d\ud83d\ude42\"), "\u{fffd}\u{fffd}\\ud83d\\ude42\\");
}
