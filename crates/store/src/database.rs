//! The connection: creation, upgrades and transactions.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Row};
use serde::de::DeserializeOwned;

use crate::checkpoint::{Checkpointer, SHORT_BYTES};
use crate::error::{Error, Fault, Result};

/// Step `n` takes format `n` to format `n + 1`. A step that has been released never changes.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/001.sql")];
const FORMAT: u32 = MIGRATIONS.len() as u32;

pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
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
                let frozen = read_only(&path, "immutable=1").ok();
                let is_usable =
                    |frozen: &Connection| format(frozen, &path).is_ok_and(|found| found == FORMAT);
                frozen.filter(is_usable).ok_or_else(|| Error::ReadOnly(path.clone()))?
            }
            connected => connected?,
        };
        Ok(Self { checkpointer: Checkpointer::new(&path), path, connection: Mutex::new(connection) })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work` on one consistent view of the store.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T> {
        self.run(&self.connection(), "BEGIN", work)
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

pub(crate) fn transaction<T>(
    connection: &Connection,
    begin: &str,
    work: impl FnOnce(&Connection) -> Result<T, Fault>,
) -> Result<T, Fault> {
    struct Rollback<'a>(&'a Connection);
    impl Drop for Rollback<'_> {
        fn drop(&mut self) {
            if !self.0.is_autocommit() {
                let _ = self.0.execute_batch("ROLLBACK");
            }
        }
    }

    connection.prepare_cached(begin)?.execute([])?;
    let _unless_committed = Rollback(connection);
    let value = work(connection)?;
    connection.prepare_cached("COMMIT")?.execute([])?;
    Ok(value)
}

/// The text in a column, without a copy.
pub(crate) fn text<'a>(row: &'a Row<'_>, column: usize) -> rusqlite::Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

pub(crate) fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T, Fault> {
    Ok(serde_json::from_str(text(row, column)?)?)
}

/// SQLite gives its side files the mode of the database.
fn create_private(folder: &Path, path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

pub(crate) fn connect(path: &Path) -> Result<Connection, Fault> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    if format(&connection, path)? < FORMAT {
        upgrade(&connection, path)?;
    }
    connection.execute_batch(&format!("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {SHORT_BYTES}"))?;
    Ok(connection)
}

/// Opens any database for reading, with the `options` of a SQLite URI.
pub(crate) fn read_only(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let escaped: String = path.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)
}

fn format(connection: &Connection, path: &Path) -> Result<u32, Fault> {
    let found = connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
    if found > FORMAT {
        return Err(Error::Newer { path: path.to_owned(), found, supported: FORMAT }.into());
    }
    Ok(found)
}

fn upgrade(connection: &Connection, path: &Path) -> Result<(), Fault> {
    let folder = path.parent().unwrap_or(path);
    // When two connections switch to WAL together, SQLite fails one of them without waiting.
    let turn = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let _turn = turn.map_err(|error| Error::io(folder, &error))?;
    if format(connection, path)? == 0 {
        // An empty store has nothing to lose, so the first run need not wait for the disk.
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")?;
    }
    transaction(connection, "BEGIN IMMEDIATE", |connection| {
        for (step, reached) in MIGRATIONS.iter().zip(1u32..).skip(format(connection, path)? as usize) {
            connection.execute_batch(step)?;
            connection.pragma_update(None, "user_version", reached)?;
        }
        Ok(())
    })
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
