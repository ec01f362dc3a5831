//! The clients of one directory: the events that they get, and the answers that a turn waits for.

mod waiting;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use counsel_api::{Event, Events, Notice, PermissionReply, PermissionRequest, QuestionRequest};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::waiting::Waiting;
use crate::error::Abort;
use crate::runtime::lock;

/// Whether anyone can answer a question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Attendance {
    #[default]
    Attended,
    /// A person sees the turn, and can interrupt a long wait.
    Watched,
    /// A turn that needs the user stops.
    Headless,
}

/// One list of labels or typed words for each question; `None` if the user dismissed them.
pub type Answers = Option<Vec<Vec<String>>>;

/// The reply, and the reason that the user gave for a rejection.
pub type PermissionAnswer = (PermissionReply, Option<String>);

#[derive(Default)]
pub struct Clients {
    attendance: Attendance,
    pub permissions: Waiting<PermissionRequest, PermissionAnswer>,
    pub questions: Waiting<QuestionRequest, Answers>,
    subscribers: Mutex<Vec<mpsc::UnboundedSender<Arc<Event>>>>,
    /// The standing notices that each session has had.
    notified: Mutex<HashSet<(String, String)>>,
}

impl Clients {
    pub fn new(attendance: Attendance) -> Self {
        Self { attendance, ..Self::default() }
    }

    pub fn attend(&self) -> bool {
        self.attendance != Attendance::Headless
    }

    pub fn watch(&self) -> bool {
        self.attendance == Attendance::Watched
    }

    pub fn subscribe(&self) -> Events {
        let (sender, events) = mpsc::unbounded_channel();
        lock(&self.subscribers).push(sender);
        events
    }

    pub fn send(&self, event: Event) {
        let event = Arc::new(event);
        lock(&self.subscribers).retain(|subscriber| subscriber.send(event.clone()).is_ok());
    }

    pub fn notify(&self, session: &str, notice: Notice) {
        self.send(Event::Notice { session_id: Some(session.to_owned()), notice });
    }

    pub fn notify_all(&self, notice: Notice) {
        self.send(Event::Notice { session_id: None, notice });
    }

    /// For a standing fact, which a session hears once while this process runs.
    pub fn notify_once(&self, session: &str, notice: Notice) {
        if lock(&self.notified).insert((session.to_owned(), notice.message.clone())) {
            self.notify(session, notice);
        }
    }

    pub async fn ask_permission(
        &self,
        request: PermissionRequest,
        cancel: &CancellationToken,
    ) -> Result<PermissionAnswer, Abort> {
        let session_id = request.session_id.clone();
        let request_id = request.id.clone();
        let announce = |request| self.send(Event::PermissionAsked(request));
        let answer = self.permissions.wait(&request_id, request, announce, cancel).await;
        let reply = match &answer {
            Ok((reply, _)) => *reply,
            Err(_) => PermissionReply::Reject,
        };
        self.send(Event::PermissionReplied { session_id, request_id, reply });
        answer
    }

    /// A cancel withdraws a plain question. A decision or a review is in the log, and keeps waiting.
    pub async fn ask_question(
        &self,
        request: QuestionRequest,
        cancel: &CancellationToken,
    ) -> Result<Answers, Abort> {
        let session = request.session_id.clone();
        let id = request.id.clone();
        let outlasts_the_turn = request.dilemma.is_some();
        let announce = |request| self.send(Event::QuestionAsked(request));
        let answers = self.questions.wait(&id, request, announce, cancel).await;
        match &answers {
            Ok(answers) => self.announce_answers(&session, &id, answers.clone()),
            Err(_) if outlasts_the_turn => {}
            Err(_) => self.announce_answers(&session, &id, None),
        }
        answers
    }

    pub fn announce_answers(&self, session: &str, request: &str, answers: Answers) {
        let session_id = session.to_owned();
        let request_id = request.to_owned();
        self.send(match answers {
            Some(answers) => Event::QuestionReplied { session_id, request_id, answers },
            None => Event::QuestionRejected { session_id, request_id },
        });
    }
}

/// The answer to a request that has one question.
pub fn only_answer(answers: Answers) -> Option<String> {
    let text = answers?.concat().join(", ");
    if text.trim().is_empty() { None } else { Some(text) }
}
