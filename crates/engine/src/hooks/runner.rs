//! Finds the hooks of an event, and runs them side by side.

use std::sync::Arc;

use counsel_api::{Notice, printable};
use counsel_config::{Config, Hook, HookEvent};
use counsel_tools::Limits;
use futures_util::future::join_all;
use regex::Regex;
use serde_json::{Value, json};

use super::answer::Answer;
use super::process;
use crate::clients::Clients;
use crate::sessions::Journal;

/// The hooks of one session.
#[derive(Clone)]
pub struct Hooks {
    pub config: Arc<Config>,
    pub clients: Arc<Clients>,
    /// The root session.
    pub session: String,
}

impl Hooks {
    pub fn of(config: &Arc<Config>, root: &Journal) -> Self {
        Self { config: config.clone(), clients: root.clients.clone(), session: root.id().to_owned() }
    }

    /// `names` are those under which a matcher may know the subject. With none, matchers do not count.
    pub(super) fn matching(&self, event: HookEvent, names: &[&str]) -> Vec<&Hook> {
        let mut found: Vec<&Hook> = Vec::new();
        for hook in self.config.hooks.iter().filter(|hook| hook.event == event) {
            if !found.iter().any(|earlier| earlier.command == hook.command) && self.matches(hook, names) {
                found.push(hook);
            }
        }
        found
    }

    fn matches(&self, hook: &Hook, names: &[&str]) -> bool {
        let Some(matcher) = hook.matcher.as_deref().filter(|_| !names.is_empty()) else { return true };
        if matcher.chars().all(|character| character.is_alphanumeric() || "_-|, ".contains(character)) {
            let mut wanted = matcher.split(['|', ',']).map(str::trim);
            return wanted.any(|wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted)));
        }
        match Regex::new(matcher) {
            Ok(pattern) => names.iter().any(|name| pattern.is_match(name)),
            Err(_) => {
                let message =
                    format!("{} never runs: its matcher {matcher:?} is no regular expression.", named(hook));
                self.clients.notify_once(&self.session, Notice::warning(printable(&message)));
                false
            }
        }
    }

    /// `fields` are the event's own part of the payload. A hook that fails is named, and the others count.
    pub(super) async fn run(&self, event: HookEvent, names: &[&str], fields: Value) -> Answer {
        let hooks = self.matching(event, names);
        let mut answer = Answer::default();
        if hooks.is_empty() {
            return answer;
        }
        let payload = self.payload(event, fields);
        let results = join_all(hooks.iter().map(|hook| process::run(hook, &self.config, &payload))).await;
        for (hook, result) in hooks.iter().zip(results) {
            let allowed = answer.allows;
            if let Err(why) = result.and_then(|exited| answer.add(event, &exited)) {
                self.notify(Notice::warning(printable(&format!("{} failed: {why}.", named(hook)))));
            }
            if hook.is_conditional {
                answer.allows = allowed;
            }
        }
        for text in answer.texts_mut() {
            *text = self.bounded(text);
        }
        for message in &answer.messages {
            self.notify(Notice::info(printable(message)));
        }
        answer
    }

    pub(super) fn notify(&self, notice: Notice) {
        self.clients.notify(&self.session, notice);
    }

    fn payload(&self, event: HookEvent, fields: Value) -> String {
        let mut payload = json!({
            "session_id": self.session,
            "transcript_path": "/dev/null",
            "cwd": self.config.directory.to_string_lossy(),
            "permission_mode": "default",
            "hook_event_name": event,
        });
        if let (Value::Object(payload), Value::Object(fields)) = (&mut payload, fields) {
            payload.extend(fields);
        }
        format!("{payload}\n")
    }

    fn bounded(&self, text: &str) -> String {
        let output = self.config.tool_output;
        let limits = Limits { max_lines: output.max_lines, max_bytes: output.max_bytes };
        let root = &self.config.root;
        let toolbox = counsel_tools::Toolbox::new(root, root, &self.config.environment.tool_output_dir());
        counsel_tools::Toolbox { limits, ..toolbox }.bound(text).text
    }
}

fn named(hook: &Hook) -> String {
    format!("The {} hook `{:.80}`", hook.event, hook.command)
}
