//! The log of one session of a host, and the advisor that works in it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use counsel_api::{ErrorKind, Notice, Selection, ids};
use counsel_config::{ADVISOR, AdvisorSettings, Config};
use counsel_hosts::{Host, transcript};
use counsel_session::{
    Block, Body, Delivery, Ending, Header, Log, LoggedBlock, Meaning, ModelRef, Pos, Prompt, PromptContent,
    PromptPart, Protocol, Purpose, StepEnd, StepStart, Stop, Summary, Tokens, VerifyChoice,
};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::advice::Consultations;
use crate::error::{Error, Result};
use crate::lineup::{AdvisorChoice, Caps, Guidance, Lineup};
use crate::models;
use crate::runtime::{now, off_runtime};
use crate::sessions::{Family, Journal, LineupWish};
use crate::turn::Services;

/// Hosts run calls side by side, and each waits here for the consultation of the one before.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const PAUSE: Duration = Duration::from_millis(25);

/// Whoever answers as `@advisor`. No other model stands in for a host.
pub fn hosts_advisor(config: &Config) -> Result<ModelRef> {
    let named = config.agent(ADVISOR).and_then(|agent| agent.model.as_ref());
    match named.or(usual_settings(config).map(|settings| &settings.model)) {
        Some(model) => Ok(models::parse(model)?),
        None => Err(Error::invalid("No advisor is configured.")
            .with_hint("set `agent.advisor.model` to PROVIDER/MODEL in ~/.config/opencode/counsel.jsonc")),
    }
}

pub(super) fn usual_settings(config: &Config) -> Option<&AdvisorSettings> {
    config.agent(&config.default_agent)?.advisor.as_ref()
}

/// A session as its host names it.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub services: &'a Arc<Services>,
    pub host: Option<Host>,
    pub session: &'a str,
    pub transcript: Option<&'a Path>,
    pub cancel: &'a CancellationToken,
}

/// Other processes wait while it lives.
pub(super) struct HostSession<'a> {
    pub origin: Origin<'a>,
    pub config: Arc<Config>,
    pub journal: Arc<Journal>,
    pub family: Arc<Family>,
}

impl<'a> Origin<'a> {
    fn id(&self) -> String {
        format!("{}{}", Header::OF_A_HOST, ids::project(self.session))
    }

    pub fn config(&self) -> Arc<Config> {
        self.services.sessions.config.loaded()
    }

    /// The session, if counsel has had anything to do in it.
    pub async fn find(self) -> Result<Option<HostSession<'a>>> {
        if !self.config().environment.data_dir().exists() {
            return Ok(None);
        }
        match self.take().await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            taken => taken.map(Some),
        }
    }

    /// The session, in a turn.
    pub async fn open(self) -> Result<HostSession<'a>> {
        let session = self.find_or_make().await?;
        if session.journal.read(|log| log.last_prompt().is_none()) {
            session.log_prompt(PromptContent::Synthetic("The session is under way.".to_owned()))?;
        }
        Ok(session)
    }

    pub async fn find_or_make(self) -> Result<HostSession<'a>> {
        if let Some(session) = self.find().await? {
            return Ok(session);
        }
        let sessions = &self.services.sessions;
        let title =
            format!("{} session {:.64}", self.host.map_or("Another agent's", Host::name), self.session);
        let header = Header { id: self.id(), title, ..sessions.new_header() };
        let made = sessions.add(
            &header,
            &Summary { updated: header.created, ..Summary::default() },
            &Log::default(),
        );
        // Another process may have made it meanwhile.
        self.take().await.map_err(|error| made.err().unwrap_or(error))
    }

    async fn take(self) -> Result<HostSession<'a>> {
        let sessions = &self.services.sessions;
        let deadline = Instant::now() + LONGEST_WAIT;
        let journal = loop {
            match Journal::take(&sessions.storage, &sessions.clients, &self.id()) {
                Err(error)
                    if error.kind == ErrorKind::Busy
                        && Instant::now() < deadline
                        && !self.cancel.is_cancelled() =>
                {
                    sleep(PAUSE).await;
                }
                taken => break Arc::new(taken?),
            }
        };
        let config = sessions.config.fresh()?;
        let family = Arc::new(Family::new(&journal, &config, Caps::default()));
        Ok(HostSession { origin: self, config, journal, family })
    }

    /// What the host's model has seen and done. The user is told if that cannot be had.
    pub fn read_transcript(&self) -> Option<Log> {
        match off_runtime(|| self.transcript.map(transcript::read))? {
            Ok(log) => Some(log),
            Err(why) => {
                let message = format!("The advisor does not see the conversation: {why}.");
                self.services.sessions.clients.notify_all(Notice::warning(message));
                None
            }
        }
    }
}

impl HostSession<'_> {
    /// The advisor, who is shown `seen`. Guidance on it is one request, and without it the advisor has its tools.
    pub fn consultations(&self, seen: Option<Log>) -> Result<Consultations> {
        let off = VerifyChoice { check: Some(String::new()), review: Some(false), ..VerifyChoice::default() };
        let mut lineup = self.lineup(off)?;
        let model = hosts_advisor(&self.config)?;
        if let Some(advisors) = Arc::get_mut(&mut lineup.advisors) {
            advisors.check_model(&self.config, &model)?;
            let usual = usual_settings(&self.config).cloned();
            let settings =
                usual.unwrap_or_else(|| AdvisorSettings::with_model("")).for_model(&model.to_string());
            if seen.is_some() {
                advisors.guidance =
                    Some(Guidance { settings, model: models::describe(&self.config, &model) });
            }
        }
        Ok(Consultations { seen, ..self.consultations_of(lineup) })
    }

    pub fn consultations_of(&self, lineup: Lineup) -> Consultations {
        self.origin.services.consultations(Arc::new(lineup), &self.journal, &self.family, self.origin.cancel)
    }

    /// The advisor also fills the executor's seat, which nobody uses, so that no other model needs a key.
    pub fn lineup(&self, verify: VerifyChoice) -> Result<Lineup> {
        let seated = hosts_advisor(&self.config).or_else(|_| models::default_model(&self.config))?;
        let model = Some(seated.to_string());
        let selection = Selection { model, agent: Some(self.config.default_agent.clone()), variant: None };
        let verify = VerifyChoice { takeover: Some(false), ..verify };
        let wish = LineupWish { advisor: Some(AdvisorChoice::Off), verify, ..LineupWish::of(&selection) };
        self.journal.read(|log| self.origin.services.sessions.lineup(Some(self.journal.id()), log, &wish))
    }

    pub fn log_prompt(&self, content: PromptContent) -> Result<Pos> {
        self.journal.append(Body::Prompt(Prompt {
            message_id: ids::message(),
            parts: vec![PromptPart { id: ids::part(), content }],
            agent: self.config.default_agent.clone(),
            model: self.model(),
            variant: None,
            system: None,
            tools: Vec::new(),
            delivery: Delivery::Now,
        }))
    }

    /// Logs one thing that the host's model said or called, and returns its place.
    pub fn log_step(&self, meaning: Meaning) -> Result<Pos> {
        let (step, prompt) =
            self.journal.read(|log| (log.len(), log.last_prompt().map_or(0, |(pos, _)| pos)));
        let stop = if matches!(meaning, Meaning::ToolCall(_)) { Stop::ToolCalls } else { Stop::Done };
        let start = StepStart {
            id: ids::part(),
            message_id: ids::message(),
            prompt,
            agent: self.config.default_agent.clone(),
            model: self.model(),
            variant: None,
            // A step with no protocol would be the user's own. This one is never sent.
            protocol: Some(Protocol::Messages),
            purpose: Purpose::Work,
        };
        let block = LoggedBlock { id: ids::part(), step, started: now(), block: Block::plain(meaning) };
        let end =
            StepEnd { id: ids::part(), step, ending: Ending::Finished(stop), tokens: Tokens::default() };
        self.journal.append_all(vec![Body::StepStart(start), Body::Block(block), Body::StepEnd(end)])?;
        Ok(step + 1)
    }

    fn model(&self) -> ModelRef {
        ModelRef::new("host", self.origin.host.map_or("unknown", Host::id))
    }

    /// What the engine has logged for the executor since `from`, which the host's model is to get.
    pub fn reminders_since(&self, from: Pos) -> Option<String> {
        let mut texts = Vec::new();
        self.journal.read(|log| {
            for (_, body) in log.visible_from(from) {
                if let Body::Reminder(reminder) = body {
                    texts.push(reminder.text.clone());
                }
            }
        });
        if texts.is_empty() { None } else { Some(texts.join("\n\n")) }
    }
}
