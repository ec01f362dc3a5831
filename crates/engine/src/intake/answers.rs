//! Answers to decisions and reviews that outlived the turn that asked.

use std::sync::Arc;

use counsel_api::QuestionRequest;
use counsel_session::PromptContent;

use super::submit::submit;
use crate::clients::{Answers, only_answer};
use crate::error::Result;
use crate::sessions::{Submission, TurnKind, answers};
use crate::turn::Services;

/// The answer is the session's next prompt. A dismissal starts no turn.
pub async fn answer(services: &Arc<Services>, question: QuestionRequest, answers: Answers) -> Result<()> {
    if let Some(text) = only_answer(answers) {
        let submission =
            Submission::new(&question.session_id, TurnKind::Work, vec![PromptContent::Text(text)]);
        submit(services, Submission { answers: Some(question.id), ..submission }).await?;
        return Ok(());
    }
    let handle = services.sessions.handle(&question.session_id);
    let _door = handle.hold().await;
    let journal = services.sessions.take_idle(&handle)?;
    journal.append_all(answers::close_questions(&journal, None, None))?;
    Ok(())
}
