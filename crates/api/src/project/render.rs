//! Makes messages and parts from an outline.

use std::cell::OnceCell;

use counsel_session::{
    Attachment, Body, Delivery, Ending, Header, Log, LoggedBlock, Meaning, Pos, Prompt, PromptContent,
    Purpose, StepEnd, Stop, Subject, ToolCall, ToolEnd, ToolStatus, record,
};
use serde_json::{Value, json};

use super::outline::{Draft, Outline, Slot, message_id};
use super::{consultation, round};
use crate::{
    AssistantMessage, Consultation, ConsultationStatus, FilePart, Message, MessageError, MessagePath,
    MessageTime, MessageWithParts, Millis, ModelChoice, Object, Part, PartAddress, PartKind, Span, TextPart,
    ToolPart, ToolState, UserMessage, dollars,
};

pub struct Renderer<'a> {
    header: &'a Header,
    log: &'a Log,
    /// Where the outline begins.
    from: Pos,
    record: OnceCell<Vec<record::Consultation<'a>>>,
}

impl<'a> Renderer<'a> {
    pub fn new(header: &'a Header, log: &'a Log, from: Pos) -> Self {
        Self { header, log, from, record: OnceCell::new() }
    }

    pub fn messages(&self, outline: &Outline<'_>) -> Vec<MessageWithParts> {
        let mut messages = Vec::new();
        for draft in &outline.drafts {
            if let Some(info) = self.info(draft) {
                messages.push(MessageWithParts { info, parts: self.parts(draft, |_| true) });
            }
        }
        messages
    }

    pub fn info(&self, draft: &Draft) -> Option<Message> {
        let time = MessageTime {
            created: self.time(draft.opener),
            completed: draft.completed.map(|(pos, _)| self.time(pos)),
        };
        let Some(prompt) = self.log.prompt(draft.opener) else {
            return self.assistant(draft, time).map(Message::Assistant);
        };
        Some(Message::User(UserMessage {
            id: prompt.message_id.clone(),
            session_id: self.header.id.clone(),
            time,
            agent: prompt.agent.clone(),
            model: ModelChoice { variant: prompt.variant.clone(), ..(&prompt.model).into() },
            system: prompt.system.clone(),
            tools: prompt.tools.iter().cloned().collect(),
        }))
    }

    fn assistant(&self, draft: &Draft, time: MessageTime) -> Option<AssistantMessage> {
        let log = self.log;
        let step = log.step_start(draft.opener);
        let (prompt, agent, model) = match log.body(draft.opener)? {
            Body::StepStart(step) => (log.prompt(step.prompt), step.agent.as_str(), &step.model),
            Body::ConsultStart(start) => (self.prompt_before(draft.opener), "advisor", &start.model),
            Body::Note(note) => {
                let prompt = log.prompt(note.prompt)?;
                (Some(prompt), prompt.agent.as_str(), &prompt.model)
            }
            Body::Round(_) => {
                let prompt = self.prompt_before(draft.opener)?;
                (Some(prompt), prompt.agent.as_str(), &prompt.model)
            }
            _ => return None,
        };
        let end = draft.end.and_then(|pos| self.step_end(pos));
        let error = match (draft.failed.and_then(|pos| log.body(pos)), end.map(|end| &end.ending)) {
            (Some(Body::TurnEnd(outcome)), _) => MessageError::of_turn(outcome, &model.provider),
            (_, Some(Ending::Interrupted(failure))) => Some(MessageError::of(failure, &model.provider)),
            _ => None,
        };
        let purpose = step.map(|step| step.purpose);
        let finish = match end {
            _ if draft.completed.is_none() => None,
            Some(end) => Some(finish(&end.ending).to_owned()),
            None => Some("stop".to_owned()),
        };
        Some(AssistantMessage {
            id: message_id(log, draft.opener)?.to_owned(),
            session_id: self.header.id.clone(),
            parent_id: prompt.map(|prompt| prompt.message_id.clone()).unwrap_or_default(),
            time,
            provider_id: model.provider.clone(),
            model_id: model.id.clone(),
            variant: step.and_then(|step| step.variant.clone()),
            agent: agent.to_owned(),
            mode: agent.to_owned(),
            path: MessagePath { cwd: self.header.directory.clone(), root: self.header.project.clone() },
            cost: dollars(draft.spend.total),
            advisor_cost: dollars(draft.spend.advisor),
            partial: draft.spend.partial,
            tokens: end.map(|end| end.tokens.into()).unwrap_or_default(),
            finish,
            error,
            summary: purpose == Some(Purpose::Compaction),
            rebuttal: purpose == Some(Purpose::Rebuttal),
        })
    }

    /// The prompt that was being answered at `pos`.
    fn prompt_before(&self, pos: Pos) -> Option<&'a Prompt> {
        (0..pos).rev().find_map(|earlier| match self.log.body(earlier)? {
            Body::Prompt(prompt) if prompt.delivery != Delivery::Queued => Some(prompt),
            Body::Deliver { prompt } => self.log.prompt(*prompt),
            _ => None,
        })
    }

    pub fn parts(&self, draft: &Draft, wanted: impl Fn(&Slot) -> bool) -> Vec<Part> {
        let message = message_id(self.log, draft.opener).unwrap_or_default();
        let address = |id: &str| PartAddress::new(&self.header.id, message, id);
        let mut parts = Vec::new();
        for slot in draft.slots.iter().filter(|slot| wanted(slot)) {
            if let Some(prompt) = self.log.prompt(slot.pos) {
                for part in &prompt.parts {
                    parts.push(address(&part.id).part(prompt_part(&part.content)));
                }
            } else if let Some(part) = self.part(draft, slot, address) {
                parts.push(part);
            }
        }
        parts
    }

    fn part(&self, draft: &Draft, slot: &Slot, address: impl Fn(&str) -> PartAddress) -> Option<Part> {
        let (id, kind) = match self.log.body(slot.pos)? {
            Body::StepStart(start) => (&start.id, PartKind::StepStart),
            Body::StepEnd(end) => {
                let (_, spend) = draft.completed?;
                let reason = finish(&end.ending).to_owned();
                let cost = dollars(spend.total);
                (&end.id, PartKind::StepFinish { reason, cost, tokens: end.tokens.into() })
            }
            Body::Note(note) => {
                let text = self.text(&note.text, self.time(slot.pos), slot.pos);
                (&note.id, PartKind::Text(TextPart { ignored: true, ..text }))
            }
            Body::Round(logged) => {
                let end = match slot.closed.and_then(|pos| self.log.body(pos)) {
                    Some(Body::CheckEnd(end)) => Some(end),
                    _ => None,
                };
                let time = self.span(slot.pos, slot.closed);
                (&logged.id, PartKind::Tool(round::part(&logged.id, &logged.event, end, time)))
            }
            Body::ConsultStart(start) => (&start.id, self.consulted(&start.id, slot)?),
            Body::Block(LoggedBlock { id, started, block, .. }) => match &block.meaning {
                Meaning::Text(text) => (id, PartKind::Text(self.text(text, *started, slot.pos))),
                Meaning::Reasoning(text) => (id, PartKind::Reasoning(self.text(text, *started, slot.pos))),
                Meaning::ToolCall(call) => (id, self.called(call, slot, &address(id))),
                Meaning::AdvisorCall { id: call_id } => (id, self.consulted(call_id, slot)?),
                _ => return None,
            },
            _ => return None,
        };
        Some(address(id).part(kind))
    }

    fn text(&self, text: &str, start: Millis, pos: Pos) -> TextPart {
        let time = Some(Span { start, end: Some(self.time(pos)) });
        TextPart { text: text.to_owned(), time, ..TextPart::default() }
    }

    /// The part of a call that the executor made.
    fn called(&self, call: &ToolCall, slot: &Slot, address: &PartAddress) -> PartKind {
        let input = object(&call.input);
        let consultation = self.consultation(slot);
        let start = match slot.started.and_then(|pos| self.log.body(pos)) {
            Some(Body::ToolStart(start)) => Some(start),
            _ => None,
        };
        let time = self.span(slot.started.or(slot.consultation).unwrap_or(slot.pos), slot.closed);
        let mut title = None;
        let mut metadata = Object::new();
        if let Some(start) = start {
            title = Some(start.title.clone());
            metadata = object(&start.metadata);
        }
        if let Some(consultation) = &consultation {
            title.get_or_insert_with(|| consultation.model.clone());
            metadata.insert(ToolPart::CONSULTATION.into(), json!(consultation));
        }
        let state = match slot.closed.and_then(|pos| self.log.body(pos)) {
            None => ToolState::Running { input, title, metadata, time },
            Some(Body::ToolEnd(end)) => {
                metadata.extend(object(&end.metadata));
                let title = if end.title.is_empty() { title.unwrap_or_default() } else { end.title.clone() };
                let output = with_advice(&end.output, consultation.as_ref());
                match end.status {
                    ToolStatus::Completed => {
                        let attachments = attachments(end, address);
                        ToolState::Completed { input, output, title, metadata, time, attachments }
                    }
                    status => failed(input, output, status, metadata, time),
                }
            }
            Some(_) => {
                let error = "Not run: the response broke off.".to_owned();
                failed(input, error, ToolStatus::NotRun, metadata, time)
            }
        };
        PartKind::Tool(ToolPart { tool: call.name.clone(), call_id: call.id.clone(), state })
    }

    /// The part of a consultation that has no result of ours: a native one, or one that counsel began.
    fn consulted(&self, call_id: &str, slot: &Slot) -> Option<PartKind> {
        let consultation = self.consultation(slot)?;
        let input = object(&consultation::input(&consultation));
        let mut metadata = Object::new();
        metadata.insert(ToolPart::CONSULTATION.into(), json!(consultation));
        if let Subject::Takeover { session } = &consultation.subject {
            metadata.insert("sessionId".into(), json!(session));
        }
        let title = consultation.model.clone();
        let output = consultation.text();
        let end = match consultation.duration {
            Some(duration) if slot.closed.is_some() => Some(consultation.time + duration),
            _ => None,
        };
        let time = Span { start: consultation.time, end };
        let state = match consultation.status {
            _ if end.is_none() => ToolState::Running { input, title: Some(title), metadata, time },
            ConsultationStatus::Failed => failed(input, output, ToolStatus::Failed, metadata, time),
            ConsultationStatus::Abandoned => failed(input, output, ToolStatus::Interrupted, metadata, time),
            _ => ToolState::Completed { input, output, title, metadata, time, attachments: Vec::new() },
        };
        let tool = consultation.kind.tool().to_owned();
        Some(PartKind::Tool(ToolPart { tool, call_id: call_id.to_owned(), state }))
    }

    fn consultation(&self, slot: &Slot) -> Option<Consultation> {
        let pos = slot.consultation?;
        let record = self.record.get_or_init(|| record::consultations_from(self.log, self.from));
        let index = record.binary_search_by_key(&pos, |recorded| recorded.pos).ok()?;
        let recorded = &record[index];
        let mut consultation = consultation::describe(&self.header.id, recorded);
        if !slot.answered {
            consultation.answer = None;
        }
        if recorded.native && slot.closed.is_none() {
            consultation.cost = None;
        }
        Some(consultation)
    }

    fn step_end(&self, pos: Pos) -> Option<&'a StepEnd> {
        match self.log.body(pos)? {
            Body::StepEnd(end) => Some(end),
            _ => None,
        }
    }

    fn span(&self, start: Pos, end: Option<Pos>) -> Span {
        Span { start: self.time(start), end: end.map(|end| self.time(end)) }
    }

    fn time(&self, pos: Pos) -> Millis {
        self.log.entries().get(pos).map(|entry| entry.time).unwrap_or_default()
    }
}

fn finish(ending: &Ending) -> &'static str {
    match ending {
        Ending::Finished(Stop::Done | Stop::Other(_)) => "stop",
        // After a pause, too, the turn goes on, which clients read from this word.
        Ending::Finished(Stop::ToolCalls | Stop::Pause) => "tool-calls",
        Ending::Finished(Stop::Length | Stop::ContextFull) => "length",
        Ending::Interrupted(_) => "error",
        Ending::Discarded(_) => AssistantMessage::DISCARDED,
    }
}

fn prompt_part(content: &PromptContent) -> PartKind {
    let text = |text: &str, synthetic| {
        PartKind::Text(TextPart { text: text.into(), synthetic, ..TextPart::default() })
    };
    match content {
        PromptContent::Text(typed) => text(typed, false),
        PromptContent::Synthetic(added) => text(added, true),
        PromptContent::Ignored(kept) => {
            PartKind::Text(TextPart { text: kept.clone(), ignored: true, ..TextPart::default() })
        }
        PromptContent::Media(attachment) => media(attachment),
        PromptContent::File { mime, url, filename } => {
            PartKind::File(FilePart { mime: mime.clone(), url: url.clone(), filename: filename.clone() })
        }
        PromptContent::Subtask { agent, description, prompt } => PartKind::Subtask {
            agent: agent.clone(),
            description: description.clone(),
            prompt: prompt.clone(),
        },
        PromptContent::Compaction { auto } => PartKind::Compaction { auto: *auto },
    }
}

fn media(Attachment { mime, filename, data }: &Attachment) -> PartKind {
    let url = format!("data:{mime};base64,{data}");
    PartKind::File(FilePart { mime: mime.clone(), url, filename: filename.clone() })
}

fn attachments(end: &ToolEnd, call: &PartAddress) -> Vec<Part> {
    let mut parts = Vec::new();
    for (index, attachment) in end.attachments.iter().enumerate() {
        parts.push(Part { id: format!("{}{index}", call.part_id), ..call.part(media(attachment)) });
    }
    parts
}

/// What the executor was told, after the advice unless it holds it.
fn with_advice(output: &str, consultation: Option<&Consultation>) -> String {
    match consultation.and_then(|consultation| consultation.advice.as_ref()) {
        Some(advice) if !output.contains(advice) => format!("{advice}\n\n{output}"),
        _ => output.to_owned(),
    }
}

fn failed(input: Object, error: String, status: ToolStatus, mut metadata: Object, time: Span) -> ToolState {
    if status == ToolStatus::NotRun {
        metadata.insert(ToolPart::NOT_RUN.into(), true.into());
    }
    if status == ToolStatus::Interrupted {
        metadata.insert(ToolPart::INTERRUPTED.into(), true.into());
    }
    ToolState::Error { input, error, metadata, time }
}

fn object(value: &Value) -> Object {
    value.as_object().cloned().unwrap_or_default()
}
