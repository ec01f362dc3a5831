//! Keeps a project's sessions with it when its folder is renamed or moved.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use counsel_config::Config;
use counsel_session::{Header, Millis};
use counsel_store::Filter;

use super::storage::Storage;
use crate::error::Result;

/// Notes where the project's folder is. If it was elsewhere before, its sessions follow it.
pub fn follow(storage: &Storage, config: &Config) -> Result<()> {
    let Some(note) = note_of(config, &config.root) else { return Ok(()) };
    let root = config.root.to_string_lossy();
    let noted = fs::read_to_string(&note).unwrap_or_default();
    // One folder can be mounted in two places.
    if noted == root || note_of(config, Path::new(&noted)).as_ref() == Some(&note) {
        return Ok(());
    }
    if !noted.is_empty() {
        // A new folder may have taken the old name, and have sessions of its own.
        let until =
            born(Path::new(&noted)).map_or(Millis::MAX, |nanoseconds| (nanoseconds / 1_000_000) as Millis);
        for session in
            storage.with(|store| store.list(&Filter { project: Some(&noted), ..Filter::default() }))?
        {
            if session.header.created < until {
                storage.with(|store| {
                    store.update_header(&session.header.id, |header| move_to(header, config))
                })?;
            }
        }
    }
    // Without the note, the sessions are still found by their ids.
    if let Some(folder) = note.parent() {
        fs::create_dir(folder).ok();
    }
    fs::write(&note, root.as_bytes()).ok();
    Ok(())
}

/// A session whose project is gone joins the one that it is continued in.
pub fn adopt(storage: &Storage, config: &Config, header: &Header) -> Result<()> {
    if Path::new(&header.project).exists() {
        return Ok(());
    }
    let below = storage.with(|store| store.descendants(&header.id))?;
    for id in below.iter().map(|session| &session.header.id).chain([&header.id]) {
        storage.with(|store| store.update_header(id, |header| move_to(header, config)))?;
    }
    Ok(())
}

fn move_to(header: &mut Header, config: &Config) {
    let directory = match Path::new(&header.directory).strip_prefix(&header.project) {
        Ok(below) if !below.as_os_str().is_empty() && config.root.join(below).is_dir() => {
            config.root.join(below)
        }
        _ => config.root.clone(),
    };
    header.project = config.root.to_string_lossy().into_owned();
    header.directory = directory.to_string_lossy().into_owned();
}

/// The file that says where this folder was last seen. Its name holds what a rename keeps, and the time of birth
/// tells the folder from a later one with the same inode.
fn note_of(config: &Config, folder: &Path) -> Option<PathBuf> {
    let name = format!("{}-{}", folder.metadata().ok()?.ino(), born(folder)?);
    Some(config.environment.data_dir().join("folders").join(name))
}

/// In nanoseconds, where the file system keeps it.
fn born(folder: &Path) -> Option<u128> {
    let nanoseconds = folder.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
    if nanoseconds == 0 { None } else { Some(nanoseconds) }
}
