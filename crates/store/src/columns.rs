//! Values as columns hold them.

use rusqlite::Row;
use rusqlite::types::FromSqlError;
use rust_decimal::Decimal;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Fault, Result};

/// The text in a column, without a copy.
pub(crate) fn text<'a>(row: &'a Row<'_>, column: usize) -> rusqlite::Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

pub(crate) fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T, Fault> {
    Ok(serde_json::from_str(text(row, column)?)?)
}

pub(crate) fn decimal(row: &Row<'_>, column: usize) -> rusqlite::Result<Decimal> {
    Ok(text(row, column)?.parse().map_err(|_| FromSqlError::InvalidType)?)
}

/// The parser refuses JSON that nests 128 deep but the writer does not, and one such entry would cost the
/// whole session. Text with that many brackets is therefore read back first.
pub(crate) fn encode<T: Serialize + DeserializeOwned>(value: &T) -> Result<String> {
    let unstorable = |error: serde_json::Error| Error::Unstorable(error.to_string());
    let json = serde_json::to_string(value).map_err(unstorable)?;
    if json.bytes().filter(|byte| matches!(byte, b'[' | b'{')).count() >= 128 {
        serde_json::from_str::<T>(&json).map_err(unstorable)?;
    }
    Ok(json)
}
