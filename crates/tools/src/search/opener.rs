//! Opens the many files of a search.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{Mode, OFlags, openat};

/// Keeps the latest folder open, which spares the system from following the whole path for each file in it.
#[derive(Default)]
pub struct Opener(Option<(OsString, File)>);

impl Opener {
    /// The file's folder must be readable, as it is if a walk has listed it.
    pub fn open(&mut self, path: &Path) -> io::Result<File> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return File::open(path) };
        let (_, handle) = match &mut self.0 {
            Some(latest) if latest.0 == folder.as_os_str() => latest,
            other => other.insert((folder.into(), File::open(folder)?)),
        };
        Ok(openat(&*handle, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?.into())
    }
}
