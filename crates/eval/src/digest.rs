//! Short names for things, which change when the things do.

use sha2::{Digest as _, Sha256};

#[derive(Default)]
pub struct Digest(Sha256);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> String {
        let mut digest = Self::default();
        digest.add(bytes);
        digest.finish()
    }

    pub fn add(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update((bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    pub fn finish(self) -> String {
        self.0.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// The last part of a path, in letters that suit a folder, a container's name and a shell.
pub fn slug(path: &std::path::Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "project".to_owned() } else { words.join("-").chars().take(40).collect() }
}
