//! Reads sessions from OpenCode's database, and writes nothing to it or beside it.
//!
//! Version 1 keeps sessions in `session`, `message` and `part`, and version 2 in `session_v2` and
//! `session_message`. Version 2 copies the older sessions once, and both can go on with them afterwards.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use counsel_session::without_lone_surrogates;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row};
use serde_json::{Map, Value, json};

use crate::columns::{json, text};
use crate::connection::{BUSY_TIMEOUT, read_only, transaction};
use crate::error::Fault;

/// A column of `session` or `session_v2`, and its place in an export's `info`. Versions of OpenCode differ in which they have.
const FIELDS: [(&str, &str); 29] = [
    ("id", "id"),
    ("slug", "slug"),
    ("project_id", "projectID"),
    ("workspace_id", "workspaceID"),
    ("directory", "directory"),
    ("path", "path"),
    ("parent_id", "parentID"),
    ("fork_session_id", "fork.sessionID"),
    ("title", "title"),
    ("agent", "agent"),
    ("model", "model"),
    ("version", "version"),
    ("summary_additions", "summary.additions"),
    ("summary_deletions", "summary.deletions"),
    ("summary_files", "summary.files"),
    ("cost", "cost"),
    ("tokens_input", "tokens.input"),
    ("tokens_output", "tokens.output"),
    ("tokens_reasoning", "tokens.reasoning"),
    ("tokens_cache_read", "tokens.cache.read"),
    ("tokens_cache_write", "tokens.cache.write"),
    ("share_url", "share.url"),
    ("metadata", "metadata"),
    ("revert", "revert"),
    ("permission", "permission"),
    ("time_created", "time.created"),
    ("time_updated", "time.updated"),
    ("time_compacting", "time.compacting"),
    ("time_archived", "time.archived"),
];
const JSON_COLUMNS: [&str; 4] = ["model", "metadata", "revert", "permission"];
const OLD_SESSIONS: &str = "session";
const NEW_SESSIONS: &str = "session_v2";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("OpenCode has no database at {}; if its data is elsewhere, set XDG_DATA_HOME", .0.display())]
    Absent(PathBuf),
    #[error("{} changed while it was read; import again to get the rest", .0.display())]
    Changed(PathBuf),
    #[error("cannot read {}: {detail}; `opencode export` gives a file that `counsel import` takes", .path.display())]
    Unreadable { path: PathBuf, detail: String },
}

/// An open `opencode.db`. OpenCode may be running.
pub struct Database {
    path: PathBuf,
    connection: Connection,
    /// When the file was last written, if it is read with no locks, so that a later write is noticed.
    unlocked_since: Option<SystemTime>,
}

impl Database {
    pub fn open(file: &Path) -> Result<Self, Error> {
        let path = file.canonicalize().map_err(|_| Error::Absent(file.to_owned()))?;
        let has = |suffix: &str| {
            let mut side = path.clone().into_os_string();
            side.push(suffix);
            Path::new(&side).exists()
        };
        // A plain read-only connection would create the side files, or write to the `-shm` one.
        let (options, locked) = match (has("-wal"), has("-shm")) {
            (true, true) => ("readonly_shm=1", true),
            (true, false) => ("vfs=unix-none", false),
            (false, _) => ("immutable=1", false),
        };
        let unlocked_since = modified(&path).filter(|_| !locked);
        let connection = connect(&path, options, locked).map_err(|error| unreadable(&path, error))?;
        Ok(Self { path, connection, unlocked_since })
    }

    /// The id of every session, oldest first, which puts a parent before its children.
    pub fn session_ids(&self) -> Result<Vec<String>, Error> {
        self.read(|connection| {
            let mut selects = Vec::new();
            for table in session_tables(connection)? {
                selects.push(format!("SELECT id, time_created, parent_id FROM {table}"));
            }
            let all = selects.join(" UNION ALL ");
            let mut select = connection.prepare(&format!(
                "SELECT id FROM ({all}) GROUP BY id ORDER BY min(time_created), max(parent_id IS NOT NULL), id"
            ))?;
            Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// A session as `{info, messages}`, with each message as its version of OpenCode exports it.
    pub fn export(&self, id: &str) -> Result<Value, Error> {
        self.read(|connection| {
            let mut infos = Vec::new();
            let mut messages = Vec::new();
            for table in session_tables(connection)? {
                let mut select =
                    connection.prepare_cached(&format!("SELECT * FROM {table} WHERE id = ?1"))?;
                let Some(info) = select.query_row([id], |row| Ok(info(row))).optional()? else { continue };
                infos.push(info?);
                if table == OLD_SESSIONS {
                    messages = old_messages(connection, id)?;
                } else {
                    add_new_messages(&mut messages, new_messages(connection, id)?);
                }
            }
            let info = infos.into_iter().reduce(latest).ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            Ok(object([("info", info), ("messages", Value::Array(messages))]))
        })
    }

    /// The API key that OpenCode 2 uses for each provider. A subscription login is never read.
    pub fn api_keys(&self) -> Result<Vec<(String, String)>, Error> {
        self.read(|connection| {
            if !connection.table_exists(None::<&str>, "credential")? {
                return Ok(Vec::new());
            }
            // The credential in use is the active one, else the newest.
            let mut select = connection.prepare(
                "SELECT integration_id, trim(value ->> 'key') FROM (
                     SELECT *, row_number() OVER (
                         PARTITION BY integration_id ORDER BY active IS 1 DESC, time_created DESC
                     ) AS place
                     FROM credential WHERE integration_id IS NOT NULL AND json_valid(value)
                 )
                 WHERE place = 1 AND value ->> 'type' = 'key' AND trim(value ->> 'key') <> ''",
            )?;
            Ok(select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
        })
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T, Error> {
        let result = transaction(&self.connection, "BEGIN", work);
        if self.unlocked_since.is_some_and(|then| Some(then) != modified(&self.path)) {
            return Err(Error::Changed(self.path.clone()));
        }
        result.map_err(|fault| unreadable(&self.path, fault))
    }
}

fn connect(path: &Path, options: &str, locked: bool) -> rusqlite::Result<Connection> {
    let connection = read_only(path, options)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    if !locked {
        // In this mode SQLite indexes the write-ahead log in memory, with no `-shm` file.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(connection)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn unreadable(path: &Path, error: impl ToString) -> Error {
    Error::Unreadable { path: path.to_owned(), detail: error.to_string() }
}

/// Version 1's comes first. If there is neither, reading that one reports it.
fn session_tables(connection: &Connection) -> Result<Vec<&'static str>, Fault> {
    let has = |table| connection.table_exists(None::<&str>, table);
    Ok(match (has(OLD_SESSIONS)?, has(NEW_SESSIONS)?) {
        (true, true) => vec![OLD_SESSIONS, NEW_SESSIONS],
        (false, true) => vec![NEW_SESSIONS],
        (_, false) => vec![OLD_SESSIONS],
    })
}

/// The `info` of the version that last worked on the session. Version 2's copy lacks the session's rules.
fn latest(mut old: Value, mut new: Value) -> Value {
    if new["time"]["updated"].as_u64() <= old["time"]["updated"].as_u64() {
        return old;
    }
    if new["permission"].is_null() {
        new["permission"] = old["permission"].take();
    }
    new
}

fn old_messages(connection: &Connection, session: &str) -> Result<Vec<Value>, Fault> {
    let mut select = connection
        .prepare_cached("SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id")?;
    select.query_and_then([session], |row| message(connection, session, row))?.collect()
}

fn new_messages(connection: &Connection, session: &str) -> Result<Vec<Value>, Fault> {
    let mut select = connection
        .prepare_cached("SELECT id, data, type FROM session_message WHERE session_id = ?1 ORDER BY seq")?;
    select.query_and_then([session], |row| with_ids(row, &[("type", text(row, 2)?)]))?.collect()
}

/// Adds what version 2 wrote after it copied the session. Where both went on, their turns interleave by time.
fn add_new_messages(messages: &mut Vec<Value>, mut new: Vec<Value>) {
    if messages.is_empty() {
        *messages = new;
        return;
    }
    let copied: HashSet<&Value> = messages.iter().map(|message| &message["info"]["id"]).collect();
    if let Some(last_copy) = new.iter().rposition(|message| copied.contains(&message["id"])) {
        new.drain(..=last_copy);
    }
    let created = |message: &Value| message.get("info").unwrap_or(message)["time"]["created"].as_u64();
    let mut new = new.into_iter().peekable();
    for message in std::mem::take(messages) {
        while message["info"]["role"] == "user"
            && let Some(earlier) = new.next_if(|next| created(next) < created(&message))
        {
            messages.push(earlier);
        }
        messages.push(message);
    }
    messages.extend(new);
}

fn info(row: &Row<'_>) -> Result<Value, Fault> {
    let mut info = json!({});
    for (column, place) in FIELDS {
        let Ok(index) = row.as_ref().column_index(column) else { continue };
        let value = match row.get_ref(index)? {
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(_) if JSON_COLUMNS.contains(&column) => json(row, index)?,
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Null | ValueRef::Blob(_) => continue,
        };
        *place.split('.').fold(&mut info, |object, key| &mut object[key]) = value;
    }
    Ok(info)
}

fn message(connection: &Connection, session: &str, row: &Row<'_>) -> Result<Value, Fault> {
    let id = text(row, 0)?;
    let mut select =
        connection.prepare_cached("SELECT id, data FROM part WHERE message_id = ?1 ORDER BY id")?;
    let parts =
        select.query_and_then([id], |row| with_ids(row, &[("sessionID", session), ("messageID", id)]))?;
    let parts = Value::Array(parts.collect::<Result<_, _>>()?);
    Ok(object([("info", with_ids(row, &[("sessionID", session)])?), ("parts", parts)]))
}

/// A row of `id` and `data`. OpenCode keeps the ids out of the JSON.
fn with_ids(row: &Row<'_>, owners: &[(&str, &str)]) -> Result<Value, Fault> {
    let mut data: Map<String, Value> = serde_json::from_str(&without_lone_surrogates(text(row, 1)?))?;
    data.insert("id".to_owned(), text(row, 0)?.into());
    data.extend(owners.iter().map(|&(key, id)| (key.to_owned(), id.into())));
    Ok(data.into())
}

/// Unlike `json!`, this moves its values.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}
