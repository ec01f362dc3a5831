//! Makes messages and parts from an outline.

use std::cell::OnceCell;

use counsel_session::{
    Attachment, Body, Delivery, Ending, Header, Log, LoggedBlock, Meaning, Pos, Prompt, PromptContent,
    Purpose, StepEnd, Stop, ToolCall, ToolEnd, ToolStatus, record,
};
use serde_json::{Value, json};

use super::outline::{Draft, Outline, Slot, message_id};
use super::{consultation, turn_error};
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
        let whole =
            |draft| Some(MessageWithParts { info: self.info(draft)?, parts: self.parts(draft, |_| true) });
        outline.drafts.iter().filter_map(whole).collect()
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
            Body::Note(note) => log.prompt(note.prompt).map(|p| (Some(p), p.agent.as_str(), &p.model))?,
            _ => return None,
        };
        let end = draft.end.and_then(|pos| self.step_end(pos));
        let error = match (draft.failed.and_then(|pos| log.body(pos)), end.map(|end| &end.ending)) {
            (Some(Body::TurnEnd(outcome)), _) => turn_error(outcome, &model.provider),
            (_, Some(Ending::Interrupted(failure))) => Some(MessageError::of(failure, &model.provider)),
            _ => None,
        };
        let purpose = step.map(|step| step.purpose);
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
            finish: draft.completed.map(|_| end.map_or("stop", |end| finish(&end.ending)).to_owned()),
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
            match self.log.prompt(slot.pos) {
                Some(prompt) => {
                    parts
                        .extend(prompt.parts.iter().map(|part| address(&part.id).part(asked(&part.content))));
                }
                None => parts.extend(self.part(draft, slot, address)),
            }
        }
        parts
    }

    fn part(&self, draft: &Draft, slot: &Slot, address: impl Fn(&str) -> PartAddress) -> Option<Part> {
        let (id, kind) = match self.log.body(slot.pos)? {
            Body::StepStart(start) => (&start.id, PartKind::StepStart),
            Body::StepEnd(end) => {
                let (reason, cost) = (finish(&end.ending).to_owned(), dollars(draft.completed?.1.total));
                (&end.id, PartKind::StepFinish { reason, cost, tokens: end.tokens.into() })
            }
            Body::Note(note) => {
                let text = self.text(&note.text, self.time(slot.pos), slot.pos);
                (&note.id, PartKind::Text(TextPart { ignored: true, ..text }))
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
        let title = (start.map(|start| start.title.clone()))
            .or_else(|| consultation.as_ref().map(|consultation| consultation.model.clone()));
        let mut metadata = start.map(|start| object(&start.metadata)).unwrap_or_default();
        metadata.extend(consultation.as_ref().map(shown));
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
        let metadata = Object::from_iter([shown(&consultation)]);
        let (title, output) = (consultation.model.clone(), consultation.text());
        let end = slot.closed.and(consultation.duration).map(|duration| consultation.time + duration);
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
        let recorded = record.get(record.binary_search_by_key(&pos, |recorded| recorded.pos).ok()?)?;
        let mut consultation = consultation::describe(self.header, recorded);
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
        self.log.entries().get(pos).map_or(0, |entry| entry.time)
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

fn asked(content: &PromptContent) -> PartKind {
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
    let part =
        |(index, attachment)| Part { id: format!("{}{index}", call.part_id), ..call.part(media(attachment)) };
    end.attachments.iter().enumerate().map(part).collect()
}

/// What the executor was told, after the advice unless it holds it.
fn with_advice(told: &str, consultation: Option<&Consultation>) -> String {
    match consultation.and_then(|consultation| consultation.advice.as_ref()) {
        Some(advice) if !told.contains(advice) => format!("{advice}\n\n{told}"),
        _ => told.to_owned(),
    }
}

fn shown(consultation: &Consultation) -> (String, Value) {
    (ToolPart::CONSULTATION.to_owned(), json!(consultation))
}

fn failed(input: Object, error: String, status: ToolStatus, mut metadata: Object, time: Span) -> ToolState {
    match status {
        ToolStatus::NotRun => _ = metadata.insert("notRun".into(), true.into()),
        ToolStatus::Interrupted => _ = metadata.insert("interrupted".into(), true.into()),
        ToolStatus::Completed | ToolStatus::Failed => {}
    }
    ToolState::Error { input, error, metadata, time }
}

fn object(value: &Value) -> Object {
    value.as_object().cloned().unwrap_or_default()
}
