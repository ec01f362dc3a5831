//! The built-in tools of one directory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use counsel_session::ToolSpec;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::call::blocking;
use crate::files::{change, edit, patch, read};
use crate::limits::Collector;
use crate::paths::resolve;
use crate::{
    Bounded, Effect, Formatter, Limits, Need, Output, Progress, ToolError, parse_input, search, shell,
};

/// The built-in tools. With `patch`, `apply_patch` takes the place of `edit` and `write`.
pub fn specs(patch: bool) -> Vec<ToolSpec> {
    let mut specs = vec![shell::spec(), read::spec(), search::glob_spec(), search::grep_spec()];
    specs.extend(if patch { vec![patch::spec()] } else { vec![edit::edit_spec(), edit::write_spec()] });
    specs
}

/// Whether the model was trained on `apply_patch`.
pub fn uses_patch(model_id: &str) -> bool {
    model_id.contains("gpt-") && !model_id.contains("gpt-4") && !model_id.contains("oss")
}

/// The permission that governs a built-in tool; `None` for any other name.
pub fn permission_of(tool: &str) -> Option<&'static str> {
    match tool {
        "edit" | "write" | "apply_patch" => Some("edit"),
        _ => ["bash", "read", "glob", "grep"].into_iter().find(|name| *name == tool),
    }
}

/// Where the tools work, and their settings.
#[derive(Clone, Debug)]
pub struct Toolbox {
    /// The worktree, or outside git the working directory. Absolute, with symlinks resolved.
    pub root: PathBuf,
    /// What relative paths start from. Absolute, with symlinks resolved.
    pub directory: PathBuf,
    /// By default bash, or else `/bin/sh`.
    pub shell: Option<PathBuf>,
    /// The folder for output that is too long, made when first needed.
    pub spill: PathBuf,
    /// The folder for temporary files, which is judged as a folder even before it is made.
    pub scratch: Option<PathBuf>,
    pub limits: Limits,
    pub formatters: Vec<Formatter>,
}

/// Gives the stamp of the latest [`counsel_session::FileStamp`] that the session has for a path.
pub type Seen<'a> = &'a (dyn Fn(&str) -> Option<String> + Send + Sync);

/// A call that is understood and has had no effect yet.
pub struct Prepared {
    /// All must be granted before the call is run.
    pub needs: Vec<Need>,
    pub title: String,
    pub effect: Effect,
    toolbox: Arc<Toolbox>,
    action: Action,
}

/// What a tool makes of its arguments.
pub(crate) struct Plan {
    pub needs: Vec<Option<Need>>,
    pub title: String,
    pub action: Action,
}

pub(crate) enum Action {
    Read(read::Read),
    Glob(search::Glob),
    Grep(search::Grep),
    Change(change::Changes),
    Shell(shell::Job),
}

impl Toolbox {
    /// With default settings. The paths are absolute.
    pub fn new(root: &Path, directory: &Path, spill: &Path) -> Self {
        Self {
            root: resolve(root),
            directory: resolve(directory),
            shell: None,
            spill: spill.to_owned(),
            scratch: None,
            limits: Limits::default(),
            formatters: Vec::new(),
        }
    }

    /// Prepare an edit only after the calls before it have run: it is planned on the file as it is now.
    pub async fn prepare(&self, name: &str, input: &Value, seen: Seen<'_>) -> Result<Prepared, ToolError> {
        let toolbox = Arc::new(self.clone());
        let (tools, name, input) = (toolbox.clone(), name.to_owned(), input.clone());
        let Plan { needs, title, action } = blocking(move || tools.plan(&name, &input)).await?;
        let effect = match &action {
            Action::Read(_) | Action::Glob(_) | Action::Grep(_) => Effect::Read,
            Action::Change(changes) => changes.check(seen).map(|()| Effect::Edit)?,
            Action::Shell(job) => Effect::Shell { read_only: job.is_read_only() },
        };
        Ok(Prepared { needs: needs.into_iter().flatten().collect(), title, effect, toolbox, action })
    }

    fn plan(&self, name: &str, input: &Value) -> Result<Plan, ToolError> {
        match name {
            "bash" => shell::plan(self, parse_input(name, input)?),
            "read" => Ok(read::plan(self, parse_input(name, input)?)),
            "glob" => search::plan_glob(self, parse_input(name, input)?),
            "grep" => search::plan_grep(self, parse_input(name, input)?),
            "edit" => Ok(edit::plan_edit(self, &parse_input(name, input)?)),
            "write" => Ok(edit::plan_write(self, &parse_input(name, input)?)),
            "apply_patch" => patch::plan(self, &parse_input(name, input)?),
            _ => Err(ToolError::failed(format!("There is no tool named {name}."))),
        }
    }

    /// Keeps the head and tail of `text` if it passes the limits, and saves all of it to a file.
    pub fn bound(&self, text: &str) -> Bounded {
        let mut collector = Collector::new(self.limits, &self.spill);
        text.as_bytes().chunks(64 << 10).for_each(|chunk| collector.push(chunk));
        collector.finish()
    }
}

impl Prepared {
    /// Guards the files that `may_read` refuses, given the pattern that `read` would ask for: a `grep` leaves them
    /// out, and a shell line that names one needs `read`. Without this, only `.env` files are guarded.
    pub fn guard_reads(&mut self, may_read: impl Fn(&str) -> bool + Send + Sync + 'static) {
        match &mut self.action {
            Action::Grep(grep) => grep.may_read = Box::new(may_read),
            Action::Shell(job) => {
                let Some(mut need) = job.reads.take() else { return };
                need.patterns.retain(|file| !may_read(file));
                self.needs.extend((!need.patterns.is_empty()).then_some(need));
            }
            _ => {}
        }
    }

    /// Why this call cannot be taken back, if it is a shell line that the gate holds. It may ask git what is
    /// ignored.
    pub async fn irreversible(&self) -> Option<String> {
        let Action::Shell(job) = &self.action else { return None };
        let (line, toolbox) = (job.line.clone(), self.toolbox.clone());
        let reason = blocking(move || Ok(shell::irreversible(&line, &toolbox.root))).await;
        reason.unwrap_or_else(|_| Some("the command could not be checked".to_owned()))
    }

    pub async fn run(self, cancel: CancellationToken, progress: Progress<'_>) -> Result<Output, ToolError> {
        if cancel.is_cancelled() {
            return Err(ToolError::interrupted());
        }
        let Self { title, toolbox, action, .. } = self;
        let output = match action {
            Action::Read(read) => {
                let reading = cancel.run_until_cancelled(blocking(move || read.run(toolbox.limits)));
                reading.await.unwrap_or_else(|| Err(ToolError::interrupted()))
            }
            Action::Glob(glob) => blocking(move || glob.run(&cancel)).await,
            Action::Grep(grep) => blocking(move || grep.run(&toolbox, &cancel)).await,
            Action::Change(changes) => changes.run(toolbox, &cancel).await,
            Action::Shell(job) => job.run(&toolbox, &cancel, progress).await,
        };
        Ok(Output { title, ..output? })
    }
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Prepared");
        fields.field("title", &self.title).field("needs", &self.needs).finish_non_exhaustive()
    }
}
