//! Takes back changes to guarded settings that the kernel could not prevent.
//!
//! No level can keep a missing file from being made, and Landlock alone cannot keep one from being changed. So the
//! settings are recorded before a command and compared after it. What is new is renamed, never deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::git;

const SET_ASIDE: &str = "set-aside";
const MAX_CONTENT: u64 = 1 << 20;

#[derive(Debug, PartialEq)]
enum Item {
    File {
        content: Vec<u8>,
        mode: u32,
    },
    Link(PathBuf),
    /// What is too large or cannot be read is known by its inode and the time of its last change.
    Other(u64, i64, i64),
}

/// The watched paths at one moment.
#[derive(Debug, Default)]
pub struct Record {
    watched: Vec<PathBuf>,
    items: BTreeMap<PathBuf, Item>,
    /// The paths that the kernel keeps commands from changing, each with the inode of its folder. While that folder
    /// is in place, a change is the user's own.
    locked: Vec<(PathBuf, Option<u64>)>,
}

impl Record {
    pub fn take(watched: Vec<PathBuf>, locked: Vec<PathBuf>) -> Self {
        let mut items = BTreeMap::new();
        for path in &watched {
            add_watched(path, &mut items);
        }
        let locked = locked.into_iter().map(|path| (path.clone(), folder_inode(&path))).collect();
        Self { watched, items, locked }
    }

    /// Takes the paths as they are now for right.
    pub fn renew(&mut self) {
        self.items = Self::take(self.watched.clone(), Vec::new()).items;
    }

    /// Undoes the changes since the record was taken, and words each for the user. `more` are the paths that have
    /// come to need watching, such as a new submodule's.
    pub fn enforce(&mut self, more: Vec<PathBuf>) -> Vec<String> {
        let mut watched = self.watched.clone();
        watched.extend(more);
        let now = Self::take(watched, Vec::new()).items;
        let mut findings = Vec::new();
        // A link that stands in for a folder comes before that folder's files.
        for path in self.items.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (self.items.get(path), now.get(path));
            if before == after || self.is_locked(path) || is_harmless(path, before, after) {
                continue;
            }
            let outcome = take_back(path, before, after).unwrap_or_else(|error| {
                format!("That could not be undone ({error}). Check it before you run git or counsel here.")
            });
            let verb = match (before, after) {
                (None, _) => "created",
                (_, None) => "removed",
                _ => "changed",
            };
            let path = path.display();
            findings.push(format!(
                "{path} was {verb} while a command or a job ran in the sandbox, and it steers programs outside. \
                 {outcome}"
            ));
        }
        if self.items != now {
            self.renew();
        }
        findings
    }

    fn is_locked(&self, path: &Path) -> bool {
        self.locked.iter().any(|(locked, inode)| path.starts_with(locked) && folder_inode(locked) == *inode)
    }
}

fn folder_inode(path: &Path) -> Option<u64> {
    Some(path.parent()?.metadata().ok()?.ino())
}

/// Nothing is recorded through a link, so that no file outside is ever renamed.
fn add_watched(path: &Path, items: &mut BTreeMap<PathBuf, Item>) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    match first_link_above(path) {
        Some(link) => add(link, items),
        None if metadata.is_dir() && path.ends_with(".git") => {}
        None => add(path, items),
    }
}

fn first_link_above(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).filter(|folder| folder.is_symlink()).last()
}

fn add(path: &Path, items: &mut BTreeMap<PathBuf, Item>) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    let item = if let Ok(target) = path.read_link() {
        Item::Link(target)
    } else if let Ok(entries) = path.read_dir() {
        for inner in entries.flatten().map(|entry| entry.path()) {
            if !inner.extension().is_some_and(|ending| ending == "sample" || ending == SET_ASIDE) {
                add(&inner, items);
            }
        }
        return;
    } else if metadata.is_file()
        && metadata.len() <= MAX_CONTENT
        && let Ok(content) = fs::read(path)
    {
        Item::File { content, mode: metadata.mode() }
    } else {
        Item::Other(metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    items.insert(path.to_owned(), item);
}

fn is_harmless(path: &Path, before: Option<&Item>, after: Option<&Item>) -> bool {
    match (before, after) {
        (None, Some(Item::File { content, .. })) => git::is_harmless(path, None, content),
        (Some(Item::File { content: old, .. }), Some(Item::File { content, .. })) => {
            git::is_harmless(path, Some(old), content)
        }
        // It went with a whole worktree or repository.
        (_, None) => {
            let repository = path.ancestors().skip(1).find(|folder| folder.ends_with(".git"));
            let folder = if path.ends_with("commondir") { path.parent() } else { repository };
            folder.is_some_and(|folder| !folder.exists())
        }
        _ => false,
    }
}

/// Says what it did.
fn take_back(path: &Path, before: Option<&Item>, after: Option<&Item>) -> io::Result<String> {
    let mut steps = Vec::new();
    let in_the_way = first_link_above(path).unwrap_or(path);
    if after.is_some() || in_the_way.symlink_metadata().is_ok() {
        let aside = free_name(in_the_way);
        fs::rename(in_the_way, &aside)?;
        steps.push(format!("It is set aside as {}.", aside.display()));
        // A checkout or a pull may have brought it. git is not asked, since its config may be what has changed.
        if before.is_none() && !path.components().any(|part| part.as_os_str() == ".git") {
            steps.push("If git tracks it, commit neither its removal nor the set-aside file.".to_owned());
        }
    }
    if let Some(before) = before {
        restore(path, before)?;
        steps.push("The earlier version is back.".to_owned());
    }
    Ok(steps.join(" "))
}

fn free_name(path: &Path) -> PathBuf {
    let mut name = path.with_added_extension(SET_ASIDE);
    let mut number = 1;
    while name.symlink_metadata().is_ok() {
        number += 1;
        name = path.with_added_extension(format!("{number}.{SET_ASIDE}"));
    }
    name
}

fn restore(path: &Path, item: &Item) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    match item {
        Item::Link(target) => symlink(target, path),
        Item::File { content, mode } => {
            let mut file = fs::File::create_new(path)?;
            file.set_permissions(Permissions::from_mode(*mode))?;
            file.write_all(content)
        }
        Item::Other(..) => Err(io::Error::other("no copy of it was kept")),
    }
}
