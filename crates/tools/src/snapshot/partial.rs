//! Takes a snapshot of a few files. That happens twice for every edit, so the objects are written here: starting
//! git would take several times as long as the edit does.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use super::git::Git;
use super::layout::{Kind, OUTSIDE, RESERVED, Reason, bytes, content_of, permissions_note};
use crate::paths::Place;

/// A tree that is being put together. git orders a folder as if its name ended in `/`, and so do these keys.
#[derive(Default)]
struct Tree(BTreeMap<Vec<u8>, Entry>);

enum Entry {
    Folder(Tree),
    Leaf { kind: Kind, id: String },
}

pub fn take(git: &Git, root: &Path, data: &Path, files: &[PathBuf]) -> io::Result<String> {
    let mut tree = Tree::default();
    for file in files {
        let file = Place::of(file).named;
        let Ok(metadata) = file.symlink_metadata() else { continue };
        let Ok(path) = file.strip_prefix(root) else {
            let path = Path::new(OUTSIDE).join(file.strip_prefix("/").unwrap_or(&file));
            tree.add(git, &path, Kind::left_out(Reason::Outside, &metadata), &[])?;
            continue;
        };
        if metadata.is_dir() || path.iter().any(|name| name == RESERVED) {
            continue;
        }
        let kind = Kind::of(&metadata);
        match content_of(&file, kind) {
            // A worktree lies in the data folder, and its files are not counsel's own.
            Ok(content) if !file.starts_with(data) || root.starts_with(data) => {
                tree.add(git, path, kind, &content)?
            }
            _ => tree.add(git, path, Kind::left_out(Reason::Ignored, &metadata), &[])?,
        }
        if let Some((path, note)) = permissions_note(path, &metadata) {
            tree.add(git, &path, note, &[])?;
        }
    }
    tree.write(git)
}

impl Tree {
    fn add(&mut self, git: &Git, path: &Path, kind: Kind, content: &[u8]) -> io::Result<()> {
        let id = match kind.note_id() {
            Some(id) => id,
            None => write_object(git, "blob", content)?,
        };
        self.insert(bytes(path), Entry::Leaf { kind, id });
        Ok(())
    }

    fn insert(&mut self, path: &[u8], leaf: Entry) {
        let Some(slash) = memchr::memchr(b'/', path) else {
            self.0.insert(path.to_vec(), leaf);
            return;
        };
        let (folder, rest) = path.split_at(slash + 1);
        if let Entry::Folder(tree) = self.0.entry(folder.to_vec()).or_insert(Entry::Folder(Self::default())) {
            tree.insert(rest, leaf);
        }
    }

    fn write(self, git: &Git) -> io::Result<String> {
        let mut content = Vec::new();
        for (name, entry) in self.0 {
            let (mode, id) = match entry {
                Entry::Folder(tree) => ("40000", tree.write(git)?),
                Entry::Leaf { kind, id } => (kind.git_mode(), id),
            };
            write!(content, "{mode} ")?;
            content.extend(name.strip_suffix(b"/").unwrap_or(&name));
            content.push(0);
            for at in (0..id.len()).step_by(2) {
                content.push(u8::from_str_radix(&id[at..at + 2], 16).map_err(io::Error::other)?);
            }
        }
        write_object(git, "tree", &content)
    }
}

/// Stores a loose object, and returns its id.
fn write_object(git: &Git, kind: &str, content: &[u8]) -> io::Result<String> {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    let id: String = digest(&SHA1_FOR_LEGACY_USE_ONLY, &object)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let folder = git.objects().join(&id[..2]);
    let file = folder.join(&id[2..]);
    // A power cut can leave an object empty.
    if !file.metadata().is_ok_and(|file| file.len() > 0) {
        let mut compressed = ZlibEncoder::new(Vec::new(), Compression::fast());
        compressed.write_all(&object)?;
        fs::create_dir_all(folder)?;
        git.replace(file, &compressed.finish()?)?;
    }
    Ok(id)
}
