//! The files that say what the user has trusted.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::part::Part;
use crate::environment::Environment;
use crate::worktree;

/// A project has one record for each state that was trusted, since its folders, branches and worktrees can differ.
pub fn folder(environment: &Environment, root: &Path) -> PathBuf {
    let root = worktree::origin_root(environment, root);
    environment.data_dir().join("trust").join(digest(&[root.as_os_str().as_encoded_bytes()]))
}

/// The file whose existence says that exactly these parts are trusted.
pub fn file(environment: &Environment, root: &Path, parts: &[Part]) -> PathBuf {
    let mut fields = Vec::new();
    for part in parts {
        fields.extend([
            part.file.as_os_str().as_encoded_bytes(),
            part.key.as_bytes(),
            part.content.0.as_bytes(),
        ]);
    }
    folder(environment, root).join(digest(&fields))
}

fn digest(fields: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_le_bytes());
        hasher.update(field);
    }
    format!("{:x}", hasher.finalize())
}
