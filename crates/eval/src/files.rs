//! Reading, copying and replacing files. No link is ever followed, since a model may have made it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use counsel_api::{Error, Result};
use serde::Serialize;

pub const FREE_SPACE: &str =
    "free some space, or name a folder on another disk with --data; finished work is kept";

/// Names the file that an operation failed on.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let error = Error::internal(format!("{}: {cause}", path.display()));
            match cause.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => error.with_hint(FREE_SPACE),
                _ => error,
            }
        })
    }
}

/// The text of a file that a user may have saved.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(fs::read_to_string(path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A reader, also after a crash, finds the old content or the new.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).at(folder)?;
    let mut file = tempfile::Builder::new().permissions(mode(0o666)).tempfile_in(folder).at(folder)?;
    file.write_all(content.as_ref()).at(path)?;
    file.persist(path).map_err(|failed| failed.error).at(path)?;
    Ok(())
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_vec_pretty(value).map_err(Error::internal)?)
}

pub fn write_script(path: &Path, script: &str) -> Result<()> {
    write(path, script)?;
    fs::set_permissions(path, mode(0o755)).at(path)
}

fn mode(bits: u32) -> fs::Permissions {
    fs::Permissions::from_mode(bits)
}

/// The files and links under `root`, relative to it and sorted. A folder that is absent has none.
pub fn list(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = if root.is_dir() { vec![PathBuf::new()] } else { Vec::new() };
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).at(root)? {
            let entry = entry.at(root)?;
            let found = if entry.file_type().at(root)?.is_dir() { &mut folders } else { &mut files };
            found.push(folder.join(entry.file_name()));
        }
    }
    files.sort();
    Ok(files)
}

/// What is directly in `folder`, sorted. A folder that cannot be read has nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Copies a file or a link to a place that is free.
pub fn copy(source: &Path, kind: fs::FileType, target: &Path, modified: SystemTime) -> io::Result<()> {
    if kind.is_symlink() {
        return symlink(fs::read_link(source)?, target);
    }
    if !kind.is_file() {
        return Ok(());
    }
    let mut source = File::open(source)?;
    let bits = source.metadata()?.permissions().mode() & 0o777 | 0o600;
    let mut target = File::options().write(true).create_new(true).mode(bits).open(target)?;
    io::copy(&mut source, &mut target)?;
    target.set_modified(modified)
}

/// Copies the file at `path` under `from` to the same place under `to`, whatever stands in its way there.
pub fn place(from: &Path, to: &Path, path: &Path) -> Result<()> {
    let mut target = to.to_owned();
    for name in path {
        if !is_real_folder(&target) {
            remove(&target)?;
            fs::create_dir_all(&target).at(&target)?;
        }
        target.push(name);
    }
    remove(&target)?;
    let source = from.join(path);
    let kind = source.symlink_metadata().at(&source)?.file_type();
    copy(&source, kind, &target, SystemTime::now()).at(&target)
}

/// Deletes the files `deleted` under `root`, and puts those of the folder `files` on top, as far as they are
/// `wanted`. As in git, a folder goes with its last file.
pub fn overlay(root: &Path, files: &Path, deleted: &[String], wanted: impl Fn(&Path) -> bool) -> Result<()> {
    for path in deleted.iter().map(Path::new).filter(|path| is_inside(path) && wanted(path)) {
        let folders = || path.ancestors().skip(1).filter(|it| is_inside(it)).map(|it| root.join(it));
        if folders().all(|folder| is_real_folder(&folder)) {
            remove(&root.join(path))?;
            _ = folders().try_for_each(fs::remove_dir);
        }
    }
    for path in list(files)? {
        if wanted(&path) {
            place(files, root, &path)?;
        }
    }
    Ok(())
}

/// Whether a relative path stays in a project's own files.
pub fn is_inside(path: &Path) -> bool {
    let is_plain =
        |part| matches!(part, std::path::Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    !path.as_os_str().is_empty() && path.components().all(is_plain)
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Removes a file, a link or a whole folder, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    if !found.is_dir() {
        return fs::remove_file(path).at(path);
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    // Some tools, such as Go's, leave folders that cannot be written.
    fs::set_permissions(path, mode(0o700)).at(path)?;
    for entry in entries(path) {
        remove(&entry)?;
    }
    fs::remove_dir(path).at(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_never_reaches_through_a_link() {
        let scratch = tempfile::tempdir().unwrap();
        let [root, files, outside] = ["root", "files", "outside"].map(|name| scratch.path().join(name));
        write(&outside.join("a.py"), "the user's").unwrap();
        write(&files.join("tests/a.py"), "the commit's").unwrap();
        fs::create_dir(&root).unwrap();
        symlink(&outside, root.join("tests")).unwrap();

        overlay(&root, &files, &["tests/a.py".into(), "../outside/a.py".into()], |_| true).unwrap();

        assert_eq!(read_text(&outside.join("a.py")).unwrap(), "the user's");
        assert_eq!(read_text(&root.join("tests/a.py")).unwrap(), "the commit's");
    }
}
