//! Finding sessions without reading their logs.

use counsel_session::{Header, Millis, Pos, Spend, Summary};
use rusqlite::{Connection, Params, ToSql, params_from_iter};

use crate::database::json;
use crate::error::Fault;
use crate::{Error, Result, Store};

const SELECT: &str = "SELECT header, summary, length, updated,
    EXISTS (SELECT 1 FROM sessions child WHERE child.parent = s.id) FROM sessions s";

/// The keys of the descendants of `?1`. An import can make parents form a ring, which `UNION` survives.
const BELOW: &str = "WITH RECURSIVE below (key, id) AS (
    SELECT key, id FROM sessions WHERE parent = ?1
    UNION SELECT s.key, s.id FROM sessions s JOIN below ON s.parent = below.id
) SELECT key FROM below WHERE id != ?1";

/// What is known of a session without reading its log.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub header: Header,
    /// Its `updated` is never before the session's creation.
    pub summary: Summary,
    /// The number of entries in its log.
    pub length: Pos,
    /// Its own spend and that of all its descendants, deleted ones included.
    pub family_spend: Spend,
}

/// Which sessions to list. The default is all of them, in every project.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    pub project: Option<&'a str>,
    /// Only sessions with no parent.
    pub roots: bool,
    pub parent: Option<&'a str>,
    pub directory: Option<&'a str>,
    /// Part of the title, in any letter case.
    pub search: Option<&'a str>,
    /// Updated at or after this time.
    pub since: Option<Millis>,
    /// Only sessions in which a decision or a review waits for the user.
    pub waiting: bool,
    /// Only sessions that hold a consultation of their own.
    pub consulted: bool,
    /// Leaves out the sessions of other agents.
    pub without_hosts: bool,
    pub limit: Option<usize>,
}

impl Store {
    /// Fails with [`Error::NotFound`] if there is no such session.
    pub fn session(&self, id: &str) -> Result<Session> {
        self.database.read(|connection| find(connection, id))
    }

    /// The sessions that pass `filter`, the latest updated first.
    pub fn list(&self, filter: &Filter<'_>) -> Result<Vec<Session>> {
        let search = filter.search.map(str::to_lowercase);
        let limit = filter.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1);
        let compared = [
            ("project = ?", parameter(&filter.project)),
            ("parent = ?", parameter(&filter.parent)),
            ("directory = ?", parameter(&filter.directory)),
            ("instr(title, ?)", parameter(&search)),
            ("updated >= ?", parameter(&filter.since)),
        ];
        let flags =
            [("parent IS NULL", filter.roots), ("waiting", filter.waiting), ("consulted", filter.consulted)];
        let (mut conditions, mut values): (Vec<_>, Vec<_>) =
            compared.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
        conditions.extend(flags.into_iter().filter_map(|(condition, wanted)| wanted.then_some(condition)));
        let own = format!("id NOT GLOB '{}*'", Header::OF_A_HOST);
        conditions.push(if filter.without_hosts { &own } else { "true" });
        values.push(&limit);
        let clause = format!("{} ORDER BY updated DESC, key DESC LIMIT ?", conditions.join(" AND "));
        self.database.read(|connection| select(connection, &clause, params_from_iter(values)))
    }

    /// The sessions that `id` started, oldest first.
    pub fn children(&self, id: &str) -> Result<Vec<Session>> {
        self.database.read(|connection| select(connection, "parent = ?1 ORDER BY key", [id]))
    }

    /// Its children, their children and so on, oldest first.
    pub fn descendants(&self, id: &str) -> Result<Vec<Session>> {
        self.database.read(|connection| descendants(connection, id))
    }
}

fn parameter<T: ToSql>(value: &Option<T>) -> Option<&dyn ToSql> {
    value.as_ref().map(|value| value as &dyn ToSql)
}

pub(crate) fn find(connection: &Connection, id: &str) -> Result<Session, Fault> {
    Ok(select(connection, "id = ?1", [id])?.pop().ok_or_else(|| Error::NotFound(id.to_owned()))?)
}

pub(crate) fn descendants(connection: &Connection, id: &str) -> Result<Vec<Session>, Fault> {
    select(connection, &format!("key IN ({BELOW}) ORDER BY key"), [id])
}

fn select(connection: &Connection, clause: &str, values: impl Params) -> Result<Vec<Session>, Fault> {
    let mut select = connection.prepare_cached(&format!("{SELECT} WHERE {clause}"))?;
    let sessions = select.query_and_then(values, |row| {
        let header: Header = json(row, 0)?;
        let summary = Summary { updated: row.get(3)?, ..json(row, 1)? };
        let mut family_spend = summary.spend;
        family_spend += header.deleted_spend;
        if row.get(4)? {
            family_spend += spend_below(connection, &header.id)?;
        }
        Ok(Session { header, summary, length: row.get::<_, u32>(2)? as Pos, family_spend })
    })?;
    sessions.collect()
}

fn spend_below(connection: &Connection, id: &str) -> Result<Spend, Fault> {
    let mut select =
        connection.prepare_cached(&format!("SELECT summary, header FROM sessions WHERE key IN ({BELOW})"))?;
    let mut spend = Spend::default();
    let mut rows = select.query([id])?;
    while let Some(row) = rows.next()? {
        spend += json::<Summary>(row, 0)?.spend;
        spend += json::<Header>(row, 1)?.deleted_spend;
    }
    Ok(spend)
}
