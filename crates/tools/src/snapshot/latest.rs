//! What the latest snapshot of the whole project saw, so that the next one reads only what has changed.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::git;
use super::layout::{Kind, bytes, content_of, hash};

/// Holds the tree's id, and then the listing of each folder that has entries, all ended by NUL. A listing is a stamp
/// and a path for each entry, also ended by NUL. The stamp of a file that was fresh is followed by `:` and a digest of
/// the content that was recorded.
pub const LATEST: &str = "latest";

/// The digests of fresh files, by path.
pub type Digests<'a> = HashMap<&'a Path, u64>;

pub struct Found {
    /// Its place in the tree.
    pub path: PathBuf,
    pub kind: Kind,
    pub stamp: u64,
    /// The file is so fresh that it could change again and keep its stamp.
    pub is_fresh: bool,
}

/// What one folder adds to the tree, without the folders below it.
pub struct Folder {
    found: Vec<Found>,
    /// It has no digests, so it never equals a saved listing whose files must be read again.
    listing: Vec<u8>,
}

#[derive(Default)]
pub struct Latest<'a> {
    pub tree: Option<&'a str>,
    listings: HashSet<&'a [u8]>,
}

/// How the project differs from the latest snapshot.
pub struct Update<'a> {
    pub changed: Vec<&'a Found>,
    pub gone: Vec<&'a [u8]>,
    /// For the fresh files among the unchanged ones.
    pub digests: Digests<'a>,
}

impl Folder {
    pub fn new(found: Vec<Found>) -> Self {
        Self { listing: listing(&found, &Digests::new()), found }
    }
}

impl<'a> Latest<'a> {
    /// `None` unless the file is whole: entries that it lost would stay in every later tree.
    pub fn parse(saved: &'a [u8]) -> Option<Self> {
        let (tree, rest) = saved.strip_suffix(b"end")?.split_at_checked(memchr::memchr(0, saved)?)?;
        let tree = str::from_utf8(tree).ok().filter(|tree| git::is_id(tree))?;
        let mut rest = rest.strip_prefix(b"\0")?;
        let mut listings = HashSet::new();
        let ends = memmem::Finder::new(b"\0\0");
        while !rest.is_empty() {
            let (listing, after) = rest.split_at(ends.find(rest)? + 1);
            // A power cut can leave a run of zeros in the middle.
            if listing.starts_with(b"\0") || !memchr::memchr_iter(0, listing).count().is_multiple_of(2) {
                return None;
            }
            listings.insert(listing);
            rest = &after[1..];
        }
        Some(Self { tree: Some(tree), listings })
    }

    /// Only folders whose listing differs are compared file by file.
    pub fn compare(mut self, root: &Path, folders: &'a [Folder]) -> Update<'a> {
        let differing: Vec<&Folder> =
            folders.iter().filter(|folder| !self.listings.remove(&folder.listing[..])).collect();
        let mut entries: HashMap<&[u8], &str> = self.listings.into_iter().flat_map(entries).collect();
        let mut changed = Vec::new();
        let mut digests = Digests::new();
        for file in differing.into_iter().flat_map(|folder| &folder.found) {
            let saved = entries.remove(bytes(&file.path)).unwrap_or_default();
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
        Update { changed, gone: entries.into_keys().collect(), digests }
    }
}

pub fn encode(tree: &str, folders: &[Folder], digests: &Digests<'_>) -> Vec<u8> {
    let mut out = format!("{tree}\0").into_bytes();
    for folder in folders.iter().filter(|folder| !folder.found.is_empty()) {
        if folder.found.iter().any(|file| file.is_fresh) {
            out.extend(listing(&folder.found, digests));
        } else {
            out.extend(&folder.listing);
        }
        out.push(0);
    }
    out.extend(b"end");
    out
}

fn listing(found: &[Found], digests: &Digests<'_>) -> Vec<u8> {
    let mut out = Vec::new();
    for file in found {
        // Writing to memory cannot fail.
        _ = match digests.get(file.path.as_path()) {
            Some(digest) => write!(out, "{}:{digest}\0", file.stamp),
            None => write!(out, "{}\0", file.stamp),
        };
        out.extend(bytes(&file.path));
        out.push(0);
    }
    out
}

/// Each path with its stamp.
fn entries(listing: &[u8]) -> impl Iterator<Item = (&[u8], &str)> {
    let mut fields = listing.split(|&byte| byte == 0);
    std::iter::from_fn(move || {
        let stamp = str::from_utf8(fields.next()?).unwrap_or_default();
        Some((fields.next()?, stamp))
    })
}
