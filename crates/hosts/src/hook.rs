//! What a host sends to a hook, and the answers that both Claude Code and Codex understand.

use std::path::PathBuf;

use counsel_session::without_middle;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::Host;
use crate::transcript::{self, Ran};

/// Claude Code shows only a preview of a longer context, and Codex cuts its middle.
const LONGEST_TEXT: usize = 9_500;

#[derive(Debug, Deserialize)]
pub struct Payload {
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub hook_event_name: String,
    /// Only Codex sends it.
    turn_id: Option<String>,
    /// Set inside a subagent.
    agent_id: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    error: Option<String>,
    is_interrupt: Option<bool>,
    last_assistant_message: Option<String>,
}

/// What counsel acts on.
#[derive(Debug, PartialEq)]
pub enum Event {
    Prompt(String),
    BeforeCommand(String),
    AfterCommand(Ran),
    /// With the model's last message.
    Stop(String),
}

impl Payload {
    pub fn host(&self) -> Host {
        if self.turn_id.is_some() { Host::Codex } else { Host::Claude }
    }

    pub fn event(&self) -> Option<Event> {
        match self.hook_event_name.as_str() {
            "UserPromptSubmit" if self.agent_id.is_none() => {
                let prompt = self.prompt.clone()?;
                if transcript::is_notice(&prompt) { None } else { Some(Event::Prompt(prompt)) }
            }
            "PreToolUse" => Some(Event::BeforeCommand(self.command()?)),
            "PostToolUse" | "PostToolUseFailure" if self.is_interrupt != Some(true) => {
                Some(Event::AfterCommand(self.ran()?))
            }
            "Stop" if self.agent_id.is_none() => {
                Some(Event::Stop(self.last_assistant_message.clone().unwrap_or_default()))
            }
            _ => None,
        }
    }

    fn command(&self) -> Option<String> {
        if self.tool_name.as_deref() != Some("Bash") {
            return None;
        }
        Some(self.tool_input["command"].as_str()?.to_owned())
    }

    fn ran(&self) -> Option<Ran> {
        let (output, exit) = match (&self.error, &self.tool_response) {
            (Some(error), _) => {
                let code = error
                    .strip_prefix("Exit code ")
                    .and_then(|rest| rest.lines().next()?.trim().parse().ok());
                (error.clone(), Some(code.unwrap_or(1)))
            }
            // Codex does not say how the command ended.
            (None, Value::String(output)) => (output.clone(), None),
            (None, streams) => (streams["stdout"].as_str().unwrap_or_default().to_owned(), Some(0)),
        };
        Some(Ran { id: self.tool_use_id.clone().unwrap_or_default(), command: self.command()?, output, exit })
    }
}

/// Codex drops an answer that has a key which it does not know, so these hold no more than both hosts take.
#[derive(Debug, Default)]
pub struct Answer {
    /// For the model. It denies a command, follows a result, or sends the model back to its work.
    pub for_model: Option<String>,
    pub for_user: Vec<String>,
}

impl Answer {
    /// What to print, if anything.
    pub fn to_json(&self, event: &str) -> Option<Value> {
        let for_model = self.for_model.as_deref().map(|text| without_middle(text, LONGEST_TEXT));
        let mut answer = match (for_model, event) {
            (None, _) if self.for_user.is_empty() => return None,
            (None, _) => json!({}),
            (Some(reason), "Stop") => json!({ "decision": "block", "reason": reason }),
            (Some(reason), "PreToolUse") => json!({ "hookSpecificOutput": {
                "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason,
            } }),
            (Some(context), _) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } })
            }
        };
        if !self.for_user.is_empty() {
            answer["systemMessage"] = format!("counsel: {}", self.for_user.join("\n")).into();
        }
        Some(answer)
    }
}
