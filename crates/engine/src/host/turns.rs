//! The host's turns: a prompt begins one, and its stop is a round of verification.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_advisor::verify::{self, Move};
use counsel_api::{Notice, ids};
use counsel_config::VerifySettings;
use counsel_session::turn::Next;
use counsel_session::{
    Body, Log, Meaning, Outcome, Pos, PromptContent, Round, RoundEvent, Setting, Snapshot, Verification,
    VerifyChoice, recovery, without_middle,
};

use super::session::{HostSession, Origin, hosts_advisor};
use crate::calls::{Delegate, Pipeline, Report};
use crate::error::{Abort, Error, Then};
use crate::lineup::Lineup;
use crate::sessions::{Submission, answers};
use crate::toolset;
use crate::verify::Verifier;

const LONGEST_PROMPT: usize = 64 << 10;

pub async fn begin(origin: Origin<'_>, prompt: String) -> Result<(), Abort> {
    let config = origin.config();
    let verifies = config.verify.check.is_some() || config.verify.review;
    if config.untrusted.parts.iter().any(|part| part.key == "verify.check") {
        let message = "The project's check is skipped until you run `counsel trust`.";
        origin.services.sessions.clients.notify_all(Notice::warning(message));
    }
    let session = if verifies { Some(origin.find_or_make().await?) } else { origin.find().await? };
    let Some(session) = session else { return Ok(()) };
    let journal = &session.journal;
    if journal.read(recovery::is_open) {
        journal.append_all(journal.read(|log| recovery::close(log, Outcome::Finished, ids::part)))?;
    }
    session.log_prompt(PromptContent::Text(without_middle(&prompt, LONGEST_PROMPT)))?;
    journal.append_all(answers::close_questions(journal, Some(&prompt), None))?;
    if verifies {
        journal.append(Body::Setting(Setting::Verify(fixed(&config.verify))))?;
        session.family.recorder.open(None, origin.cancel).await?;
    }
    Ok(())
}

/// The turn keeps these, so that the host's model cannot edit its way out.
fn fixed(settings: &VerifySettings) -> VerifyChoice {
    VerifyChoice {
        check: Some(settings.check.clone().unwrap_or_default()),
        review: Some(settings.review),
        takeover: Some(false),
        rounds: Some(settings.rounds),
        timeout: u64::try_from(settings.timeout.as_millis()).ok(),
    }
}

/// What the host's model is sent back with, if it is.
pub async fn verify(origin: Origin<'_>, last_message: String) -> Result<Option<String>, Abort> {
    let Some(session) = origin.find().await? else { return Ok(None) };
    if !session.journal.read(is_to_be_verified) {
        return Ok(None);
    }
    close_snapshot(&session).await?;
    session.log_step(Meaning::Text(without_middle(&last_message, LONGEST_PROMPT)))?;
    let from = session.journal.read(Log::len);
    let sent_back = run_round(&session).await?;
    // Another hook can send the model back too.
    session.family.recorder.open(None, origin.cancel).await?;
    if let Some(result) = session.journal.read(|log| result_since(log, from).cloned())
        && let Some(why) = result.failure
    {
        session.journal.notify(Notice::warning(format!("The work is not verified: {why}.")));
    }
    Ok(if sent_back { session.reminders_since(from) } else { None })
}

/// A turn that has used its rounds gets no more.
fn is_to_be_verified(log: &Log) -> bool {
    let Some((prompt, _)) = log.last_prompt() else { return false };
    log.turn().any(|(_, body)| matches!(body, Body::Setting(Setting::Verify(_))))
        && result_since(log, prompt).is_none_or(Verification::is_verified)
}

fn result_since(log: &Log, from: Pos) -> Option<&Verification> {
    log.visible_from(from).rev().find_map(|(_, body)| match body {
        Body::Round(Round { event: RoundEvent::Result(result), .. }) => Some(result),
        _ => None,
    })
}

/// Ends the stretch of the host's work that an earlier process began.
async fn close_snapshot(session: &HostSession<'_>) -> Result<(), Abort> {
    let latest = session.journal.read(|log| {
        let (pos, body) = log.turn().rfind(|(_, body)| matches!(body, Body::Snapshot(_)))?;
        if matches!(body, Body::Snapshot(Snapshot::Opened(_))) { Some(pos) } else { None }
    });
    let snapshot = match (latest, session.family.recorder.take(None).await) {
        (Some(opened), Some(tree)) => Snapshot::Closed { opened, tree },
        _ => Snapshot::Missed,
    };
    session.journal.append(Body::Snapshot(snapshot))?;
    Ok(())
}

/// Whether the model is sent back.
async fn run_round(session: &HostSession<'_>) -> Result<bool, Abort> {
    let consultations = session.consultations_of(session.lineup(VerifyChoice::default())?);
    let lineup = &consultations.lineup;
    let Some(verify) = &lineup.verify else { return Ok(false) };
    if verify.settings.review {
        hosts_advisor(&lineup.config)?;
    }
    let HostSession { origin, journal, family, .. } = session;
    let toolbox = Arc::new(origin.services.toolbox(lineup, journal.id(), journal.id()));
    let tools = toolset::for_templates(&lineup.config, &toolbox);
    let pipeline = Pipeline::new(tools, consultations.guard.clone()).in_turn(journal, family, Vec::new());
    let delegate: Arc<dyn Delegate> = Arc::new(NoSubagents);
    let verifier =
        Verifier { verify, consultations: &consultations, pipeline: &pipeline, delegate: &delegate };
    if !verifier.is_due(&Next::Finish).await {
        return Ok(false);
    }
    loop {
        let next = journal.read(|log| verify::next(log, &verify.settings, true));
        let sends_back = matches!(next, Move::SendBack(_));
        if verifier.act(next).await? != Then::GoOn || sends_back {
            return Ok(sends_back);
        }
    }
}

/// There is no takeover in a host.
struct NoSubagents;

#[async_trait]
impl Delegate for NoSubagents {
    fn new_child(&self, _: String) -> Result<String, Error> {
        Err(no_subagents())
    }

    fn has_child(&self, _: &str) -> bool {
        false
    }

    async fn run(&self, _: &Arc<Lineup>, _: Submission) -> Result<Report, Error> {
        Err(no_subagents())
    }
}

fn no_subagents() -> Error {
    Error::invalid("counsel starts no subagent for another agent.")
}
