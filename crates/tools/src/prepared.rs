//! The two phases of a call of a built-in tool: from its arguments to what it needs, and from there to its result.

use std::path::PathBuf;
use std::sync::Arc;

use counsel_session::ToolSpec;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::call::{Effect, Need, Output, Plan, Progress, Seen, ToolError, blocking};
use crate::files::{change, edit, patch, read};
use crate::parse_input;
use crate::search::{glob, grep};
use crate::shell::{bash, job_tool};
use crate::toolbox::Toolbox;

/// Whether the model was trained on `apply_patch`.
pub fn uses_patch(model_id: &str) -> bool {
    model_id.contains("gpt-") && !model_id.contains("gpt-4") && !model_id.contains("oss")
}

/// The permission that governs a built-in tool; `None` for any other name.
pub fn permission_of(tool: &str) -> Option<&'static str> {
    match tool {
        "edit" | "write" | "apply_patch" => Some("edit"),
        "job" => Some("bash"),
        _ => ["bash", "read", "glob", "grep"].into_iter().find(|name| *name == tool),
    }
}

/// A call that is understood and has had no effect yet.
pub struct Prepared {
    /// All must be granted before the call is run.
    pub needs: Vec<Need>,
    pub title: String,
    pub effect: Effect,
    toolbox: Arc<Toolbox>,
    action: Action,
}

enum Action {
    Read(read::Read),
    Glob(glob::Glob),
    Grep(grep::Grep),
    Change(change::Changes),
    Shell(bash::Invocation),
    Job(job_tool::JobCall),
}

impl Toolbox {
    /// The built-in tools. With `patch`, `apply_patch` takes the place of `edit` and `write`.
    pub fn specs(&self, patch: bool) -> Vec<ToolSpec> {
        let mut specs = vec![bash::spec(self.sandbox.is_some()), read::spec(), glob::spec(), grep::spec()];
        if patch {
            specs.push(patch::spec());
        } else {
            specs.extend([edit::edit_spec(), edit::write_spec()]);
        }
        specs.push(job_tool::spec());
        specs
    }

    /// Prepare an edit only after the calls before it have run: it is planned on the file as it is now.
    pub async fn prepare(&self, name: &str, input: &Value, seen: Seen<'_>) -> Result<Prepared, ToolError> {
        self.draft(name, input).await?.checked(seen)
    }

    /// As [`Self::prepare`] with [`Prepared::guard_reads`]. Why an edit of a guarded file fails is then not told
    /// before its permission is given.
    pub async fn prepare_guarded(
        &self,
        name: &str,
        input: &Value,
        seen: Seen<'_>,
        may_read: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<Prepared, ToolError> {
        let mut prepared = self.draft(name, input).await?;
        prepared.guard_reads(may_read);
        prepared.checked(seen)
    }

    async fn draft(&self, name: &str, input: &Value) -> Result<Prepared, ToolError> {
        let toolbox = Arc::new(self.clone());
        let (tools, name, input) = (toolbox.clone(), name.to_owned(), input.clone());
        let Plan { needs, title, action } = blocking(move || plan(&tools, &name, &input)).await?;
        let effect = match &action {
            Action::Read(_) | Action::Glob(_) | Action::Grep(_) => Effect::Read,
            Action::Change(_) => Effect::Edit,
            Action::Shell(line) => Effect::Shell { read_only: line.is_read_only() },
            Action::Job(call) => Effect::Shell { read_only: !call.takes_time() },
        };
        Ok(Prepared { needs, title, effect, toolbox, action })
    }
}

fn plan(toolbox: &Toolbox, name: &str, input: &Value) -> Result<Plan<Action>, ToolError> {
    Ok(match name {
        "bash" => bash::plan(toolbox, parse_input(name, input)?)?.map(Action::Shell),
        "job" => job_tool::plan(toolbox, &parse_input(name, input)?)?.map(Action::Job),
        "read" => read::plan(toolbox, parse_input(name, input)?)?.map(Action::Read),
        "glob" => glob::plan(toolbox, parse_input(name, input)?)?.map(Action::Glob),
        "grep" => grep::plan(toolbox, parse_input(name, input)?)?.map(Action::Grep),
        "edit" => edit::plan_edit(toolbox, &parse_input(name, input)?)?.map(Action::Change),
        "write" => edit::plan_write(toolbox, &parse_input(name, input)?)?.map(Action::Change),
        "apply_patch" => patch::plan(toolbox, &parse_input(name, input)?)?.map(Action::Change),
        _ => return Err(ToolError::failed(format!("There is no tool named {name}."))),
    })
}

impl Prepared {
    fn checked(self, seen: Seen<'_>) -> Result<Self, ToolError> {
        if let Action::Change(changes) = &self.action {
            changes.check(seen)?;
        }
        Ok(self)
    }

    /// The files that a file tool will write or remove, by absolute path. `None` for a shell line, whose are not known.
    pub fn writes(&self) -> Option<Vec<PathBuf>> {
        match &self.action {
            Action::Read(_) | Action::Glob(_) | Action::Grep(_) => Some(Vec::new()),
            Action::Change(changes) => Some(changes.paths()),
            Action::Shell(_) | Action::Job(_) => None,
        }
    }

    /// Guards the files that `may_read` refuses, given the pattern that `read` would ask for: a `grep` leaves them
    /// out, a change shows no diff of them, and an edit or a shell line that names one needs `read`. Without this, only
    /// `.env` files are guarded.
    pub fn guard_reads(&mut self, may_read: impl Fn(&str) -> bool + Send + Sync + 'static) {
        match &mut self.action {
            Action::Grep(grep) => grep.may_read = Box::new(may_read),
            Action::Change(changes) => self.needs.extend(changes.guard_reads(&self.toolbox, may_read)),
            Action::Shell(line) => self.needs.extend(line.guard_reads(Arc::new(may_read))),
            _ => {}
        }
    }

    /// Has a shell line run outside the sandbox, because it is the user's own.
    pub fn leave_sandbox(&mut self) {
        if let Action::Shell(line) = &mut self.action {
            line.leave_sandbox();
        }
    }

    /// Keeps the user from making a job of a shell line whose exit status is needed.
    pub fn keep_in_foreground(&mut self) {
        if let Action::Shell(line) = &mut self.action {
            line.keep_in_foreground();
        }
    }

    /// Why this call cannot be taken back, if it is a shell line that the gate holds. The first line is the reason.
    /// Any further lines list what is at stake, with the content that [`Self::guard_reads`] allows.
    pub async fn irreversible(&self) -> Option<String> {
        let Action::Shell(line) = &self.action else { return None };
        line.irreversible(self.toolbox.clone()).await
    }

    pub async fn run(self, cancel: CancellationToken, progress: Progress<'_>) -> Result<Output, ToolError> {
        if cancel.is_cancelled() {
            return Err(ToolError::interrupted());
        }
        let Self { title, toolbox, action, .. } = self;
        let activity = toolbox.activity.clone();
        let output = match action {
            Action::Read(read) => {
                let reading = cancel.run_until_cancelled(blocking(move || read.run()));
                reading.await.unwrap_or_else(|| Err(ToolError::interrupted()))
            }
            Action::Glob(glob) => blocking(move || glob.run(&cancel)).await,
            Action::Grep(grep) => blocking(move || grep.run(&toolbox, &cancel)).await,
            Action::Change(changes) => activity.during(changes.run(toolbox, &cancel)).await,
            Action::Shell(line) => activity.during(line.run(&toolbox, &cancel, progress)).await,
            Action::Job(call) => call.run(&cancel).await,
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
