//! Runs git on the private repository.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::Error;
use crate::process;

/// What a tree holds at a path, as git writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    /// Something was there and was left out. Without this mark, a file that stopped being ignored would look
    /// new, and an undo would delete it. It is stored as a submodule, which needs no content.
    Skipped,
}

impl Mode {
    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Skipped => "160000",
        }
    }

    fn parse(octal: &str) -> Option<Self> {
        [Self::File, Self::Executable, Self::Symlink, Self::Skipped]
            .into_iter()
            .find(|mode| mode.octal() == octal)
    }
}

pub struct Object {
    pub mode: Mode,
    id: String,
}

pub struct Difference {
    pub path: PathBuf,
    pub from: Option<Object>,
    pub to: Option<Object>,
}

#[derive(Default)]
pub struct Differences {
    pub files: Vec<Difference>,
    /// Paths that only one of the trees left out. Nothing at or below them is in `files`.
    pub skipped: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Git {
    pub folder: PathBuf,
}

pub fn start(command: &mut Command) -> Result<Child, Error> {
    command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::NoGit,
        _ => error.into(),
    })
}

/// Waits for `child` and returns what it printed.
pub fn finish(child: Child) -> Result<Vec<u8>, Error> {
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(Error::Git(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(output.stdout)
}

pub fn is_id(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Git {
    /// Lays out the least that git takes for a repository, which saves running `git init`.
    pub fn create(&self) -> io::Result<()> {
        let head = self.folder.join("HEAD");
        if head.metadata().is_ok_and(|head| head.len() > 0) {
            return Ok(());
        }
        for part in ["objects", "refs"] {
            DirBuilder::new().recursive(true).mode(0o700).create(self.folder.join(part))?;
        }
        self.replace("HEAD", b"ref: refs/heads/none\n")
    }

    /// Writes a file of the repository so that other processes see all of it or none.
    pub fn replace(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(content)?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = process::git();
        command
            .env("GIT_DIR", &self.folder)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(arguments);
        command
    }

    pub fn differences(&self, from: &str, to: &str) -> Result<Differences, Error> {
        if from == to {
            return Ok(Differences::default());
        }
        if let Some(bad) = [from, to].into_iter().find(|id| !is_id(id)) {
            return Err(Error::Missing(bad.to_owned()));
        }
        let mut compare =
            self.command(&["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
        let listing = finish(start(&mut compare)?).map_err(|error| {
            [from, to].into_iter().find(|id| !self.has(id)).map_or(error, |id| Error::Missing(id.to_owned()))
        })?;
        let mut fields = listing.split(|&byte| byte == 0);
        let mut files: Vec<_> =
            std::iter::from_fn(|| parse_difference(fields.next()?, fields.next()?)).collect();
        let is_skipped =
            |file: &&Difference| file.from.iter().chain(&file.to).any(|side| side.mode == Mode::Skipped);
        let skipped: Vec<PathBuf> = files.iter().filter(is_skipped).map(|file| file.path.clone()).collect();
        let unknown: HashSet<&Path> = skipped.iter().map(PathBuf::as_path).collect();
        files.retain(|file| !file.path.ancestors().any(|path| unknown.contains(path)));
        Ok(Differences { files, skipped })
    }

    pub fn has(&self, id: &str) -> bool {
        start(&mut self.command(&["cat-file", "-e", id])).and_then(finish).is_ok()
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { git: self, running: None }
    }

    /// `ours` with the change from `base` to `theirs`; `None` if they conflict or are not text.
    pub fn merge(&self, ours: &[u8], base: &[u8], theirs: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let folder = tempfile::tempdir_in(&self.folder)?;
        let mut merge = self.command(&["merge-file", "-p", "-q"]);
        for (name, content) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            fs::write(folder.path().join(name), content)?;
            merge.arg(folder.path().join(name));
        }
        Ok(finish(start(&mut merge)?).ok())
    }
}

/// `fields` is `:MODE MODE ID ID STATUS`.
fn parse_difference(fields: &[u8], path: &[u8]) -> Option<Difference> {
    let fields: Vec<&str> = str::from_utf8(fields).ok()?.strip_prefix(':')?.split(' ').collect();
    let [from_mode, to_mode, from, to, _] = fields[..] else { return None };
    let object = |mode, id: &str| Some(Object { mode: Mode::parse(mode)?, id: id.to_owned() });
    Some(Difference {
        path: OsStr::from_bytes(path).into(),
        from: object(from_mode, from),
        to: object(to_mode, to),
    })
}

/// Reads objects one at a time through one process, which starts with the first.
pub struct Reader<'a> {
    git: &'a Git,
    running: Option<(Child, BufReader<ChildStdout>)>,
}

impl Reader<'_> {
    pub fn read(&mut self, object: &Object) -> Result<Vec<u8>, Error> {
        if self.running.is_none() {
            let mut child = start(
                self.git.command(&["cat-file", "--batch"]).stdin(Stdio::piped()).stderr(Stdio::null()),
            )?;
            self.running = child.stdout.take().map(|output| (child, BufReader::new(output)));
        }
        let unreadable = || Error::Git(format!("object {} cannot be read", object.id));
        let Some((Child { stdin: Some(input), .. }, output)) = &mut self.running else {
            return Err(unreadable());
        };
        input.write_all(format!("{}\n", object.id).as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size: usize =
            header.split_whitespace().nth(2).and_then(|size| size.parse().ok()).ok_or_else(unreadable)?;
        let mut content = vec![0; size + "\n".len()];
        output.read_exact(&mut content)?;
        content.truncate(size);
        Ok(content)
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if let Some((mut child, output)) = self.running.take() {
            drop(output);
            child.wait().ok();
        }
    }
}
