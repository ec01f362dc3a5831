use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use counsel_store::{Error, Filter};

use super::*;

const FOLDER: &str = "STORE_TEST_FOLDER";

/// Runs `test` again in a new process, where it finds [`FOLDER`] set and plays the other part.
fn other_process(test: &str, folder: &Path) -> Child {
    let mut command = Command::new(std::env::current_exe().expect("the test binary"));
    command.args(["--exact", &format!("locks::{test}"), "--nocapture"]).env(FOLDER, folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("a process")
}

#[test]
fn eight_processes_create_one_store_and_all_finish() {
    if let Some(folder) = std::env::var_os(FOLDER) {
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        let (store, id) = (Store::open(folder.as_ref()).unwrap(), std::process::id().to_string());
        create(&store, &header(&id), &[]);
        return (0..40).for_each(|time| append(&store, &id, text(time, "step")).unwrap());
    }
    let folder = TempDir::new().unwrap();
    let data = folder.path().join("new");
    let mut all: Vec<_> =
        (0..8).map(|_| other_process("eight_processes_create_one_store_and_all_finish", &data)).collect();
    all.iter_mut().for_each(|process| drop(process.stdin.take()));
    assert!(all.into_iter().all(|process| process.wait_with_output().unwrap().status.success()));

    let sessions = Store::open(&data).unwrap().list(&Filter::default()).unwrap();
    assert_eq!(sessions.iter().map(|session| session.length).collect::<Vec<_>>(), [40; 8]);
    assert!(files(&data.join("locks")).is_empty());
}

#[test]
fn a_killed_writer_leaves_a_whole_log_and_no_lock_with_its_child() {
    if let Some(folder) = std::env::var_os(FOLDER) {
        let store = Store::open(folder.as_ref()).unwrap();
        let lock = store.lock("a").unwrap();
        // It lives until the test closes the input that they share.
        let mut child = Command::new("cat").spawn().unwrap();
        let mut log = Log::default();
        for _ in 0..500_000 {
            let position = log.push(text(1, "call"));
            log.push(text(1, "result"));
            store.append(&lock, position, &log).unwrap();
            println!("saved {}", position + 2);
        }
        return drop(child.wait());
    }
    let (folder, store) = new_store();
    create(&store, &header("a"), &[]);
    let mut writer =
        other_process("a_killed_writer_leaves_a_whole_log_and_no_lock_with_its_child", folder.path());
    let _keeps_the_child_alive = writer.stdin.take();
    let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "saved 600"));
    assert!(matches!(store.lock("a"), Err(Error::Locked(_))));

    writer.kill().unwrap();
    writer.wait().unwrap();
    drop(store);

    let store = Store::open(folder.path()).unwrap();
    let length = store.load("a").unwrap().len();
    assert!(length >= 600 && length.is_multiple_of(2), "{length}");
    append(&store, "a", text(2, "go on")).unwrap();
}

#[test]
fn a_lock_has_one_holder_though_its_file_comes_and_goes() {
    let ((_folder, store), held) = (new_store(), AtomicBool::new(false));
    let contend = || {
        for _lock in (0..1000).filter_map(|_| store.lock("../any id/at all").ok()) {
            assert!(!held.swap(true, Ordering::SeqCst));
            std::thread::yield_now();
            held.store(false, Ordering::SeqCst);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(contend))));
    store.lock("../any id/at all").unwrap();
}

#[test]
fn old_lock_files_are_swept_unless_held() {
    let (folder, store) = new_store();
    let locks = folder.path().join("locks");
    let _long_running = store.lock("a").unwrap();
    fs::write(locks.join("left-by-a-crash"), "").unwrap();
    for name in files(&locks).keys() {
        File::open(locks.join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    drop(store.lock("b").unwrap());
    assert_eq!(files(&locks).len(), 1);
    assert!(matches!(store.lock("a"), Err(Error::Locked(_))));
}
