//! `/auto-advisor` and `/advisor`, which counsel answers itself, also in the middle of a turn.

use counsel_advisor::transport::ChosenTransport;
use counsel_api::{Event, Model, Turn, ids};
use counsel_config::{ADVISOR, Mode, mode};
use counsel_session::{Body, Delivery, Note, Outcome, Prompt, Setting, VerifyChoice};

use crate::error::{Error, Result, of_config};
use crate::lineup::{AdvisorChoice, naming};
use crate::models;
use crate::sessions::{Journal, LineupWish, Sessions, Submission, ended};

/// counsel's own reply to a command.
pub(super) struct LocalReply {
    pub text: String,
    /// What the command changes for the session.
    pub setting: Option<Setting>,
}

pub async fn mode(sessions: &Sessions, submission: Submission, argument: &str) -> Result<Turn> {
    reply(sessions, submission, |journal| {
        let advisor = journal.read(|log| sessions.advisor_choice(Some(journal.id()), log));
        Ok(LocalReply { text: show_or_set_mode(sessions, argument, &advisor)?, setting: None })
    })
    .await
}

pub fn show_or_set_mode(sessions: &Sessions, argument: &str, advisor: &AdvisorChoice) -> Result<String> {
    let config = sessions.config.fresh()?;
    let (mode, file) = if argument.trim().is_empty() {
        mode::read(&config.origin.root, &config.origin.directory).map_err(of_config)?
    } else {
        let mode =
            argument.parse().map_err(|error| Error::invalid(format!("The mode is unchanged: {error}.")))?;
        let file = sessions
            .config
            .edit(|| mode::write(&config.environment, &config.origin.root, &config.origin.directory, mode))
            .map_err(Error::internal)?;
        (mode, Some(file))
    };
    let source = match file {
        Some(file) => format!("set in {}", file.strip_prefix(&config.origin.root).unwrap_or(&file).display()),
        None => "the default".to_owned(),
    };
    let mut text = format!("Auto-advisor mode: {mode} ({source}).");
    let has_advisor = matches!(advisor, AdvisorChoice::Model(_))
        || config.agent(&config.default_agent).is_some_and(|agent| agent.advisor.is_some())
        || config.agent(ADVISOR).is_some_and(|agent| agent.model.is_some());
    if mode == Mode::Full && !has_advisor {
        text.push_str(" No advisor is configured, so it will behave as lite. Set `agent.advisor.model`.");
    }
    Ok(text)
}

/// An advisor that cannot be used is refused with the reason, and the one before stays.
pub async fn advisor(sessions: &Sessions, submission: Submission, argument: &str) -> Result<Turn> {
    if let Some(("effort", level)) = argument.split_once(char::is_whitespace) {
        return advisor_effort(sessions, submission, &level.trim().to_lowercase()).await;
    }
    let choice = if argument.is_empty() {
        None
    } else {
        Some(AdvisorChoice::parse(&sessions.config.latest(), argument))
    };
    let wish = LineupWish { advisor: choice.clone(), ..LineupWish::of(&submission.selection) };
    reply(sessions, submission, |journal| {
        let lineup = journal.read(|log| sessions.lineup(Some(journal.id()), log, &wish))?;
        let guidance = lineup.advisors.guidance.as_ref();
        let mut text = match (guidance, &lineup.transport) {
            (Some(guidance), Some(ChosenTransport::Native)) => {
                format!("Advisor: {}, by the native transport.", guidance.settings.model)
            }
            (Some(guidance), _) => {
                format!("Advisor: {}, by the portable transport.", guidance.settings.model)
            }
            (None, _) if matches!(choice, Some(AdvisorChoice::Model(_))) => {
                return Err(Error::invalid("`permission.advisor` is \"deny\", so no advisor can be chosen."));
            }
            (None, _) => "The advisor is off. Choose one with /advisor PROVIDER/MODEL.".to_owned(),
        };
        let model = guidance.map(|guidance| guidance.model.reference.clone());
        if let Some(doubt) = model.as_ref().and_then(|model| naming::doubt(&lineup.config, model)) {
            text = format!("{text}\nWarning: {doubt}");
        }
        Ok(LocalReply { text, setting: choice.map(|_| Setting::Advisor(model)) })
    })
    .await
}

async fn advisor_effort(sessions: &Sessions, submission: Submission, level: &str) -> Result<Turn> {
    let wish = LineupWish::of(&submission.selection);
    reply(sessions, submission, |journal| {
        let lineup = journal.read(|log| sessions.lineup(Some(journal.id()), log, &wish))?;
        let model = lineup.advisors_model();
        let mut levels: Vec<String> = models::describe(&lineup.config, model).variants.into_keys().collect();
        levels.push(Model::USUAL_EFFORT.to_owned());
        if !levels.iter().any(|known| known == level) {
            return Err(Error::invalid(format!(
                "{model} has no effort \"{level}\". Choose from: {}.",
                levels.join(", ")
            )));
        }
        let mut text = format!("The advisor's effort is now {level}.");
        if lineup.native_advisor().is_some() {
            text += " Guidance by the native transport has no such setting.";
        }
        Ok(LocalReply { text, setting: Some(Setting::AdvisorEffort(level.to_owned())) })
    })
    .await
}

/// Logs the command and its reply where no model reads them.
pub(super) async fn reply(
    sessions: &Sessions,
    submission: Submission,
    answer: impl FnOnce(&Journal) -> Result<LocalReply>,
) -> Result<Turn> {
    let handle = sessions.handle(&submission.session);
    let _door = handle.hold().await;
    let journal = sessions.journal(&handle)?;
    let prompt = aside(sessions, &journal, submission)?;
    let LocalReply { text, setting } = answer(&journal)?;
    if let Some(setting) = &setting {
        handle.note_setting(setting);
    }
    let prompt = journal.append(Body::Prompt(prompt))?;
    let note = Body::Note(Note { id: ids::part(), message_id: ids::message(), prompt, text });
    journal.append_all(setting.map(Body::Setting).into_iter().chain([note]).collect())?;
    drop(journal);
    if handle.status().is_none() {
        sessions.clients.send(Event::SessionIdle { session_id: handle.id.clone() });
    }
    Ok(ended(Outcome::Finished))
}

/// Clients take the session's model from its latest user message, so this one must name a usable one.
fn aside(sessions: &Sessions, journal: &Journal, submission: Submission) -> Result<Prompt> {
    let message_id = submission.checked_message_id(journal)?;
    let verify = VerifyChoice { takeover: Some(false), review: Some(false), ..VerifyChoice::default() };
    let wish =
        LineupWish { verify, advisor: Some(AdvisorChoice::Off), ..LineupWish::of(&submission.selection) };
    let (agent, model, variant) = match journal.read(|log| sessions.lineup(Some(journal.id()), log, &wish)) {
        Ok(lineup) => (lineup.agent.name, lineup.executor.model.reference, lineup.variant),
        Err(_) => {
            let model = sessions.storage.session(journal.id())?.summary.model.unwrap_or_default();
            (sessions.config.loaded().default_agent.clone(), model, None)
        }
    };
    let parts = submission.parts;
    Ok(Prompt {
        message_id,
        parts,
        agent,
        model,
        variant,
        system: None,
        tools: Vec::new(),
        delivery: Delivery::Aside,
    })
}
