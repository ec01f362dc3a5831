//! Sessions and their logs in SQLite, safe for many processes at once.
//!
//! Every call is synchronous and short. Anyone may read a session; only the holder of its [`SessionLock`]
//! appends to it.

mod checkpoint;
mod columns;
mod connection;
mod database;
mod derived;
mod entries;
mod error;
mod list;
mod lock;
pub mod opencode;
mod sessions;
mod statistics;

use std::path::{Path, PathBuf};

pub use derived::charges::OwnCharge;
pub use error::{Error, Result};
pub use list::{Filter, Line, Session};
pub use lock::SessionLock;
pub use sessions::NewSession;
pub use statistics::Totals;

use database::Database;

/// The sessions of one data folder.
pub struct Store {
    database: Database,
    locks: PathBuf,
}

impl Store {
    /// Opens the store in `folder`, creating or upgrading it as needed.
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { database: Database::open(folder)?, locks: folder.join("locks") })
    }

    /// The database file.
    pub fn path(&self) -> &Path {
        self.database.path()
    }

    /// Takes the right to append to a session, which need not exist yet, or fails with [`Error::Locked`].
    /// Another process may have appended since the log was last read, so read on after taking it.
    pub fn lock(&self, id: &str) -> Result<SessionLock> {
        SessionLock::take(&self.locks, id)
    }
}
