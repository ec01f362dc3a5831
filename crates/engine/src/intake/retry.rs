//! `/retry`: a new turn that goes on with the work of one that was cut short.

use counsel_advisor::intent::is_for_the_executor;
use counsel_api::ids;
use counsel_session::{Body, Log, Pos, Prompt, PromptContent, PromptPart, RETRY, is_retry};

use crate::error::{Error, Result};
use crate::sessions::{Sessions, Submission, TurnKind};

/// Puts a request to go on in place of what was typed. The earlier prompt and its work are still in the conversation,
/// so nothing is done twice.
pub fn prepare(sessions: &Sessions, submission: &mut Submission) -> Result<TurnKind> {
    if sessions.handle(&submission.session).running().is_some() {
        return Err(Error::busy("The agent is still working, so there is nothing to retry."));
    }
    let CutTurn { kind, tools, system } = sessions.read(&submission.session, cut_turn)??;
    if submission.tools.is_empty() {
        submission.tools = tools;
    }
    if submission.system.is_none() {
        submission.system = system;
    }
    if !is_retry(&submission.parts) {
        submission.parts.retain(|part| !matches!(part.content, PromptContent::Text(_)));
        let content = PromptContent::Synthetic(RETRY.to_owned());
        submission.parts.insert(0, PromptPart { id: ids::part(), content });
    }
    Ok(kind)
}

/// What a retry takes over.
struct CutTurn {
    kind: TurnKind,
    tools: Vec<(String, bool)>,
    system: Option<String>,
}

fn cut_turn(log: &Log) -> Result<CutTurn> {
    if !log.open_asks().is_empty() {
        return Err(Error::invalid("A question waits for you. Your answer makes the agent go on."));
    }
    let Some((prompt, end)) = where_cut_short(log) else {
        return Err(Error::invalid(
            "The executor's last turn ended without an error, so there is nothing to retry.",
        ));
    };
    let had_goal = log.visible().rev().find_map(|(pos, body)| match body {
        Body::Lineup(lineup) if pos < end => Some(lineup.goal),
        _ => None,
    });
    let kind = if had_goal == Some(true) { TurnKind::Goal } else { TurnKind::Work };
    Ok(CutTurn { kind, tools: prompt.tools.clone(), system: prompt.system.clone() })
}

/// The prompt and the end of the executor's latest turn, unless that ran its course. The user may have tried to mend
/// the cause since, with a shell line, a compaction or a question to the advisor.
fn where_cut_short(log: &Log) -> Option<(&Prompt, Pos)> {
    // A crash leaves a turn with no end.
    let mut cut_at = Some(log.len());
    for (pos, body) in log.visible().rev() {
        if let Body::TurnEnd(outcome) = body {
            cut_at = if outcome.is_cut_short() { Some(pos) } else { None };
        } else if let Some((_, prompt)) = log.entering(pos, body)
            && is_for_the_executor(prompt)
        {
            return Some((prompt, cut_at?));
        }
    }
    None
}
