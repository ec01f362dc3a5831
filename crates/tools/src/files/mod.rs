//! Reading and changing files.

pub mod change;
mod commit;
mod cuts;
mod document;
pub mod edit;
mod matcher;
mod metadata;
mod page;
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
/// How much of its start decides whether a file is text.
pub const SAMPLE_BYTES: usize = 8 << 10;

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
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    if size > MAX_FILE {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size);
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
    if is_binary(content) {
        return Err(io::Error::other("it is a binary file"));
    }
    Ok(())
}

/// A NUL marks a binary file, except for the odd one in what is otherwise UTF-8, such as a string in source code.
pub fn is_binary(content: &[u8]) -> bool {
    let sample = &content[..content.len().min(SAMPLE_BYTES)];
    let nuls = memchr::memchr_iter(0, sample).count();
    // The sample may end in the middle of a character.
    let is_broken = || str::from_utf8(sample).is_err_and(|error| error.error_len().is_some());
    nuls > 0 && (nuls * 16 > sample.len() || is_broken())
}
