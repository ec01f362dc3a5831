//! The `task` tool: a subagent's turn in a child session.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::Selection;
use counsel_config::Agent;
use counsel_session::{Log, ModelRef, Outcome, Pos, PromptContent, ToolStatus};
use counsel_tools::{Need, Output, Toolbox};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::{
    Batch, Call, CallEnd, CallError, Delegate, Descriptor, Prepared, Ran, Report, Tool, check_child, output,
};
use crate::error::Then;
use crate::guard::{Caller, Grant, Needs};
use crate::lineup::{Lineup, Mission};
use crate::sessions::{Journal, Submission, TurnKind};

pub const TASK: &str = "task";

#[derive(Deserialize, JsonSchema)]
pub struct Task {
    /// Three to five words
    description: String,
    /// All that the subagent needs to know, and what it should report
    prompt: String,
    subagent_type: String,
    /// Continues that earlier task, which keeps its memory
    task_id: Option<String>,
}

pub struct TaskTool {
    descriptor: Descriptor,
    lineup: Arc<Lineup>,
    journal: Arc<Journal>,
    toolbox: Arc<Toolbox>,
    delegate: Arc<dyn Delegate>,
}

pub struct Plan {
    description: String,
    agent: String,
    /// Its session is empty until a new child has been made.
    submission: Submission,
}

#[async_trait]
impl Tool for TaskTool {
    type Input = Task;
    type Plan = Plan;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, task: Task, call: &Call) -> Result<Prepared<Plan>, CallError> {
        let agent = self.agent(&task.subagent_type, call.caller)?;
        let child = check_child(&*self.delegate, task.task_id)?.unwrap_or_default();
        let mut contents = vec![PromptContent::Text(task.prompt.clone())];
        if call.caller == Caller::User {
            contents.extend(self.journal.read(|log| attachments(log, call.pos?)).unwrap_or_default());
        }
        if contents.len() == 1 && task.prompt.trim().is_empty() {
            return Err(CallError::failed("The prompt is empty."));
        }
        let submission = Submission {
            selection: self.selection(agent, call),
            ..Submission::new(&child, TurnKind::Work, contents)
        };
        let metadata = json!({"description": task.description, "subagent_type": agent.name});
        let need = Need { metadata, ..Need::new(TASK, vec![agent.name.clone()]) };
        let plan = Plan { description: task.description.clone(), agent: agent.name.clone(), submission };
        Ok(Prepared { needs: Needs::reading(need), title: task.description, plan })
    }

    fn begin(&self, plan: &mut Plan, _: &Grant) -> Result<Value, CallError> {
        if plan.submission.session.is_empty() {
            let title = format!("{} (@{} subagent)", plan.description, plan.agent);
            plan.submission.session = self.delegate.new_child(title)?;
        }
        Ok(json!({"sessionId": plan.submission.session}))
    }

    /// A child that stops for the user stops its parent too.
    async fn run(&self, plan: Plan, _: Grant, call: &Call) -> Result<Ran<Plan>, CallError> {
        let child = plan.submission.session.clone();
        let ran = self.delegate.run(&self.lineup, plan.submission).await;
        let Report { outcome, last_words, waits_for, .. } =
            ran.map_err(|error| CallError::failed(error.to_string()))?;
        match outcome {
            Outcome::Finished => {}
            Outcome::Failed(failure) => {
                return Err(CallError::failed(format!("Task {child} failed: {}", failure.message)));
            }
            Outcome::Cancelled if !call.cancel.is_cancelled() => {
                return Err(CallError::failed(format!("The user cancelled task {child}.")));
            }
            outcome => {
                let mut text = format!("Task {child} was interrupted. Pass that `task_id` to continue it.");
                if let Some(question) = waits_for {
                    text.push_str(&format!("\n{question}"));
                }
                return Err(CallEnd::new(ToolStatus::Interrupted, text).and_then(Then::End(outcome)).into());
            }
        }
        let report = if last_words.is_empty() { "The subagent ended without a report." } else { &last_words };
        let text = format!("task_id: {child}\n\n{}", self.toolbox.bound(report).text);
        Ok(Ran::completed(Output { metadata: json!({"sessionId": child}), ..output(plan.description, text) }))
    }
}

impl TaskTool {
    pub fn new(
        lineup: &Arc<Lineup>,
        journal: &Arc<Journal>,
        toolbox: &Arc<Toolbox>,
        delegate: &Arc<dyn Delegate>,
    ) -> Self {
        let mut description = "Give a self-contained job to a subagent, which sees nothing of this conversation and \
                               returns one report. Use it for broad searches and independent work; calls in one \
                               response run side by side. The types:"
            .to_owned();
        for agent in subagents(lineup) {
            description.push_str(&format!(
                "\n- {}: {}",
                agent.name,
                agent.description.as_deref().unwrap_or("")
            ));
        }
        Self {
            descriptor: Descriptor::new(counsel_tools::spec::<Task>(TASK, &description))
                .in_batch(Batch::Tasks),
            lineup: lineup.clone(),
            journal: journal.clone(),
            toolbox: toolbox.clone(),
            delegate: delegate.clone(),
        }
    }

    /// A command of the user's may run any agent as a subtask.
    fn agent(&self, name: &str, caller: Caller) -> Result<&Agent, CallError> {
        if let Some(agent) = self.lineup.config.agent(name)
            && (agent.takes_tasks() || caller == Caller::User && agent.is_selectable())
        {
            return Ok(agent);
        }
        let known: Vec<&str> = subagents(&self.lineup).map(|agent| agent.name.as_str()).collect();
        Err(CallError::failed(format!(
            "There is no subagent named `{name}`. The types: {}.",
            known.join(", ")
        )))
    }

    /// The model that the user's command names, else the agent's own, else this turn's with its variant.
    fn selection(&self, agent: &Agent, call: &Call) -> Selection {
        let mut selection = Selection { agent: Some(agent.name.clone()), ..Selection::default() };
        if call.caller == Caller::User
            && let Some(model) = call.input["model"].as_str().and_then(ModelRef::parse)
        {
            selection.model = Some(model.to_string());
        } else if agent.model.is_none() {
            selection.model = Some(self.lineup.model().to_string());
            if agent.variant.is_none() {
                selection.variant.clone_from(&self.lineup.variant);
            }
        }
        selection
    }
}

/// A takeover has no subagents, which would spend the advisor's model outside its budget.
pub fn is_offered(lineup: &Lineup) -> bool {
    lineup.mission != Mission::Takeover
        && lineup.rules.depth < lineup.config.subagent_depth
        && subagents(lineup).next().is_some()
}

fn subagents(lineup: &Lineup) -> impl Iterator<Item = &Agent> {
    lineup
        .config
        .agents
        .values()
        .filter(|agent| agent.takes_tasks() && !lineup.rules.denies(TASK, &agent.name))
}

/// What came with the prompt that made the call at `call`, which its subtasks need too.
fn attachments(log: &Log, call: Pos) -> Option<Vec<PromptContent>> {
    let prompt = log.prompt(log.step_start(log.block(call)?.step)?.prompt)?;
    let contents = prompt.parts.iter().map(|part| &part.content);
    Some(
        contents
            .filter(|content| matches!(content, PromptContent::Synthetic(_) | PromptContent::Media(_)))
            .cloned()
            .collect(),
    )
}
