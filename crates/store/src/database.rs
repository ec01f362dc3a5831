//! The database file, and reads and writes of it.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rusqlite::Connection;

use crate::checkpoint::Checkpointer;
use crate::connection::{connect, format, frozen, transaction};
use crate::error::{Error, Fault, Result};

pub(crate) struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// For reads while a write waits for another program. It is opened when that first happens.
    spare: OnceLock<Option<Mutex<Connection>>>,
    checkpointer: Checkpointer,
}

impl Database {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("counsel.db");
        if !path.exists() {
            create_private(folder, &path).map_err(|error| Error::io(folder, &error))?;
        }
        let connection = match connect(&path).map_err(|fault| fault.at(&path)) {
            // SQLite cannot make its side files here, as beside a backup. Without them the file is complete.
            Err(Error::ReadOnly(_)) if !path.with_extension("db-wal").exists() => {
                frozen(&path).map_err(|_| Error::ReadOnly(path.clone()))?
            }
            connected => connected?,
        };
        let checkpointer = Checkpointer::new(&path);
        Ok(Self { path, connection: Mutex::new(connection), spare: OnceLock::new(), checkpointer })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work` on one consistent view of the store.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T> {
        if let Ok(connection) = self.connection.try_lock() {
            return self.run(&connection, "BEGIN", work);
        }
        let spare = self.spare.get_or_init(|| connect(&self.path).ok().map(Mutex::new));
        let connection = spare.as_ref().unwrap_or(&self.connection);
        self.run(&connection.lock().unwrap_or_else(PoisonError::into_inner), "BEGIN", work)
    }

    /// Keeps all that `work` writes, or none of it.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T> {
        let connection = self.connection();
        self.run(&connection, "BEGIN IMMEDIATE", work).inspect(|_| self.checkpointer.after_write(&connection))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run<T>(
        &self,
        connection: &Connection,
        begin: &str,
        work: impl FnOnce(&Connection) -> Result<T, Fault>,
    ) -> Result<T> {
        let checked = |connection: &Connection| {
            // A newer counsel may upgrade the store while this one runs.
            format(connection, &self.path)?;
            work(connection)
        };
        transaction(connection, begin, checked).map_err(|fault| fault.at(&self.path))
    }
}

/// SQLite gives its side files the mode of the database.
fn create_private(folder: &Path, path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use counsel_session::{Body, Entry, Header, Summary};

    use super::*;
    use crate::Store;

    fn set(store: &Store, pragma: &str) {
        let connection = store.database.connection();
        connection.query_row(&format!("PRAGMA {pragma}"), [], |_| Ok(())).unwrap();
    }

    fn create(store: &Store, id: &str) -> Result<()> {
        let entry = Entry { time: 1, body: Body::Fork { origin: "x".repeat(100_000) } };
        store.create(&Header { id: id.into(), ..Header::default() }, &Summary::default(), &[entry])
    }

    #[test]
    fn a_full_disk_fails_one_write_and_the_store_goes_on_once_there_is_room() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        create(&store, "before").unwrap();

        set(&store, "max_page_count = 1");
        assert!(matches!(create(&store, "after"), Err(Error::Full(_))));
        assert_eq!(store.load("before").unwrap().len(), 1);

        set(&store, "max_page_count = 100000");
        create(&store, "after").unwrap();
    }

    #[test]
    fn a_program_that_keeps_the_store_locked_stops_writes_but_not_reads() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        create(&store, "before").unwrap();
        set(&store, "busy_timeout = 10");

        let other = Connection::open(store.path()).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        assert!(matches!(create(&store, "after"), Err(Error::Busy(_))));
        assert_eq!(store.load("before").unwrap().len(), 1);

        drop(other);
        create(&store, "after").unwrap();
    }
}
