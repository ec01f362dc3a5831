//! A session that the editor has open, and its turns.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use agent_client_protocol::v1::schema as acp;
use agent_client_protocol::{Error, ErrorCode, Result};
use counsel_api::{ErrorName, Event, Events, Notice, Outcome, Selection, SessionStatus, Turn, Workspace};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::editor::Editor;
use super::feed::Feed;
use super::refusal;
use crate::lock;

pub struct Chat {
    pub workspace: Arc<dyn Workspace>,
    pub editor: Editor,
    /// What the user chose in the editor.
    pub selection: Mutex<Selection>,
    /// Stops the prompts sent so far.
    cancel: Mutex<CancellationToken>,
    /// Held for a turn, so that a second prompt waits for the first. It holds the standing notices given so far.
    floor: tokio::sync::Mutex<HashSet<String>>,
    unused_servers: Option<Notice>,
}

impl Chat {
    pub fn new(workspace: Arc<dyn Workspace>, editor: Editor, servers: &[acp::McpServer]) -> Self {
        let config = workspace.config();
        let names = servers.iter().filter_map(|server| Some(json!(server)["name"].as_str()?.to_owned()));
        let unused: Vec<String> = names.filter(|name| config["mcp"][name].is_null()).collect();
        let unused_servers = (!unused.is_empty()).then(|| {
            let names = unused.join(", ");
            Notice::warning(format!(
                "The editor's MCP servers are not used: {names}. Add them to `mcp` in the config."
            ))
        });
        let (selection, cancel, floor) = Default::default();
        Self { workspace, editor, selection, cancel, floor, unused_servers }
    }

    pub fn id(&self) -> &str {
        &self.editor.session.0
    }

    pub fn cancel(&self) {
        std::mem::take(&mut *lock(&self.cancel)).cancel();
    }

    /// Sends the conversation so far.
    pub fn replay(&self) -> Result<()> {
        let undone =
            self.workspace.session(self.id()).map_err(refusal)?.revert.map(|revert| revert.message_id);
        let messages = self.workspace.messages(self.id()).map_err(refusal)?;
        let standing = messages.iter().take_while(|message| Some(message.info.id()) != undone.as_deref());
        Feed::new(self).replay(standing);
        let waiting =
            self.workspace.questions().into_iter().filter(|request| request.session_id == self.id());
        for question in waiting.flat_map(|request| request.questions) {
            let labels: Vec<&str> = question.options.iter().map(|option| option.label.as_str()).collect();
            let text =
                format!("{}\n\nYour next message answers this: {}.", question.question, labels.join(", "));
            self.editor.notify(&Notice::info(text));
        }
        Ok(())
    }

    /// A cancel counts from this call on, and not only once the future runs.
    pub fn prompt(
        self: Arc<Self>,
        blocks: Vec<acp::ContentBlock>,
    ) -> impl Future<Output = Result<acp::PromptResponse>> {
        let cancel = lock(&self.cancel).clone();
        async move {
            let mut given = self.floor.lock().await;
            if cancel.is_cancelled() {
                return Ok(acp::PromptResponse::new(acp::StopReason::Cancelled));
            }
            let standing = self.workspace.notices().into_iter().chain(self.unused_servers.clone());
            standing
                .filter(|notice| given.insert(notice.message.clone()))
                .for_each(|notice| self.editor.notify(&notice));
            let events = self.workspace.subscribe();
            let turn = self.submit(blocks).await?;
            let outcome = self.follow(turn, events, &cancel).await;
            let reason =
                if cancel.is_cancelled() { acp::StopReason::Cancelled } else { self.stop_reason(outcome)? };
            Ok(acp::PromptResponse::new(reason))
        }
    }

    async fn follow(&self, mut turn: Turn, mut events: Events, cancel: &CancellationToken) -> Outcome {
        let mut feed = Feed::new(self);
        // What the editor is still being asked when the turn ends is withdrawn by dropping it.
        let mut waiting: FuturesUnordered<BoxFuture<'_, ()>> = FuturesUnordered::new();
        waiting.push(Box::pin(async {
            cancel.cancelled().await;
            self.abort().await;
        }));
        loop {
            tokio::select! {
                // A turn's end comes after all of its events.
                biased;
                Some(()) = waiting.next() => {}
                Some(event) = events.recv() => match &*event {
                    event if event.session_id().is_some_and(|id| !feed.covers(id)) => {}
                    // A command that was still being expanded had no turn to stop.
                    Event::SessionStatus { status: SessionStatus::Busy, .. } if cancel.is_cancelled() => {
                        waiting.push(Box::pin(self.abort()));
                    }
                    Event::PermissionAsked(request) => {
                        let call = feed.call_id(request.tool.as_ref());
                        waiting.push(Box::pin(self.ask_permission(request.clone(), call)));
                    }
                    Event::QuestionAsked(request) => {
                        let call = feed.call_id(request.tool.as_ref());
                        waiting.push(Box::pin(self.ask_questions(request.clone(), call)));
                    }
                    event => feed.show(event),
                },
                outcome = &mut turn => {
                    while let Ok(event) = events.try_recv() {
                        feed.show(&event);
                    }
                    feed.finish();
                    return outcome.unwrap_or(Outcome::Cancelled);
                }
            }
        }
    }

    pub async fn abort(&self) {
        self.report(self.workspace.abort(self.id()).await);
    }

    /// What is not found was settled in the meantime, by a cancel or by an answer that covered it too.
    pub fn report(&self, result: counsel_api::Result<()>) {
        match result {
            Ok(()) => {}
            Err(error) if error.kind == counsel_api::ErrorKind::NotFound => {}
            Err(error) => self.editor.notify(&Notice::error(error.to_string())),
        }
    }

    fn stop_reason(&self, outcome: Outcome) -> Result<acp::StopReason> {
        match outcome {
            // To an editor, `cancelled` means that it asked for it.
            Outcome::Finished | Outcome::Cancelled => Ok(acp::StopReason::EndTurn),
            Outcome::Stopped(why) => {
                self.editor.notify(&Notice::info(why));
                Ok(acp::StopReason::EndTurn)
            }
            Outcome::Failed(error) => match error.name {
                ErrorName::OutputLength => Ok(acp::StopReason::MaxTokens),
                ErrorName::ContentFilter => Ok(acp::StopReason::Refusal),
                ErrorName::Auth => Err(Error::new(ErrorCode::AUTH_REQUIRED, error.to_string())),
                _ => Err(Error::new(ErrorCode::INTERNAL_ERROR, error.to_string())),
            },
        }
    }
}
