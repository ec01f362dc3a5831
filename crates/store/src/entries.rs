//! Appending to logs and reading them.

use counsel_session::{Body, Entry, Log, Pos, Summary};
use rusqlite::{Connection, OptionalExtension, params};

use crate::columns::{encode, json, text};
use crate::derived::{self, charges, consultations, family};
use crate::error::Fault;
use crate::{Error, Result, SessionLock, Store};

/// Where a log ends, and what the store notes about it for queries.
#[derive(Default)]
pub(crate) struct Tail {
    pub(crate) key: i64,
    length: u32,
    own_from: u32,
    consulted: bool,
}

impl Store {
    /// Adds the entries of `log` from `position` on, which must be the length of the stored log.
    pub fn append(&self, lock: &SessionLock, position: Pos, log: &Log) -> Result<()> {
        self.database.write(|connection| {
            let mut tail = Tail::of(connection, lock.id())?;
            let length = tail.length as Pos;
            let Some(entries) = log.entries().get(position..).filter(|_| length == position) else {
                return Err(Error::OutOfStep { id: lock.id().to_owned(), length, position }.into());
            };
            tail.extend(connection, entries, log.summary())?;
            if tail.consulted {
                consultations::update(connection, tail.key, log, position)?;
            }
            if entries.iter().any(|entry| matches!(entry.body, Body::Charge(_) | Body::Fork { .. })) {
                family::update(connection, lock.id())?;
            }
            Ok(())
        })
    }

    pub fn load(&self, id: &str) -> Result<Log> {
        self.read_entries(id, 0)
    }

    /// The entries from position `from` on.
    pub fn load_from(&self, id: &str, from: Pos) -> Result<Vec<Entry>> {
        self.read_entries(id, from)
    }

    fn read_entries<T: FromIterator<Entry>>(&self, id: &str, from: Pos) -> Result<T> {
        self.database.read(|connection| {
            let tail = Tail::of(connection, id)?;
            let from = u32::try_from(from).unwrap_or(u32::MAX);
            let mut select = connection.prepare_cached(
                "SELECT position, time, body FROM entries WHERE session = ?1 AND position >= ?2 ORDER BY position",
            )?;
            let mut rows = select.query(params![tail.key, from])?;
            let mut read = |position: u32| {
                let unreadable = |detail| Error::Unreadable { id: id.to_owned(), position: position as Pos, detail };
                // Entries refer to each other by position, so reading past a gap would mix them up.
                let row = rows.next()?.filter(|row| row.get(0).ok() == Some(position));
                let row = row.ok_or_else(|| unreadable("it is missing".to_owned()))?;
                let body = serde_json::from_str(text(row, 2)?).map_err(|error| unreadable(error.to_string()))?;
                Ok(Entry { time: row.get(1)?, body })
            };
            (from..tail.length).map(&mut read).collect()
        })
    }

    /// The trees that the snapshots of one session refer to, or those of all. The latter reads every entry's kind.
    pub fn snapshot_trees(&self, session: Option<&str>) -> Result<Vec<String>> {
        self.database.read(|connection| {
            let (first, last) = match session {
                Some(id) => Tail::of(connection, id).map(|tail| (tail.key, tail.key))?,
                None => (i64::MIN, i64::MAX),
            };
            let mut select = connection.prepare_cached(
                "SELECT body FROM entries WHERE session BETWEEN ?1 AND ?2 AND kind = 'snapshot'",
            )?;
            let mut rows = select.query([first, last])?;
            let mut trees = Vec::new();
            while let Some(row) = rows.next()? {
                if let Body::Snapshot(snapshot) = json(row, 0)? {
                    trees.extend(snapshot.into_tree());
                }
            }
            Ok(trees)
        })
    }
}

impl Tail {
    /// Writes the first entries of a new session.
    pub(crate) fn begin(
        connection: &Connection,
        key: i64,
        entries: &[Entry],
        summary: &Summary,
    ) -> Result<(), Fault> {
        let mut tail = Self { key, ..Self::default() };
        tail.extend(connection, entries, summary)?;
        if tail.consulted {
            consultations::update(connection, key, &entries.iter().cloned().collect(), 0)?;
        }
        Ok(())
    }

    pub(crate) fn of(connection: &Connection, id: &str) -> Result<Self, Fault> {
        let tail = connection
            .prepare_cached("SELECT key, length, own_from, consulted FROM sessions WHERE id = ?1")?
            .query_row([id], |row| {
                Ok(Self {
                    key: row.get(0)?,
                    length: row.get(1)?,
                    own_from: row.get(2)?,
                    consulted: row.get(3)?,
                })
            });
        Ok(tail.optional()?.ok_or_else(|| Error::NotFound(id.to_owned()))?)
    }

    fn extend(&mut self, connection: &Connection, entries: &[Entry], summary: &Summary) -> Result<(), Fault> {
        let mut insert = connection.prepare_cached("INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5)")?;
        for Entry { time, body } in entries {
            let json = encode(body)?;
            // A body is an object with one key, which names its kind.
            insert.execute(params![self.key, self.length, json.split('"').nth(1), time, json])?;
            match body {
                Body::Fork { .. } => {
                    (self.own_from, self.consulted) = (self.length + 1, false);
                    derived::forget(connection, self.key)?;
                }
                Body::Charge(charge) => charges::add(connection, self.key, self.length, *time, charge)?,
                _ => self.consulted |= consultations::begins_one(body),
            }
            self.length += 1;
        }
        let Self { key, length, own_from, consulted } = *self;
        connection
            .prepare_cached(
                "UPDATE sessions SET length = ?2, own_from = ?3, consulted = ?4, waiting = ?5, summary = ?6
                 WHERE key = ?1",
            )?
            .execute(params![key, length, own_from, consulted, summary.waiting, encode(summary)?])?;
        // On its own, since naming an indexed column rewrites index pages even when its value stays.
        connection
            .prepare_cached("UPDATE sessions SET updated = ?2 WHERE key = ?1 AND updated < ?2")?
            .execute([key, summary.updated])?;
        Ok(())
    }
}
