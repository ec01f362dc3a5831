//! Noticing that the files of a load have changed.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::ConfigError;
use crate::files;

/// Every path that a load looked at, the missing ones too, with how it was then.
#[derive(Clone, Debug, Default)]
pub struct Watched(Vec<(PathBuf, Option<Stamp>)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Self { inode: metadata.ino(), length: metadata.len(), changed }
    }
}

impl Watched {
    /// Call it before reading, so that a change in between counts as one.
    pub fn look(&mut self, path: &Path) -> Option<Metadata> {
        let metadata = fs::metadata(path).ok();
        self.0.push((path.to_owned(), metadata.as_ref().map(Stamp::of)));
        metadata
    }

    pub fn read(&mut self, path: &Path) -> Result<Option<String>, ConfigError> {
        self.look(path);
        files::read(path)
    }

    pub fn changed(&self) -> bool {
        self.0.iter().any(|(path, stamp)| fs::metadata(path).ok().as_ref().map(Stamp::of) != *stamp)
    }
}
