//! The hooks at a session's start, at each of its prompts and at its end.

use std::sync::Mutex;

use counsel_config::HookEvent;
use counsel_session::{Log, Pos};
use futures_util::future::join_all;
use indexmap::IndexMap;
use serde_json::json;

use super::answer::for_model;
use super::runner::Hooks;
use super::watch::Watcher;
use crate::runtime::lock;

/// One directory's. It knows only of sessions that had a prompt while config had hooks.
#[derive(Default)]
pub struct Lifecycle {
    sessions: Mutex<IndexMap<String, Started>>,
    watcher: Mutex<Option<Watcher>>,
}

struct Started {
    hooks: Hooks,
    /// The latest compaction that `SessionStart` has run for.
    compaction: Option<Pos>,
    /// What `SessionStart` gave, until a model gets it.
    context: Vec<String>,
}

pub enum PromptVerdict {
    /// With texts for the model.
    Sent(Vec<String>),
    /// With a message for the user.
    Blocked(String),
}

impl Lifecycle {
    /// Notes that the session goes on, and gives the `source` of the `SessionStart` that is due, if one is.
    pub fn start_that_is_due(&self, hooks: &Hooks, log: &Log) -> Option<&'static str> {
        if hooks.config.hooks.is_empty() {
            return None;
        }
        self.watch(hooks);
        let compaction = log.compaction().map(|(pos, _)| pos);
        let mut sessions = lock(&self.sessions);
        let Some(started) = sessions.get_mut(&hooks.session) else {
            sessions.insert(
                hooks.session.clone(),
                Started { hooks: hooks.clone(), compaction, context: Vec::new() },
            );
            return Some(if log.last_prompt().is_none() { "startup" } else { "resume" });
        };
        started.hooks = hooks.clone();
        if compaction <= started.compaction {
            return None;
        }
        started.compaction = compaction;
        Some("compact")
    }

    fn watch(&self, hooks: &Hooks) {
        let mut watcher = lock(&self.watcher);
        match &*watcher {
            Some(watcher) => watcher.follow(hooks),
            None if Watcher::is_needed(hooks) => *watcher = Some(Watcher::start(hooks)),
            None => {}
        }
    }

    /// Whether a prompt has hooks to wait for.
    pub fn holds_prompts(hooks: &Hooks) -> bool {
        hooks
            .config
            .hooks
            .iter()
            .any(|hook| matches!(hook.event, HookEvent::SessionStart | HookEvent::UserPromptSubmit))
    }

    pub async fn start(&self, hooks: &Hooks, source: &str) {
        let answer = hooks.run(HookEvent::SessionStart, &[source], json!({ "source": source })).await;
        if let Some(started) = lock(&self.sessions).get_mut(&hooks.session) {
            started.context.extend(for_model(HookEvent::SessionStart, &answer.context));
        }
    }

    /// What `SessionStart` has given since this was last called.
    pub fn take_context(&self, hooks: &Hooks) -> Vec<String> {
        match lock(&self.sessions).get_mut(&hooks.session) {
            Some(started) => std::mem::take(&mut started.context),
            None => Vec::new(),
        }
    }

    pub async fn judge_prompt(&self, hooks: &Hooks, prompt: &str) -> PromptVerdict {
        let answer = hooks.run(HookEvent::UserPromptSubmit, &[], json!({ "prompt": prompt })).await;
        let reasons: Vec<String> = answer.blocks.into_iter().chain(answer.stops).collect();
        if !reasons.is_empty() {
            return PromptVerdict::Blocked(format!(
                "A hook blocked this prompt, so nothing was sent.\n{}",
                reasons.join("\n")
            ));
        }
        let mut context = self.take_context(hooks);
        context.extend(for_model(HookEvent::UserPromptSubmit, &answer.context));
        PromptVerdict::Sent(context)
    }

    /// Every turn is closed by now.
    pub async fn end(&self) {
        let watcher = lock(&self.watcher).take();
        if let Some(watcher) = watcher {
            watcher.close().await;
        }
        let sessions = std::mem::take(&mut *lock(&self.sessions));
        let ends = sessions.values().map(|started| {
            started.hooks.run(HookEvent::SessionEnd, &["other"], json!({ "reason": "other" }))
        });
        join_all(ends).await;
    }
}
