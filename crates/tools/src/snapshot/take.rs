//! Takes a snapshot by sending `git fast-import` the files that changed since the latest one.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Stdio;

use super::git::{self, Git, Mode};
use super::walk::{Found, content_of, walk};
use super::{Error, Snapshots};

/// Holds the latest tree's id and then a stamp and a path for each of its entries, all ended by NUL.
const LATEST: &str = "latest";
const NO_CONTENT: &str = "1111111111111111111111111111111111111111";

#[derive(Default)]
struct Latest<'a> {
    tree: Option<&'a str>,
    stamps: HashMap<&'a [u8], Option<u64>>,
}

pub fn take(snapshots: &Snapshots) -> Result<String, Error> {
    let Snapshots { root, data, home, git } = snapshots;
    let root = root.canonicalize()?;
    let holds_home = home.iter().flat_map(|home| home.canonicalize()).any(|home| home.starts_with(&root));
    if holds_home || root.parent().is_none() {
        return Err(Error::NotAProject(root));
    }
    git.create()?;
    let data = data.canonicalize()?;
    if root == data {
        return Err(Error::NotAProject(root));
    }
    let found = walk(&root, &data)?;
    let saved = fs::read(git.folder.join(LATEST)).unwrap_or_default();
    let latest = Latest::parse(&saved).unwrap_or_default();
    let base = latest.tree;
    match record(git, &root, &found, latest) {
        Err(Error::Git(_)) if base.is_some_and(|tree| !git.has(tree)) => {
            record(git, &root, &found, Latest::default())
        }
        result => result,
    }
}

fn record(git: &Git, root: &Path, found: &[Found], latest: Latest<'_>) -> Result<String, Error> {
    let Latest { tree: base, stamps: mut gone } = latest;
    let has_changed = |file: &&Found| gone.remove(bytes(file)) != Some(file.stamp) || file.stamp.is_none();
    let changed: Vec<&Found> = found.iter().filter(has_changed).collect();
    if let Some(tree) = base.filter(|_| changed.is_empty() && gone.is_empty()) {
        return Ok(tree.to_owned());
    }

    let arguments = [
        "-c",
        "core.fsync=none",
        "-c",
        "core.compression=1",
        "fast-import",
        "--quiet",
        "--done",
        "--depth=0",
    ];
    // Without room to spare, glibc returns zlib's buffers to the kernel after each file, which is slow.
    let mut child =
        git::start(git.command(&arguments).env("MALLOC_TOP_PAD_", "4194304").stdin(Stdio::piped()))?;
    let sent = child.stdin.take().map(|input| {
        send(&mut BufWriter::with_capacity(1 << 16, input), root, base, gone.into_keys(), &changed)
    });
    // If git gave up, its reason says more than the broken pipe does.
    let answer = git::finish(child)?;
    sent.transpose()?;
    let answer = String::from_utf8_lossy(&answer);
    let tree = answer.split_whitespace().find(|word| git::is_id(word));
    let tree = tree.ok_or_else(|| Error::Git(format!("it answered {answer:?} in place of a tree")))?;
    git.replace(LATEST, &Latest::encode(tree, found)?)?;
    Ok(tree.to_owned())
}

/// Builds the tree inside a commit, asks for its id, and drops the branch so that no ref is written.
fn send<'a>(
    out: &mut impl Write,
    root: &Path,
    base: Option<&str>,
    gone: impl Iterator<Item = &'a [u8]>,
    changed: &[&Found],
) -> io::Result<()> {
    out.write_all(b"commit refs/snapshot\ncommitter counsel <> 0 +0000\ndata 0\n")?;
    if let Some(base) = base {
        writeln!(out, "M 040000 {base} \"\"")?;
    }
    for path in gone {
        writeln!(out, "D {}", quote(path))?;
    }
    for file in changed {
        let path = quote(bytes(file));
        match content_of(&root.join(&file.path), file.mode) {
            Ok(content) if file.mode != Mode::Skipped => {
                writeln!(out, "M {} inline {path}\ndata {}", file.mode.octal(), content.len())?;
                out.write_all(&content)?;
                writeln!(out)?;
            }
            _ => writeln!(out, "M {} {NO_CONTENT} {path}", Mode::Skipped.octal())?,
        }
    }
    out.write_all(b"ls \"\"\n\nreset refs/snapshot\n\ndone\n")?;
    out.flush()
}

fn bytes(file: &Found) -> &[u8] {
    file.path.as_os_str().as_bytes()
}

/// A path in git's C-style quotes, which can carry any byte.
pub fn quote(path: &[u8]) -> String {
    let mut quoted = String::from('"');
    for &byte in path {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted += &format!("\\{byte:03o}"),
        }
    }
    quoted + "\""
}

impl<'a> Latest<'a> {
    /// `None` unless the file is whole: entries that it lost would stay in every later tree.
    fn parse(saved: &'a [u8]) -> Option<Self> {
        let mut fields = saved.strip_suffix(b"\0end")?.split(|&byte| byte == 0);
        let tree = str::from_utf8(fields.next()?).ok().filter(|tree| git::is_id(tree))?;
        let mut stamps = HashMap::new();
        while let Some(stamp) = fields.next() {
            stamps.insert(fields.next()?, str::from_utf8(stamp).ok()?.parse().ok());
        }
        Some(Self { tree: Some(tree), stamps })
    }

    fn encode(tree: &str, found: &[Found]) -> io::Result<Vec<u8>> {
        let mut out = format!("{tree}\0").into_bytes();
        for file in found {
            file.stamp.iter().try_for_each(|stamp| write!(out, "{stamp}"))?;
            out.push(0);
            out.extend(bytes(file));
            out.push(0);
        }
        out.extend(b"end");
        Ok(out)
    }
}
