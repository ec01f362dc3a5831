//! The few files that this crate keeps.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// Replaces the file in one step. Only its owner can read it.
pub(crate) fn save(file: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(make_folder_of(file)?)?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}

pub(crate) fn make_folder_of(file: &Path) -> io::Result<&Path> {
    let folder = file.parent().unwrap_or(Path::new("."));
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    Ok(folder)
}

/// Without a byte order mark.
pub(crate) fn read_text(file: &Path) -> io::Result<String> {
    Ok(std::fs::read_to_string(file)?.trim_start_matches('\u{feff}').to_owned())
}
