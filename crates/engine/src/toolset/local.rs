//! The tools for files, search and the shell, as `counsel_tools` provides them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::{Event, Notice, project};
use counsel_config::Config;
use counsel_session::{Body, Log, Pos, ToolEnd, ToolSpec};
use counsel_tools::{Output, Toolbox, permission_of};
use serde_json::{Value, json};

use crate::calls::{Batch, Call, CallError, Descriptor, Prepared, Ran, Tool};
use crate::guard::{Caller, Effect, Grant, Needs};
use crate::lineup::system;
use crate::runtime::now;
use crate::sessions::Journal;

type Plan = counsel_tools::Prepared;

pub struct LocalTool {
    descriptor: Descriptor,
    config: Arc<Config>,
    toolbox: Arc<Toolbox>,
    /// The session whose model calls it, if one does.
    journal: Option<Arc<Journal>>,
}

#[async_trait]
impl Tool for LocalTool {
    type Input = Value;
    type Plan = Plan;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Value, call: &Call) -> Result<Prepared<Plan>, CallError> {
        let seen = |path: &str| self.journal.as_ref()?.read(|log| latest_stamp(log, path));
        let reads = call.reads.clone();
        let mut plan =
            self.toolbox.prepare_guarded(&call.name, &input, &seen, move |path| reads.allows(path)).await?;
        match call.caller {
            Caller::User => plan.leave_sandbox(),
            Caller::Verification => plan.keep_in_foreground(),
            _ => {}
        }
        let effect = match plan.effect {
            counsel_tools::Effect::Read | counsel_tools::Effect::Shell { read_only: true } => Effect::Read,
            _ => plan.writes().map_or(Effect::Write, Effect::Edit),
        };
        Ok(Prepared {
            needs: Needs { permissions: plan.needs.clone(), effect },
            title: plan.title.clone(),
            plan,
        })
    }

    async fn at_stake(&self, plan: &Plan) -> Option<String> {
        plan.irreversible().await
    }

    async fn run(&self, plan: Plan, _: Grant, call: &Call) -> Result<Ran<Plan>, CallError> {
        let progress = |output: &str| self.show_progress(call, output);
        let ran = plan.run(call.cancel.clone(), &progress).await;
        self.warn_of_a_broken_sandbox(call);
        let mut output = ran?;
        if let Some(journal) = &self.journal {
            for warning in
                output.metadata["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str)
            {
                journal.clients.notify_all(Notice::warning(warning));
            }
            for file in &output.changed {
                journal.clients.send(Event::FileEdited { file: file.to_string_lossy().into_owned() });
            }
            self.add_nested_instructions(journal, &mut output);
        }
        Ok(Ran::completed(output))
    }
}

impl LocalTool {
    pub fn new(
        spec: ToolSpec,
        config: &Arc<Config>,
        toolbox: &Arc<Toolbox>,
        journal: Option<&Arc<Journal>>,
    ) -> Self {
        let permission = permission_of(&spec.name).unwrap_or(&spec.name).to_owned();
        let batch = if matches!(permission.as_str(), "bash" | "edit") { None } else { Some(Batch::Reads) };
        let descriptor = Descriptor { permission, batch, ..Descriptor::new(spec) };
        Self { descriptor, config: config.clone(), toolbox: toolbox.clone(), journal: journal.cloned() }
    }

    /// A failed call is shown only in part, and the user needs the cure.
    fn warn_of_a_broken_sandbox(&self, call: &Call) {
        if call.name == "bash"
            && let (Some(journal), Some(sandbox)) = (&self.journal, &self.toolbox.sandbox)
            && let Err(unavailable) = sandbox.enclosure.level()
        {
            journal.notify_once(Notice::error(unavailable.to_string()));
        }
    }

    fn show_progress(&self, call: &Call, output: &str) {
        let (Some(journal), Some(pos)) = (&self.journal, call.pos) else { return };
        let metadata = json!({"output": output});
        if let Some(event) = journal.read(|log| project::progress(&journal.header, log, pos, metadata, now()))
        {
            journal.clients.send(event);
        }
    }

    /// Each file goes with the first read or change below it, and again once a compaction has taken it away.
    fn add_nested_instructions(&self, journal: &Journal, output: &mut Output) {
        let seen = output.seen.iter().map(|file| Path::new(&file.path));
        let mut files: Vec<(PathBuf, String)> = Vec::new();
        for touched in seen.chain(output.changed.iter().map(PathBuf::as_path)) {
            for (path, text) in counsel_config::nested_instructions(&self.config, touched) {
                if !self.toolbox.sandbox.as_ref().is_some_and(|sandbox| sandbox.hides(&path))
                    && files.iter().all(|(known, _)| *known != path)
                    && !journal.read(|log| was_loaded(log, &path))
                {
                    files.push((path, text));
                }
            }
        }
        if !files.is_empty()
            && let Some(metadata) = output.metadata.as_object_mut()
        {
            metadata.insert("loaded".into(), files.iter().map(|(path, _)| path.to_string_lossy()).collect());
            output.text = format!("{}\n\n{}", output.text, system::headed(&files));
        }
    }
}

fn results_from(log: &Log, from: Pos) -> impl DoubleEndedIterator<Item = &ToolEnd> {
    log.visible_from(from).filter_map(|(_, body)| match body {
        Body::ToolEnd(end) => Some(end),
        _ => None,
    })
}

fn latest_stamp(log: &Log, path: &str) -> Option<String> {
    let latest = results_from(log, 0).rev().flat_map(|end| &end.seen).find(|seen| seen.path == path)?;
    Some(latest.stamp.clone())
}

fn was_loaded(log: &Log, path: &Path) -> bool {
    let from = log.compaction().map_or(0, |(_, compaction)| compaction.keep_from);
    let mut loaded = results_from(log, from).filter_map(|end| end.metadata["loaded"].as_array()).flatten();
    loaded.any(|loaded| loaded.as_str() == path.to_str())
}
