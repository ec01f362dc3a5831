//! A prompt, a shell line or a request to compact, and what each starts.

use std::sync::Arc;

use counsel_advisor::intent::{Intent, intent};
use counsel_api::mcp::resource_of;
use counsel_api::{Notice, PartInput, PromptInput, Selection, ShellInput, Turn, ids};
use counsel_config::CommandSource;
use counsel_session::{PromptContent, PromptPart, is_retry};

use super::mcp::Fetcher;
use super::submit::submit;
use super::{local, parts, retry, unattended, verify};
use crate::error::{Abort, Error, Result};
use crate::runtime::off_runtime;
use crate::sessions::{Submission, TurnKind};
use crate::turn::Services;

pub async fn prompt(services: &Arc<Services>, session: &str, input: PromptInput) -> Result<Turn> {
    if input.parts.iter().all(|part| resource_of(part).is_none()) {
        return complete_prompt(services, session, input).await;
    }
    // A server may be slow, so the user can abort while it is asked.
    services.sessions.next_lineup(session, &input.selection)?;
    let handle = services.sessions.handle(session);
    let (services, session) = (services.clone(), session.to_owned());
    Ok(handle.defer(|cancel| async move {
        let parts = Fetcher::new(&services, &session, &cancel).with_resources(input.parts).await?;
        Ok(complete_prompt(&services, &session, PromptInput { parts, ..input }).await.map_err(Abort::from)?)
    }))
}

async fn complete_prompt(services: &Arc<Services>, session: &str, input: PromptInput) -> Result<Turn> {
    let has_subtasks = input.parts.iter().any(|part| matches!(part, PartInput::Subtask { .. }));
    let no_reply = input.no_reply;
    let mut submission = submission(services, session, input, TurnKind::Work)?;
    let typed = counsel_session::typed(&submission.parts);
    if !no_reply && let Some(command) = unattended::parse(&services.sessions.config.loaded(), &typed) {
        return unattended::run(&services.sessions, submission, command).await;
    }
    let is_defined = |command: &str| services.sessions.config.loaded().commands.contains_key(command);
    submission.kind = match intent(&typed) {
        _ if no_reply => TurnKind::NoReply,
        Some(Intent::Mode(argument)) => return local::mode(&services.sessions, submission, argument).await,
        Some(Intent::Advisor(argument)) => {
            return local::advisor(&services.sessions, submission, argument).await;
        }
        Some(Intent::Manual(question)) => TurnKind::Manual(question.to_owned()),
        Some(Intent::RedTeam(proposal)) => TurnKind::RedTeam(proposal.to_owned()),
        Some(Intent::Compact(focus)) => {
            let part = |content| PromptPart { id: ids::part(), content };
            submission.parts = request_to_compact(focus).into_iter().map(part).collect();
            TurnKind::Compact
        }
        Some(Intent::Retry) if !is_defined("retry") => retry::prepare(&services.sessions, &mut submission)?,
        // The interface asks in this way, which no command of the user's can shadow.
        None if is_retry(&submission.parts) => retry::prepare(&services.sessions, &mut submission)?,
        Some(Intent::Verify(words)) if !is_defined("verify") => {
            return verify::show_or_change(&services.sessions, submission, words).await;
        }
        Some(Intent::Goal(goal)) if !is_defined("goal") => {
            set_text(&mut submission, goal)?;
            TurnKind::Goal
        }
        Some(Intent::Review) if has_clean_review(services, session, &submission.selection) => {
            TurnKind::Review
        }
        _ if has_subtasks => TurnKind::Subtasks(None),
        _ => TurnKind::Work,
    };
    submit(services, submission).await
}

pub async fn shell(services: &Arc<Services>, session: &str, input: ShellInput) -> Result<Turn> {
    let ShellInput { message_id, selection, command } = input;
    let content = PromptContent::Synthetic("The user runs a shell command themselves.".to_owned());
    let submission = Submission::new(session, TurnKind::Shell(command), vec![content]);
    submit(services, Submission { message_id, selection, ..submission }).await
}

pub async fn compact(
    services: &Arc<Services>,
    session: &str,
    selection: Selection,
    focus: &str,
) -> Result<Turn> {
    let submission = Submission::new(session, TurnKind::Compact, request_to_compact(focus));
    submit(services, Submission { selection, ..submission }).await
}

fn request_to_compact(focus: &str) -> Vec<PromptContent> {
    let mut contents = vec![PromptContent::Compaction { auto: false }];
    if !focus.is_empty() {
        contents.push(PromptContent::Text(focus.to_owned()));
    }
    contents
}

/// Reads the files that `input` attaches.
pub(super) fn submission(
    services: &Services,
    session: &str,
    input: PromptInput,
    kind: TurnKind,
) -> Result<Submission> {
    let warn = |warning| services.sessions.clients.notify(session, Notice::warning(warning));
    let has_files = input.parts.iter().any(|part| matches!(part, PartInput::File { .. }));
    let resolve = || parts::resolve(&services.sessions.config.latest(), input.parts, &warn);
    // Scaling an image down can take a second.
    let parts = if has_files { off_runtime(resolve) } else { resolve() }?;
    Ok(Submission {
        session: session.to_owned(),
        kind,
        message_id: input.message_id,
        parts,
        selection: input.selection,
        system: input.system,
        tools: input.tools.into_iter().collect(),
        answers: None,
    })
}

/// Whether `/review` is counsel's own, and there is an advisor to do it.
pub(super) fn has_clean_review(services: &Services, session: &str, selection: &Selection) -> bool {
    let Ok(lineup) = services.sessions.next_lineup(session, selection) else { return false };
    let is_built_in =
        lineup.config.commands.get("review").is_some_and(|it| it.source == CommandSource::BuiltIn);
    is_built_in && lineup.advisors.decisions.is_some()
}

/// Puts `goal` in place of all that was typed.
fn set_text(submission: &mut Submission, goal: &str) -> Result<()> {
    if goal.is_empty() {
        return Err(Error::invalid("/goal needs the work to do.")
            .with_hint("write it after the command: /goal Fix the failing test"));
    }
    let mut goal = Some(goal.to_owned());
    submission.parts.retain_mut(|part| {
        let PromptContent::Text(text) = &mut part.content else { return true };
        let Some(goal) = goal.take() else { return false };
        *text = goal;
        true
    });
    Ok(())
}
