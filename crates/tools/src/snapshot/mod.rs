//! Records a project's files as git trees, for undo, redo and diffs.
//!
//! The trees live in a private repository with no index, branches or config, to which files are passed as
//! plain bytes. Any number of processes can use it at once.

mod compare;
mod diff;
mod error;
mod git;
mod ignored;
mod latest;
mod layout;
mod partial;
mod restore;
mod tidy;
mod walk;
mod whole;

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub use diff::{FileChange, FileStatus};
pub use error::Error;
pub use layout::MAX_FILE_BYTES;
pub use restore::{Kept, Restored};

use crate::paths::resolve;
use git::Git;

/// The snapshots of one project.
#[derive(Clone, Debug)]
pub struct Snapshots {
    root: PathBuf,
    data: PathBuf,
    home: Option<PathBuf>,
    git: Git,
}

impl Snapshots {
    /// Keeps the snapshots of `root` below the data folder `data`. The paths are absolute. Touches nothing yet.
    pub fn new(data: &Path, root: &Path, home: Option<&Path>) -> Self {
        let name = format!("{:.16x}", Sha256::digest(root.as_os_str().as_encoded_bytes()));
        let git = Git { folder: data.join("snapshots").join(name) };
        Self { root: root.to_owned(), data: data.to_owned(), home: home.map(Path::to_owned), git }
    }

    /// Records the project's files as they are now, and returns the tree's id. Trees also note permissions and
    /// the paths that were left out, so two can differ with no [`changes`](Self::changes) between them.
    pub async fn take(&self) -> Result<String, Error> {
        self.off_runtime(|this| {
            let (root, data) = (resolve(&this.root), resolve(&this.data));
            let holds_home = this.home.as_ref().is_some_and(|home| resolve(home).starts_with(&root));
            if holds_home || root.parent().is_none() || root == data {
                return Err(Error::NotAProject(root));
            }
            tidy::protected(&this.git, || whole::take(&this.git, &root, &data))
        })
        .await
    }

    /// Records just these absolute paths, ignored ones too. The tree can be paired only with another of the same
    /// paths. Files outside the project or too large are named in it, without their content.
    pub async fn take_files(&self, files: &[PathBuf]) -> Result<String, Error> {
        let files = files.to_vec();
        self.off_runtime(move |this| {
            let (root, data) = (resolve(&this.root), resolve(&this.data));
            tidy::protected(&this.git, || Ok(partial::take(&this.git, &root, &data, &files)?))
        })
        .await
    }

    /// The files that differ between two snapshots, in the order of their paths.
    pub async fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>, Error> {
        self.net_changes(&[(from.to_owned(), to.to_owned())]).await
    }

    /// For each file that one of the spans changed, the diff from its content before the first such span to that
    /// after the last. A span is a snapshot before and one after, and the oldest comes first.
    pub async fn net_changes(&self, spans: &[(String, String)]) -> Result<Vec<FileChange>, Error> {
        let spans = spans.to_vec();
        self.off_runtime(move |this| diff::net_changes(&this.git, &spans)).await
    }

    /// The patches of all [`changes`](Self::changes), as one unified diff.
    pub async fn unified(&self, from: &str, to: &str) -> Result<String, Error> {
        Ok(self.changes(from, to).await?.into_iter().map(|change| change.patch).collect())
    }

    /// Makes in the project the change that leads from one snapshot to the other: from the later to the
    /// earlier to undo, and back to redo. Edits made since are merged, or else their file is left alone.
    pub async fn restore(&self, from: &str, to: &str) -> Result<Restored, Error> {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.off_runtime(move |this| restore::restore(&this.git, &this.root, from, to)).await
    }

    /// Whether so much has piled up that it is time to [`tidy`](Self::tidy).
    pub async fn is_untidy(&self) -> bool {
        self.off_runtime(|this| Ok(tidy::is_due(&this.git))).await.unwrap_or(false)
    }

    /// Packs the trees that `in_use` lists, and removes the others. It may list other projects' trees too, and it
    /// may block. If it gives `None`, nothing is done.
    pub async fn tidy(
        &self,
        in_use: impl FnOnce() -> Option<Vec<String>> + Send + 'static,
    ) -> Result<(), Error> {
        self.off_runtime(|this| tidy::tidy(&this.git, in_use)).await
    }

    async fn off_runtime<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let this = self.clone();
        match tokio::task::spawn_blocking(move || work(&this)).await.map_err(io::Error::other)? {
            Err(error) if error.is_lack_of_room() => Err(Error::NoRoom(self.data.clone())),
            result => result,
        }
    }
}
