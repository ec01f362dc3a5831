//! The hooks before and after each of the executor's calls.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_config::HookEvent;
use counsel_session::{Body, Reminder, ToolStatus};
use serde_json::{Value, json};

use super::answer::{Answer, for_model};
use super::names;
use super::runner::Hooks;
use crate::calls::{Call, CallEnd, CallError, Check};
use crate::error::{Abort, Then};
use crate::guard::Asking;
use crate::runtime::unless_cancelled;
use crate::sessions::{Family, Journal};

/// The tools after which a hook may well change files, as a formatter does.
const WRITERS: [&str; 4] = ["bash", "edit", "write", "apply_patch"];

pub struct CallHooks {
    pub hooks: Hooks,
    pub journal: Arc<Journal>,
    pub family: Arc<Family>,
    pub agent: String,
}

#[async_trait]
impl Check for CallHooks {
    async fn amend(&self, call: &mut Call) -> Result<(), CallError> {
        const EVENT: HookEvent = HookEvent::PreToolUse;
        if !self.has_any(EVENT, call) {
            return Ok(());
        }
        let answers = self.run(EVENT, call, &json!({})).await?;
        let allows = !answers.is_empty() && answers.iter().all(|answer| answer.allows);
        for answer in answers {
            if let Some(why) = answer.stops {
                return Err(not_run(&why).and_then(stop(&why)).into());
            }
            if !answer.blocks.is_empty() {
                return Err(not_run(&[answer.blocks, answer.context].concat().join("\n\n")).into());
            }
            if let Some(text) = for_model(EVENT, &answer.context) {
                self.journal.append(Body::Reminder(Reminder { text, inside: call.pos }))?;
            }
            if let Some(input) = &answer.input {
                self.rewrite(call, input)?;
            }
            if let Some(why) = answer.asks {
                call.asking = Asking::Always(why);
            }
        }
        if allows && call.asking == Asking::ByRules {
            call.asking = Asking::Spared;
        }
        Ok(())
    }

    async fn follow_up(&self, call: &Call, end: &mut CallEnd) -> Result<(), Abort> {
        let Some((event, fields)) = outcome(call, end) else { return Ok(()) };
        if !self.has_any(event, call) {
            return Ok(());
        }
        let recorder = &self.family.recorder;
        let may_write = WRITERS.contains(&call.name.as_str());
        let opened = if may_write { recorder.open(None, &call.cancel).await? } else { None };
        let answers = self.run(event, call, &fields).await;
        if let Some(opened) = opened {
            recorder.close(opened).await?;
        }
        for answer in answers? {
            if let Some(feedback) = answer.feedback(event) {
                end.output.text = format!("{}\n\n{feedback}", end.output.text);
            }
            if let Some(why) = &answer.stops
                && end.then == Then::GoOn
            {
                end.then = stop(why);
            }
        }
        Ok(())
    }
}

impl CallHooks {
    fn has_any(&self, event: HookEvent, call: &Call) -> bool {
        if self.hooks.config.hooks.is_empty() {
            return false;
        }
        let names = names::of_tool(&self.hooks.config, &call.name);
        !self.hooks.matching(event, &Vec::from_iter(names.iter().map(String::as_str))).is_empty()
    }

    /// One answer for each of the call's inputs.
    async fn run(&self, event: HookEvent, call: &Call, more: &Value) -> Result<Vec<Answer>, Abort> {
        let names = names::of_tool(&self.hooks.config, &call.name);
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut answers = Vec::new();
        for input in names::their_inputs(&self.hooks.config, &call.name, &call.input) {
            let mut fields = more.clone();
            if let Some(response) = fields.get_mut("tool_response").filter(|response| response.is_object())
                && let Some(path) = input.get("file_path")
            {
                response["filePath"] = path.clone();
            }
            fields["tool_name"] = json!(names.first());
            fields["tool_input"] = input;
            fields["tool_use_id"] = json!(call.reference.as_ref().map(|reference| &reference.call_id));
            if self.journal.id() != self.hooks.session {
                fields["agent_id"] = self.journal.id().into();
                fields["agent_type"] = self.agent.as_str().into();
            }
            answers.push(unless_cancelled(&call.cancel, self.hooks.run(event, &names, fields)).await?);
        }
        Ok(answers)
    }

    /// The log keeps the call as the model made it, so the model is told what ran.
    fn rewrite(&self, call: &mut Call, input: &Value) -> Result<(), CallError> {
        if names::their_inputs(&self.hooks.config, &call.name, &call.input).contains(input) {
            return Ok(());
        }
        let Some(input) = names::our_input(&call.name, input) else {
            return Err(
                not_run("It rewrote the change to one file, which cannot be applied to a patch.").into()
            );
        };
        let text = format!("The user's hook changed the input of this call to: {:.2000}", input.to_string());
        self.journal.append(Body::Reminder(Reminder { text, inside: call.pos }))?;
        call.input = input;
        Ok(())
    }
}

/// The event that follows a call which ran, with its fields.
fn outcome(call: &Call, end: &CallEnd) -> Option<(HookEvent, Value)> {
    let text = &end.output.text;
    let failure =
        |error: &str| Some((HookEvent::PostToolUseFailure, json!({ "error": error, "is_interrupt": false })));
    let success = |response: Value| Some((HookEvent::PostToolUse, json!({ "tool_response": response })));
    let printed = end.output.metadata["output"].as_str().unwrap_or(text);
    match (end.status, end.output.metadata.get("exit")) {
        (ToolStatus::Failed, _) => failure(text),
        (ToolStatus::Completed, Some(exit)) if call.name == "bash" && *exit != 0 => match exit.as_i64() {
            Some(code) => failure(&format!("Exit code {code}\n{printed}")),
            None => failure(text),
        },
        (ToolStatus::Completed, _) if call.name == "bash" => {
            success(json!({ "stdout": printed, "stderr": "", "interrupted": false }))
        }
        (ToolStatus::Completed, _) => success(json!({ "success": true, "output": text })),
        _ => None,
    }
}

fn not_run(why: &str) -> CallEnd {
    CallEnd::new(ToolStatus::NotRun, format!("Not run: the user's hook blocked this call.\n{why}"))
}

fn stop(why: &str) -> Then {
    Then::stop(format!("A hook stopped the turn: {why}"))
}
