//! Keeps the write-ahead log short, because the next process to open the store reads all of it.
//!
//! A checkpoint waits for the disk, so it runs on its own thread once writes pause, as they do whenever a
//! model is thinking, and never at exit.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use rusqlite::Connection;

use crate::connection::{SHORT_BYTES, checkpoint, connect};

/// Past this, the writer does not wait for a pause.
const LONG_BYTES: u64 = 4 << 20;
const PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Checkpointer {
    database: PathBuf,
    log: PathBuf,
    /// Shared with the thread while there is one.
    writes: Arc<AtomicU64>,
}

impl Checkpointer {
    pub(crate) fn new(database: &Path) -> Self {
        Self { database: database.to_owned(), log: database.with_extension("db-wal"), writes: Arc::default() }
    }

    /// A checkpoint that fails loses nothing, and a later write tries again.
    pub(crate) fn after_write(&self, connection: &Connection) {
        let mut seen = self.writes.fetch_add(1, Ordering::Relaxed);
        let size = self.log.metadata().map_or(0, |log| log.len());
        if size > LONG_BYTES {
            checkpoint(connection).ok();
        } else if size > SHORT_BYTES && Arc::strong_count(&self.writes) == 1 {
            let (database, writes) = (self.database.clone(), self.writes.clone());
            let in_a_pause = move || {
                while seen != writes.load(Ordering::Relaxed) {
                    seen = writes.load(Ordering::Relaxed);
                    thread::sleep(PAUSE);
                }
                let store_is_open = Arc::strong_count(&writes) > 1;
                if store_is_open && let Ok(connection) = connect(&database) {
                    checkpoint(&connection).ok();
                }
            };
            thread::Builder::new().spawn(in_a_pause).ok();
        }
    }
}
