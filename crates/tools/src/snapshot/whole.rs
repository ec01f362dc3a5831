//! Takes a snapshot of the whole project, by sending `git fast-import` the files that changed since the latest one.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Stdio;

use super::error::Error;
use super::git::{self, Git};
use super::latest::{self, Folder, LATEST, Latest, Update};
use super::layout::{Kind, Reason, bytes, content_of, hash, quote};
use super::walk::walk;

/// Speed matters more here than size, which packing sees to later. No name is refused for another system's sake.
const SETTINGS: [&str; 4] =
    ["core.fsync=none", "core.compression=1", "core.protectNTFS=false", "core.protectHFS=false"];

pub fn take(git: &Git, root: &Path, data: &Path) -> Result<String, Error> {
    let folders = walk(git, root, data)?;
    let saved = fs::read(git.folder.join(LATEST)).unwrap_or_default();
    let latest = Latest::parse(&saved).unwrap_or_default();
    let base = latest.tree;
    match record(git, root, &folders, latest) {
        Err(Error::Git(_)) if base.is_some() && git.present(base)?.is_empty() => {
            record(git, root, &folders, Latest::default())
        }
        result => result,
    }
}

fn record<'a>(git: &Git, root: &Path, folders: &'a [Folder], latest: Latest<'a>) -> Result<String, Error> {
    let base = latest.tree;
    let mut update = latest.compare(root, folders);
    if let Some(tree) = base
        && update.changed.is_empty()
        && update.gone.is_empty()
    {
        return Ok(tree.to_owned());
    }
    let tree = import(git, root, base, &mut update)?;
    git.replace(LATEST, &latest::encode(&tree, folders, &update.digests))?;
    Ok(tree)
}

fn import(git: &Git, root: &Path, base: Option<&str>, update: &mut Update<'_>) -> Result<String, Error> {
    let staging = git.staging()?;
    let mut command = staging.command(&[]);
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    command.args(["fast-import", "--quiet", "--done", "--depth=0"]);
    // Without room to spare, glibc returns zlib's buffers to the kernel after each file, which is slow.
    command.env("MALLOC_TOP_PAD_", "4194304");
    let mut child = git::start(command.stdin(Stdio::piped()))?;
    let crash_report = git.folder.join(format!("fast_import_crash_{}", child.id()));
    let input = child.stdin.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    let sent = send(BufWriter::with_capacity(1 << 16, input), root, base, update);
    let answer = git::finish(child);
    fs::remove_file(crash_report).ok();
    // If git gave up, its reason says more than the broken pipe does.
    let answer = String::from_utf8_lossy(&answer?).into_owned();
    sent?;
    let Some(tree) = answer.split_whitespace().find(|word| git::is_id(word)) else {
        return Err(Error::Git(format!("it answered {answer:?} in place of a tree")));
    };
    staging.admit()?;
    Ok(tree.to_owned())
}

/// Builds the tree inside a commit, asks for its id, and drops the branch so that no ref is written.
fn send(mut out: impl Write, root: &Path, base: Option<&str>, update: &mut Update<'_>) -> io::Result<()> {
    out.write_all(b"commit refs/snapshot\ncommitter counsel <> 0 +0000\ndata 0\n")?;
    if let Some(base) = base {
        writeln!(out, "M 040000 {base} \"\"")?;
    }
    for path in &update.gone {
        writeln!(out, "D {}", quote(path))?;
    }
    for &file in &update.changed {
        let (kind, content) = match content_of(&root.join(&file.path), file.kind) {
            Ok(content) => (file.kind, content),
            Err(_) => (Kind::LeftOut(Reason::Ignored, 0), Vec::new()),
        };
        if file.is_fresh {
            update.digests.insert(&file.path, hash(&content));
        }
        let (mode, path) = (kind.git_mode(), quote(bytes(&file.path)));
        if let Some(id) = kind.note_id() {
            writeln!(out, "M {mode} {id} {path}")?;
        } else {
            writeln!(out, "M {mode} inline {path}\ndata {}", content.len())?;
            out.write_all(&content)?;
            writeln!(out)?;
        }
    }
    out.write_all(b"ls \"\"\n\nreset refs/snapshot\n\ndone\n")?;
    out.flush()
}
