//! A prompt enters a session: it starts a turn, joins the one under way, or must wait for its end.

use std::path::Path;
use std::sync::Arc;

use counsel_api::{Selection, Turn, ids};
use counsel_session::{Body, Delivery, ModelRef, Outcome, Pos, Prompt, PromptContent, PromptPart, undo};
use tokio_util::sync::CancellationToken;

use super::answers;
use super::choices::LineupWish;
use super::directory::Sessions;
use super::handle::SessionHandle;
use super::journal::Journal;
use super::moved;
use crate::error::{Error, Result};
use crate::lineup::{Lineup, Mission};

const LONGEST_TITLE: usize = 80;

/// What a prompt starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum TurnKind {
    #[default]
    Work,
    /// Work that begins with the prompt's subtasks, on this model if one is given.
    Subtasks(Option<ModelRef>),
    /// Work that is reviewed, whatever the settings say.
    Goal,
    /// The work of the advisor's model, once the executor's rounds have run out.
    Takeover,
    /// The advisor's review of the uncommitted changes.
    Review,
    /// A question for `@advisor`.
    Manual(String),
    RedTeam(String),
    /// One response, whose calls are not run, as when a subagent defends its design.
    OneResponse,
    Shell(String),
    Compact,
    /// The prompt joins the conversation, and no model is asked.
    NoReply,
}

/// A prompt on its way into a log.
#[derive(Clone, Default)]
pub struct Submission {
    pub session: String,
    pub kind: TurnKind,
    /// A client's own id for the message.
    pub message_id: Option<String>,
    pub parts: Vec<PromptPart>,
    pub selection: Selection,
    /// A client's addition to the system text.
    pub system: Option<String>,
    /// Tools that a client switches on or off.
    pub tools: Vec<(String, bool)>,
    /// The waiting question that it answers; by default the latest.
    pub answers: Option<String>,
}

/// The turn that delegates to a subagent.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    pub lineup: &'a Lineup,
    pub cancel: &'a CancellationToken,
}

pub enum Admission {
    /// The prompt is logged and the session is busy. The caller must run the turn.
    Start(Box<Started>),
    /// The prompt is logged, and this turn answers it.
    Joined(Turn),
    /// Nothing is logged. It would cut into this turn's work, and can be submitted again afterwards.
    After(Turn),
}

pub struct Started {
    pub handle: Arc<SessionHandle>,
    pub journal: Arc<Journal>,
    pub lineup: Lineup,
    pub kind: TurnKind,
    pub prompt: Pos,
    pub cancel: CancellationToken,
}

impl Submission {
    pub fn new(session: &str, kind: TurnKind, contents: Vec<PromptContent>) -> Self {
        let parts = contents.into_iter().map(|content| PromptPart { id: ids::part(), content }).collect();
        Self { session: session.to_owned(), kind, parts, ..Self::default() }
    }

    /// The client's id for the message if it is fit for use, or else a new one.
    pub fn checked_message_id(&self, journal: &Journal) -> Result<String> {
        let Some(id) = self.message_id.clone() else { return Ok(ids::message()) };
        ids::validate("msg", &id)?;
        match journal.read(|log| undo::start_of(log, &id)) {
            Some(_) => Err(Error::invalid(format!("The session already has a message {id}."))),
            None => Ok(id),
        }
    }

    /// Finds all that is wrong with it before anything is logged.
    fn check(
        &self,
        sessions: &Sessions,
        journal: &Journal,
        parent: Option<&Lineup>,
    ) -> Result<(Lineup, Prompt)> {
        let message_id = self.checked_message_id(journal)?;
        let home = &journal.header.directory;
        // A worktree's sessions are listed with the project's, but their files are others.
        let is_here = journal.header.project == sessions.config.root()
            && Path::new(home).starts_with(&sessions.config.loaded().root);
        if !is_here && Path::new(home).is_dir() {
            return Err(Error::invalid(format!(
                "Session {} belongs to {home}. Continue it there.",
                self.session
            )));
        }
        let mission = match self.kind {
            TurnKind::Goal => Mission::Goal,
            TurnKind::Takeover => Mission::Takeover,
            _ => Mission::Usual,
        };
        let wish = LineupWish { tools: &self.tools, mission, parent, ..LineupWish::of(&self.selection) };
        let lineup = journal.read(|log| sessions.lineup(Some(&self.session), log, &wish))?;
        let prompt = Prompt {
            message_id,
            parts: self.parts.clone(),
            agent: lineup.agent.name.clone(),
            model: lineup.model().clone(),
            variant: lineup.variant.clone(),
            system: self.system.clone(),
            tools: self.tools.clone(),
            delivery: if self.kind == TurnKind::Compact { Delivery::Never } else { Delivery::Now },
        };
        Ok((lineup, prompt))
    }
}

pub async fn admit(
    sessions: &Sessions,
    submission: &Submission,
    parent: Option<Parent<'_>>,
) -> Result<Admission> {
    if sessions.is_shutting_down() {
        return Err(Error::busy("counsel is shutting down."));
    }
    let handle = sessions.handle(&submission.session);
    let cancel = match parent {
        Some(parent) => parent.cancel.child_token(),
        None => handle.token(),
    };
    let _door = handle.hold().await;
    if parent.is_none()
        && let Some(journal) = handle.running()
    {
        let (_, prompt) = submission.check(sessions, &journal, None)?;
        if submission.kind != TurnKind::Work || submission.answers.is_some() || handle.is_ending() {
            return Ok(Admission::After(handle.watch()));
        }
        journal.append(Body::Prompt(Prompt { delivery: Delivery::Queued, ..prompt }))?;
        return Ok(Admission::Joined(handle.watch()));
    }

    sessions.follow_folder()?;
    moved::adopt(
        &sessions.storage,
        &sessions.config.loaded(),
        &sessions.storage.session(&handle.id)?.header,
    )?;
    let journal = Arc::new(sessions.take_idle(&handle)?);
    let (lineup, prompt) = submission.check(sessions, &journal, parent.map(|parent| parent.lineup))?;
    let prompt = log_prompt(&journal, submission, &lineup, prompt)?;
    if submission.kind == TurnKind::NoReply {
        return Ok(Admission::Joined(handle.watch()));
    }
    handle.begin_turn(&journal, &cancel);
    let kind = submission.kind.clone();
    Ok(Admission::Start(Box::new(Started { handle: handle.clone(), journal, lineup, kind, prompt, cancel })))
}

fn log_prompt(journal: &Journal, submission: &Submission, lineup: &Lineup, prompt: Prompt) -> Result<Pos> {
    let typed = prompt.typed();
    if journal.header.title.is_empty()
        && let Some(title) = title_from(&typed)
    {
        journal.storage.with(|store| store.update_header(journal.id(), |header| header.title = title))?;
    }
    let mut entries = vec![Body::Prompt(prompt)];
    if matches!(submission.kind, TurnKind::Work | TurnKind::Goal | TurnKind::Subtasks(_)) {
        entries.extend(answers::close_questions(journal, Some(&typed), submission.answers.as_deref()));
    }
    if submission.kind == TurnKind::NoReply {
        entries.push(Body::TurnEnd(Outcome::Finished));
    } else {
        entries.extend(journal.read(|log| lineup.entry_for(log)));
    }
    journal.append_all(entries)
}

/// The first line of `text`, if it has one.
pub fn title_from(text: &str) -> Option<String> {
    let text = counsel_api::pasted::unmarked(text);
    let line = text.lines().map(str::trim).find(|line| !line.is_empty())?;
    let mut title: String = line.chars().filter(|c| !c.is_control()).take(LONGEST_TITLE + 1).collect();
    if let Some((end, _)) = title.char_indices().nth(LONGEST_TITLE) {
        title.replace_range(end.., "…");
    }
    Some(title)
}
