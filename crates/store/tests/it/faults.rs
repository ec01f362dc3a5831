use std::fs;

use counsel_store::{Error, Filter};
use rusqlite::Connection;

use super::*;

/// A closed store with the sessions `a` and `b`, after `sql`, with all of its content in the main file.
fn altered(sql: &str) -> TempDir {
    let (folder, store) = new_store();
    for id in ["a", "b"] {
        create(&store, &header(id), &[text(1, "one"), text(2, "two"), text(3, "three")]);
    }
    let path = store.path().to_owned();
    drop(store);
    Connection::open(path).and_then(|database| database.execute_batch(sql)).expect("valid SQL");
    folder
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_untouched() {
    let folder = altered("PRAGMA user_version = 99");
    let before = fs::read(folder.path().join("counsel.db")).unwrap();
    let error = Store::open(folder.path()).err().unwrap();
    assert!(matches!(error, Error::Newer { found: 99, .. }) && error.to_string().contains("upgrade counsel"));
    assert_eq!(files(folder.path())["counsel.db"], before);
}

#[test]
fn a_store_upgraded_under_a_running_process_takes_no_more_from_it() {
    let (_folder, store) = new_store();
    create(&store, &header("a"), &[]);
    Connection::open(store.path()).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    let refused = store.append(&store.lock("a").unwrap(), 0, &Log::from_iter([text(1, "")]));
    assert!(matches!(refused, Err(Error::Newer { .. })));
}

#[test]
fn a_damaged_store_is_named_and_untouched() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|file| file[..16].fill(b'x'), |file| file[4096..].fill(0xff), |file| file.truncate(5000)];
    for damage in damages {
        let folder = altered("SELECT 1 FROM sessions WHERE 0");
        let mut content = files(folder.path()).remove("counsel.db").unwrap();
        damage(&mut content);
        fs::write(folder.path().join("counsel.db"), &content).unwrap();

        let error = Store::open(folder.path()).and_then(|store| store.list(&Filter::default())).unwrap_err();

        assert!(
            matches!(error, Error::Corrupt { .. }) && error.to_string().contains("counsel.db"),
            "{error}"
        );
        assert_eq!(files(folder.path())["counsel.db"], content);
    }
}

#[test]
fn a_bad_or_missing_entry_costs_only_its_session() {
    for change in ["UPDATE entries SET body = '{\"hologram\":{}}'", "DELETE FROM entries"] {
        let folder = altered(&format!("{change} WHERE session = 1 AND position = 1"));
        let store = Store::open(folder.path()).unwrap();
        assert!(matches!(store.load("a"), Err(Error::Unreadable { position: 1, .. })));
        assert_eq!(store.load("b").unwrap().len(), 3);
        store.delete("a").unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_store_of_any_format_can_be_read_and_says_why_it_cannot_be_written() {
    let (folder, store) = new_store();
    create(&store, &header("a"), &[charge(1, "2")]);
    let (old, old_and_in_use) = (in_format_1(&store), in_format_1(&store));
    drop(store);
    let other = Connection::open(old_and_in_use.path().join("counsel.db")).unwrap();
    other.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    other.execute_batch("PRAGMA application_id = 0").unwrap();
    drop(other);
    for folder in [folder, old, old_and_in_use] {
        assert_only_reads(&folder);
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, clippy::unwrap_used)]
fn assert_only_reads(folder: &TempDir) {
    use std::os::unix::fs::PermissionsExt;
    let chmod = |name: &str, mode| {
        fs::set_permissions(folder.path().join(name), fs::Permissions::from_mode(mode)).unwrap()
    };
    let before = files(folder.path());
    before.keys().for_each(|name| chmod(name, 0o444));
    chmod("", 0o555);

    let as_a_user = || {
        // SAFETY: it takes a number and changes only this thread, for which root then has to obey file modes.
        unsafe { libc::setfsuid(65534) };
        let store = Store::open(folder.path()).unwrap();
        assert_eq!(store.load("a").unwrap().len(), 1);
        assert_eq!(store.totals("/app").unwrap().spend.total.to_string(), "2");
        assert_eq!(store.session("a").unwrap().family_spend.total.to_string(), "2");
        assert!(matches!(store.update_header("a", |stored| *stored = header("a")), Err(Error::ReadOnly(_))));
        assert!(matches!(store.lock("a"), Err(Error::ReadOnly(_))));
        assert!(matches!(Store::open(&folder.path().join("new")), Err(Error::ReadOnly(_))));
    };
    std::thread::scope(|scope| scope.spawn(as_a_user).join().unwrap());

    assert_eq!(files(folder.path()), before);
    chmod("", 0o700);
}
