//! From a session's log to what clients see. Nothing here keeps state, does I/O or reads a clock.

mod consultation;
mod context;
mod outline;
mod question;
mod render;
mod round;
mod sanitize;

pub use consultation::describe as consultation;

use std::path::Path;

use counsel_session::{Body, CallView, Header, Log, Pos, Spend, Summary, ToolStatus, record};
use serde::Deserialize;
use serde_json::Value;

pub use self::context::context;
use self::outline::{Outline, origin};
pub use self::question::question;
use self::render::Renderer;
use crate::{
    Consultation, Event, Export, MessageError, MessageWithParts, Millis, PartKind, Revert, Session,
    SessionModel, SessionTime, Share, Todo, Tokens, ToolState, dollars, ids,
};

/// `family` is the spend of the session together with that of its subagents.
pub fn session(header: &Header, summary: &Summary, family: Spend) -> Session {
    let path = Path::new(&header.directory).strip_prefix(&header.project).unwrap_or(Path::new(""));
    let model = summary.model.as_ref().map(|model| SessionModel {
        id: model.id.clone(),
        provider_id: model.provider.clone(),
        variant: summary.variant.clone(),
    });
    Session {
        id: header.id.clone(),
        slug: header.id.trim_start_matches("ses_").to_lowercase(),
        project_id: ids::project(&header.project),
        directory: header.directory.clone(),
        path: path.to_string_lossy().into_owned(),
        parent_id: header.parent.clone(),
        title: title(&header.title).to_owned(),
        agent: summary.agent.clone(),
        model,
        version: env!("CARGO_PKG_VERSION").into(),
        cost: dollars(family.total),
        advisor_cost: dollars(family.advisor),
        partial: family.partial,
        tokens: Tokens { total: None, ..family.tokens.into() },
        time: SessionTime {
            created: header.created,
            updated: summary.updated.max(header.created),
            archived: header.archived,
        },
        share: header.share_url.clone().map(|url| Share { url }),
        metadata: header.metadata.as_object().cloned(),
        permission: Vec::deserialize(&header.permission).ok(),
        revert: summary.reverted.clone().map(|message_id| Revert { message_id }),
    }
}

/// The title that is shown for a stored one.
pub fn title(stored: &str) -> &str {
    if stored.is_empty() { "New session" } else { stored }
}

/// Oldest first. Those hidden by an undo that can still be redone are included.
pub fn messages(header: &Header, log: &Log) -> Vec<MessageWithParts> {
    Renderer::new(header, log, 0).messages(&Outline::of(log, 0..log.len()))
}

/// As [`messages`], but a decision also holds an answer that came after its turn, when clients had already
/// been told that its part is final.
pub fn exported_messages(header: &Header, log: &Log) -> Vec<MessageWithParts> {
    let mut outline = Outline::of(log, 0..log.len());
    for draft in &mut outline.drafts {
        for slot in &mut draft.slots {
            slot.answered = true;
        }
    }
    Renderer::new(header, log, 0).messages(&outline)
}

/// What the entry at `pos`, which was just appended, changed. It reads only the messages that the entry is
/// about.
pub fn events_for(header: &Header, log: &Log, pos: Pos) -> Vec<Event> {
    let Some(entry) = log.entries().get(pos) else { return Vec::new() };
    let session_id = header.id.clone();
    let mut events = Vec::new();
    if entry.body.settles_undo() {
        for message_id in just_undone(log, pos) {
            events.push(Event::MessageRemoved { session_id: session_id.clone(), message_id });
        }
    }
    if let Some(from) = origin(log, pos) {
        let renderer = Renderer::new(header, log, from);
        for draft in &Outline::of(log, from..pos + 1).drafts {
            // A client needs a message before its parts, and a message's last parts before its completion.
            let mut info = if draft.touched == pos { renderer.info(draft) } else { None };
            if draft.opener == pos
                && let Some(info) = info.take()
            {
                events.push(Event::message_updated(info));
            }
            for part in renderer.parts(draft, |slot| slot.touched == pos) {
                events.push(Event::part_updated(part, entry.time));
            }
            if let Some(info) = info {
                events.push(Event::message_updated(info));
            }
        }
    }
    match &entry.body {
        Body::TurnEnd(outcome) => {
            let step = outline::last_step(log, pos).and_then(|step| log.step_start(step));
            let provider = step.map(|step| step.model.provider.as_str()).unwrap_or_default();
            if let Some(error) = MessageError::of_turn(outcome, provider) {
                events.push(Event::SessionError { session_id, error });
            }
        }
        Body::Withdraw { prompt } => {
            if let Some(message_id) = outline::message_id(log, *prompt) {
                events.push(Event::MessageRemoved { session_id, message_id: message_id.to_owned() });
            }
        }
        Body::Compaction(_) => events.push(Event::SessionCompacted { session_id }),
        _ => {}
    }
    events
}

/// The running part of the call at `call`, with `metadata` added for now: live output, or a child session.
pub fn progress(header: &Header, log: &Log, call: Pos, metadata: Value, time: Millis) -> Option<Event> {
    let step = log.block(call)?.step;
    let outline = Outline::of(log, step..log.len());
    let mut part =
        Renderer::new(header, log, step).parts(outline.drafts.first()?, |slot| slot.pos == call).pop()?;
    let PartKind::Tool(tool) = &mut part.kind else { return None };
    let (ToolState::Running { metadata: shown, .. }, Value::Object(live)) = (&mut tool.state, metadata)
    else {
        return None;
    };
    shown.extend(live);
    Some(Event::part_updated(part, time))
}

/// The list that the latest `todowrite` call left.
pub fn todos(log: &Log) -> Vec<Todo> {
    for (_, body) in log.visible().rev() {
        if let Body::ToolEnd(end) = body
            && end.status == ToolStatus::Completed
            && let Some(call) = log.call(end.call)
            && call.name == "todowrite"
            && let Some(todos) = CallView::of(&call.name, &end.output, &end.metadata).todos()
            && let Ok(todos) = Vec::deserialize(todos)
        {
            return todos;
        }
    }
    Vec::new()
}

/// The session's own consultations, oldest first, with any that still runs.
pub fn consultations(header: &Header, log: &Log) -> Vec<Consultation> {
    record::record(log).iter().map(|recorded| consultation::describe(&header.id, recorded)).collect()
}

/// `sanitize` keeps the shape, the models and the costs, and removes all that anyone wrote.
pub fn export(
    info: Session,
    messages: Vec<MessageWithParts>,
    children: Vec<Export>,
    sanitize: bool,
) -> Export {
    let mut export = Export { info, messages, children };
    if sanitize {
        sanitize::export(&mut export);
    }
    export
}

/// Where the latest undo since the prompt before `pos` went back to, unless all was redone.
fn undone_from(log: &Log, pos: Pos) -> Option<Pos> {
    for earlier in (0..pos).rev() {
        match log.body(earlier)? {
            body if body.settles_undo() => return None,
            Body::Revert { to } => return *to,
            _ => {}
        }
    }
    None
}

/// The ids of the messages that the prompt at `pos` put beyond redoing.
fn just_undone(log: &Log, pos: Pos) -> Vec<String> {
    let Some(from) = undone_from(log, pos) else { return Vec::new() };
    let mut ids = indexmap::IndexSet::new();
    for undone in (from..pos).filter(|&earlier| log.is_undone(earlier)) {
        let named = match log.body(undone) {
            Some(Body::Deliver { prompt }) => *prompt,
            _ => undone,
        };
        if let Some(id) = outline::message_id(log, named) {
            ids.insert(id);
        }
    }
    ids.into_iter().map(str::to_owned).collect()
}
