//! Runs the configured formatters on a file that a tool has written.

mod built_in;
mod project_code;

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

use crate::paths::find_program;
use crate::sandbox::{self, Sandbox};
use built_in::{BUILT_IN, BuiltIn, rust_edition};
use project_code::{is_inside, path_outside};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// A program that is run on each file that a tool has written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Formatter {
    pub name: String,
    /// `$FILE` stands for the file's path.
    pub command: Vec<String>,
    /// Such as `.rs`.
    pub extensions: Vec<String>,
    pub environment: Vec<(String, String)>,
}

/// The project in which formatters run.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub root: &'a Path,
    pub directory: &'a Path,
    pub trusted: bool,
    pub sandbox: Option<&'a Sandbox>,
}

#[derive(Default)]
pub(crate) struct Formatted {
    pub ran: bool,
    /// For the model: a formatter that fails has often found a syntax error.
    pub remarks: Vec<String>,
}

pub(crate) async fn format(
    formatters: &[Formatter],
    file: &Path,
    site: Site<'_>,
    cancel: &CancellationToken,
) -> Formatted {
    let mut formatted = Formatted::default();
    for formatter in formatters {
        let name = &formatter.name;
        let Some(mut program) = formatter.program(file, site) else { continue };
        if !site.trusted {
            let Some(safe) = formatter.program_without_project_code(file, site) else {
                formatted.remarks.push(format!(
                    "The formatter {name} was skipped: it would run the project's own code, which the user has not \
                     allowed with `counsel trust`."
                ));
                continue;
            };
            program = safe;
        }
        formatted.ran = true;
        if let Some(Err(error)) = cancel.run_until_cancelled(formatter.run(&program, file, site)).await {
            formatted.remarks.push(format!("The formatter {name} failed: {error}"));
        }
    }
    if let Some(sandbox) = site.sandbox {
        sandbox.enclosure.enforce();
    }
    formatted
}

impl<'a> Site<'a> {
    /// The project's folders that hold `path`, the innermost first.
    fn folders(self, path: &'a Path) -> Vec<&'a Path> {
        path.ancestors().filter(|folder| folder.starts_with(self.root) && folder.is_dir()).collect()
    }
}

impl Formatter {
    /// The well-known formatters. Each runs only where it is installed and the project uses it.
    pub fn built_in() -> Vec<Self> {
        let words = |list: &'static str| list.split(' ').map(str::to_owned);
        let formatters = BUILT_IN.iter().map(|known| Self {
            name: known.name.to_owned(),
            command: words(known.command).collect(),
            extensions: known.extensions.iter().flat_map(|list| words(list)).collect(),
            environment: Vec::new(),
        });
        formatters.collect()
    }

    fn as_built_in(&self) -> Option<&'static BuiltIn> {
        BUILT_IN.iter().find(|known| known.name == self.name && known.command.split(' ').eq(&self.command))
    }

    /// The program to run, if this formatter applies to `file`.
    fn program(&self, file: &Path, site: Site<'_>) -> Option<PathBuf> {
        let name = file.file_name()?.to_string_lossy();
        if !self.extensions.iter().any(|extension| name.ends_with(extension.as_str())) {
            return None;
        }
        let program = self.command.first()?;
        let Some(built_in) = self.as_built_in() else { return Some(program.into()) };
        let folders = site.folders(file);
        if !folders.iter().any(|folder| built_in.is_used_in(folder)) {
            return None;
        }
        let local =
            folders.iter().flat_map(|folder| [folder.join("node_modules/.bin"), folder.join(".venv/bin")]);
        find_program(program, &local.collect::<Vec<_>>())
    }

    /// The program as it is installed outside the project, unless it would still run something of the project's.
    fn program_without_project_code(&self, file: &Path, site: Site<'_>) -> Option<PathBuf> {
        let folders = [site.folders(file), site.folders(site.directory)].concat();
        let is_the_projects = |word: &str| {
            let path = site.directory.join(word);
            path.is_file() && is_inside(&path, site.root)
        };
        let mut words = self.command.iter().flat_map(|argument| argument.split(' '));
        let names_a_script = self.as_built_in().is_none() && words.any(is_the_projects);
        if names_a_script || project_code::is_run_by(&self.command, &folders) {
            return None;
        }
        let program = self.command.first()?;
        let candidates: Vec<PathBuf> = if program.contains('/') {
            vec![site.directory.join(program)]
        } else {
            env::split_paths(&path_outside(site.root)).map(|folder| folder.join(program)).collect()
        };
        candidates
            .into_iter()
            .find(|path| path.is_absolute() && path.is_file() && !is_inside(path, site.root))
    }

    async fn run(&self, program: &Path, file: &Path, site: Site<'_>) -> io::Result<()> {
        let mut command = Command::new(program);
        for word in self.command.iter().skip(1) {
            match word.as_str() {
                "$EDITION" => command.arg(rust_edition(file)),
                _ => command.arg(word.replace("$FILE", &file.to_string_lossy())),
            };
        }
        if !site.trusted {
            // `python -m black` would otherwise import from the working directory first.
            command.env("PATH", path_outside(site.root)).env("PYTHONSAFEPATH", "1");
        }
        command.envs(self.environment.iter().cloned()).current_dir(site.directory);
        let (mut child, guard) = sandbox::spawn(site.sandbox, command, Stdio::null(), Stdio::piped())?;
        let mut stderr = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        // It reads on by itself, since a daemon that the formatter starts may hold the pipe for good.
        let (complain, complaint) = tokio::sync::oneshot::channel();
        tokio::spawn(async move {
            let mut start = Vec::new();
            (&mut stderr).take(1000).read_to_end(&mut start).await?;
            complain.send(start).ok();
            tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await
        });
        let status = tokio::time::timeout(TIME_LIMIT, child.wait()).await??;
        if status.success() {
            guard.release();
            return Ok(());
        }
        drop(guard);
        let complaint = tokio::time::timeout(Duration::from_secs(1), complaint).await?.unwrap_or_default();
        Err(io::Error::other(format!("{status}\n{}", String::from_utf8_lossy(&complaint).trim())))
    }
}
