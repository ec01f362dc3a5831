//! The open session, as far as its events have told.

use counsel_api::format::{between, counted, duration};
use counsel_api::{
    Error, Event, Message, MessageWithParts, Millis, Notice, Outcome, Result, Session, SessionStatus, Todo,
    Workspace, ids, pasted,
};

use crate::cells::{View, checklist};
use crate::layout::{Row, hang, span, truncate};
use crate::theme::{ACCENT, BOLD, MUTED, WARNING};
use crate::transcript::Transcript;

const TODOS_SHOWN: usize = 5;

pub struct Conversation {
    /// None until the first prompt, so that opening and closing counsel leaves nothing behind.
    pub session: Option<Session>,
    pub transcript: Transcript,
    /// The tokens in the executor's context.
    pub context: u64,
    todos: Vec<Todo>,
    status: SessionStatus,
    /// The turns that were started from here and have not ended.
    turns: usize,
    busy_since: Option<Millis>,
    /// The user has rejected a call with no reason, and knows why the turn stops.
    pub rejected: bool,
}

impl Conversation {
    pub fn new(title: Option<String>) -> Self {
        Self {
            session: None,
            transcript: Transcript::new(title),
            context: 0,
            todos: Vec::new(),
            status: SessionStatus::Idle,
            turns: 0,
            busy_since: None,
            rejected: false,
        }
    }

    pub fn open(workspace: &dyn Workspace, id: &str) -> Result<Self> {
        let session = workspace.session(id)?;
        let messages = visible_messages(workspace, &session)?;
        let waiting: Vec<_> =
            workspace.questions().into_iter().filter(|asked| asked.session_id == id).collect();
        let mut conversation = Self { todos: workspace.todos(id)?, ..Self::new(Some(session.title.clone())) };
        conversation.begin(session);
        for message in &messages {
            conversation.measure(&message.info);
        }
        if conversation.transcript.load(&messages, &waiting) > 0 {
            let note =
                format!("This is the end of {}; ctrl+o shows them all.", counted(messages.len(), "message"));
            conversation.transcript.notify(Notice::info(note));
        }
        Ok(conversation)
    }

    pub fn begin(&mut self, session: Session) {
        self.transcript.follow(&session.id);
        self.session = Some(session);
    }

    pub fn id(&self) -> Option<&str> {
        self.session.as_ref().map(|session| session.id.as_str())
    }

    pub fn started(&self) -> Result<&Session> {
        self.session.as_ref().ok_or_else(|| Error::invalid("There is no session yet. Send a prompt first."))
    }

    pub fn require_idle(&self) -> Result<()> {
        if self.is_busy() {
            return Err(Error::busy("The agent is working. Wait for it, or press esc to interrupt."));
        }
        Ok(())
    }

    pub fn idle_session(&self) -> Result<&Session> {
        self.require_idle()?;
        self.started()
    }

    pub fn apply(&mut self, event: &Event) {
        self.transcript.apply(event);
        match event {
            _ if event.session_id() != self.id() => {}
            Event::SessionUpdated { info, .. } => self.session = Some(info.clone()),
            Event::SessionStatus { status, .. } => self.status = status.clone(),
            Event::SessionIdle { .. } => self.status = SessionStatus::Idle,
            Event::TodoUpdated { todos, .. } => self.todos.clone_from(todos),
            Event::MessageUpdated { info, .. } => self.measure(info),
            _ => {}
        }
    }

    fn measure(&mut self, message: &Message) {
        let Some(response) = message.assistant() else { return };
        // After a compaction the context is little more than the summary.
        let size = if response.summary { Some(response.tokens.output) } else { response.tokens.total };
        if let Some(size @ 1..) = size {
            self.context = size;
        }
    }

    /// Returns the id for the message that starts the turn.
    pub fn turn_started(&mut self, typed: &str) -> String {
        self.turns += 1;
        let message = ids::message();
        self.transcript.sent.push((message.clone(), typed.to_owned()));
        message
    }

    /// `outcome` is absent if the turn never began, or left no result.
    pub fn turn_ended(&mut self, outcome: Option<Outcome>) {
        self.turns = self.turns.saturating_sub(1);
        // Queued prompts share their turn's outcome, which is told once.
        if self.is_busy() {
            return;
        }
        self.transcript.end_turn();
        let held = std::mem::take(&mut self.transcript.sent);
        let rejected = std::mem::take(&mut self.rejected);
        match &outcome {
            Some(Outcome::Finished) => return,
            Some(Outcome::Stopped(_)) if rejected => {
                self.transcript.notify(Notice::info("Stopped. Say what to do instead."));
            }
            Some(Outcome::Stopped(why)) => self.transcript.notify(Notice::info(why)),
            _ => {}
        }
        for (_, typed) in held {
            self.transcript.notify(Notice::warning(format!("Not run: {}", pasted::unmarked(&typed))));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.turns > 0 || self.status != SessionStatus::Idle
    }

    /// Keeps the time of the work in hand, and says whether that has just ended.
    pub fn clock(&mut self, now: Millis) -> bool {
        if self.is_busy() {
            self.busy_since.get_or_insert(now);
            return false;
        }
        self.busy_since.take().is_some()
    }

    /// What stands between the conversation and the composer: the work in hand, to-dos and queued prompts.
    pub fn progress(&self, view: View) -> Vec<Row> {
        let mut rows = Vec::new();
        if let SessionStatus::Retry { attempt, message, next } = &self.status {
            let wait = between(view.now, *next).as_millis().div_ceil(1000);
            let text = format!("{message} (retry {attempt} in {wait}s)");
            rows.extend(hang(span("! ", WARNING), &[span(text, WARNING)], view.width));
        }
        if let Some(since) = self.busy_since {
            let elapsed = between(since, view.now);
            let time =
                if elapsed.as_secs() < 10 { format!("{}s", elapsed.as_secs()) } else { duration(elapsed) };
            let background =
                if self.transcript.is_running_a_command() { " · ctrl+b to background" } else { "" };
            let about = span(format!(" · {time} · esc to interrupt{background}"), MUTED);
            let activity = span(self.transcript.activity(), BOLD);
            rows.push(truncate(vec![span(view.spinner(), ACCENT), activity, about], view.width));
        }
        if self.is_busy() && self.todos.iter().any(|todo| matches!(&*todo.status, "pending" | "in_progress"))
        {
            rows.extend(checklist(&self.todos, TODOS_SHOWN, view.width));
        }
        for (label, texts) in
            [("  queued › ", self.transcript.queued()), ("  after this turn › ", self.transcript.held())]
        {
            for text in texts {
                rows.push(truncate(
                    vec![span(label, ACCENT), span(pasted::unmarked(text), MUTED)],
                    view.width,
                ));
            }
        }
        rows
    }
}

/// The messages that no undo hides.
pub fn visible_messages(workspace: &dyn Workspace, session: &Session) -> Result<Vec<MessageWithParts>> {
    let mut messages = workspace.messages(&session.id)?;
    messages.truncate(session.standing(&messages).len());
    Ok(messages)
}
