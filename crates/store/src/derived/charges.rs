//! A row for each charge that a session made itself, as opposed to one that a fork copied.

use counsel_session::{Body, Charge, Millis, ModelRef, Role, Tokens};
use rusqlite::{Connection, params};
use rust_decimal::Decimal;

use crate::columns::{decimal, json, text};
use crate::error::Fault;

/// What statistics need of a charge.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnCharge<'a> {
    /// The session that made it, or the parent of a subagent's session.
    pub payer: &'a str,
    pub time: Millis,
    /// As `provider/model`.
    pub model: &'a str,
    pub is_advice: bool,
    pub cost: Decimal,
    pub is_partial: bool,
    pub tokens: Tokens,
}

pub(crate) fn add(
    connection: &Connection,
    key: i64,
    position: u32,
    time: Millis,
    charge: &Charge,
) -> Result<(), Fault> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO charges
         SELECT key, ?2, ?3, project, coalesce(parent, id), ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13
         FROM sessions WHERE key = ?1",
    )?;
    // SQLite's integers are signed, and the cast keeps every bit.
    let Tokens { input, output, reasoning, cache_read, cache_write, cache_write_1h } = charge.tokens;
    insert.execute(params![
        key,
        position,
        time,
        charge.model.to_string(),
        charge.role == Role::Advisor,
        charge.cost.unwrap_or_default().to_string(),
        charge.is_partial(),
        input.cast_signed(),
        output.cast_signed(),
        reasoning.cast_signed(),
        cache_read.cast_signed(),
        cache_write.cast_signed(),
        cache_write_1h.cast_signed(),
    ])?;
    Ok(())
}

pub(crate) fn each(
    connection: &Connection,
    project: Option<&str>,
    since: Millis,
    mut each: impl FnMut(OwnCharge<'_>),
) -> Result<(), Fault> {
    let mut select = connection.prepare_cached(
        "SELECT payer, time, model, advisor, cost, partial,
                input, output, reasoning, cache_read, cache_write, cache_write_1h
         FROM charges WHERE time >= ?2 AND (?1 IS NULL OR project = ?1)",
    )?;
    let mut rows = select.query(params![project, since])?;
    while let Some(row) = rows.next()? {
        let count = |column: usize| row.get(column).map(i64::cast_unsigned);
        each(OwnCharge {
            payer: text(row, 0)?,
            time: row.get(1)?,
            model: text(row, 2)?,
            is_advice: row.get(3)?,
            cost: decimal(row, 4)?,
            is_partial: row.get(5)?,
            tokens: Tokens {
                input: count(6)?,
                output: count(7)?,
                reasoning: count(8)?,
                cache_read: count(9)?,
                cache_write: count(10)?,
                cache_write_1h: count(11)?,
            },
        });
    }
    Ok(())
}

/// A charge that cannot be read counts as one of unknown cost, which makes the sums partial.
pub(super) fn rebuild(connection: &Connection) -> Result<(), Fault> {
    let mut select = connection.prepare(
        "SELECT s.key, e.position, e.time, e.body FROM entries e CROSS JOIN sessions s
         WHERE e.kind = 'charge' AND s.key = e.session AND e.position >= s.own_from",
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let charge = match json(row, 3) {
            Ok(Body::Charge(charge)) => charge,
            _ => Charge::lost(Role::Executor, ModelRef::new("unknown", "unknown")),
        };
        add(connection, row.get(0)?, row.get(1)?, row.get(2)?, &charge)?;
    }
    Ok(())
}
