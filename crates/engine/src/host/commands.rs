//! The host's shell commands: the gate before them, and the `stuck` checkpoint after them.

use counsel_advisor::{checkpoint, red_team};
use counsel_api::ids;
use counsel_config::permission::advisor_action;
use counsel_config::{Action, Checkpoint, Mode};
use counsel_hosts::transcript::{Ran, recent_commands};
use counsel_session::{
    Ask, Body, Log, Meaning, PendingChoice, ToolCall, ToolEnd, ToolStatus, without_middle,
};
use serde_json::json;

use super::session::{HostSession, Origin, usual_settings};
use crate::advice::{self, Reviewed};
use crate::consult::ConsultError;
use crate::error::{Abort, of_config};
use crate::lineup;

const SHELL: &str = "bash";
const LONGEST_OUTPUT: usize = 4000;
const ASK_THE_USER: &str = "Do not run it again or get round this. Show the user the command and the objections, \
    say what you make of them, and end your turn. If the user's next message is just `proceed`, this exact command \
    may run once.";

/// Why the command is denied, if it is.
pub async fn gate(origin: Origin<'_>, command: &str) -> Result<Option<String>, Abort> {
    let config = origin.config();
    let rules = config.agent(&config.default_agent).map(|agent| agent.rules.as_slice()).unwrap_or_default();
    if config.mode().map_err(of_config)? == Mode::Off || advisor_action(rules) == Action::Deny {
        return Ok(None);
    }
    let toolbox = lineup::toolbox(&config);
    let Ok(call) = toolbox.prepare(SHELL, &json!({ "command": command }), &|_| None).await else {
        return Ok(None);
    };
    let Some(at_stake) = call.irreversible().await else { return Ok(None) };

    let session = origin.open().await?;
    let Reviewed::Contested(contest) =
        review(&session, command, advice::proposal(command, &at_stake)).await?
    else {
        return Ok(None);
    };
    let reason = format!("{}\n{}\n{ASK_THE_USER}", red_team::NOT_RUN, red_team::contest_for_model(&contest));
    if !session.journal.read(|log| awaits_answer(log, command)) {
        session.journal.append(Body::Ask(Ask {
            id: ids::question(),
            call: None,
            matter: contest.into_choice(None),
        }))?;
    }
    Ok(Some(reason))
}

/// Whatever keeps a verdict from coming leaves the command to the user.
async fn review(session: &HostSession<'_>, command: &str, proposal: String) -> Result<Reviewed, Abort> {
    // Asked first, since it needs neither the transcript nor an advisor.
    if let Some(reviewed) = advice::without_review(&session.journal, &proposal, Some(command))? {
        return Ok(reviewed);
    }
    let why = match session.consultations(session.origin.read_transcript()) {
        Ok(consultations) => {
            match advice::review(&consultations, proposal.clone(), Some(command.to_owned()), None).await {
                Ok(reviewed) => return Ok(reviewed),
                Err(ConsultError::Abort(abort)) => return Err(abort),
                Err(_) => "the advisor needs the user's permission.".to_owned(),
            }
        }
        Err(error) => error.to_string(),
    };
    let contest = advice::unreviewed(&proposal, Some(command), format!("There was no review: {why}"));
    Ok(Reviewed::Contested(Box::new(contest)))
}

fn awaits_answer(log: &Log, command: &str) -> bool {
    let latest = log.open_asks().pop().map(|(_, ask)| &ask.matter);
    matches!(latest, Some(PendingChoice::RedTeam { action: Some(held), .. }) if held == command)
}

/// The advice, if the host's model is stuck.
pub async fn watch(origin: Origin<'_>, mut ran: Ran) -> Result<Option<String>, Abort> {
    if !usual_settings(&origin.config())
        .is_some_and(|settings| settings.checkpoints.contains(&Checkpoint::Stuck))
    {
        return Ok(None);
    }
    let session = origin.open().await?;
    if ran.exit.is_none() {
        // The transcript tells how the earlier commands ended, and a repeat with the same output ends alike.
        for earlier in origin.transcript.map(recent_commands).unwrap_or_default() {
            if earlier.id == ran.id || (earlier.command == ran.command && earlier.output == ran.output) {
                ran.exit = earlier.exit;
            }
            log_command(&session, earlier)?;
        }
    }
    log_command(&session, ran)?;
    if !session.journal.read(|log| checkpoint::is_due(log, Checkpoint::Stuck)) {
        return Ok(None);
    }
    let from = session.journal.read(Log::len);
    let consultations = session.consultations(origin.read_transcript())?;
    let _then = advice::run_checkpoint(&consultations, Checkpoint::Stuck).await?;
    Ok(session.reminders_since(from))
}

/// Logs it once its ending is known.
fn log_command(session: &HostSession<'_>, ran: Ran) -> Result<(), Abort> {
    let is_logged = |log: &Log| log.turn_results().any(|end| end.metadata["id"] == ran.id);
    let Some(exit) = ran.exit else { return Ok(()) };
    if !ran.id.is_empty() && session.journal.read(is_logged) {
        return Ok(());
    }
    let input = json!({ "command": ran.command });
    let call = session.log_step(Meaning::ToolCall(ToolCall {
        id: ids::call(),
        name: SHELL.to_owned(),
        input,
        malformed: None,
    }))?;
    let end = ToolEnd::new(call, ToolStatus::Completed, without_middle(&ran.output, LONGEST_OUTPUT));
    session
        .journal
        .append(Body::ToolEnd(ToolEnd { metadata: json!({ "exit": exit, "id": ran.id }), ..end }))?;
    Ok(())
}
