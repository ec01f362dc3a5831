//! Times the store's hot paths beside 10,000 other sessions: `cargo bench -p counsel-store`.

use std::time::Instant;

use counsel_session::{Body, Entry, Header, Log, Summary, ToolEnd, ToolStatus};
use counsel_store::{Filter, Result, Store};

fn time<T>(name: &str, runs: usize, mut work: impl FnMut(usize) -> Result<T>) -> Result<()> {
    let mut times = Vec::new();
    for run in 0..runs {
        let start = Instant::now();
        work(run)?;
        times.push(start.elapsed());
    }
    times.sort();
    let mean = times.iter().sum::<std::time::Duration>() / runs as u32;
    println!(
        "{name:<32} median {:>9.1?}  mean {mean:>9.1?}  worst {:>9.1?}",
        times[runs / 2],
        times[runs - 1]
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    time("create a store", 20, |run| Store::open(&folder.path().join(run.to_string())))?;

    let store = Store::open(folder.path())?;
    time("create a session", 10_000, |run| {
        let parent = (run % 4 == 3).then(|| (run - 1).to_string());
        let header = Header { id: run.to_string(), parent, project: "/app".into(), ..Header::default() };
        store.create(&header, &Summary::default(), &[])
    })?;
    time("lock and unlock", 1000, |_| store.lock("0"))?;

    let lock = store.lock("0")?;
    let result = Body::ToolEnd(ToolEnd::new(0, ToolStatus::Completed, "a line of output\n".repeat(120)));
    let mut log = Log::default();
    let mut append = |store: &Store, time: usize| {
        let position = log.push(Entry { time: time as i64, body: result.clone() });
        store.append(&lock, position, &log)
    };
    time("append 2 KB", 5000, |run| append(&store, run))?;
    time("load 5,000 entries of 2 KB", 10, |_| store.load("0"))?;

    let roots = Filter { project: Some("/app"), roots: true, ..Filter::default() };
    time("find the latest session", 1000, |_| store.list(&Filter { limit: Some(1), ..roots }))?;
    time("list 7,500 with family spend", 10, |_| store.list(&roots))?;
    // Opening reads the write-ahead log, which is short after a pause and longer after a run of writes.
    append(&store, 5000)?;
    std::thread::sleep(std::time::Duration::from_secs(1));
    drop(store);
    time("open after a pause", 100, |_| Store::open(folder.path()))?;
    time("open and append, with no pause", 1000, |run| append(&Store::open(folder.path())?, 5001 + run))?;
    Ok(())
}
