//! What can go wrong, each with the user's next step.

use std::io;
use std::path::{Path, PathBuf};

use counsel_session::Pos;
use rusqlite::{ErrorCode, ffi};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A call that fails changes nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no session {0}; `counsel session list` shows the sessions of this project")]
    NotFound(String),
    #[error("session {0} already exists")]
    Exists(String),
    #[error("session {0} is busy in another counsel process; wait for it, or continue a copy with --fork")]
    Locked(String),
    #[error("session {id} has {length} entries, so none can be added at position {position}; open it again")]
    OutOfStep { id: String, length: Pos, position: Pos },
    #[error("an entry cannot be stored because it could not be read back: {0}")]
    Unstorable(String),
    #[error("the disk that holds {} is full; free some space and try again (what was saved is intact)", .0.display())]
    Full(PathBuf),
    #[error("{} cannot be written; correct its owner and permissions, or set XDG_DATA_HOME to a writable folder", .0.display())]
    ReadOnly(PathBuf),
    #[error(
        "{} is damaged ({detail}) and was left as it is; restore it from a backup, or move it away with its -wal and -shm files to start afresh",
        .path.display()
    )]
    Corrupt { path: PathBuf, detail: String },
    #[error(
        "entry {position} of session {id} cannot be read ({detail}); if a newer counsel wrote it, upgrade counsel. Other sessions are not affected"
    )]
    Unreadable { id: String, position: Pos, detail: String },
    #[error(
        "{} is in format {found} and this counsel reads formats up to {supported}; upgrade counsel",
        .path.display()
    )]
    Newer { path: PathBuf, found: u32, supported: u32 },
    #[error("another program keeps {} locked; close it and try again", .0.display())]
    Busy(PathBuf),
    #[error("cannot use {}: {detail}; check the path, its permissions and the free space on its disk", .path.display())]
    Io { path: PathBuf, detail: String },
}

impl Error {
    pub(crate) fn io(path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let path = path.to_owned();
        match error.kind() {
            StorageFull | QuotaExceeded => Self::Full(path),
            PermissionDenied | ReadOnlyFilesystem => Self::ReadOnly(path),
            _ => Self::Io { path, detail: error.to_string() },
        }
    }

    fn sqlite(path: &Path, error: &rusqlite::Error) -> Self {
        let (path, detail) = (path.to_owned(), error.to_string());
        let Some(failure) = error.sqlite_error() else {
            // SQLite answered, but with a value that the format does not allow.
            return Self::Corrupt { path, detail };
        };
        match failure.code {
            ErrorCode::DiskFull => Self::Full(path),
            _ if failure.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE => Self::Full(path),
            ErrorCode::ReadOnly | ErrorCode::PermissionDenied => Self::ReadOnly(path),
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Self::Corrupt { path, detail },
            ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => Self::Busy(path),
            _ => Self::Io { path, detail },
        }
    }
}

/// A failure inside a transaction, where the file that it concerns is not at hand.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(crate) enum Fault {
    Sqlite(#[from] rusqlite::Error),
    Json(#[from] serde_json::Error),
    Store(#[from] Error),
}

impl Fault {
    pub(crate) fn at(self, path: &Path) -> Error {
        match self {
            Self::Sqlite(error) => Error::sqlite(path, &error),
            Self::Json(error) => Error::Corrupt { path: path.to_owned(), detail: error.to_string() },
            Self::Store(error) => error,
        }
    }
}
