//! Everything that waits for the user: permissions, questions and decisions.

use std::sync::Mutex;

use counsel_api::{Error, Event, PermissionReply, PermissionRequest, QuestionRequest, Result};
use indexmap::IndexMap;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::lock;
use crate::project::Project;

/// One list of labels or typed words for each question; `None` if the user dismissed them.
pub type Answers = Option<Vec<Vec<String>>>;

#[derive(Default)]
pub struct Waiting {
    pub permissions: Queue<PermissionRequest, (PermissionReply, Option<String>)>,
    pub questions: Queue<QuestionRequest, Answers>,
}

pub struct Queue<Request, Reply>(Mutex<IndexMap<String, (Request, oneshot::Sender<Reply>)>>);

impl<Request, Reply> Default for Queue<Request, Reply> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Request: Clone, Reply> Queue<Request, Reply> {
    pub fn list(&self) -> Vec<Request> {
        lock(&self.0).values().map(|(request, _)| request.clone()).collect()
    }

    pub fn reply(&self, id: &str, reply: Reply) -> Result<()> {
        let waiter = lock(&self.0).shift_remove(id).and_then(|(_, waiter)| waiter.send(reply).ok());
        waiter.ok_or_else(|| Error::not_found(format!("Nothing with the id {id} waits for an answer.")))
    }

    /// `None` if the turn is cancelled first.
    async fn wait(
        &self,
        id: &str,
        request: Request,
        announce: impl FnOnce(Request),
        cancel: &CancellationToken,
    ) -> Option<Reply> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.0).insert(id.to_owned(), (request.clone(), sender));
        announce(request);
        let reply = cancel.run_until_cancelled(receiver).await.and_then(|reply| reply.ok());
        lock(&self.0).shift_remove(id);
        reply
    }
}

impl Project {
    pub async fn ask_permission(
        &self,
        request: PermissionRequest,
        cancel: &CancellationToken,
    ) -> Option<(PermissionReply, Option<String>)> {
        let (session_id, request_id) = (request.session_id.clone(), request.id.clone());
        let announce = |request| self.send(Event::PermissionAsked(request));
        let answer = self.waiting.permissions.wait(&request_id, request, announce, cancel).await;
        let reply = answer.as_ref().map_or(PermissionReply::Reject, |(reply, _)| *reply);
        self.send(Event::PermissionReplied { session_id, request_id, reply });
        answer
    }

    /// A cancel withdraws a plain question. A decision or a review is in the log, and keeps waiting.
    pub async fn ask_question(
        &self,
        request: QuestionRequest,
        cancel: &CancellationToken,
    ) -> Option<Answers> {
        let (session, id, lasts) =
            (request.session_id.clone(), request.id.clone(), request.dilemma.is_some());
        let announce = |request| self.send(Event::QuestionAsked(request));
        let answers = self.waiting.questions.wait(&id, request, announce, cancel).await;
        if answers.is_some() || !lasts {
            self.announce_answers(&session, &id, answers.clone().flatten());
        }
        answers
    }

    pub fn announce_answers(&self, session: &str, request: &str, answers: Answers) {
        let (session_id, request_id) = (session.to_owned(), request.to_owned());
        self.send(match answers {
            Some(answers) => Event::QuestionReplied { session_id, request_id, answers },
            None => Event::QuestionRejected { session_id, request_id },
        });
    }
}

/// The answer to a request that has one question.
pub fn only_answer(answers: Answers) -> Option<String> {
    Some(answers?.concat().join(", ")).filter(|text| !text.trim().is_empty())
}
