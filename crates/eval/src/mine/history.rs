//! Reads commits from the user's repository, and changes nothing in it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use counsel_api::{Error, Result};

use crate::files::{self, At};
use crate::git::{self, Change};

/// A line that starts a test inside a source file: Rust's, Zig's, Vitest's, or a doctest.
const INLINE_TEST: &str = r#"#\[(tokio::)?test|^ *>>> |import\.meta\.vitest|^test ""#;

pub struct History {
    root: PathBuf,
}

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
}

struct Blob {
    mode: String,
    id: String,
    path: PathBuf,
}

impl History {
    pub fn open(root: &Path) -> Result<Self> {
        if !root.join(".git").exists() {
            let error = Error::invalid(format!("{} is not in a git repository", root.display()));
            return Err(error.with_hint("run it in a project whose commits can become tasks"));
        }
        git::text(root, &["rev-parse", "--git-dir"])?;
        if git::text(root, &["rev-parse", "--verify", "HEAD"]).is_err() {
            let error = Error::invalid("the project has no commit yet");
            return Err(error.with_hint("tasks are made from commits that change both tests and code"));
        }
        Ok(Self { root: root.to_owned() })
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(git::text(&self.root, &["rev-parse", "--is-shallow-repository"])?.trim() == "true")
    }

    /// From `HEAD` back.
    pub fn commits(&self) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        for line in git::text(&self.root, &["rev-list", "--parents", "HEAD", "--"])?.lines() {
            let mut ids = line.split(' ').map(str::to_owned);
            commits.push(Commit { id: ids.next().unwrap_or_default(), parents: ids.collect() });
        }
        Ok(commits)
    }

    pub fn changes(&self, commit: &str) -> Result<Vec<Change>> {
        let mut diff = git::command(&self.root, &["diff-tree", "-r", "--no-commit-id"]);
        Ok(Change::parse(&git::output(diff.args(Change::FORMAT).arg(commit))?))
    }

    pub fn changes_inline_tests(&self, commit: &str) -> Result<bool> {
        let search = ["diff-tree", "-r", "--no-commit-id", "--name-only", "-G", INLINE_TEST, commit];
        Ok(!git::text(&self.root, &search)?.is_empty())
    }

    pub fn diff(&self, commit: &str, path: &Path) -> Result<String> {
        let mut diff = git::command(&self.root, &["diff-tree", "--patch", "--no-commit-id", commit, "--"]);
        Ok(String::from_utf8_lossy(&git::output(diff.arg(path))?).into_owned())
    }

    /// The commit's message without its trailers.
    pub fn message(&self, commit: &str) -> Result<String> {
        let show = ["rev-list", "-1", "--encoding=UTF-8", "--format=%x00%B%x00%(trailers)", commit, "--"];
        let shown = git::text(&self.root, &show)?.replace("\r\n", "\n");
        let mut fields = shown.split('\0').skip(1).map(str::trim);
        let (message, trailers) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        Ok(message.strip_suffix(trailers).unwrap_or(message).trim().to_owned())
    }

    /// Writes the commit's files that are `wanted` into a new folder, and counts them. The bytes are the stored
    /// ones: `git archive` would leave out what `export-ignore` names, which is often the tests.
    pub fn export(&self, commit: &str, folder: &Path, wanted: impl Fn(&Path) -> bool) -> Result<usize> {
        let mut blobs = self.blobs(commit)?;
        blobs.retain(|blob| files::is_inside(&blob.path) && wanted(&blob.path));
        // Links come last, so that no file is written through one.
        blobs.sort_by_key(Blob::is_link);
        fs::create_dir_all(folder).at(folder)?;

        let mut reader = git::command(&self.root, &["cat-file", "--batch"]);
        reader.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = reader.spawn().map_err(git::cannot_start)?;
        let (Some(mut requests), Some(contents)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(Error::internal("git has no pipes"));
        };
        let ids: String = blobs.iter().map(|blob| format!("{}\n", blob.id)).collect();
        let writer = std::thread::spawn(move || requests.write_all(ids.as_bytes()));
        let written = write_all(&blobs, BufReader::new(contents), folder);
        _ = writer.join();
        _ = child.wait();
        written?;
        Ok(files::list(folder)?.len())
    }

    fn blobs(&self, commit: &str) -> Result<Vec<Blob>> {
        let listing = git::output(&mut git::command(&self.root, &["ls-tree", "-r", "-z", commit]))?;
        let mut blobs = Vec::new();
        for entry in git::fields(&listing) {
            let Some(tab) = entry.iter().position(|&byte| byte == b'\t') else { continue };
            if let [mode, "blob", id] =
                String::from_utf8_lossy(&entry[..tab]).split(' ').collect::<Vec<_>>()[..]
            {
                blobs.push(Blob {
                    mode: mode.to_owned(),
                    id: id.to_owned(),
                    path: git::path(&entry[tab + 1..]),
                });
            }
        }
        Ok(blobs)
    }
}

fn write_all(blobs: &[Blob], mut contents: impl BufRead, folder: &Path) -> Result<()> {
    for blob in blobs {
        let target = folder.join(&blob.path);
        blob.write(&mut contents, folder).at(&target)?;
    }
    Ok(())
}

impl Blob {
    fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    /// Takes the next answer of `git cat-file --batch`.
    fn write(&self, contents: &mut impl BufRead, folder: &Path) -> io::Result<()> {
        let mut header = String::new();
        contents.read_line(&mut header)?;
        let size = header.trim().rsplit(' ').next().and_then(|size| size.parse().ok());
        let size =
            size.ok_or_else(|| io::Error::other("the repository does not have this file's content"))?;
        let mut content = contents.by_ref().take(size);
        let target = folder.join(&self.path);
        if self.is_link() && self.path.ancestors().any(|above| folder.join(above).is_symlink()) {
            return Err(io::Error::other("the commit puts a link inside a link"));
        }
        fs::create_dir_all(target.parent().unwrap_or(folder))?;
        if self.is_link() {
            let mut leads_to = Vec::new();
            content.read_to_end(&mut leads_to)?;
            symlink(git::path(&leads_to), &target)?;
        } else {
            let mode = if self.mode == "100755" { 0o755 } else { 0o644 };
            io::copy(
                &mut content,
                &mut File::options().write(true).create(true).truncate(true).mode(mode).open(target)?,
            )?;
        }
        contents.read_exact(&mut [0])
    }
}
