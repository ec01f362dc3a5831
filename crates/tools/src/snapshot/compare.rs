//! Which paths differ between snapshots.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::git::{self, Git};
use super::layout::{Kind, OUTSIDE, PERMISSIONS, RESERVED, Reason};

#[derive(Clone, PartialEq, Eq)]
pub struct Object {
    pub kind: Kind,
    pub id: String,
}

pub struct Difference {
    /// Relative to the root, or absolute for a file outside it.
    pub path: PathBuf,
    pub from: Option<Object>,
    pub to: Option<Object>,
}

/// The permissions of a path in each snapshot. `None` is the usual ones, or a path that is not there.
#[derive(Clone, Copy)]
pub struct PermissionChange {
    pub from: Option<u32>,
    pub to: Option<u32>,
}

#[derive(Default)]
pub struct Differences {
    /// Nothing in here lies below a path that was left out.
    pub files: Vec<Difference>,
    pub file_permissions: BTreeMap<PathBuf, PermissionChange>,
    pub folder_permissions: BTreeMap<PathBuf, PermissionChange>,
}

impl Difference {
    /// Why one of the snapshots does not hold the content.
    pub fn left_out(&self) -> Option<Reason> {
        for side in self.from.iter().chain(&self.to) {
            if let Kind::LeftOut(reason, _) = side.kind {
                return Some(reason);
            }
        }
        None
    }

    /// `fields` is `MODE MODE ID ID STATUS`.
    fn parse(fields: &[u8], path: &[u8]) -> Option<Self> {
        let fields: Vec<&str> = str::from_utf8(fields).ok()?.split(' ').collect();
        let [from_mode, to_mode, from, to, _] = fields[..] else { return None };
        let object = |mode, id: &str| Some(Object { kind: Kind::parse(mode, id)?, id: id.to_owned() });
        Some(Self {
            path: OsStr::from_bytes(path).into(),
            from: object(from_mode, from),
            to: object(to_mode, to),
        })
    }
}

/// The differences of each pair of trees that are not the same tree, in order. One git process finds them all.
pub fn differences(git: &Git, pairs: &[(String, String)]) -> Result<Vec<Differences>, Error> {
    let pairs: Vec<&(String, String)> = pairs.iter().filter(|(from, to)| from != to).collect();
    let trees: Vec<&str> = pairs.iter().flat_map(|(from, to)| [from.as_str(), to.as_str()]).collect();
    let Some(&first) = trees.first() else { return Ok(Vec::new()) };
    if let Some(&bad) = trees.iter().find(|id| !git::is_id(id)) {
        return Err(Error::Missing(bad.to_owned()));
    }
    if !git.objects().is_dir() {
        return Err(Error::Missing(first.to_owned()));
    }
    let input: String = pairs.iter().map(|(from, to)| format!("{from} {to}\n")).collect();
    let arguments = ["diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
    let error = match git::run(&mut git.command(&arguments), &input) {
        Ok(listing) => match parse(&listing) {
            Some(found) if found.len() == pairs.len() => return Ok(found),
            _ => Error::Git("it did not compare every pair of trees".to_owned()),
        },
        Err(error) => error,
    };
    let present: HashSet<String> = git.present(trees.iter().copied())?.into_iter().collect();
    match trees.into_iter().find(|id| !present.contains(*id)) {
        Some(missing) => Err(Error::Missing(missing.to_owned())),
        None => Err(error),
    }
}

/// git repeats each pair as a line, and follows that with `:FIELDS`, NUL, the path and NUL for each difference.
fn parse(mut listing: &[u8]) -> Option<Vec<Differences>> {
    let mut all: Vec<Differences> = Vec::new();
    while !listing.is_empty() {
        if let Some(rest) = listing.strip_prefix(b":") {
            let (fields, rest) = split_once(rest, 0)?;
            let (path, rest) = split_once(rest, 0)?;
            all.last_mut()?.add(Difference::parse(fields, path)?);
            listing = rest;
        } else {
            all.push(Differences::default());
            listing = split_once(listing, b'\n')?.1;
        }
    }
    for differences in &mut all {
        differences.drop_unknown();
    }
    Some(all)
}

fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(separator, bytes)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

impl Differences {
    fn add(&mut self, mut difference: Difference) {
        if let Ok(path) = difference.path.strip_prefix(PERMISSIONS) {
            let change =
                PermissionChange { from: noted_bits(&difference.from), to: noted_bits(&difference.to) };
            match path.parent() {
                Some(folder) if path.ends_with(RESERVED) => {
                    self.folder_permissions.insert(folder.into(), change)
                }
                _ => self.file_permissions.insert(path.into(), change),
            };
            return;
        }
        if let Ok(path) = difference.path.strip_prefix(OUTSIDE) {
            difference.path = Path::new("/").join(path);
        }
        self.files.push(difference);
    }

    /// Where one snapshot left a folder out, nobody knows whether the other's files in it are new.
    fn drop_unknown(&mut self) {
        let left_out = self.files.iter().filter(|file| file.left_out().is_some());
        let left_out: HashSet<PathBuf> = left_out.map(|file| file.path.clone()).collect();
        let is_unknown = |path: &Path| path.ancestors().any(|path| left_out.contains(path));
        self.files.retain(|file| !file.path.parent().is_some_and(is_unknown));
        self.file_permissions.retain(|path, _| !is_unknown(path));
        self.folder_permissions.retain(|path, _| !is_unknown(path));
    }
}

fn noted_bits(side: &Option<Object>) -> Option<u32> {
    match side.as_ref()?.kind {
        Kind::Permissions(bits) => Some(bits),
        _ => None,
    }
}
