//! Small rows that spare lists and statistics from reading logs.
//!
//! Each is written in the transaction that changes what it is derived from, and all can be made anew.

pub(crate) mod charges;
pub(crate) mod consultations;
pub(crate) mod family;

use rusqlite::Connection;

use crate::error::Fault;

/// Makes every derived row anew, as an upgrade must.
pub(crate) fn rebuild(connection: &Connection) -> Result<(), Fault> {
    connection.execute_batch(
        "DELETE FROM charges; DELETE FROM consultations;
         UPDATE sessions SET name = coalesce(header ->> 'title', '') WHERE json_valid(header)",
    )?;
    family::rebuild(connection)?;
    charges::rebuild(connection)?;
    consultations::rebuild(connection)
}

/// Follows a change of the session's project or parent.
pub(crate) fn relabel(connection: &Connection, id: &str) -> Result<(), Fault> {
    for update in [
        "UPDATE charges SET project = s.project, payer = coalesce(s.parent, s.id)
         FROM sessions s WHERE s.id = ?1 AND session = s.key",
        "UPDATE consultations SET project = s.project FROM sessions s WHERE s.id = ?1 AND session = s.key",
    ] {
        connection.prepare_cached(update)?.execute([id])?;
    }
    Ok(())
}

/// Removes the session's charges and consultations.
pub(crate) fn forget(connection: &Connection, key: i64) -> Result<(), Fault> {
    for delete in ["DELETE FROM charges WHERE session = ?1", "DELETE FROM consultations WHERE session = ?1"] {
        connection.prepare_cached(delete)?.execute([key])?;
    }
    Ok(())
}
