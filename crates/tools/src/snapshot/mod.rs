//! Records a project's files as git trees, for undo, redo and diffs.
//!
//! The trees live in a private repository with no index, branches or config, to which files are passed as
//! plain bytes. Objects are only ever added, so any number of processes can share it without a lock.

mod diff;
mod git;
mod restore;
mod take;
mod walk;

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub use diff::{FileChange, FileStatus};
pub use restore::{Kept, Restored};

use git::Git;

/// Larger files are left out of a snapshot.
pub const MAX_FILE_BYTES: u64 = 10 << 20;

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
    #[error("snapshot {0} is not among this project's; it was taken elsewhere or has been deleted")]
    Missing(String),
    #[error("git failed on the snapshots: {0}")]
    Git(String),
    #[error("cannot use the snapshots: {0}")]
    Io(#[from] io::Error),
}

/// The snapshots of one project.
#[derive(Clone, Debug)]
pub struct Snapshots {
    root: PathBuf,
    data: PathBuf,
    home: Option<PathBuf>,
    git: Git,
}

impl Snapshots {
    /// Keeps the snapshots of `root` below the data folder `data`. Touches nothing yet.
    pub fn new(data: &Path, root: &Path, home: Option<&Path>) -> Self {
        let name = format!("{:.16x}", Sha256::digest(root.as_os_str().as_encoded_bytes()));
        let git = Git { folder: data.join("snapshots").join(name) };
        Self { root: root.to_owned(), data: data.to_owned(), home: home.map(Path::to_owned), git }
    }

    /// Records the files as they are now, and returns the tree's id. Trees also note which paths were left
    /// out, so two can differ with no [`changes`](Self::changes) between them.
    pub async fn take(&self) -> Result<String, Error> {
        self.off_runtime(take::take).await
    }

    /// The files that differ between two snapshots, in the order of their paths.
    pub async fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>, Error> {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.off_runtime(move |this| diff::changes(&this.git, &from, &to)).await
    }

    /// The patches of all [`changes`](Self::changes), as one unified diff.
    pub async fn unified(&self, from: &str, to: &str) -> Result<String, Error> {
        Ok(self.changes(from, to).await?.into_iter().map(|change| change.patch).collect())
    }

    /// Makes in the project the change that leads from one snapshot to the other: from the later to the
    /// earlier to undo, and back to redo. Edits made since are merged, or else their file is left alone.
    pub async fn restore(&self, from: &str, to: &str) -> Result<Restored, Error> {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.off_runtime(move |this| restore::restore(&this.git, &this.root, &from, &to)).await
    }

    async fn off_runtime<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let this = self.clone();
        tokio::task::spawn_blocking(move || work(&this)).await.map_err(io::Error::other)?
    }
}
