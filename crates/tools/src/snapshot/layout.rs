//! How a snapshot is laid out as a git tree.
//!
//! Files and symlinks are where they are in the project. What git has no word for is a note: an entry in the form of
//! a submodule, whose id carries the fact and which needs no content.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Larger files are left out of a snapshot.
pub const MAX_FILE_BYTES: u64 = 10 << 20;

/// No file of this name is recorded, at any depth, so notes can use it.
pub const RESERVED: &str = ".counsel-snapshot";
/// Holds the permissions of files and folders, by their paths, where they are not the usual ones.
pub const PERMISSIONS: &str = ".counsel-snapshot/permissions";
/// Names the files outside the project, by their absolute paths.
pub const OUTSIDE: &str = ".counsel-snapshot/outside";

/// What a tree holds at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Executable,
    Symlink,
    /// Something was there and was left out. Without this note, a file that stopped being ignored would look new,
    /// and an undo would delete it. The number changes whenever the file does.
    LeftOut(Reason, u64),
    Permissions(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// Also what cannot be read, such as a pipe.
    Ignored,
    TooLarge,
    Outside,
}

impl Reason {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Ignored => "ignored and unreadable files are not recorded",
            Self::TooLarge => "files over 10 MB are not recorded",
            Self::Outside => "files outside the project are not recorded",
        }
    }
}

impl Kind {
    pub fn of(metadata: &Metadata) -> Self {
        if metadata.is_symlink() {
            Self::Symlink
        } else if !metadata.is_file() {
            Self::left_out(Reason::Ignored, metadata)
        } else if metadata.len() > MAX_FILE_BYTES {
            Self::left_out(Reason::TooLarge, metadata)
        } else if metadata.mode() & 0o100 != 0 {
            Self::Executable
        } else {
            Self::File
        }
    }

    /// Only a regular file's changes are noticed: a folder's times say little about what is in it.
    pub fn left_out(reason: Reason, metadata: &Metadata) -> Self {
        Self::LeftOut(reason, if metadata.is_file() { stamp(metadata) } else { 0 })
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }

    /// The permissions that need no note.
    pub fn usual_permissions(self) -> u32 {
        if self == Self::Executable { 0o755 } else { 0o644 }
    }

    pub fn git_mode(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::LeftOut(..) | Self::Permissions(_) => "160000",
        }
    }

    /// The id that stands for a note. Its first digit says which note it is, and its last sixteen hold the number.
    pub fn note_id(self) -> Option<String> {
        let (digit, number) = match self {
            Self::File | Self::Executable | Self::Symlink => return None,
            Self::LeftOut(Reason::Ignored, stamp) => (1, stamp),
            Self::LeftOut(Reason::TooLarge, stamp) => (2, stamp),
            Self::LeftOut(Reason::Outside, stamp) => (3, stamp),
            Self::Permissions(bits) => (4, u64::from(bits)),
        };
        Some(format!("{digit}{number:039x}"))
    }

    /// `None` for the mode by which git says that nothing is there.
    pub fn parse(git_mode: &str, id: &str) -> Option<Self> {
        let number = u64::from_str_radix(id.get(24..)?, 16).ok()?;
        match (git_mode, id.get(..1)?) {
            ("100644", _) => Some(Self::File),
            ("100755", _) => Some(Self::Executable),
            ("120000", _) => Some(Self::Symlink),
            ("160000", "2") => Some(Self::LeftOut(Reason::TooLarge, number)),
            ("160000", "3") => Some(Self::LeftOut(Reason::Outside, number)),
            ("160000", "4") => Some(Self::Permissions(u32::try_from(number).ok()?)),
            ("160000", _) => Some(Self::LeftOut(Reason::Ignored, number)),
            _ => None,
        }
    }
}

pub fn permissions_of(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

/// Where the permissions of the file or folder at `path` are noted, and the note, unless they are the usual ones.
pub fn permissions_note(path: &Path, metadata: &Metadata) -> Option<(PathBuf, Kind)> {
    let bits = permissions_of(metadata);
    if metadata.is_dir() && bits != 0o755 {
        return Some((Path::new(PERMISSIONS).join(path).join(RESERVED), Kind::Permissions(bits)));
    }
    let kind = Kind::of(metadata);
    if kind.is_regular() && bits != kind.usual_permissions() {
        return Some((Path::new(PERMISSIONS).join(path), Kind::Permissions(bits)));
    }
    None
}

/// Differs whenever the file has changed, unless that was within one tick of the file system's clock.
pub fn stamp(file: &Metadata) -> u64 {
    hash((
        file.ctime(),
        file.ctime_nsec(),
        file.mtime(),
        file.mtime_nsec(),
        file.len(),
        file.ino(),
        file.mode(),
    ))
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A file's bytes, or the target of a symlink.
pub fn content_of(path: &Path, kind: Kind) -> io::Result<Vec<u8>> {
    match kind {
        Kind::Symlink => Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes()),
        Kind::File | Kind::Executable => fs::read(path),
        Kind::LeftOut(..) | Kind::Permissions(_) => Ok(Vec::new()),
    }
}

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// A path in git's C-style quotes, which can carry any byte.
pub fn quote(path: &[u8]) -> String {
    let mut quoted = String::from('"');
    for &byte in path {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted += &format!("\\{byte:03o}"),
        }
    }
    quoted + "\""
}
