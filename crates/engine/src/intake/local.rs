//! `/auto-advisor` and `/advisor`, which counsel answers itself, also in the middle of a turn.

use std::sync::Arc;

use counsel_advisor::transport::Carrier;
use counsel_api::{Event, Result, ids};
use counsel_config::{ADVISOR, Mode, mode};
use counsel_session::{Body, Delivery, Log, Note, Prompt, Setting};

use super::{Submission, finished};
use crate::journal::Journal;
use crate::lineup::{Lineup, Seat};
use crate::project::Project;
use crate::{broken, refused, sessions};

pub fn mode(project: &Arc<Project>, submission: Submission, argument: &str) -> Result<counsel_api::Turn> {
    reply(project, submission, |journal| {
        Ok((show_or_set_mode(project, argument, journal.read(chose_advisor))?, None))
    })
}

/// Whether the session's own choice of advisor, if it made one, is a model and not `off`.
pub fn chose_advisor(log: &Log) -> Option<bool> {
    log.chosen_advisor().map(|(_, model)| model.is_some())
}

/// `chosen` is from [`chose_advisor`].
pub fn show_or_set_mode(project: &Project, argument: &str, chosen: Option<bool>) -> Result<String> {
    let config = project.fresh_config()?;
    let (mode, source) = if argument.trim().is_empty() {
        mode::read(&config.root, &config.directory).map_err(refused)?
    } else {
        let mode = argument.parse().map_err(|error| refused(format!("The mode is unchanged: {error}.")))?;
        (mode, Some(mode::write(&config.environment, &config.root, &config.directory, mode).map_err(broken)?))
    };
    let source = match source {
        Some(file) => format!("set in {}", file.strip_prefix(&config.root).unwrap_or(&file).display()),
        None => "the default".to_owned(),
    };
    let mut told = format!("Auto-advisor mode: {mode} ({source}).");
    let flag = project.options.advisor.as_ref().map(|advisor| !advisor.eq_ignore_ascii_case("off"));
    let configured = config.agent(&config.default_agent).is_some_and(|agent| agent.advisor.is_some());
    let has_advisor = config.agent(ADVISOR).is_some_and(|agent| agent.model.is_some())
        || chosen.or(flag).unwrap_or(configured);
    if mode == Mode::Full && !has_advisor {
        told.push_str(" No advisor is configured, so it will behave as lite. Set `agent.advisor.model`.");
    }
    Ok(told)
}

/// An advisor that cannot be used is refused with the reason, and the one before stays.
pub fn advisor(project: &Arc<Project>, submission: Submission, argument: &str) -> Result<counsel_api::Turn> {
    let selection = submission.input.selection.clone();
    reply(project, submission, |journal| {
        let summary = sessions::stored(project, journal.id())?.summary;
        let lineup = journal.read(|log| {
            let seat = Seat { header: &journal.header, summary: &summary, log, parent: None };
            match argument {
                "" => Lineup::resolve(project, seat, &selection),
                chosen => Lineup::with_advisor(project, seat, &selection, Some(chosen)),
            }
        })?;
        let told = match &lineup.guide {
            Some(guide) => match &guide.carrier {
                Carrier::Native => format!("Advisor: {}, by the native transport.", guide.settings.model),
                Carrier::Portable { .. } => {
                    format!("Advisor: {}, by the portable transport.", guide.settings.model)
                }
            },
            None if argument.is_empty() || argument.eq_ignore_ascii_case("off") => {
                "The advisor is off. Choose one with /advisor PROVIDER/MODEL.".to_owned()
            }
            None => return Err(refused("`permission.advisor` is \"deny\", so no advisor can be chosen.")),
        };
        let chosen = lineup.guide.map(|guide| guide.model.reference);
        Ok((told, (!argument.is_empty()).then_some(Setting::Advisor(chosen))))
    })
}

/// Logs the command and its answer where no model reads them.
fn reply(
    project: &Arc<Project>,
    submission: Submission,
    answer: impl FnOnce(&Journal) -> Result<(String, Option<Setting>)>,
) -> Result<counsel_api::Turn> {
    let turns = project.running.lock();
    let active = turns.get(&submission.session).map(|active| active.journal.clone());
    let is_idle = active.is_none();
    let journal = active.map_or_else(|| Journal::take(project, &submission.session).map(Arc::new), Ok)?;
    let message_id = submission.message_id(&journal)?;
    let (text, setting) = answer(&journal)?;
    // Clients take the session's model from its latest user message, so this one must name a usable one.
    let summary = sessions::stored(project, journal.id())?.summary;
    let lineup = journal.read(|log| {
        let seat = Seat { header: &journal.header, summary: &summary, log, parent: None };
        Lineup::resolve(project, seat, &submission.input.selection).ok()
    });
    let (agent, model, variant) = match lineup {
        Some(lineup) => (lineup.agent.name, lineup.target.model.reference, lineup.variant),
        None => (project.config().default_agent.clone(), summary.model.unwrap_or_default(), None),
    };
    let prompt = journal.record(vec![Body::Prompt(Prompt {
        message_id,
        parts: submission.parts,
        agent,
        model,
        variant,
        system: None,
        tools: Vec::new(),
        delivery: Delivery::Never,
    })])?;
    let note = Body::Note(Note { id: ids::part(), message_id: ids::message(), prompt, text });
    journal.record(setting.map(Body::Setting).into_iter().chain([note]).collect())?;
    drop(journal);
    if is_idle {
        project.send(Event::SessionIdle { session_id: submission.session });
    }
    Ok(finished())
}
