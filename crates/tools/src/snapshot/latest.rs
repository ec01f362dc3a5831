//! What the latest snapshot of the whole project saw, so that the next one reads only what has changed.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use super::git;
use super::layout::{bytes, content_of, hash};
use super::walk::Found;

/// Holds the tree's id, and then a stamp and a path for each of its entries, all ended by NUL. The stamp of a file
/// that was fresh is followed by `:` and a digest of the content that was recorded.
pub const LATEST: &str = "latest";

/// The digests of fresh files, by path.
pub type Digests<'a> = HashMap<&'a Path, u64>;

#[derive(Default)]
pub struct Latest<'a> {
    pub tree: Option<&'a str>,
    entries: HashMap<&'a [u8], &'a str>,
}

/// How the project differs from the latest snapshot.
pub struct Update<'a> {
    pub changed: Vec<&'a Found>,
    pub gone: Vec<&'a [u8]>,
    /// For the fresh files among the unchanged ones.
    pub digests: Digests<'a>,
}

impl<'a> Latest<'a> {
    /// `None` unless the file is whole: entries that it lost would stay in every later tree.
    pub fn parse(saved: &'a [u8]) -> Option<Self> {
        let mut fields = saved.strip_suffix(b"\0end")?.split(|&byte| byte == 0);
        let tree = str::from_utf8(fields.next()?).ok().filter(|tree| git::is_id(tree))?;
        let mut entries = HashMap::new();
        while let Some(stamp) = fields.next() {
            entries.insert(fields.next()?, str::from_utf8(stamp).ok()?);
        }
        Some(Self { tree: Some(tree), entries })
    }

    pub fn compare(mut self, root: &Path, found: &'a [Found]) -> Update<'a> {
        let mut changed = Vec::new();
        let mut digests = Digests::new();
        for file in found {
            let saved = self.entries.remove(bytes(&file.path)).unwrap_or_default();
            let (stamp, digest) = saved.split_once(':').unwrap_or((saved, ""));
            if stamp.parse() != Ok(file.stamp) {
                changed.push(file);
            } else if let Ok(digest) = digest.parse::<u64>() {
                if !content_of(&root.join(&file.path), file.kind).is_ok_and(|content| hash(content) == digest)
                {
                    changed.push(file);
                } else if file.is_fresh {
                    digests.insert(&file.path, digest);
                }
            }
        }
        Update { changed, gone: self.entries.into_keys().collect(), digests }
    }
}

pub fn encode(tree: &str, found: &[Found], digests: &Digests<'_>) -> io::Result<Vec<u8>> {
    let mut out = format!("{tree}\0").into_bytes();
    for file in found {
        write!(out, "{}", file.stamp)?;
        if file.is_fresh
            && let Some(digest) = digests.get(file.path.as_path())
        {
            write!(out, ":{digest}")?;
        }
        out.push(0);
        out.extend(bytes(&file.path));
        out.push(0);
    }
    out.extend(b"end");
    Ok(out)
}
