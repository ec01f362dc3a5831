//! Makes a used folder equal to another again, and writes only the files that differ.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use counsel_api::Result;

use crate::files::{self, At};

/// The age of every copied file. Git and Python tell a changed file by its size and the second in which it was
/// written, so they could miss a quick edit to a new one.
const LONG_AGO: Duration = Duration::from_secs(1_000_000_000);
const FOLDER_MODE: u32 = 0o755;

#[derive(Default)]
pub struct Mirror {
    /// The folder that was last copied.
    source: PathBuf,
    /// How each file was left, by its relative path.
    stamps: HashMap<PathBuf, Stamp>,
}

/// Differs once a file was touched in any way, since no program can set the time of a change.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    mode: u32,
    modified: (i64, i64),
    changed: (i64, i64),
}

/// One pass over a source and its copy.
struct Reset<'a> {
    source: &'a Path,
    target: &'a Path,
    is_same_source: bool,
    earlier: HashMap<PathBuf, Stamp>,
    stamps: &'a mut HashMap<PathBuf, Stamp>,
    written: Vec<PathBuf>,
}

impl Mirror {
    /// Makes `target` hold what `source` does and nothing else, and returns the files that had to be written.
    pub fn reset(&mut self, source: &Path, target: &Path) -> Result<Vec<PathBuf>> {
        let (is_same_source, earlier) = (self.source == source, std::mem::take(&mut self.stamps));
        self.source = source.to_owned();
        let stamps = &mut self.stamps;
        let mut reset = Reset { source, target, is_same_source, earlier, stamps, written: Vec::new() };
        reset.folder(Path::new(""))?;
        Ok(reset.written)
    }

    /// Moves a copy's files and folders into the new folder `to`. What will not move is copied by the next reset.
    pub fn relocate(&mut self, from: &Path, to: &Path) -> Result<()> {
        fs::create_dir_all(to).at(to)?;
        if !files::is_real_folder(from) {
            return Ok(());
        }
        for old in files::entries(from) {
            let name = PathBuf::from(old.file_name().unwrap_or_default());
            let new = to.join(&name);
            let is_untouched = self.stamps.remove(&name).is_some_and(|stamp| stamp.fits(&old));
            if fs::rename(&old, &new).is_ok() && is_untouched {
                self.stamps.insert(name, Stamp::of(&new).at(&new)?);
            }
        }
        Ok(())
    }
}

impl Reset<'_> {
    fn folder(&mut self, path: &Path) -> Result<()> {
        let (source, target) = (self.source.join(path), self.target.join(path));
        if !files::is_real_folder(&target) {
            files::remove(&target)?;
            fs::create_dir_all(&target).at(&target)?;
        }
        fs::set_permissions(&target, Permissions::from_mode(FOLDER_MODE)).at(&target)?;
        let mut names: HashSet<OsString> = HashSet::new();
        for entry in fs::read_dir(&source).at(&source)? {
            let entry = entry.at(&source)?;
            let (inner, kind) = (path.join(entry.file_name()), entry.file_type().at(&source)?);
            if kind.is_dir() {
                self.folder(&inner)?;
            } else if kind.is_file() || kind.is_symlink() {
                self.file(inner, kind)?;
            } else {
                continue;
            }
            names.insert(entry.file_name());
        }
        for entry in fs::read_dir(&target).at(&target)? {
            let entry = entry.at(&target)?;
            if !names.contains(&entry.file_name()) {
                files::remove(&entry.path())?;
            }
        }
        File::open(&target).and_then(|folder| folder.set_modified(long_ago())).at(&target)
    }

    fn file(&mut self, path: PathBuf, kind: fs::FileType) -> Result<()> {
        let (source, target) = (self.source.join(&path), self.target.join(&path));
        if let Some(stamp) = self.earlier.remove(&path)
            && stamp.fits(&target)
            && (self.is_same_source || are_equal(&source, &target).at(&source)?)
        {
            self.stamps.insert(path, stamp);
            return Ok(());
        }
        files::remove(&target)?;
        files::copy(&source, kind, &target, long_ago()).at(&target)?;
        self.stamps.insert(path.clone(), Stamp::of(&target).at(&target)?);
        self.written.push(path);
        Ok(())
    }
}

impl Stamp {
    fn of(file: &Path) -> io::Result<Self> {
        let found = file.symlink_metadata()?;
        Ok(Self {
            inode: found.ino(),
            size: found.len(),
            mode: found.mode(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        })
    }

    fn fits(&self, file: &Path) -> bool {
        Self::of(file).is_ok_and(|now| now == *self)
    }
}

fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + LONG_AGO
}

/// Whether git would take two files, or two links, for the same.
fn are_equal(first: &Path, second: &Path) -> io::Result<bool> {
    let outline = |found: Metadata| (found.is_symlink(), found.len(), found.mode() & 0o100);
    let expected @ (is_link, ..) = outline(first.symlink_metadata()?);
    if outline(second.symlink_metadata()?) != expected {
        return Ok(false);
    }
    if is_link {
        return Ok(fs::read_link(first)? == fs::read_link(second)?);
    }
    let (mut first, mut second) = (File::open(first)?, File::open(second)?);
    let (mut ours, mut theirs) = ([0; 1 << 14], [0; 1 << 14]);
    loop {
        let length = first.read(&mut ours)?;
        second.read_exact(&mut theirs[..length])?;
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(length == 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn sh(folder: &Path, line: &str) -> String {
        let output = Command::new("sh").args(["-ec", line]).current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn reset(mirror: &mut Mirror, scratch: &Path, source: &str, target: &str) -> Vec<String> {
        let mut written = mirror.reset(&scratch.join(source), &scratch.join(target)).unwrap();
        let listing = "ls -lR . | cut -c1,4; find . | sort; find . -type f | sort | xargs cksum";
        assert_eq!(sh(&scratch.join(target), listing), sh(&scratch.join(source), listing));
        written.sort();
        written.iter().map(|path| path.display().to_string()).collect()
    }

    #[test]
    fn only_what_was_touched_or_differs_is_written_again() {
        let scratch = tempfile::tempdir().unwrap();
        let (scratch, mut mirror) = (scratch.path(), Mirror::default());
        sh(scratch, "mkdir -p one/a one/b one/c outside; echo mine >outside/x; cd one; ln -s top link");
        sh(scratch, "cd one; for it in top kept a/kept a/forged a/mode b/x c/x; do echo old >$it; done");
        assert_eq!(reset(&mut mirror, scratch, "one", "first").len(), 8);

        // The pause lets a coarse clock tick.
        let forge = "sleep 0.05; echo new >a/forged; touch -r a/kept a/forged; chmod +x a/mode";
        let litter =
            "echo new >top; rm -r b; ln -s ../outside b; mkdir -p d/e; touch a/new c/new; chmod 500 c";
        sh(&scratch.join("first"), &format!("{forge}; {litter}"));
        mirror.relocate(&scratch.join("first"), &scratch.join("second")).unwrap();
        let mut written = reset(&mut mirror, scratch, "one", "second");
        // Only root can move a folder that cannot be written.
        written.retain(|path| path != "c/x");
        assert_eq!(written, ["a/forged", "a/mode", "b/x", "top"]);
        assert_eq!(sh(scratch, "cat outside/x"), "mine\n");

        sh(scratch, "cp -RP one two; cd two; echo new >a/forged; chmod +x top; rm -r c link; touch c");
        sh(scratch, "ln -s pot two/link");
        assert_eq!(reset(&mut mirror, scratch, "two", "second"), ["a/forged", "c", "link", "top"]);
        sh(scratch, "chmod -R u+w .");
    }
}
