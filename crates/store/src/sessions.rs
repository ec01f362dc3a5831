//! Creating, changing and deleting sessions.

use counsel_session::{Entry, Header, Summary};
use rusqlite::{Connection, params};

use crate::columns::encode;
use crate::derived::{self, family};
use crate::entries::Tail;
use crate::error::Fault;
use crate::list::{descendants, find};
use crate::{Error, Result, Store};

/// A session to be created, with the log that it starts from.
#[derive(Clone, Copy, Debug)]
pub struct NewSession<'a> {
    pub header: &'a Header,
    pub summary: &'a Summary,
    pub entries: &'a [Entry],
}

impl Store {
    /// Creates a session with its first entries, or fails with [`Error::Exists`].
    pub fn create(&self, header: &Header, summary: &Summary, entries: &[Entry]) -> Result<()> {
        self.create_all(&[NewSession { header, summary, entries }])
    }

    /// Creates all of the sessions or none.
    pub fn create_all(&self, sessions: &[NewSession<'_>]) -> Result<()> {
        self.database.write(|connection| sessions.iter().try_for_each(|session| insert(connection, session)))
    }

    /// Changes a header in one step, so that no other process's change is lost, and returns the result. It
    /// needs no lock. The id stays as it is, and `change` must not use the store.
    pub fn update_header(&self, id: &str, change: impl FnOnce(&mut Header)) -> Result<Header> {
        self.database.write(|connection| update_header(connection, id, change))
    }

    /// Deletes a session and its descendants, and returns their headers, the session's own first. Its parent
    /// keeps what they spent. Fails with
    /// [`Error::Locked`] while anyone holds one of their locks, the caller included.
    pub fn delete(&self, id: &str) -> Result<Vec<Header>> {
        let (headers, _held_until_committed) = self.database.write(|connection| {
            let session = find(connection, id)?;
            let mut headers = vec![session.header];
            headers.extend(descendants(connection, id)?.into_iter().map(|session| session.header));
            let mut locks = Vec::new();
            for Header { id, .. } in &headers {
                locks.push(self.lock(id)?);
                let key = Tail::of(connection, id)?.key;
                derived::forget(connection, key)?;
                connection.execute("DELETE FROM entries WHERE session = ?1", [key])?;
                connection.execute("DELETE FROM sessions WHERE key = ?1", [key])?;
            }
            if let Some(parent) = &headers[0].parent
                && find(connection, parent).is_ok()
            {
                update_header(connection, parent, |parent| parent.deleted_spend += session.family_spend)?;
            }
            Ok((headers, locks))
        })?;
        Ok(headers)
    }
}

fn update_header(
    connection: &Connection,
    id: &str,
    change: impl FnOnce(&mut Header),
) -> Result<Header, Fault> {
    let before = find(connection, id)?.header;
    let mut header = before.clone();
    change(&mut header);
    id.clone_into(&mut header.id);
    let Header { parent, project, directory, title, .. } = &header;
    connection
        .prepare_cached(
            "UPDATE sessions SET parent = ?2, project = ?3, directory = ?4, title = ?5, name = ?6, header = ?7
             WHERE id = ?1",
        )?
        .execute(params![id, parent, project, directory, title.to_lowercase(), title, encode(&header)?])?;
    if (parent, project) != (&before.parent, &before.project) {
        derived::relabel(connection, id)?;
    }
    if (parent, header.deleted_spend) != (&before.parent, before.deleted_spend) {
        for id in [Some(id), before.parent.as_deref()].into_iter().flatten() {
            family::update(connection, id)?;
        }
    }
    Ok(header)
}

fn insert(connection: &Connection, session: &NewSession<'_>) -> Result<(), Fault> {
    let Header { id, parent, project, directory, title, created, .. } = session.header;
    let inserted = connection
        .prepare_cached(
            "INSERT INTO sessions (id, parent, project, directory, title, name, updated, header)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO NOTHING",
        )?
        .execute(params![
            id,
            parent,
            project,
            directory,
            title.to_lowercase(),
            title,
            created,
            encode(session.header)?
        ])?;
    if inserted == 0 {
        return Err(Error::Exists(id.clone()).into());
    }
    Tail::begin(connection, connection.last_insert_rowid(), session.entries, session.summary)?;
    family::update(connection, id)
}
