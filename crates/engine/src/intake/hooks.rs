//! A prompt's hooks, which can hold it back or add to it.

use counsel_api::{Turn, ids};
use counsel_session::{PromptContent, PromptPart};

use super::local::{self, LocalReply};
use crate::error::Result;
use crate::hooks::{Hooks, PromptVerdict};
use crate::sessions::Submission;
use crate::turn::Services;

pub enum Screened {
    Passed(Box<Submission>),
    /// The user has been shown why, in this turn.
    Blocked(Turn),
}

/// `start` is the source of the `SessionStart` that is due.
pub async fn screen(
    services: &Services,
    hooks: &Hooks,
    start: Option<&str>,
    mut submission: Submission,
) -> Result<Screened> {
    if let Some(source) = start {
        services.lifecycle.start(hooks, source).await;
    }
    // The prompt that is retried has passed already.
    if counsel_session::is_retry(&submission.parts) {
        return Ok(Screened::Passed(Box::new(submission)));
    }
    match services.lifecycle.judge_prompt(hooks, &counsel_session::typed(&submission.parts)).await {
        PromptVerdict::Blocked(text) => {
            let turn =
                local::reply(&services.sessions, submission, |_| Ok(LocalReply { text, setting: None }))
                    .await?;
            Ok(Screened::Blocked(turn))
        }
        PromptVerdict::Sent(context) => {
            for text in context {
                submission
                    .parts
                    .push(PromptPart { id: ids::part(), content: PromptContent::Synthetic(text) });
            }
            Ok(Screened::Passed(Box::new(submission)))
        }
    }
}
