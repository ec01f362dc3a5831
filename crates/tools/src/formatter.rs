//! Runs the configured formatters on a file that a tool has written.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

use crate::paths::find_program;
use crate::{Toolbox, process};

const TIME_LIMIT: Duration = Duration::from_secs(30);

const WEB: &str = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .json .jsonc .css";

/// Name, command, extensions, and the files that show that a project uses it (none: any project does).
const BUILT_IN: [(&str, &str, &[&str], &str); 10] = [
    ("biome", "biome format --write $FILE", &[WEB], "biome.json biome.jsonc"),
    ("clang-format", "clang-format -i $FILE", &[".c .h .cc .cpp .cxx .hh .hpp"], ".clang-format"),
    ("dart", "dart format $FILE", &[".dart"], ""),
    ("gofmt", "gofmt -w $FILE", &[".go"], ""),
    ("mix", "mix format $FILE", &[".ex .exs .heex"], ".formatter.exs"),
    (
        "prettier",
        "prettier --write $FILE",
        &[WEB, ".scss .less .html .vue .md .mdx .yaml .yml"],
        "node_modules/.bin/prettier .prettierrc .prettierrc.json prettier.config.js",
    ),
    ("ruff", "ruff format $FILE", &[".py .pyi"], "ruff.toml .ruff.toml .venv/bin/ruff .ruff_cache"),
    ("rustfmt", "rustfmt --edition $EDITION $FILE", &[".rs"], ""),
    ("terraform", "terraform fmt $FILE", &[".tf .tfvars"], ""),
    ("zig", "zig fmt $FILE", &[".zig .zon"], ""),
];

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

#[derive(Default)]
pub(crate) struct Formatted {
    pub ran: bool,
    /// For the model: a formatter that fails has often found a syntax error.
    pub failures: Vec<String>,
}

impl Formatter {
    /// The well-known formatters. Each runs only where it is installed and the project uses it.
    pub fn built_in() -> Vec<Self> {
        let formatters = BUILT_IN.iter().map(|(name, command, extensions, _)| Self {
            name: (*name).to_owned(),
            command: command.split(' ').map(str::to_owned).collect(),
            extensions: extensions.iter().flat_map(|list| list.split(' ')).map(str::to_owned).collect(),
            environment: Vec::new(),
        });
        formatters.collect()
    }

    /// The program to run, if this formatter applies to `file`.
    fn program(&self, file: &Path, root: &Path) -> Option<PathBuf> {
        let (name, program) = (file.file_name()?.to_string_lossy(), self.command.first()?);
        self.extensions.iter().find(|extension| name.ends_with(extension.as_str()))?;
        let is_this = |name: &str, command: &str| name == self.name && command.split(' ').eq(&self.command);
        let Some((.., signs)) = BUILT_IN.iter().find(|(name, command, ..)| is_this(name, command)) else {
            return Some(program.into());
        };
        let folders = || file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        folders().find(|folder| signs.split(' ').any(|sign| folder.join(sign).exists()))?;
        let local = folders().flat_map(|folder| [folder.join("node_modules/.bin"), folder.join(".venv/bin")]);
        find_program(program, &local.collect::<Vec<_>>())
    }

    async fn run(&self, program: &Path, file: &Path, directory: &Path) -> io::Result<()> {
        let mut command = tokio::process::Command::new(program);
        command.args(self.command.iter().skip(1).map(|word| match word.as_str() {
            "$EDITION" => rust_edition(file).unwrap_or_else(|| "2021".to_owned()),
            _ => word.replace("$FILE", &file.to_string_lossy()),
        }));
        command.envs(self.environment.iter().cloned()).current_dir(directory);
        let (mut child, guard) =
            process::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()))?;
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

/// rustfmt does not look for it, and would take today's syntax for an error.
fn rust_edition(file: &Path) -> Option<String> {
    let mut manifests =
        file.ancestors().filter_map(|folder| std::fs::read_to_string(folder.join("Cargo.toml")).ok());
    manifests.find_map(|manifest| {
        let mut values = manifest.lines().filter_map(|line| line.strip_prefix("edition")?.split('"').nth(1));
        values.next().map(str::to_owned)
    })
}

impl Toolbox {
    pub(crate) async fn format(&self, file: &Path, cancel: &CancellationToken) -> Formatted {
        let mut formatted = Formatted::default();
        for formatter in &self.formatters {
            let Some(program) = formatter.program(file, &self.root) else { continue };
            formatted.ran = true;
            if let Some(Err(error)) =
                cancel.run_until_cancelled(formatter.run(&program, file, &self.directory)).await
            {
                formatted.failures.push(format!("The formatter {} failed: {error}", formatter.name));
            }
        }
        formatted
    }
}
