//! Takes what the user sends: it starts a turn, joins the one under way, or waits for its end.

pub mod answers;
pub mod command;
pub mod local;
mod parts;

use std::sync::Arc;

use counsel_advisor::intent::{Intent, intent};
use counsel_api::{
    Event, MessageError, Outcome as Ended, PartInput, PromptInput, Result, Selection, ShellInput, ids,
};
use counsel_session::{Body, Delivery, Outcome, Prompt, PromptContent, PromptPart, undo};
use tokio::sync::oneshot;

use crate::journal::Journal;
use crate::lineup::{Lineup, Seat};
use crate::project::Project;
use crate::running::{self, Turns};
use crate::turn::{Job, Turn};
use crate::{refused, sessions};

/// A prompt on its way into a log.
#[derive(Clone)]
pub struct Submission {
    pub session: String,
    /// Without its parts.
    pub input: PromptInput,
    pub parts: Vec<PromptPart>,
    pub job: Job,
    /// The waiting question that it answers; by default the latest.
    pub answers: Option<String>,
}

impl Submission {
    pub fn new(
        session: &str,
        message_id: Option<String>,
        selection: Selection,
        content: PromptContent,
        job: Job,
    ) -> Self {
        let input = PromptInput { message_id, selection, ..PromptInput::default() };
        Self {
            session: session.to_owned(),
            input,
            parts: vec![PromptPart { id: ids::part(), content }],
            job,
            answers: None,
        }
    }

    fn resolve(project: &Project, session: &str, mut input: PromptInput, job: Job) -> Result<Self> {
        let parts = parts::resolve(&project.config(), std::mem::take(&mut input.parts))?;
        Ok(Self { session: session.to_owned(), input, parts, job, answers: None })
    }

    fn message_id(&self, journal: &Journal) -> Result<String> {
        let Some(id) = self.input.message_id.clone() else { return Ok(ids::message()) };
        ids::validate("msg", &id)?;
        match journal.read(|log| undo::start_of(log, &id)) {
            Some(_) => Err(refused(format!("The session already has a message {id}."))),
            None => Ok(id),
        }
    }

    /// Finds all that is wrong with it before anything is logged.
    fn check(
        &self,
        journal: &Journal,
        delivery: Delivery,
        parent: Option<&Lineup>,
    ) -> Result<(Lineup, Prompt)> {
        let project = &journal.project;
        let message_id = self.message_id(journal)?;
        if journal.header.project != project.root()
            && std::path::Path::new(&journal.header.directory).is_dir()
        {
            return Err(refused(format!(
                "Session {} belongs to {}. Continue it there.",
                self.session, journal.header.directory
            )));
        }
        let stored = sessions::stored(project, &self.session)?;
        let lineup = journal.read(|log| {
            Lineup::resolve(
                project,
                Seat { header: &stored.header, summary: &stored.summary, log, parent },
                &self.input.selection,
            )
        })?;
        let prompt = Prompt {
            message_id,
            parts: self.parts.clone(),
            agent: lineup.agent.name.clone(),
            model: lineup.executor().clone(),
            variant: lineup.variant.clone(),
            system: self.input.system.clone(),
            tools: self.input.tools.clone().into_iter().collect(),
            delivery,
        };
        Ok((lineup, prompt))
    }
}

pub fn prompt(project: &Arc<Project>, session: &str, input: PromptInput) -> Result<counsel_api::Turn> {
    let has_subtasks = input.parts.iter().any(|part| matches!(part, PartInput::Subtask { .. }));
    let mut submission = Submission::resolve(project, session, input, Job::Work)?;
    let typed = counsel_session::typed(&submission.parts);
    submission.job = match intent(&typed).filter(|_| !submission.input.no_reply) {
        Some(Intent::Mode(argument)) => return local::mode(project, submission, argument),
        Some(Intent::Advisor(argument)) => return local::advisor(project, submission, argument),
        Some(Intent::Manual(question)) => Job::Manual(question.to_owned()),
        Some(Intent::RedTeam(proposal)) => Job::RedTeam(proposal.to_owned()),
        Some(Intent::Compact) => {
            submission.parts =
                vec![PromptPart { id: ids::part(), content: PromptContent::Compaction { auto: false } }];
            Job::Compact
        }
        None if has_subtasks => Job::Subtasks(None),
        None => Job::Work,
    };
    submit(project, submission)
}

pub fn shell(project: &Arc<Project>, session: &str, input: ShellInput) -> Result<counsel_api::Turn> {
    let content = PromptContent::Synthetic("The user runs a shell command themselves.".to_owned());
    submit(
        project,
        Submission::new(session, input.message_id, input.selection, content, Job::Shell(input.command)),
    )
}

pub fn compact(project: &Arc<Project>, session: &str, selection: Selection) -> Result<counsel_api::Turn> {
    submit(
        project,
        Submission::new(session, None, selection, PromptContent::Compaction { auto: false }, Job::Compact),
    )
}

pub fn submit(project: &Arc<Project>, submission: Submission) -> Result<counsel_api::Turn> {
    if project.cancel.is_cancelled() {
        return Err(counsel_api::Error::busy("counsel is shutting down."));
    }
    let mut turns = project.running.lock();
    let Some(active) = turns.get_mut(&submission.session) else {
        return begin(project, &mut turns, submission, None);
    };
    let is_plain = submission.job == Job::Work && !submission.input.no_reply && submission.answers.is_none();
    if is_plain && !active.cancel.is_cancelled() {
        let (_, prompt) = submission.check(&active.journal, Delivery::Queued, None)?;
        active.journal.record(vec![Body::Prompt(prompt)])?;
        return Ok(active.watch());
    }
    // Anything else would cut into the executor's work, so it gets a turn of its own afterwards.
    submission.check(&active.journal, Delivery::Never, None)?;
    let (was_cancelled, closed) = (active.cancel.is_cancelled(), active.watch::<Outcome>());
    let (project, session) = (project.clone(), submission.session.clone());
    Ok(later(project.clone(), session, async move {
        match closed.await {
            Ok(Outcome::Cancelled) if !was_cancelled => Err(Outcome::Cancelled),
            _ => submit(&project, submission).map_err(crate::failed),
        }
    }))
}

/// Follows a turn that starts only once `starting` has done its work.
pub fn later(
    project: Arc<Project>,
    session_id: String,
    starting: impl Future<Output = crate::Flow<counsel_api::Turn>> + Send + 'static,
) -> counsel_api::Turn {
    let (sender, turn) = oneshot::channel();
    tokio::spawn(async move {
        let ended = match starting.await {
            Ok(turn) => turn.await.unwrap_or(Ended::Cancelled),
            Err(outcome) => outcome_without_turn(&project, session_id, outcome),
        };
        sender.send(ended).ok();
    });
    turn
}

fn outcome_without_turn(project: &Project, session_id: String, outcome: Outcome) -> Ended {
    if let Outcome::Failed(failure) = &outcome {
        project.send(Event::SessionError {
            session_id: session_id.clone(),
            error: MessageError::of(failure, ""),
        });
    }
    if !project.running.lock().contains_key(&session_id) {
        project.send(Event::SessionIdle { session_id });
    }
    outcome.into()
}

pub fn delegate(
    parent: &Turn,
    child: &str,
    input: PromptInput,
    job: Job,
) -> Result<oneshot::Receiver<Outcome>> {
    let project = parent.project();
    let submission = Submission::resolve(project, child, input, job)?;
    let mut turns = project.running.lock();
    if turns.contains_key(child) {
        return Err(sessions::busy(child));
    }
    begin(project, &mut turns, submission, Some(parent))
}

fn begin<T: From<Outcome> + Send + 'static>(
    project: &Arc<Project>,
    turns: &mut Turns,
    submission: Submission,
    parent: Option<&Turn>,
) -> Result<oneshot::Receiver<T>> {
    let journal = Arc::new(Journal::take(project, &submission.session)?);
    let delivery = if submission.job == Job::Compact { Delivery::Never } else { Delivery::Now };
    let (lineup, prompt) = submission.check(&journal, delivery, parent.map(|parent| &*parent.lineup))?;
    let typed = prompt.typed();
    if let Some(title) = sessions::title_from(&typed).filter(|_| journal.header.title.is_empty()) {
        project
            .store()?
            .update_header(journal.id(), |header| header.title = title)
            .map_err(crate::store_error)?;
    }
    let mut entries = vec![Body::Prompt(prompt)];
    if submission.input.no_reply {
        entries.push(Body::TurnEnd(Outcome::Finished));
        journal.record(entries)?;
        return Ok(finished());
    }
    if matches!(submission.job, Job::Work | Job::Subtasks(_)) {
        entries.extend(
            journal.read(|log| answers::entries(&journal, log, Some(&typed), submission.answers.as_deref())),
        );
    }
    let pos = journal.record(entries)?;
    Ok(running::start(turns, Turn::new(journal, lineup, pos, parent), submission.job).watch())
}

fn finished<T: From<Outcome>>() -> oneshot::Receiver<T> {
    let (sender, turn) = oneshot::channel();
    sender.send(Outcome::Finished.into()).ok();
    turn
}
