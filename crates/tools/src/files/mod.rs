//! Reading and changing files.

pub mod change;
mod commit;
mod document;
pub mod edit;
mod matcher;
pub mod patch;
pub mod read;

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use counsel_session::FileStamp;
use sha2::{Digest, Sha256};

/// The largest file that is held in memory.
const MAX_FILE: usize = 10 << 20;

/// Opens a regular file. Anything else could block or never end.
fn open(path: &Path) -> io::Result<File> {
    match fs::metadata(path)?.file_type() {
        kind if kind.is_file() => File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path),
        kind if kind.is_dir() => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is a pipe, socket or device, not a regular file")),
    }
}

/// All of a regular file of at most [`MAX_FILE`] bytes.
pub fn load(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 10 MB; use bash");
    let file = open(path)?;
    let size = usize::try_from(file.metadata()?.len()).ok().filter(|&size| size <= MAX_FILE);
    let mut bytes = Vec::with_capacity(size.ok_or_else(too_large)?);
    file.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE { Err(too_large()) } else { Ok(bytes) }
}

/// As [`load`], with `None` for a file that does not exist.
fn load_existing(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match load(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        loaded => loaded.map(Some),
    }
}

fn stamp(path: &Path, content: &[u8]) -> FileStamp {
    let mut stamp = format!("{:x}", Sha256::digest(content));
    stamp.truncate(24);
    FileStamp { path: path.to_string_lossy().into_owned(), stamp }
}

/// Fails for content that the tools cannot treat as text, judging by its start.
fn require_text(content: &[u8]) -> io::Result<()> {
    if content.starts_with(b"\xFF\xFE") || content.starts_with(b"\xFE\xFF") {
        return Err(io::Error::other("it is UTF-16 text; convert it with iconv through bash"));
    }
    if content.iter().take(8 << 10).any(|&byte| byte == 0) {
        return Err(io::Error::other("it is a binary file"));
    }
    Ok(())
}
