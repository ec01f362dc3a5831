//! The folder that holds an evaluation: `tasks/`, `results/`, and `work/` while one runs.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use counsel_api::{Error, Result};
use counsel_config::Environment;
use tempfile::TempDir;

use crate::digest::{Digest, slug};
use crate::files::{self, At};

/// With less free space than this, a test may fail for want of it and be blamed on the model.
const ROOM_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub struct Data {
    folder: PathBuf,
}

impl Data {
    pub fn at(folder: &Path) -> Result<Self> {
        Ok(Self { folder: std::path::absolute(folder).at(folder)? })
    }

    /// The folder of one project in counsel's data.
    pub fn of_project(environment: &Environment, root: &Path) -> Self {
        let name = format!("{}-{}", slug(root), Digest::of(root.as_os_str().as_encoded_bytes()));
        Self { folder: environment.data_dir().join("eval").join(name) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn tasks(&self) -> PathBuf {
        self.folder.join("tasks")
    }

    /// The folders that should each hold a task.
    pub(crate) fn task_folders(&self) -> Vec<PathBuf> {
        let is_hidden =
            |path: &Path| path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".");
        let mut folders = files::entries(&self.tasks());
        folders.retain(|folder| folder.is_dir() && !is_hidden(folder));
        folders
    }

    pub fn task_count(&self) -> usize {
        self.task_folders().len()
    }

    pub fn results(&self) -> PathBuf {
        self.folder.join("results")
    }

    /// Takes the folder for this process, and clears what an interrupted one left in it.
    pub(crate) fn lock(&self) -> Result<Workshop> {
        let made =
            fs::create_dir_all(&self.folder).and_then(|()| self.folder.canonicalize()).at(&self.folder);
        let folder = made.map_err(|error| error.with_hint("name a folder that you can write with --data"))?;
        let lock = File::create(folder.join("lock")).at(&folder)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(cause).at(&folder),
            Err(TryLockError::WouldBlock) => {
                let error = Error::busy(format!("another `counsel eval` is using {}", folder.display()));
                return Err(error.with_hint("wait for it to end, or name another folder with --data"));
            }
        }
        let workshop = Workshop { work: folder.join("work"), data: folder, _lock: lock };
        workshop.clear()?;
        fs::create_dir_all(&workshop.work).at(&workshop.work)?;
        workshop.require_room()?;
        Ok(workshop)
    }
}

/// The right to change a data folder, and the place for copies of a project.
pub(crate) struct Workshop {
    /// With links resolved.
    pub data: PathBuf,
    work: PathBuf,
    _lock: File,
}

impl Workshop {
    const SCRATCH_PREFIX: &str = "counsel-scratch-";

    /// A new folder, which is removed when this is dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        TempDir::with_prefix_in(Self::SCRATCH_PREFIX, &self.work).at(&self.work)
    }

    /// A project with no files, for a config that needs one. It takes nothing from a repository around it.
    pub fn empty_project(&self, scratch: &Path) -> Result<PathBuf> {
        let root = scratch.join("project");
        fs::create_dir_all(root.join(".git")).at(&root)?;
        Ok(root)
    }

    pub fn require_room(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.data).map_err(std::io::Error::from).at(&self.data)?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize);
        if free >= ROOM_BYTES {
            return Ok(());
        }
        let message = format!("the disk is full: {} has {} MiB free", self.data.display(), free >> 20);
        Err(Error::internal(message).with_hint(files::FREE_SPACE))
    }

    /// `--data` may name a folder that already has a `work` of the user's, so only scratch folders go.
    fn clear(&self) -> Result<()> {
        for entry in files::entries(&self.work) {
            if entry.file_name().unwrap_or_default().to_string_lossy().starts_with(Self::SCRATCH_PREFIX) {
                files::remove(&entry)?;
            }
        }
        _ = fs::remove_dir(&self.work);
        Ok(())
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        // The next run tries again, and reports a failure.
        _ = self.clear();
    }
}
