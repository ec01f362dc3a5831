//! A session's turns: the one that a prompt starts, and those before.

use agent_client_protocol::v1::schema as acp;
use agent_client_protocol::{Error, ErrorCode, Result};
use counsel_api::{ErrorName, Event, Events, Notice, Outcome, SessionStatus, Turn};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;

use super::chat::Chat;
use super::error::refusal;
use super::feed::Feed;

impl Chat {
    /// Sends the conversation so far.
    pub fn replay(&self) -> Result<()> {
        let session = self.workspace.session(self.id()).map_err(refusal)?;
        let messages = self.workspace.messages(self.id()).map_err(refusal)?;
        Feed::new(self).replay(session.standing(&messages));
        for request in self.workspace.questions().iter().filter(|request| request.session_id == self.id()) {
            for question in &request.questions {
                let labels: Vec<&str> = question.options.iter().map(|option| option.label.as_str()).collect();
                let text = format!(
                    "{}\n\nYour next message answers this: {}.",
                    question.question,
                    labels.join(", ")
                );
                self.editor.notify(&Notice::info(text));
            }
        }
        Ok(())
    }

    pub async fn prompt(
        &self,
        blocks: Vec<acp::ContentBlock>,
        cancel: CancellationToken,
    ) -> Result<acp::StopReason> {
        if cancel.is_cancelled() {
            return Ok(acp::StopReason::Cancelled);
        }
        self.give_standing_notices();
        let events = self.workspace.subscribe();
        let turn = self.submit(blocks).await?;
        let outcome = self.follow(turn, events, &cancel).await;
        if cancel.is_cancelled() {
            return Ok(acp::StopReason::Cancelled);
        }
        self.stop_reason(outcome)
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

    fn stop_reason(&self, outcome: Outcome) -> Result<acp::StopReason> {
        match outcome {
            // To an editor, `cancelled` means that it asked for it.
            Outcome::Finished | Outcome::Cancelled => Ok(acp::StopReason::EndTurn),
            Outcome::Capped(cap) => {
                self.editor.notify(&Notice::warning(cap.to_string()));
                Ok(acp::StopReason::MaxTurnRequests)
            }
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
