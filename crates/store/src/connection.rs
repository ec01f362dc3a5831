//! One connection to the store: opening it, upgrading its format, and transactions.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::derived;
use crate::error::{Error, Fault, Result};

/// Step `n` takes format `n` to format `n + 1`. A step that has been released never changes.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/001.sql"), include_str!("../migrations/002.sql")];
const FORMAT: u32 = MIGRATIONS.len() as u32;

pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(15);
/// A write-ahead log that starts over is cut to this size, so a larger file means that this much waits in it.
pub(crate) const SHORT_BYTES: u64 = 256 << 10;

pub(crate) fn connect(path: &Path) -> Result<Connection, Fault> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(48);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let found = format(&connection, path)?;
    if found < FORMAT {
        match upgrade(&connection, path) {
            Err(Fault::Sqlite(error))
                if found > 0 && error.sqlite_error_code() == Some(ErrorCode::ReadOnly) =>
            {
                return upgraded_copy(&uri(path, "mode=ro"), found);
            }
            upgraded => upgraded?,
        }
    }
    connection.execute_batch(&format!("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {SHORT_BYTES}"))?;
    if (1..FORMAT).contains(&found) {
        checkpoint(&connection).ok();
    }
    Ok(connection)
}

/// Opens a store that nobody can change, and beside which SQLite cannot make its side files.
pub(crate) fn frozen(path: &Path) -> Result<Connection, Fault> {
    let connection = read_only(path, "immutable=1")?;
    match format(&connection, path)? {
        0 => Err(Error::ReadOnly(path.to_owned()).into()),
        FORMAT => Ok(connection),
        older => upgraded_copy(&uri(path, "mode=ro&immutable=1"), older),
    }
}

/// Opens any database for reading, with the `options` of a SQLite URI.
pub(crate) fn read_only(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(uri(path, options), flags)
}

fn uri(path: &Path, options: &str) -> String {
    let escaped: String = path.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?{options}")
}

pub(crate) fn format(connection: &Connection, path: &Path) -> Result<u32, Fault> {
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
    transaction(connection, "BEGIN IMMEDIATE", |connection| migrate(connection, format(connection, path)?))
}

fn migrate(connection: &Connection, found: u32) -> Result<(), Fault> {
    for step in MIGRATIONS.iter().skip(found as usize) {
        connection.execute_batch(step)?;
    }
    if (1..FORMAT).contains(&found) {
        derived::rebuild(connection)?;
    }
    Ok(connection.pragma_update(None, "user_version", FORMAT)?)
}

/// An older store that cannot be written is read through a temporary copy, which refuses writes too.
fn upgraded_copy(uri: &str, found: u32) -> Result<Connection, Fault> {
    let copy = Connection::open("")?;
    copy.execute_batch(&MIGRATIONS[..found as usize].concat())?;
    copy.execute("ATTACH ?1 AS original", [uri])?;
    copy.execute_batch(
        "BEGIN; INSERT INTO sessions SELECT * FROM original.sessions;
         INSERT INTO entries SELECT * FROM original.entries; COMMIT; DETACH original",
    )?;
    transaction(&copy, "BEGIN", |copy| migrate(copy, found))?;
    copy.execute_batch("PRAGMA query_only = ON")?;
    Ok(copy)
}

/// The log starts over only with the first write after a complete checkpoint, and SQLite forgets that one was
/// complete when the last process exits. So a write that changes nothing follows at once.
pub(crate) fn checkpoint(connection: &Connection) -> rusqlite::Result<()> {
    let all_copied = |row: &rusqlite::Row<'_>| {
        Ok(!row.get::<_, bool>(0)? && row.get::<_, i64>(1)? == row.get::<_, i64>(2)?)
    };
    if connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], all_copied)? {
        connection.execute_batch("PRAGMA application_id = 0")?;
    }
    Ok(())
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
