//! A session as a trajectory in ATIF, Harbor's format. Each consultation and each subagent is embedded as a
//! trajectory of its own, so that every model is priced apart.

mod format;
mod usage;

use counsel_api::{
    AssistantMessage, Consultation, Error, Export, Message, MessageWithParts, Millis, PartKind, Result,
    ToolPart, ToolState,
};
use counsel_engine::Engine;
use jiff::Timestamp;

pub use self::format::Trajectory;
use self::format::{Agent, Reference, Source, Step, ToolCall, ToolResult};
use self::usage::{Ledger, Usage};

/// Text comes from the export, so a sanitized one stays so. Only tokens and costs come from the engine's store.
pub fn trajectory(export: &Export, engine: &Engine) -> Result<Trajectory> {
    let (mut trajectory, _) = session(export, engine)?;
    trajectory.agent.name = "counsel".to_owned();
    Ok(trajectory)
}

fn session(export: &Export, engine: &Engine) -> Result<(Trajectory, Usage)> {
    let info = &export.info;
    let mut ledger = Ledger::of(&engine.store()?.load(&info.id).map_err(Error::internal)?);
    let mut draft = Draft::default();
    for child in &export.children {
        draft.embed(session(child, engine)?);
    }
    let mut is_undone = false;
    for message in &export.messages {
        is_undone |= info.revert.as_ref().is_some_and(|revert| revert.message_id == message.info.id());
        let mut step = match &message.info {
            Message::User(prompt) => prompt_step(message, prompt.time.created),
            Message::Assistant(response) => draft.response(response, message, &mut ledger),
        };
        if is_undone {
            step.extra.insert("undone".into(), true.into());
        }
        draft.steps.push(step);
    }
    draft.refer_to_the_rest();
    for (model, usage) in ledger.rest() {
        let mut step = draft.paid_step(model, Some(usage));
        step.extra.insert("purpose".into(), "requests outside the conversation, such as for a title".into());
        draft.steps.push(step);
    }
    if draft.steps.is_empty() {
        draft.steps.push(Step { message: "The session has no messages.".into(), ..Step::default() });
    }
    let model = info.model.as_ref().map(|model| format!("{}/{}", model.provider_id, model.id));
    Ok(draft.finish(&info.id, &info.id, info.agent.as_deref().unwrap_or("subagent"), model))
}

#[derive(Default)]
struct Draft {
    steps: Vec<Step>,
    embedded: Vec<Trajectory>,
    usage: Usage,
}

impl Draft {
    fn embed(&mut self, (trajectory, usage): (Trajectory, Usage)) {
        self.embedded.push(trajectory);
        self.usage.add(usage);
    }

    fn paid_step(&mut self, model: String, usage: Option<Usage>) -> Step {
        self.usage.add(usage.unwrap_or_default());
        let metrics = usage.map(|usage| usage.metrics());
        Step { source: Source::Agent, model_name: Some(model), metrics, ..Step::default() }
    }

    /// What counsel did on its own, such as a review, is a step of the system's.
    fn response(&mut self, info: &AssistantMessage, message: &MessageWithParts, ledger: &mut Ledger) -> Step {
        let model = format!("{}/{}", info.provider_id, info.model_id);
        let usage = ledger.take(&info.id, &model);
        let is_models = usage.is_some() || message.parts.iter().any(|part| part.kind == PartKind::StepStart);
        let mut step = if is_models { self.paid_step(model, usage) } else { Step::default() };
        step.timestamp = timestamp(info.time.created);
        for part in &message.parts {
            match &part.kind {
                PartKind::Text(text) => add_paragraph(&mut step.message, &text.text),
                PartKind::Reasoning(text) if is_models => {
                    add_paragraph(&mut step.reasoning_content, &text.text)
                }
                PartKind::Tool(call) => {
                    let mut result = self.result(call, ledger);
                    if is_models {
                        result.source_call_id = Some(call.call_id.clone());
                        step.tool_calls.push(ToolCall {
                            tool_call_id: call.call_id.clone(),
                            function_name: call.tool.clone(),
                            arguments: call.state.input().clone(),
                        });
                    } else {
                        add_paragraph(&mut step.message, &call.tool);
                    }
                    step.observation.results.push(result);
                }
                _ => {}
            }
        }
        if let Some(error) = &info.error {
            step.extra.insert("error".into(), error.to_string().into());
        }
        if info.is_discarded() {
            step.extra.insert("discarded".into(), true.into());
        }
        step
    }

    fn result(&mut self, call: &ToolPart, ledger: &mut Ledger) -> ToolResult {
        let content = match &call.state {
            ToolState::Completed { output, .. } => output.clone(),
            ToolState::Error { error, .. } => error.clone(),
            ToolState::Pending { .. } | ToolState::Running { .. } => String::new(),
        };
        let mut references = Vec::new();
        if let Some(child) = call.subagent().filter(|child| self.has_embedded(child)) {
            references.push(Reference { trajectory_id: child.to_owned() });
        }
        if let Some(consultation) = call.consultation() {
            if !self.has_embedded(&consultation.id) {
                self.embed(consulted(&consultation, ledger));
            }
            references.push(Reference { trajectory_id: consultation.id });
        }
        ToolResult { source_call_id: None, content, subagent_trajectory_ref: references }
    }

    fn has_embedded(&self, id: &str) -> bool {
        self.embedded.iter().any(|trajectory| trajectory.trajectory_id == id)
    }

    /// Adds a step for each subagent that no call started.
    fn refer_to_the_rest(&mut self) {
        for child in &self.embedded {
            let results = self.steps.iter().flat_map(|step| &step.observation.results);
            let mut references = results.flat_map(|result| &result.subagent_trajectory_ref);
            if !references.any(|reference| reference.trajectory_id == child.trajectory_id) {
                let subagent_trajectory_ref = vec![Reference { trajectory_id: child.trajectory_id.clone() }];
                let mut step = Step { message: "A subagent ran.".into(), ..Step::default() };
                step.observation
                    .results
                    .push(ToolResult { subagent_trajectory_ref, ..ToolResult::default() });
                self.steps.push(step);
            }
        }
    }

    fn finish(mut self, session: &str, id: &str, agent: &str, model: Option<String>) -> (Trajectory, Usage) {
        for (index, step) in self.steps.iter_mut().enumerate() {
            step.step_id = index + 1;
        }
        let trajectory = Trajectory {
            schema_version: "ATIF-v1.8",
            session_id: session.to_owned(),
            trajectory_id: id.to_owned(),
            agent: Agent { name: agent.to_owned(), version: env!("CARGO_PKG_VERSION"), model_name: model },
            steps: self.steps,
            subagent_trajectories: self.embedded,
            final_metrics: self.usage.totals(),
        };
        (trajectory, self.usage)
    }
}

fn prompt_step(message: &MessageWithParts, time: Millis) -> Step {
    let mut step = Step { timestamp: timestamp(time), ..Step::default() };
    for part in &message.parts {
        let (text, is_users) = match &part.kind {
            PartKind::Text(text) => (text.text.clone(), !text.synthetic),
            PartKind::File(file) => (format!("[{}]", file.filename.as_ref().unwrap_or(&file.mime)), true),
            PartKind::Subtask { agent, prompt, .. } => (format!("@{agent} {prompt}"), true),
            PartKind::Compaction { .. } => ("The conversation is summarised.".to_owned(), false),
            _ => continue,
        };
        add_paragraph(&mut step.message, &text);
        if is_users {
            step.source = Source::User;
        }
    }
    step
}

fn consulted(consultation: &Consultation, ledger: &mut Ledger) -> (Trajectory, Usage) {
    let mut draft = Draft::default();
    let mut step =
        draft.paid_step(consultation.model.clone(), ledger.take(&consultation.id, &consultation.model));
    step.message = consultation.text();
    step.timestamp = timestamp(consultation.time);
    step.extra.insert("kind".into(), consultation.kind.name().into());
    step.extra.insert("trigger".into(), consultation.trigger.name().into());
    step.extra.insert("status".into(), consultation.status.name().into());
    draft.steps.push(step);
    draft.finish(&consultation.session_id, &consultation.id, "advisor", Some(consultation.model.clone()))
}

fn add_paragraph(text: &mut String, paragraph: &str) {
    if !text.is_empty() && !paragraph.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}

fn timestamp(time: Millis) -> Option<String> {
    Some(Timestamp::from_millisecond(time).ok()?.to_string())
}
