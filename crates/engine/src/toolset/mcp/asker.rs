//! Puts a server's questions to the user.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::{Question, QuestionOption, QuestionRequest, ToolRef, ids};
use counsel_tools::mcp::{self, Caller, User};
use tokio_util::sync::CancellationToken;

use crate::clients::{Answers, Clients};

pub struct Asker {
    pub clients: Arc<Clients>,
    pub session: String,
    /// The call during which the server asks, if there is one.
    pub tool: Option<ToolRef>,
    pub cancel: CancellationToken,
}

impl Asker {
    pub fn caller(&self) -> Caller<'_> {
        Caller { cancel: &self.cancel, user: if self.clients.attend() { Some(self) } else { None } }
    }
}

#[async_trait]
impl User for Asker {
    async fn ask(&self, questions: Vec<mcp::Question>) -> Answers {
        let request = QuestionRequest {
            id: ids::question(),
            session_id: self.session.clone(),
            questions: questions.into_iter().map(for_clients).collect(),
            tool: self.tool.clone(),
            dilemma: None,
        };
        // This future is dropped if the server dies or stops waiting. The task then withdraws the question.
        let (clients, withdrawn) = (self.clients.clone(), self.cancel.child_token());
        let _withdraw = withdrawn.clone().drop_guard();
        tokio::spawn(async move { clients.ask_question(request, &withdrawn).await }).await.ok()?.ok()?
    }
}

fn for_clients(mcp::Question { header, text, options, multiple }: mcp::Question) -> Question {
    let options = options.into_iter().map(|label| QuestionOption { label, description: String::new() });
    Question { question: text, header, options: options.collect(), multiple, custom: None }
}
