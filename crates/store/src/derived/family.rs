//! What a session spent together with its descendants, kept in its own row.

use counsel_session::{Header, Spend, Summary};
use rusqlite::{Connection, params};

use crate::columns::{encode, json};
use crate::error::Fault;

/// The keys of the descendants of `?1`. An import can make parents form a ring, which `UNION` survives.
pub(crate) const BELOW: &str = "WITH RECURSIVE below (key, id) AS (
    SELECT key, id FROM sessions WHERE parent = ?1
    UNION SELECT s.key, s.id FROM sessions s JOIN below ON s.parent = below.id
) SELECT key FROM below WHERE id != ?1";

/// What the session spent itself, and what its deleted subagents did.
pub(crate) fn own_spend(header: &Header, summary: &Summary) -> Spend {
    let mut spend = summary.spend;
    spend += header.deleted_spend;
    spend
}

/// Sums anew for the session, if there is one, and for each of its ancestors.
pub(crate) fn update(connection: &Connection, id: &str) -> Result<(), Fault> {
    let mut done = Vec::new();
    let mut next = Some(id.to_owned());
    while let Some(id) = next.filter(|id| !done.contains(id)) {
        next = sum(connection, &id)?;
        done.push(id);
    }
    Ok(())
}

pub(super) fn rebuild(connection: &Connection) -> Result<(), Fault> {
    let mut select = connection.prepare("SELECT id FROM sessions ORDER BY key")?;
    let ids: Vec<String> = select.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    for id in ids {
        sum(connection, &id)?;
    }
    Ok(())
}

/// Returns the session's parent.
fn sum(connection: &Connection, id: &str) -> Result<Option<String>, Fault> {
    let mut select = connection.prepare_cached(
        "SELECT header, summary, parent, EXISTS (SELECT 1 FROM sessions WHERE parent = ?1)
         FROM sessions WHERE id = ?1",
    )?;
    let mut rows = select.query([id])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let (mut spend, parent) = (spend_in(row), row.get(2)?);
    let below = if row.get(3)? { Some(spend_below(connection, id)?) } else { None };
    spend += below.unwrap_or_default();
    connection
        .prepare_cached("UPDATE sessions SET spend_below = ?2, cost = ?3, partial = ?4 WHERE id = ?1")?
        .execute(params![
            id,
            below.as_ref().map(encode).transpose()?,
            spend.total.to_string(),
            spend.partial
        ])?;
    Ok(parent)
}

fn spend_below(connection: &Connection, id: &str) -> Result<Spend, Fault> {
    let mut select =
        connection.prepare_cached(&format!("SELECT header, summary FROM sessions WHERE key IN ({BELOW})"))?;
    let mut spend = Spend::default();
    let mut rows = select.query([id])?;
    while let Some(row) = rows.next()? {
        spend += spend_in(row);
    }
    Ok(spend)
}

/// A damaged row has an unknown cost, so that it stops neither an upgrade nor the work of its relatives.
fn spend_in(row: &rusqlite::Row<'_>) -> Spend {
    match (json(row, 0), json(row, 1)) {
        (Ok(header), Ok(summary)) => own_spend(&header, &summary),
        _ => Spend { partial: true, ..Spend::default() },
    }
}
