//! Why a snapshot cannot be taken or used.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is too broad a folder to record for undo; start counsel in a project's folder", .0.display())]
    NotAProject(PathBuf),
    #[error(
        "the project has over {0}, too much to record for undo; ignore some in .gitignore, or set \"snapshot\": false"
    )]
    TooLarge(&'static str),
    #[error("undo needs the git program, which is not on the PATH; install it, or set \"snapshot\": false")]
    NoGit,
    #[error("the snapshot does not fit in {}; free some space there, or set \"snapshot\": false", .0.display())]
    NoRoom(PathBuf),
    #[error("snapshot {0} is not among this project's; it was taken elsewhere or has been deleted")]
    Missing(String),
    #[error("git failed on the snapshots: {0}")]
    Git(String),
    #[error("cannot use the snapshots: {0}")]
    Io(#[from] io::Error),
}

impl Error {
    /// Whether a full disk, a quota or a limit on a file's size is the cause.
    pub(super) fn is_lack_of_room(&self) -> bool {
        const SIGNS: [&str; 5] = ["No space left", "diskspace", "uota exceeded", "File too large", "SIGXFSZ"];
        matches!(self, Self::Git(_) | Self::Io(_)) && SIGNS.iter().any(|sign| self.to_string().contains(sign))
    }
}
