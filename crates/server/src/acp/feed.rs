//! Turns the events of one turn, or a stored conversation, into updates for the editor.

use std::collections::{HashMap, HashSet};

use agent_client_protocol::v1::schema::{self as acp, SessionUpdate};
use counsel_api::{
    AssistantMessage, Event, FilePart, Message, MessageWithParts, Notice, Part, PartKind, SessionStatus,
    Todo, ToolPart, ToolRef, pasted,
};
use serde_json::json;

use super::call;
use super::chat::Chat;

type Chunk = fn(acp::ContentChunk) -> SessionUpdate;

pub struct Feed<'a> {
    chat: &'a Chat,
    /// Whether each session met so far is this one or a subagent's of it.
    family: HashMap<String, bool>,
    /// The messages whose text is shown.
    spoken: HashSet<String>,
    /// By part: how its text is sent, and how many bytes of it have been.
    texts: HashMap<String, (Chunk, usize)>,
    latest_text: Option<String>,
    /// The calls that the editor has been told of, by part.
    calls: HashMap<String, Call>,
    /// The size of the context at the latest response.
    used: Option<u64>,
    context_limit: Option<u64>,
}

struct Call {
    reference: ToolRef,
    advice: String,
}

impl<'a> Feed<'a> {
    pub fn new(chat: &'a Chat) -> Self {
        Self {
            chat,
            family: HashMap::from([(chat.id().to_owned(), true)]),
            spoken: HashSet::new(),
            texts: HashMap::new(),
            latest_text: None,
            calls: HashMap::new(),
            used: None,
            context_limit: None,
        }
    }

    pub fn covers(&mut self, session: &str) -> bool {
        if let Some(&known) = self.family.get(session) {
            return known;
        }
        // Set first, so that parents that go in a circle end the search.
        self.family.insert(session.to_owned(), false);
        let parent = self.chat.workspace.session(session).ok().and_then(|session| session.parent_id);
        let covered = parent.is_some_and(|parent| self.covers(&parent));
        self.family.insert(session.to_owned(), covered);
        covered
    }

    /// The editor's id for a call. It is the part's, since providers reuse theirs.
    pub fn call_id(&self, reference: Option<&ToolRef>) -> Option<String> {
        self.calls.iter().find(|(_, call)| Some(&call.reference) == reference).map(|(id, _)| id.clone())
    }

    /// Of a subagent, only the calls are shown: its report is the result of the call that started it.
    pub fn show(&mut self, event: &Event) {
        let is_own = event.session_id() == Some(self.chat.id());
        match event {
            _ if event.session_id().is_some_and(|id| !self.covers(id)) => {}
            Event::MessageUpdated { info: Message::Assistant(message), .. } if is_own => {
                // The question that follows a rebuttal shows it.
                if !message.summary && !message.rebuttal {
                    self.spoken.insert(message.id.clone());
                }
                if let Some(used) = context_size(message) {
                    self.used = Some(used);
                    self.usage();
                }
            }
            Event::PartUpdated { part, .. } => self.part(part),
            Event::PartDelta { part, delta, .. } => self.text(&part.message_id, &part.part_id, delta),
            Event::AdviceDelta { part, delta } => self.advice(&part.part_id, delta),
            Event::PartRemoved(part) if self.calls.remove(&part.part_id).is_some() => {
                self.update_call(
                    &part.part_id,
                    acp::ToolCallUpdateFields::new().status(acp::ToolCallStatus::Failed),
                );
            }
            Event::TodoUpdated { todos, .. } if is_own => self.plan(todos),
            Event::SessionCompacted { .. } if is_own => {
                self.notify(Notice::info("The conversation was compacted."))
            }
            Event::SessionStatus { status: SessionStatus::Retry { attempt, message, .. }, .. } => {
                self.notify(Notice::warning(format!("Retry {attempt}: {message}")));
            }
            Event::Notice { notice, .. } => self.notify(notice.clone()),
            _ => {}
        }
    }

    pub fn replay(&mut self, messages: &[MessageWithParts]) {
        for MessageWithParts { info, parts } in messages {
            let Message::Assistant(message) = info else {
                for part in parts {
                    self.typed(part);
                }
                continue;
            };
            if !message.summary && !message.is_discarded() {
                self.spoken.insert(message.id.clone());
            }
            self.used = context_size(message).or(self.used);
            for part in parts {
                self.part(part);
            }
        }
        let todos = self.chat.workspace.todos(self.chat.id()).unwrap_or_default();
        if !todos.is_empty() {
            self.plan(&todos);
        }
        self.finish();
    }

    /// Sends the title and the cost as they now stand.
    pub fn finish(&mut self) {
        if let Ok(session) = self.chat.workspace.session(self.chat.id()) {
            self.send(SessionUpdate::SessionInfoUpdate(acp::SessionInfoUpdate::new().title(session.title)));
        }
        // A turn that the advisor answered alone changes the cost, and does not measure the context.
        if self.used.is_none()
            && let Ok(messages) = self.chat.workspace.messages(self.chat.id())
        {
            self.used = messages.iter().rev().find_map(|message| context_size(message.info.assistant()?));
        }
        self.usage();
    }

    fn send(&self, update: SessionUpdate) {
        self.chat.editor.update(update);
    }

    fn notify(&self, notice: Notice) {
        self.chat.editor.notify(&notice);
    }

    fn typed(&mut self, part: &Part) {
        let content = match &part.kind {
            PartKind::Text(text) if !text.synthetic => pasted::unmarked(&text.text).into(),
            PartKind::Subtask { prompt, .. } => prompt.clone().into(),
            PartKind::File(file) => attached(file),
            _ => return,
        };
        self.latest_text = None;
        self.send(SessionUpdate::UserMessageChunk(chunk(&part.message_id, content)));
    }

    fn part(&mut self, part: &Part) {
        let (kind, whole): (Chunk, _) = match &part.kind {
            PartKind::Text(text) => (SessionUpdate::AgentMessageChunk, &text.text),
            PartKind::Reasoning(text) => (SessionUpdate::AgentThoughtChunk, &text.text),
            PartKind::Tool(call) => return self.call(part, call),
            _ => return,
        };
        if self.spoken.contains(&part.message_id) {
            let (_, sent) = *self.texts.entry(part.id.clone()).or_insert((kind, 0));
            self.text(&part.message_id, &part.id, whole.get(sent..).unwrap_or_default());
        }
    }

    /// An editor joins chunks that follow each other, so a new part starts a new paragraph.
    fn text(&mut self, message: &str, part: &str, more: &str) {
        if more.is_empty() {
            return;
        }
        let Some((kind, sent)) = self.texts.get_mut(part) else { return };
        let follows_another = self.latest_text.replace(part.to_owned()).is_some_and(|latest| latest != part);
        let text = if follows_another && *sent == 0 { format!("\n\n{more}") } else { more.to_owned() };
        *sent += more.len();
        self.chat.editor.update(kind(chunk(message, text.into())));
    }

    fn call(&mut self, part: &Part, call: &ToolPart) {
        let fields = call::describe(call, &self.chat.workspace.place().directory);
        let reference = ToolRef { message_id: part.message_id.clone(), call_id: call.call_id.clone() };
        if self.calls.insert(part.id.clone(), Call { reference, advice: String::new() }).is_some() {
            self.update_call(&part.id, fields);
        } else {
            let mut announced = acp::ToolCall::new(part.id.clone(), "");
            announced.update(fields);
            self.latest_text = None;
            self.send(SessionUpdate::ToolCall(announced));
        }
    }

    /// An update replaces the whole content, so advice goes out a line at a time.
    fn advice(&mut self, part: &str, more: &str) {
        let Some(call) = self.calls.get_mut(part) else { return };
        call.advice.push_str(more);
        if more.contains('\n') {
            let content = vec![call.advice.clone().into()];
            self.update_call(part, acp::ToolCallUpdateFields::new().content(content));
        }
    }

    fn update_call(&self, part: &str, fields: acp::ToolCallUpdateFields) {
        self.send(SessionUpdate::ToolCallUpdate(acp::ToolCallUpdate::new(part.to_owned(), fields)));
    }

    fn plan(&self, todos: &[Todo]) {
        let entries = todos.iter().filter(|todo| todo.status != "cancelled").map(|todo| {
            let priority =
                serde_json::from_value(json!(todo.priority)).unwrap_or(acp::PlanEntryPriority::Medium);
            let status = serde_json::from_value(json!(todo.status)).unwrap_or(acp::PlanEntryStatus::Pending);
            acp::PlanEntry::new(&todo.content, priority, status)
        });
        self.send(SessionUpdate::Plan(acp::Plan::new(entries.collect())));
    }

    /// The cost is the session's, with its subagents and advisors.
    fn usage(&mut self) {
        let Ok(session) = self.chat.workspace.session(self.chat.id()) else { return };
        let size =
            *self.context_limit.get_or_insert_with(|| self.chat.lineup().context_limit.unwrap_or_default());
        let details = json!({ "advisorCost": session.advisor_cost, "partial": session.partial });
        let usage = acp::UsageUpdate::new(self.used.unwrap_or_default(), size)
            .cost(acp::Cost::new(session.cost, "USD"));
        self.send(SessionUpdate::UsageUpdate(usage.meta(details.as_object().cloned())));
    }
}

fn context_size(message: &AssistantMessage) -> Option<u64> {
    message.tokens.total.filter(|&total| total > 0 && message.time.completed.is_some())
}

fn chunk(message: &str, content: acp::ContentBlock) -> acp::ContentChunk {
    acp::ContentChunk::new(content).message_id(acp::MessageId::new(message))
}

fn attached(file: &FilePart) -> acp::ContentBlock {
    if let Some(image) = call::image(file) {
        return image;
    }
    let name = file.filename.as_deref().unwrap_or(&file.mime);
    if file.url.starts_with("data:") {
        format!("[{name}]").into()
    } else {
        acp::ContentBlock::ResourceLink(acp::ResourceLink::new(name, &file.url))
    }
}
