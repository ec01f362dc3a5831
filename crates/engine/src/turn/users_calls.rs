//! Calls that the user makes: a shell command, and a command's subtasks. Each is logged as a step that no model wrote.

use counsel_api::ids;
use counsel_session::{
    Block, Body, Ending, LoggedBlock, Meaning, ModelRef, Pos, PromptContent, Purpose, StepEnd, StepStart,
    Stop, Tokens, ToolCall,
};
use serde_json::{Value, json};

use super::step::Steps;
use crate::error::Result;
use crate::runtime::now;
use crate::toolset::TASK;

pub fn log_command(steps: &Steps<'_>, command: String) -> Result<Vec<Pos>> {
    log_calls(steps, "bash", vec![json!({"command": command})])
}

/// `model` takes the place of the subagents' own.
pub fn log_subtasks(steps: &Steps<'_>, model: Option<ModelRef>) -> Result<Vec<Pos>> {
    let parts = steps.journal.read(|log| log.prompt(steps.prompt).map(|prompt| prompt.parts.clone()));
    let mut inputs = Vec::new();
    for part in parts.unwrap_or_default() {
        let PromptContent::Subtask { agent, description, prompt } = part.content else { continue };
        let mut input = json!({"description": description, "prompt": prompt, "subagent_type": agent});
        if let Some(model) = &model {
            input["model"] = model.to_string().into();
        }
        inputs.push(input);
    }
    log_calls(steps, TASK, inputs)
}

fn log_calls(steps: &Steps<'_>, tool: &str, inputs: Vec<Value>) -> Result<Vec<Pos>> {
    let journal = steps.journal;
    let step = journal.append(Body::StepStart(StepStart { protocol: None, ..steps.start(Purpose::Work) }))?;
    let mut calls = Vec::new();
    for input in inputs {
        let call = ToolCall { id: ids::call(), name: tool.to_owned(), input, malformed: None };
        let block = Block::plain(Meaning::ToolCall(call));
        calls.push(journal.append(Body::Block(LoggedBlock {
            id: ids::part(),
            step,
            started: now(),
            block,
        }))?);
    }
    let ending = Ending::Finished(Stop::ToolCalls);
    journal.append(Body::StepEnd(StepEnd { id: ids::part(), step, ending, tokens: Tokens::default() }))?;
    Ok(calls)
}
