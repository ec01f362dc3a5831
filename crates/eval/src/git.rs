//! Runs git, deaf to inherited `GIT_*` variables and to Ctrl+C.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use counsel_api::{Error, Result};

use crate::files::{At, FREE_SPACE};

pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::vars_os().filter(|(name, _)| !name.as_bytes().starts_with(b"GIT_")));
    git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_LITERAL_PATHSPECS", "1").env("LC_ALL", "C");
    git.current_dir(folder).args(arguments).process_group(0).stdin(Stdio::null());
    git
}

/// What the command printed, if it succeeded.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(cannot_start)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let error = Error::internal(format!("git failed: {}", complaint.trim()));
    let is_full =
        ["No space left", "Out of diskspace", "quota exceeded"].iter().any(|it| complaint.contains(it));
    Err(if is_full { error.with_hint(FREE_SPACE) } else { error })
}

pub fn text(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(&mut command(folder, arguments))?).into_owned())
}

/// The one line that the command printed.
pub fn line(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(command)?).trim().to_owned())
}

/// A command's standard input, in a file of `folder` that has no name.
pub fn input(folder: &Path, content: &[u8]) -> Result<File> {
    let mut file = tempfile::tempfile_in(folder).at(folder)?;
    file.write_all(content).and_then(|()| file.rewind()).at(folder)?;
    Ok(file)
}

/// The input of `-z --stdin`.
pub fn path_list(folder: &Path, paths: &[PathBuf]) -> Result<File> {
    let list: Vec<u8> = paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    input(folder, &list)
}

pub fn cannot_start(cause: std::io::Error) -> Error {
    Error::internal(format!("cannot run git: {cause}")).with_hint("install git, and put it on PATH")
}

/// The fields of what `-z` prints.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// A file that was added, changed or deleted.
pub struct Change {
    pub path: PathBuf,
    pub is_deleted: bool,
}

impl Change {
    /// The options that make a diff command print what [`Change::parse`] reads.
    pub const FORMAT: [&str; 4] = ["-z", "--name-status", "--no-renames", "--ignore-submodules"];

    pub fn parse(output: &[u8]) -> Vec<Self> {
        let (mut fields, mut changes) = (fields(output), Vec::new());
        while let (Some(status), Some(name)) = (fields.next(), fields.next()) {
            changes.push(Self { path: path(name), is_deleted: status == b"D" });
        }
        changes
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}
