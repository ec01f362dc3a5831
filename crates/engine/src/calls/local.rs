//! Calls of the tools for files, search, the shell and the web.

use std::path::Path;

use counsel_api::{Event, project};
use counsel_session::{Body, Log, Pos, ToolEnd};
use counsel_tools::web::{Fetch, Fetched};
use counsel_tools::{Effect, Output};
use serde_json::{Value, json};

use super::{Call, Handled};
use crate::now;
use crate::turn::Turn;

impl Turn {
    /// A denied call is never reviewed, and a reviewed one still needs its permissions.
    pub(super) async fn call_local(&self, call: &Call) -> Handled {
        let seen = |path: &str| self.journal.read(|log| stamp(log, path));
        let mut prepared = self.lineup.toolbox.prepare(&call.call.name, &call.call.input, &seen).await?;
        prepared.guard_reads(self.lineup.may_read());
        let effect = prepared.effect;
        if !call.by_user {
            self.guard(Some(call.pos), effect).forbid(&prepared.needs)?;
            match effect {
                Effect::Edit => self.check_the_plan(call).await?,
                Effect::Shell { .. } => self.pass_gate(call, &prepared).await?,
                Effect::Read => {}
            }
        }
        self.permit(call, &prepared.needs, effect).await?;
        if matches!(effect, Effect::Edit | Effect::Shell { read_only: false }) {
            self.open_snapshot().await?;
        }
        self.begin(call, &prepared.title, Value::Null)?;
        let progress = |output: &str| self.show_progress(call.pos, json!({"output": output}));
        let mut output = prepared.run(self.cancel.clone(), &progress).await?;
        for file in &output.changed {
            self.project().send(Event::FileEdited { file: file.to_string_lossy().into_owned() });
        }
        if call.call.name == "read" {
            self.add_nested_instructions(&mut output);
        }
        Ok(output)
    }

    /// A redirect or a name that leads to a private address comes back to be judged again.
    pub(super) async fn call_webfetch(&self, call: &Call) -> Handled {
        let mut fetch = Fetch::prepare(&call.call.input)?;
        self.permit(call, std::slice::from_ref(&fetch.need), Effect::Read).await?;
        self.begin(call, &fetch.title, Value::Null)?;
        loop {
            fetch = match fetch.run(&self.lineup.toolbox, &self.cancel).await? {
                Fetched::Done(output) => return Ok(output),
                Fetched::Ask(next) => *next,
            };
            self.permit(call, std::slice::from_ref(&fetch.need), Effect::Read).await?;
        }
    }

    fn show_progress(&self, call: Pos, metadata: Value) {
        let event =
            self.journal.read(|log| project::progress(&self.journal.header, log, call, metadata, now()));
        event.into_iter().for_each(|event| self.project().send(event));
    }

    /// Each file goes with the first read below it, and again once a compaction has taken it away.
    fn add_nested_instructions(&self, output: &mut Output) {
        let Some(read) = output.seen.first() else { return };
        let mut files = counsel_config::nested_instructions(&self.lineup.config, Path::new(&read.path));
        files.retain(|(path, _)| !self.journal.read(|log| was_loaded(log, path)));
        if let (false, Some(metadata)) = (files.is_empty(), output.metadata.as_object_mut()) {
            metadata.insert("loaded".into(), files.iter().map(|(path, _)| path.to_string_lossy()).collect());
            output.text = format!("{}\n\n{}", output.text, crate::context::headed(files));
        }
    }
}

fn results_from(log: &Log, from: Pos) -> impl DoubleEndedIterator<Item = &ToolEnd> {
    log.visible_from(from).filter_map(|(_, body)| match body {
        Body::ToolEnd(end) => Some(end),
        _ => None,
    })
}

fn stamp(log: &Log, path: &str) -> Option<String> {
    let latest = results_from(log, 0).rev().flat_map(|end| &end.seen).find(|seen| seen.path == path);
    latest.map(|seen| seen.stamp.clone())
}

fn was_loaded(log: &Log, path: &Path) -> bool {
    let from = log.compaction().map_or(0, |(_, compaction)| compaction.keep_from);
    let mut loaded = results_from(log, from).filter_map(|end| end.metadata["loaded"].as_array()).flatten();
    loaded.any(|loaded| loaded.as_str() == path.to_str())
}
