//! Calls that the user makes: a shell command, and a command's subtask.

use counsel_api::{PartInput, ids};
use counsel_session::{
    Attachment, Block, Body, Ending, LoggedBlock, Meaning, ModelRef, Pos, PromptContent, Purpose, StepEnd,
    Stop, Tokens, ToolCall,
};
use serde_json::{Value, json};

use super::task;
use crate::turn::Turn;
use crate::{Flow, now};

impl Turn {
    pub async fn run_users_command(&self, command: String) -> Flow {
        let calls = self.make_calls("bash", vec![json!({"command": command})])?;
        self.run_calls(&calls).await
    }

    /// Logs the calls; the loop runs them.
    pub async fn call_subtasks(&mut self, model: Option<ModelRef>) -> Flow {
        self.settle().await?;
        let inputs = self.prompt_contents().filter_map(|content| match content {
            PromptContent::Subtask { agent, description, prompt } => {
                let mut input = json!({"description": description, "prompt": prompt, "subagent_type": agent});
                model.iter().for_each(|model| input["model"] = model.to_string().into());
                Some(input)
            }
            _ => None,
        });
        self.make_calls(task::NAME, inputs.collect()).map(drop)
    }

    /// What came with the prompt, which its subtasks need too.
    pub(super) fn attachments(&self) -> impl Iterator<Item = PartInput> {
        self.prompt_contents().filter_map(|content| match content {
            PromptContent::Synthetic(text) => Some(PartInput::synthetic(text)),
            PromptContent::Media(Attachment { mime, filename, data }) => {
                Some(PartInput::file(&mime, format!("data:{mime};base64,{data}"), filename))
            }
            _ => None,
        })
    }

    fn prompt_contents(&self) -> impl Iterator<Item = PromptContent> + use<> {
        let parts = self.journal.read(|log| log.prompt(self.prompt).map(|prompt| prompt.parts.clone()));
        parts.into_iter().flatten().map(|part| part.content)
    }

    /// A step that no model wrote.
    fn make_calls(&self, tool: &str, inputs: Vec<Value>) -> Flow<Vec<Pos>> {
        let step = self.journal.append(Body::StepStart(self.step_start(Purpose::Work, self.prompt, None)))?;
        let mut calls = Vec::new();
        for input in inputs {
            let call = ToolCall { id: ids::call(), name: tool.to_owned(), input, malformed: None };
            let block = Block::plain(Meaning::ToolCall(call));
            calls.push(self.journal.append(Body::Block(LoggedBlock {
                id: ids::part(),
                step,
                started: now(),
                block,
            }))?);
        }
        let ending = Ending::Finished(Stop::ToolCalls);
        self.journal.append(Body::StepEnd(StepEnd {
            id: ids::part(),
            step,
            ending,
            tokens: Tokens::default(),
        }))?;
        Ok(calls)
    }
}
