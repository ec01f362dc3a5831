//! Finds the sessions of one directory, makes new ones, and says who would answer in each.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use counsel_advisor::verify::goal_is_open;
use counsel_api::{Event, NewSession, Notice, Selection, Session, SessionStatus, ids, project as view};
use counsel_config::{Config, Mode};
use counsel_session::{Body, Header, Log, ModelRef, Setting, Summary, VerifyChoice};
use counsel_tools::JobTable;
use futures_util::future::join_all;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::handle::SessionHandle;
use super::journal::Journal;
use super::moved;
use super::storage::Storage;
use crate::clients::Clients;
use crate::error::{Error, Result, of_config};
use crate::lineup::{self, AdvisorChoice, Caps, ConfigSource, Lineup, LineupInputs, Mission};
use crate::runtime::{lock, now};

/// What the command line sets for every session of this process.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub advisor: AdvisorChoice,
    pub sandbox: Option<bool>,
    pub verify: VerifyChoice,
    pub caps: Caps,
}

/// What a prompt asks of the lineup.
#[derive(Clone, Default)]
pub struct LineupWish<'a> {
    pub selection: Selection,
    pub tools: &'a [(String, bool)],
    /// In place of the session's advisor, to see whether it would work.
    pub advisor: Option<AdvisorChoice>,
    /// On top of the session's settings.
    pub verify: VerifyChoice,
    pub mission: Mission,
    pub parent: Option<&'a Lineup>,
    /// Whether the session, if it does not exist yet, would be a subagent's.
    pub is_child: bool,
}

impl LineupWish<'_> {
    pub fn of(selection: &Selection) -> Self {
        Self { selection: selection.clone(), ..Self::default() }
    }
}

pub struct Sessions {
    pub storage: Arc<Storage>,
    pub clients: Arc<Clients>,
    pub config: ConfigSource,
    pub jobs: Arc<JobTable>,
    overrides: Overrides,
    shutdown: CancellationToken,
    has_followed: AtomicBool,
    /// It only finds handles, and is never held across I/O.
    handles: Mutex<HashMap<String, Arc<SessionHandle>>>,
}

impl Sessions {
    pub fn new(
        storage: Arc<Storage>,
        clients: Arc<Clients>,
        config: ConfigSource,
        overrides: Overrides,
    ) -> Self {
        let listeners = clients.clone();
        let jobs =
            JobTable::new(move |root| listeners.send(Event::JobsChanged { session_id: root.to_owned() }));
        Self {
            jobs: Arc::new(jobs),
            storage,
            clients,
            config,
            overrides,
            shutdown: CancellationToken::new(),
            has_followed: AtomicBool::new(false),
            handles: Mutex::default(),
        }
    }

    pub fn handle(&self, id: &str) -> Arc<SessionHandle> {
        let mut handles = lock(&self.handles);
        if let Some(handle) = handles.get(id) {
            return handle.clone();
        }
        handles.retain(|_, handle| Arc::strong_count(handle) > 1 || !handle.is_blank());
        let handle = Arc::new(SessionHandle::new(id, self.clients.clone(), &self.shutdown));
        handles.insert(id.to_owned(), handle.clone());
        handle
    }

    /// The sessions that are not idle.
    pub fn statuses(&self) -> IndexMap<String, SessionStatus> {
        lock(&self.handles).iter().filter_map(|(id, handle)| Some((id.clone(), handle.status()?))).collect()
    }

    pub fn is_shutting_down(&self) -> bool {
        self.shutdown.is_cancelled()
    }

    /// Cancels every turn, waits until each is closed in its log, and ends what their commands left running.
    pub async fn shutdown(&self) {
        self.shutdown.cancel();
        let handles: Vec<_> = lock(&self.handles).values().cloned().collect();
        join_all(handles.iter().map(|handle| handle.abort())).await;
        self.jobs.stop_all(None).await;
        for finding in self.config.enclosure.close() {
            self.clients.notify_all(Notice::warning(finding));
        }
    }

    /// The journal of a session that has no turn under way. The caller holds its handle.
    pub fn take_idle(&self, handle: &SessionHandle) -> Result<Journal> {
        let id = &handle.id;
        if handle.status().is_some() {
            return Err(Error::busy(format!(
                "Session {id} is busy. Wait for its turn to end, or interrupt it."
            )));
        }
        Journal::take(&self.storage, &self.clients, id)
    }

    /// Looks at a log. That of a running session is in memory, and is not read again.
    pub fn read<T>(&self, id: &str, look: impl FnOnce(&Log) -> T) -> Result<T> {
        if let Some(journal) = self.handle(id).running() {
            return Ok(journal.read(look));
        }
        let log = self.storage.load(id)?;
        let seen = look(&log);
        self.storage.keep(id, log);
        Ok(seen)
    }

    /// A child keeps its parent's rules, unless it is given its own.
    pub fn create(&self, new: NewSession) -> Result<Session> {
        let inherited = match &new.parent_id {
            Some(parent) => self.storage.session(parent)?.header.permission,
            None => Value::Null,
        };
        let permission = match new.permission {
            Some(rules) => json!(rules),
            None => inherited,
        };
        let header = Header {
            parent: new.parent_id,
            title: new.title.unwrap_or_default(),
            permission,
            metadata: json!(new.metadata),
            ..self.new_header()
        };
        let summary = Summary {
            updated: header.created,
            agent: new.agent,
            variant: new.model.as_ref().and_then(|model| model.variant.clone()),
            model: new.model.map(|model| ModelRef::new(model.provider_id, model.id)),
            ..Summary::default()
        };
        self.add(&header, &summary, &Log::default())
    }

    /// Brings the project's sessions here, if its folder has been renamed. Once in a process is enough.
    pub fn follow_folder(&self) -> Result<()> {
        if !self.has_followed.load(Ordering::Acquire) {
            self.storage.store()?;
            moved::follow(&self.storage, &self.config.loaded())?;
            self.has_followed.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// The header of a session that begins here and now.
    pub fn new_header(&self) -> Header {
        Header {
            id: ids::session(),
            project: self.config.root(),
            directory: self.config.directory(),
            created: now(),
            ..Header::default()
        }
    }

    pub fn add(&self, header: &Header, summary: &Summary, log: &Log) -> Result<Session> {
        self.storage.with(|store| store.create(header, summary, log.entries()))?;
        self.follow_folder()?;
        let session = view::session(header, summary, summary.spend);
        self.clients.send(Event::session_created(session.clone()));
        Ok(session)
    }

    /// Who would answer a prompt in `session`, or in a new one, under the config and the rules as they are now.
    pub fn lineup(&self, session: Option<&str>, log: &Log, wish: &LineupWish<'_>) -> Result<Lineup> {
        let lineage = match session {
            Some(id) => self.storage.lineage(id)?,
            None => Vec::new(),
        };
        let blank =
            (Header { parent: wish.is_child.then(String::new), ..Header::default() }, Summary::default());
        let (header, summary) = match lineage.first() {
            Some(stored) => (&stored.header, &stored.summary),
            None => (&blank.0, &blank.1),
        };
        let mut earlier_agents = agents_that_ran(log);
        earlier_agents.extend(lineage.iter().skip(1).filter_map(|above| above.summary.agent.clone()));
        let (config, mode) = match wish.parent {
            Some(parent) => (parent.config.clone(), parent.advisors.mode),
            None => self.config_and_mode()?,
        };
        let mission =
            if wish.mission == Mission::Usual && goal_is_open(log) { Mission::Goal } else { wish.mission };
        let advisor = match (&wish.advisor, wish.parent) {
            _ if wish.mission == Mission::Takeover => AdvisorChoice::Off,
            (_, Some(_)) => AdvisorChoice::Configured,
            (Some(advisor), None) => advisor.clone(),
            (None, None) => self.advisor_choice(session, log),
        };
        let mut verify = wish.verify.clone().or(&self.verify_choice(session, log));
        if mission == Mission::Goal {
            verify.review = Some(true);
        }
        let flags = &self.overrides.verify;
        let inputs = LineupInputs {
            selection: &wish.selection,
            tools: wish.tools,
            header,
            summary,
            log,
            advisor,
            mode,
            sandbox: self.sandbox_choice(session, log),
            mission,
            verify,
            always_verifies: mission == Mission::Goal || flags.check.is_some() || flags.review == Some(true),
            caps: self.overrides.caps,
            earlier_agents,
            parent: wish.parent,
        };
        lineup::resolve(&config, &inputs)
    }

    fn config_and_mode(&self) -> Result<(Arc<Config>, Mode)> {
        let mut config = self.config.fresh()?;
        if self.overrides.caps.cost.is_some()
            && let Some(with_safe_prices) = config.under_cap()
        {
            config = Arc::new(with_safe_prices);
        }
        let mode = config.mode().map_err(of_config)?;
        Ok((config, mode))
    }

    /// As [`Self::lineup`], for a session whose log is not at hand.
    pub fn next_lineup(&self, session: &str, selection: &Selection) -> Result<Lineup> {
        self.read(session, |log| self.lineup(Some(session), log, &LineupWish::of(selection)))?
    }

    /// `--sandbox` and `--no-sandbox` beat a choice that the session made before this process started.
    pub fn sandbox_choice(&self, session: Option<&str>, log: &Log) -> Option<bool> {
        let flag = self.overrides.sandbox;
        if flag.is_some() && !session.is_some_and(|id| self.handle(id).chose_sandbox()) {
            return flag;
        }
        log.settings().find_map(|setting| match setting {
            Setting::Sandbox(is_on) => Some(*is_on),
            _ => None,
        })
    }

    /// `--advisor` beats a choice that the session made before this process started.
    pub fn advisor_choice(&self, session: Option<&str>, log: &Log) -> AdvisorChoice {
        let flag = &self.overrides.advisor;
        if *flag != AdvisorChoice::Configured && !session.is_some_and(|id| self.handle(id).chose_advisor()) {
            return flag.clone();
        }
        for setting in log.settings() {
            match setting {
                Setting::Advisor(Some(model)) => return AdvisorChoice::Model(model.to_string()),
                Setting::Advisor(None) => return AdvisorChoice::Off,
                _ => {}
            }
        }
        flag.clone()
    }

    /// The flags beat what `/verify` set before this process started, and yield to what it has set since.
    pub fn verify_choice(&self, session: Option<&str>, log: &Log) -> VerifyChoice {
        let since_start = session.map(|id| self.handle(id).verify_choice()).unwrap_or_default();
        let mut choice = since_start.or(&self.overrides.verify);
        for setting in log.settings() {
            if let Setting::Verify(earlier) = setting {
                choice = choice.or(earlier);
            }
        }
        choice
    }
}

fn agents_that_ran(log: &Log) -> Vec<String> {
    let mut agents = Vec::new();
    for (_, body) in log.own() {
        if let Body::Prompt(prompt) = body
            && prompt.delivery.reaches_the_model()
            && !agents.contains(&prompt.agent)
        {
            agents.push(prompt.agent.clone());
        }
    }
    agents
}
