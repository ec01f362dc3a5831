//! The right to append to a session: a lock on a side file, which the system releases when its holder dies.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Result};

/// Only files this old are swept, so that a sweep does not get in the way of a process that takes a lock.
const STALE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Held until dropped. Programs that counsel starts do not inherit it.
#[derive(Debug)]
pub struct SessionLock {
    id: String,
    _file: LockedFile,
}

impl SessionLock {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn take(folder: &Path, id: &str) -> Result<Self> {
        let taken = DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .and_then(|()| LockedFile::take(folder.join(file_name(id))));
        let file = taken.map_err(|error| Error::io(folder, &error))?;
        let file = file.ok_or_else(|| Error::Locked(id.to_owned()))?;
        sweep(folder);
        Ok(Self { id: id.to_owned(), _file: file })
    }
}

#[derive(Debug)]
struct LockedFile {
    path: PathBuf,
    _file: File,
}

impl LockedFile {
    /// `None` when someone else holds it.
    fn take(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
                // The last holder removed this file after we opened it, so its lock excludes nobody.
                Ok(()) if file.metadata()?.nlink() == 0 => {}
                Ok(()) => return Ok(Some(Self { path, _file: file })),
            }
        }
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Removes the files that killed processes left behind.
fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > STALE_AFTER) {
            drop(LockedFile::take(entry.path()));
        }
    }
}

/// An imported session may have any id, so the name is its FNV-1a hash, which every version computes alike.
fn file_name(id: &str) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", id.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}
