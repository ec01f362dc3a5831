//! An assistant message as a step.

use counsel_session::{
    Body, Ending, Failure, FailureKind, Meaning, ModelRef, Outcome, Pos, Purpose, StepEnd, StepStart, Stop,
    ToolStatus,
};

use super::history::History;
use super::parts::stands_alone;
use super::{calls, money};
use crate::{AssistantMessage, ErrorName, MessageError, Part, PartKind, TextPart};

impl History<'_> {
    /// The step ends where its last `step-finish` stands, after its calls' results, so that every part keeps
    /// its place and the message its time of completion.
    pub fn step(&mut self, message: &AssistantMessage, parts: &[Part]) {
        let id_of = |part: Option<&Part>, name| {
            let made_up = || format!("prt_{}_{name}", message.id.trim_start_matches("msg_"));
            part.map_or_else(made_up, |part| part.id.clone())
        };
        let start = StepStart {
            id: id_of(parts.iter().find(|part| part.kind == PartKind::StepStart), "start"),
            message_id: message.id.clone(),
            prompt: self.prompt_of(message),
            agent: if message.agent.is_empty() { message.mode.clone() } else { message.agent.clone() },
            model: ModelRef::new(&message.provider_id, &message.model_id),
            variant: message.variant.clone(),
            protocol: None,
            purpose: match (message.summary, message.rebuttal) {
                (true, _) => Purpose::Compaction,
                (_, true) => Purpose::Rebuttal,
                _ => Purpose::Work,
            },
        };
        let step = self.push(message.time.created, Body::StepStart(start));
        let finish = parts.iter().rposition(|part| matches!(part.kind, PartKind::StepFinish { .. }));
        let (before, after) = parts.split_at(finish.unwrap_or(parts.len()));
        before.iter().for_each(|part| self.part(message, Some(step), part));
        self.charge_step(message, parts, step);
        let id = id_of(after.first(), "finish");
        let end = StepEnd { id, step, ending: ending(message, parts), tokens: money::tokens(message.tokens) };
        self.push(message.time.completed.unwrap_or(self.now()), Body::StepEnd(end));
        after.iter().for_each(|part| self.part(message, Some(step), part));
        if let Some(error) = &message.error {
            self.follow(Body::TurnEnd(Outcome::Failed(failure(error))));
        }
    }

    /// `step` is absent in a message that no response of the executor's opens.
    pub fn part(&mut self, message: &AssistantMessage, step: Option<Pos>, part: &Part) {
        match (&part.kind, step) {
            (PartKind::Text(text), _) if text.ignored => {
                self.note(message, &part.id, self.span(text.time).0, &text.text);
            }
            (PartKind::Tool(call), _) if call.round().is_some() => self.round(message, &part.id, call),
            (PartKind::Tool(call), _) if stands_alone(part) => self.consult_alone(message, call),
            (PartKind::Text(text), Some(step)) => self.prose(step, part, text, Meaning::Text),
            (PartKind::Reasoning(text), Some(step)) => self.prose(step, part, text, Meaning::Reasoning),
            (PartKind::Tool(call), Some(step)) => self.call(message, step, &part.id, call),
            (PartKind::StepStart | PartKind::StepFinish { .. }, _) => {}
            _ => self.left_out.add("files and requests in responses"),
        }
    }

    fn prose(&mut self, step: Pos, part: &Part, text: &TextPart, meaning: fn(String) -> Meaning) {
        self.block(step, &part.id, self.span(text.time), meaning(text.text.clone()));
    }
}

/// A response whose calls ran counts as whole even if it failed later, since the model must learn of them.
fn ending(message: &AssistantMessage, parts: &[Part]) -> Ending {
    let has_run = |part: &Part| match &part.kind {
        PartKind::Tool(call) => {
            call.consultation().is_none()
                && call.round().is_none()
                && calls::status(call) != ToolStatus::NotRun
        }
        _ => false,
    };
    let broke_off = || failure(message.error.as_ref().unwrap_or(&MessageError::interrupted()));
    let is_cut = message.error.is_some() || message.time.completed.is_none();
    match message.finish.as_deref() {
        Some(AssistantMessage::DISCARDED) => Ending::Discarded(broke_off()),
        Some("tool-calls") => Ending::Finished(Stop::ToolCalls),
        Some("length") => Ending::Finished(Stop::Length),
        Some("error") | None if parts.iter().any(has_run) => Ending::Finished(Stop::ToolCalls),
        Some("error") | None if is_cut => Ending::Interrupted(broke_off()),
        _ => Ending::Finished(Stop::Done),
    }
}

fn failure(error: &MessageError) -> Failure {
    let kind = match error.name {
        ErrorName::Api => FailureKind::Api,
        ErrorName::Auth => FailureKind::Auth,
        ErrorName::Aborted => FailureKind::Aborted,
        ErrorName::OutputLength => FailureKind::OutputLength,
        ErrorName::ContextOverflow => FailureKind::ContextOverflow,
        ErrorName::ContentFilter => FailureKind::ContentFilter,
        ErrorName::Unknown => FailureKind::Other,
    };
    Failure { status: error.data.status_code, ..Failure::new(kind, &error.data.message) }
}
