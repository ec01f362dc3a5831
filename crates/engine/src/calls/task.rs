//! The `task` tool: a subagent's turn in a child session.

use counsel_api::{Dilemma, NewSession, PromptInput, Selection};
use counsel_config::permission::evaluate;
use counsel_config::{Action, Agent};
use counsel_session::{Header, ModelRef, Outcome, ToolSpec};
use counsel_tools::{Effect, Need, Output, parse_input};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Halt, Handled, said};
use crate::lineup::Lineup;
use crate::turn::{Job, Turn};
use crate::{intake, sessions};

pub const NAME: &str = "task";

#[derive(Deserialize, JsonSchema)]
struct Task {
    /// Three to five words
    description: String,
    /// All that the subagent needs to know, and what it should report
    prompt: String,
    subagent_type: String,
    /// Continues that earlier task, which keeps its memory
    task_id: Option<String>,
}

fn subagents(lineup: &Lineup) -> impl Iterator<Item = &Agent> {
    let is_allowed = |agent: &&Agent| evaluate(&lineup.rules, NAME, &agent.name) != Action::Deny;
    lineup.config.agents.values().filter(|agent| agent.takes_tasks()).filter(is_allowed)
}

pub fn spec(lineup: &Lineup) -> Option<ToolSpec> {
    let lines = subagents(lineup)
        .map(|agent| format!("\n- {}: {}", agent.name, agent.description.as_deref().unwrap_or("")));
    let list: String = lines.collect();
    let description = format!(
        "Give a self-contained job to a subagent, which sees nothing of this conversation and returns one report. \
         Use it for broad searches and independent work; calls in one response run side by side. The types:{list}"
    );
    (lineup.depth < lineup.config.subagent_depth && !list.is_empty())
        .then(|| counsel_tools::spec::<Task>(NAME, &description))
}

impl Turn {
    pub(super) async fn call_task(&self, call: &Call) -> Handled {
        let task: Task = parse_input(NAME, &call.call.input)?;
        let config = &self.lineup.config;
        // A command of the user's may run any agent as a subtask.
        let is_fit = |agent: &&Agent| agent.takes_tasks() || call.by_user && agent.is_selectable();
        let agent = config.agent(&task.subagent_type).filter(is_fit).ok_or_else(|| {
            let known: Vec<&str> = subagents(&self.lineup).map(|agent| agent.name.as_str()).collect();
            Halt::failed(format!(
                "There is no subagent named `{}`. The types: {}.",
                task.subagent_type,
                known.join(", ")
            ))
        })?;
        let metadata = json!({"description": task.description, "subagent_type": agent.name});
        self.permit(call, &[Need { metadata, ..Need::new(NAME, vec![agent.name.clone()]) }], Effect::Read)
            .await?;

        let child = match task.task_id.as_deref().filter(|id| !id.is_empty()) {
            Some(id) => self.child(id)?.id,
            None => self.new_child(format!("{} (@{} subagent)", task.description, agent.name))?,
        };
        let asked = call.call.input["model"].as_str().filter(|_| call.by_user).and_then(ModelRef::parse);
        let inherits = asked.is_none() && agent.model.is_none();
        let selection = Selection {
            agent: Some(agent.name.clone()),
            model: asked
                .or_else(|| inherits.then(|| self.lineup.executor().clone()))
                .map(|model| model.to_string()),
            variant: self.lineup.variant.clone().filter(|_| inherits && agent.variant.is_none()),
        };
        let metadata = json!({"sessionId": child});
        self.begin(call, &task.description, metadata.clone())?;
        let mut input = PromptInput { selection, ..PromptInput::text(task.prompt) };
        if call.by_user {
            input.parts.extend(self.attachments());
        }
        let report = self.delegate(&child, input, Job::Work).await?;
        let report = if report.is_empty() { "The subagent ended without a report." } else { &report };
        let told = format!("task_id: {child}\n\n{}", self.lineup.toolbox.bound(report).text);
        Ok(Output { metadata, ..said(task.description, told) })
    }

    /// The session of one of this session's earlier tasks.
    pub fn child(&self, id: &str) -> Handled<Header> {
        let found =
            self.project().store().ok().and_then(|store| store.session(id).ok()).map(|child| child.header);
        found.filter(|child| child.parent.as_deref() == Some(self.journal.id())).ok_or_else(|| {
            Halt::failed(format!(
                "`task_id` {id} names no task of this session. Leave it out to start afresh."
            ))
        })
    }

    fn new_child(&self, title: String) -> Handled<String> {
        let new = NewSession {
            title: Some(title),
            parent_id: Some(self.journal.id().to_owned()),
            ..NewSession::default()
        };
        Ok(sessions::create(self.project(), new).map_err(crate::failed)?.id)
    }

    /// What a subagent has left the user to decide. Their answer comes to this session.
    fn open_question(&self) -> Option<String> {
        self.family.root.read(|log| Some(Dilemma::of(log, &log.open_asks().last()?.1.matter).text()))
    }

    /// Runs one turn of a child session, and returns its last words. A child that stops for the user stops
    /// its parent too.
    pub async fn delegate(&self, child: &str, input: PromptInput, job: Job) -> Handled<String> {
        let closed =
            intake::delegate(self, child, input, job).map_err(|error| Halt::failed(error.to_string()))?;
        match closed.await.unwrap_or(Outcome::Cancelled) {
            Outcome::Finished => {}
            Outcome::Failed(failure) => {
                return Err(Halt::failed(format!("Task {child} failed: {}", failure.message)));
            }
            Outcome::Cancelled if !self.cancel.is_cancelled() => {
                return Err(Halt::failed(format!("The user cancelled task {child}.")));
            }
            outcome => {
                let why = match &outcome {
                    Outcome::Stopped(why) => format!("\n{}", self.open_question().as_ref().unwrap_or(why)),
                    _ => String::new(),
                };
                let told = format!("Task {child} was interrupted. Pass that `task_id` to continue it.{why}");
                return Err(Halt::Told {
                    status: counsel_session::ToolStatus::Interrupted,
                    told,
                    outcome: Some(outcome),
                });
            }
        }
        let log = sessions::log(self.project(), child).map_err(crate::failed)?;
        let steps = log.turn_steps();
        let mut texts = steps.iter().rev().filter(|step| step.replays()).map(|step| step.text());
        Ok(texts.find(|text| !text.is_empty()).unwrap_or_default())
    }
}
