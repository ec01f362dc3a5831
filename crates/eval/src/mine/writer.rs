//! The model that writes tasks' statements.

use std::path::Path;

use counsel_api::{Error, Message, PartKind, PromptInput, Result};
use counsel_config::permission::evaluate;
use counsel_config::{Action, Config};
use serde_json::json;
use tempfile::TempDir;

use crate::data::Workshop;
use crate::host::Host;
use crate::setup::Setup;
use crate::turn;

pub struct Writer<'a> {
    host: &'a Host,
    config: Config,
    _scratch: TempDir,
}

impl<'a> Writer<'a> {
    /// Fails if the model cannot be used.
    pub fn new(host: &'a Host, workshop: &Workshop, model: &str) -> Result<Self> {
        let scratch = workshop.scratch()?;
        let agent = json!({ "build": { "prompt": include_str!("describe.md") } });
        let setup = Setup::of("--describe", json!({ "model": model, "agent": agent, "sandbox": false }));
        let config = setup.load(host, &workshop.empty_project(scratch.path())?, scratch.path())?;
        turn::lineup(&config)?;
        Ok(Self { host, config, _scratch: scratch })
    }

    /// Whether the user's rules let a model see this file without asking.
    pub fn may_read(&self, path: &Path) -> bool {
        let Some(agent) = self.config.agent(&self.config.default_agent) else { return false };
        evaluate(&agent.rules, "read", &path.to_string_lossy()) == Action::Allow
    }

    /// The statement of a commit, and what it cost.
    pub fn write(&self, commit: &str) -> Result<(String, f64)> {
        let mut prompt = PromptInput::text(commit);
        prompt.tools.insert("*".into(), false);
        let played = turn::play(self.config.clone(), prompt, self.host.cancel.cancelled(), &mut |_| Ok(()))?;
        let mut statement = String::new();
        let answer = played.export.messages.last().filter(|it| matches!(it.info, Message::Assistant(_)));
        for part in answer.iter().flat_map(|message| &message.parts) {
            if let PartKind::Text(text) = &part.kind {
                statement += &text.text;
            }
        }
        let why = match played.ending.words() {
            None if !statement.trim().is_empty() => {
                return Ok((statement.trim().into(), played.export.info.cost));
            }
            None => "its answer was empty".to_owned(),
            Some(why) => why,
        };
        let error = Error::internal(format!("the model wrote no statement: {why}"));
        Err(error.with_hint("mine again to continue; the tasks found so far are kept"))
    }
}
