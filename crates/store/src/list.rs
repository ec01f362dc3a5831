//! Finding sessions without reading their logs.

use std::ops::ControlFlow;

use counsel_session::{Header, Millis, Pos, Spend, Summary};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Row, params_from_iter};
use rust_decimal::Decimal;

use crate::columns::{decimal, json, text};
use crate::derived::family::{BELOW, own_spend};
use crate::error::Fault;
use crate::{Error, Result, Store};

const SESSION: &str = "header, summary, length, updated, spend_below";
const LINE: &str = "id, name, updated, cost, partial";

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

/// What a table shows of a session. An index holds all of it, so it is much faster to list than a [`Session`].
#[derive(Clone, Debug, PartialEq)]
pub struct Line<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub updated: Millis,
    /// With that of its descendants.
    pub cost: Decimal,
    pub is_partial: bool,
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
    /// Only sessions that hold a consultation of their own, and whose latest turn runs or was cut by a crash.
    pub unfinished: bool,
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
        let mut sessions = Vec::new();
        self.each_session(filter, |session| {
            sessions.push(session);
            ControlFlow::Continue(())
        })?;
        Ok(sessions)
    }

    /// As [`Self::list`], but one at a time. `each` must not use the store.
    pub fn each_session(
        &self,
        filter: &Filter<'_>,
        mut each: impl FnMut(Session) -> ControlFlow<()>,
    ) -> Result<()> {
        self.each_row(SESSION, filter, |row| Ok(each(session(row)?)))
    }

    /// As [`Self::each_session`], for a table.
    pub fn each_line(&self, filter: &Filter<'_>, mut each: impl FnMut(Line<'_>)) -> Result<()> {
        self.each_row(LINE, filter, |row| {
            let (id, title) = (text(row, 0)?, text(row, 1)?);
            each(Line { id, title, updated: row.get(2)?, cost: decimal(row, 3)?, is_partial: row.get(4)? });
            Ok(ControlFlow::Continue(()))
        })
    }

    fn each_row(
        &self,
        columns: &str,
        filter: &Filter<'_>,
        mut each: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>, Fault>,
    ) -> Result<()> {
        let (query, values) = filter.query(columns);
        self.database.read(|connection| {
            let mut select = connection.prepare_cached(&query)?;
            let mut rows = select.query(params_from_iter(values))?;
            while let Some(row) = rows.next()? {
                if each(row)?.is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// The sessions that `id` started, oldest first.
    pub fn children(&self, id: &str) -> Result<Vec<Session>> {
        self.database.read(|connection| select(connection, "parent = ?1 ORDER BY key", id))
    }

    /// Its children, their children and so on, oldest first.
    pub fn descendants(&self, id: &str) -> Result<Vec<Session>> {
        self.database.read(|connection| descendants(connection, id))
    }
}

impl Filter<'_> {
    /// The statement that selects `columns`, and its parameters.
    fn query(&self, columns: &str) -> (String, Vec<Value>) {
        let owned = |text: Option<&str>| text.map(|text| Value::Text(text.to_owned()));
        let compared = [
            ("project = ?", owned(self.project)),
            ("parent = ?", owned(self.parent)),
            ("directory = ?", owned(self.directory)),
            ("instr(title, ?)", self.search.map(|search| Value::Text(search.to_lowercase()))),
            ("updated >= ?", self.since.map(Value::Integer)),
        ];
        let flags =
            [("parent IS NULL", self.roots), ("waiting", self.waiting), ("unfinished", self.unfinished)];
        let (mut conditions, mut values): (Vec<_>, Vec<_>) =
            compared.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
        conditions.extend(flags.into_iter().filter_map(|(condition, wanted)| wanted.then_some(condition)));
        let own = format!("id NOT GLOB '{}*'", Header::OF_A_HOST);
        conditions.push(if self.without_hosts { &own } else { "true" });
        values.push(Value::Integer(self.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1)));
        let conditions = conditions.join(" AND ");
        let order = "ORDER BY updated DESC, key DESC LIMIT ?";
        (format!("SELECT {columns} FROM sessions WHERE {conditions} {order}"), values)
    }
}

pub(crate) fn find(connection: &Connection, id: &str) -> Result<Session, Fault> {
    Ok(select(connection, "id = ?1", id)?.pop().ok_or_else(|| Error::NotFound(id.to_owned()))?)
}

pub(crate) fn descendants(connection: &Connection, id: &str) -> Result<Vec<Session>, Fault> {
    select(connection, &format!("key IN ({BELOW}) ORDER BY key"), id)
}

fn select(connection: &Connection, clause: &str, id: &str) -> Result<Vec<Session>, Fault> {
    let mut select = connection.prepare_cached(&format!("SELECT {SESSION} FROM sessions WHERE {clause}"))?;
    select.query_and_then([id], session)?.collect()
}

fn session(row: &Row<'_>) -> Result<Session, Fault> {
    let header: Header = json(row, 0)?;
    let summary = Summary { updated: row.get(3)?, ..json(row, 1)? };
    let mut family_spend = own_spend(&header, &summary);
    if row.get_ref(4)? != ValueRef::Null {
        family_spend += json::<Spend>(row, 4)?;
    }
    Ok(Session { header, summary, length: row.get::<_, u32>(2)? as Pos, family_spend })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(columns: &str, filter: Filter<'_>) -> String {
        let folder = tempfile::tempdir().unwrap();
        let (query, values) = filter.query(columns);
        let explain = |connection: &Connection| {
            let mut explain = connection.prepare(&format!("EXPLAIN QUERY PLAN {query}"))?;
            let steps = explain.query_map(params_from_iter(values), |row| row.get::<_, String>(3))?;
            Ok(steps.collect::<rusqlite::Result<String>>()?)
        };
        Store::open(folder.path()).unwrap().database.read(explain).unwrap()
    }

    #[test]
    fn a_projects_lists_come_from_an_index_that_has_their_order() {
        let own = Filter { project: Some("/app"), without_hosts: true, ..Filter::default() };
        assert_eq!(
            plan(LINE, Filter { roots: true, search: Some("a"), ..own }),
            "SEARCH sessions USING COVERING INDEX sessions_by_project (project=?)"
        );
        for few in [Filter { waiting: true, ..own }, Filter { unfinished: true, ..own }] {
            assert_eq!(plan(SESSION, few), "SEARCH sessions USING INDEX sessions_unsettled (project=?)");
        }
    }
}
