//! The private repository, and running git on it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread;

use tempfile::TempDir;

use super::error::Error;
use crate::{process, temporary};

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
    if output.status.success() {
        return Ok(output.stdout);
    }
    match String::from_utf8_lossy(&output.stderr).trim() {
        "" => Err(Error::Git(output.status.to_string())),
        complaint => Err(Error::Git(complaint.to_owned())),
    }
}

/// Runs `command` on `input`, and returns what it printed.
pub fn run(command: &mut Command, input: &str) -> Result<Vec<u8>, Error> {
    let mut child = start(command.stdin(Stdio::piped()))?;
    let mut pipe = child.stdin.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    // git answers while it reads, so one thread could not do both without blocking.
    thread::scope(|scope| {
        scope.spawn(move || pipe.write_all(input.as_bytes()));
        finish(child)
    })
}

pub fn is_id(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Git {
    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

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

    /// Opens a file of the repository that is only ever locked or added to.
    pub fn open(&self, name: &str) -> io::Result<File> {
        File::options().create(true).read(true).append(true).open(self.folder.join(name))
    }

    /// Writes a file of the repository so that other processes see all of it or none.
    pub fn replace(&self, name: impl AsRef<Path>, content: &[u8]) -> io::Result<()> {
        let mut file = temporary::builder().tempfile_in(&self.folder)?;
        file.write_all(content)?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }

    /// git runs inside the repository, because the folder that counsel started in may be gone.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = process::git();
        command.current_dir(&self.folder).env("GIT_DIR", ".").env("LC_ALL", "C");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(arguments);
        command
    }

    /// Those of `ids` that the repository holds.
    pub fn present<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>, Error> {
        let mut input = String::new();
        for id in ids.into_iter().filter(|id| is_id(id)) {
            input += &format!("{id}\n");
        }
        let answers = run(&mut self.command(&["cat-file", "--batch-check=%(objectname)"]), &input)?;
        Ok(String::from_utf8_lossy(&answers).lines().filter(|line| is_id(line)).map(str::to_owned).collect())
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { git: self, running: None }
    }

    /// `ours` with the change from `base` to `theirs`; `None` if they conflict or are not text.
    pub fn merge(&self, ours: &[u8], base: &[u8], theirs: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let folder = temporary::builder().tempdir_in(&self.folder)?;
        let mut merge = self.command(&["merge-file", "-p", "-q"]);
        for (name, content) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            fs::write(folder.path().join(name), content)?;
            merge.arg(folder.path().join(name));
        }
        Ok(finish(start(&mut merge)?).ok())
    }

    pub fn staging(&self) -> io::Result<Staging<'_>> {
        temporary::sweep(&self.folder);
        Ok(Staging { git: self, folder: temporary::builder().tempdir_in(&self.folder)? })
    }
}

/// A place for new objects until all of them are written. Dropping it gives their space back.
pub struct Staging<'a> {
    git: &'a Git,
    folder: TempDir,
}

impl Staging<'_> {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// git reads the repository's objects, and writes here.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.git.command(arguments);
        command.env("GIT_OBJECT_DIRECTORY", self.path());
        command.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", "objects");
        command
    }

    /// Moves the new objects into the repository, and returns their files there.
    pub fn admit(self) -> io::Result<Vec<PathBuf>> {
        let mut files = object_files(self.path())?;
        // git finds a pack by its index, so that comes last.
        files.sort_by_key(|file| file.extension().is_some_and(|extension| extension == "idx"));
        let mut admitted = Vec::new();
        for file in files {
            let target = self.git.objects().join(file.strip_prefix(self.path()).map_err(io::Error::other)?);
            fs::create_dir_all(target.parent().unwrap_or(&target))?;
            fs::rename(&file, &target)?;
            admitted.push(target);
        }
        Ok(admitted)
    }
}

/// The loose objects and the packs in a folder of objects.
pub fn object_files(objects: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(objects)? {
        let Ok(inner) = fs::read_dir(entry?.path()) else { continue };
        for file in inner {
            files.push(file?.path());
        }
    }
    Ok(files)
}

/// Reads objects one at a time through one process, which starts with the first.
pub struct Reader<'a> {
    git: &'a Git,
    running: Option<(Child, BufReader<ChildStdout>)>,
}

impl Reader<'_> {
    pub fn read(&mut self, id: &str) -> Result<Vec<u8>, Error> {
        let unreadable = || Error::Git(format!("object {id} cannot be read"));
        if self.running.is_none() {
            let mut command = self.git.command(&["cat-file", "--batch"]);
            let mut child = start(command.stdin(Stdio::piped()).stderr(Stdio::null()))?;
            let output = child.stdout.take().ok_or_else(unreadable)?;
            self.running = Some((child, BufReader::new(output)));
        }
        let Some((Child { stdin: Some(input), .. }, output)) = &mut self.running else {
            return Err(unreadable());
        };
        input.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).ok_or_else(unreadable)?;
        let size: usize = size.parse().map_err(|_| unreadable())?;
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
