//! Takes what the user sends, and makes a logged request of it.

pub mod answers;
pub mod command;
pub mod local;
mod parts;
mod submit;
mod template;
pub mod unattended;

use std::sync::Arc;

use counsel_advisor::intent::{Intent, intent};
use counsel_api::{PartInput, PromptInput, Selection, ShellInput, Turn, ids};
use counsel_session::{PromptContent, PromptPart};

use self::submit::submit;
use crate::error::Result;
use crate::sessions::{Submission, TurnKind};
use crate::turn::Services;

pub async fn prompt(services: &Arc<Services>, session: &str, input: PromptInput) -> Result<Turn> {
    let has_subtasks = input.parts.iter().any(|part| matches!(part, PartInput::Subtask { .. }));
    let no_reply = input.no_reply;
    let mut submission = submission(services, session, input, TurnKind::Work)?;
    let typed = counsel_session::typed(&submission.parts);
    if !no_reply && let Some(command) = unattended::parse(&services.sessions.config.loaded(), &typed) {
        return unattended::run(&services.sessions, submission, command).await;
    }
    submission.kind = match intent(&typed) {
        _ if no_reply => TurnKind::NoReply,
        Some(Intent::Mode(argument)) => return local::mode(&services.sessions, submission, argument).await,
        Some(Intent::Advisor(argument)) => {
            return local::advisor(&services.sessions, submission, argument).await;
        }
        Some(Intent::Manual(question)) => TurnKind::Manual(question.to_owned()),
        Some(Intent::RedTeam(proposal)) => TurnKind::RedTeam(proposal.to_owned()),
        Some(Intent::Compact) => {
            submission.parts =
                vec![PromptPart { id: ids::part(), content: PromptContent::Compaction { auto: false } }];
            TurnKind::Compact
        }
        None if has_subtasks => TurnKind::Subtasks(None),
        None => TurnKind::Work,
    };
    submit(services, submission).await
}

pub async fn shell(services: &Arc<Services>, session: &str, input: ShellInput) -> Result<Turn> {
    let ShellInput { message_id, selection, command } = input;
    let content = PromptContent::Synthetic("The user runs a shell command themselves.".to_owned());
    let submission = Submission::new(session, TurnKind::Shell(command), vec![content]);
    submit(services, Submission { message_id, selection, ..submission }).await
}

pub async fn compact(services: &Arc<Services>, session: &str, selection: Selection) -> Result<Turn> {
    let submission =
        Submission::new(session, TurnKind::Compact, vec![PromptContent::Compaction { auto: false }]);
    submit(services, Submission { selection, ..submission }).await
}

/// Reads the files that `input` attaches.
fn submission(services: &Services, session: &str, input: PromptInput, kind: TurnKind) -> Result<Submission> {
    Ok(Submission {
        session: session.to_owned(),
        kind,
        message_id: input.message_id,
        parts: parts::resolve(&services.sessions.config.latest(), input.parts)?,
        selection: input.selection,
        system: input.system,
        tools: input.tools.into_iter().collect(),
        answers: None,
    })
}
