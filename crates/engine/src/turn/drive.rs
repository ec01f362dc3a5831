//! Gives a turn a task of its own, closes it however it ends, and starts those of its subagents.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::{Dilemma, NewSession, Notice, ids};
use counsel_session::{Body, Log, Outcome, Pos, Spend, recovery};
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::crew::{Crew, CrewInputs};
use super::deadline::Deadline;
use super::refresh::Freshness;
use super::services::Services;
use super::{Turn, situation, title};
use crate::calls::{Delegate, Report};
use crate::error::{Abort, Error, Result, Then};
use crate::hooks::StopHooks;
use crate::lineup::Lineup;
use crate::sessions::{Admission, Family, Parent, Started, Submission, TurnKind, admit};
use crate::toolset::McpTools;

const UNANSWERED: &str = "The turn ended before what you queued was answered. It goes with your next prompt.";
const PANICKED: &str = "counsel hit a bug of its own. The session is safe; go on.";

/// Runs the turn of a root session, whether or not anyone waits for it.
pub fn start(services: &Arc<Services>, started: Started) -> counsel_api::Turn {
    let closed = started.handle.watch();
    services.warm_snapshots(&started.lineup);
    let family = Arc::new(Family::new(&started.journal, &started.lineup.config, started.lineup.caps));
    tokio::spawn(drive(services.clone(), started, family, None));
    closed
}

async fn drive(
    services: Arc<Services>,
    started: Started,
    family: Arc<Family>,
    parent: Option<Arc<Lineup>>,
) -> Report {
    let Started { handle, journal, lineup, kind, prompt, cancel } = started;
    let is_work = matches!(kind, TurnKind::Work | TurnKind::Goal);
    let mut git = services.take_early_look();
    if !is_work || parent.is_some() {
        git = None;
    } else if git.is_none() {
        git = Some(situation::look(&lineup.config));
    }
    let session = journal.id().to_owned();
    let delegate = Arc::new(Subagents {
        services: services.clone(),
        family: family.clone(),
        session,
        cancel: cancel.clone(),
    });
    let inputs =
        CrewInputs { services: &services, journal: &journal, family: &family, cancel: &cancel, delegate };
    let verify = lineup.verify.clone();
    let crew = Crew::new(inputs, Arc::new(lineup), &McpTools::default());
    let freshness = journal.read(|log| Freshness::at(log, prompt));
    let naming = title::name_session(crew.exchange.clone(), prompt);
    let time_cap = if parent.is_none() { family.caps.time } else { None };
    let deadline = Deadline::start(time_cap, &cancel);
    let mut turn = Turn {
        services,
        journal,
        family,
        cancel,
        parent,
        prompt,
        verify,
        git,
        stop_hooks: StopHooks::default(),
        crew,
        freshness,
    };

    let (mut outcome, _) = tokio::join!(turn.run(kind), AssertUnwindSafe(naming).catch_unwind());
    loop {
        let door = handle.hold().await;
        if outcome == Outcome::Finished && turn.has_queued() {
            drop(door);
            outcome = turn.run(TurnKind::Work).await;
            continue;
        }
        let report = turn.close(deadline.explain(outcome));
        handle.end_turn(&report.outcome);
        return report;
    }
}

impl Turn {
    async fn run(&mut self, kind: TurnKind) -> Outcome {
        match AssertUnwindSafe(self.serve(kind)).catch_unwind().await {
            Ok(Ok(Then::GoOn)) => Outcome::Finished,
            Ok(Ok(Then::End(outcome))) => outcome,
            Ok(Err(abort)) => abort.into(),
            Err(_) => Abort::failed(PANICKED).into(),
        }
    }

    fn has_queued(&self) -> bool {
        self.journal.read(|log| !log.queued().is_empty())
    }

    fn close(self, mut outcome: Outcome) -> Report {
        if self.has_queued() && outcome != Outcome::Cancelled {
            self.journal.notify(Notice::warning(UNANSWERED));
        }
        for finding in self.services.sessions.config.enclosure.inspect() {
            self.family.root.notify(Notice::warning(finding));
        }
        // After a panic, subagents may still be at work.
        self.cancel.cancel();
        let last_words =
            if self.parent.is_some() { self.journal.read(Log::last_words) } else { String::new() };
        let closing = self.journal.read(|log| recovery::close(log, outcome.clone(), ids::part));
        if let Err(unsaved) = self.journal.append_all(closing)
            && !matches!(outcome, Outcome::Failed(_))
        {
            outcome = Abort::from(unsaved).into();
        }
        let waits_for = match &outcome {
            Outcome::Stopped(why) => {
                Some(self.family.root.read(open_question).unwrap_or_else(|| why.clone()))
            }
            _ => None,
        };
        if self.parent.is_none() && outcome != Outcome::Cancelled {
            self.services.tidy_snapshots();
        }
        tracing::debug!(session = self.journal.id(), "turn closed");
        Report {
            outcome,
            last_words,
            spend: self.journal.read(|log| spend_since(log, self.prompt)),
            waits_for,
        }
    }
}

fn spend_since(log: &Log, from: Pos) -> Spend {
    let charges = log.visible_from(from).filter_map(|(_, body)| match body {
        Body::Charge(charge) => Some(charge),
        _ => None,
    });
    charges.collect()
}

fn open_question(log: &Log) -> Option<String> {
    let (_, ask) = log.open_asks().pop()?;
    Some(Dilemma::of(log, &ask.matter).text())
}

/// The subagents of one turn.
struct Subagents {
    services: Arc<Services>,
    family: Arc<Family>,
    session: String,
    cancel: CancellationToken,
}

#[async_trait]
impl Delegate for Subagents {
    fn new_child(&self, title: String) -> Result<String> {
        let new =
            NewSession { title: Some(title), parent_id: Some(self.session.clone()), ..NewSession::default() };
        Ok(self.services.sessions.create(new)?.id)
    }

    fn has_child(&self, id: &str) -> bool {
        let child = self.services.sessions.storage.session(id);
        child.is_ok_and(|child| child.header.parent.as_ref() == Some(&self.session))
    }

    async fn run(&self, parent: &Arc<Lineup>, submission: Submission) -> Result<Report> {
        let above = Parent { lineup: parent, cancel: &self.cancel };
        let Admission::Start(started) = admit(&self.services.sessions, &submission, Some(above)).await?
        else {
            return Err(Error::busy(format!("Session {} is busy.", submission.session)));
        };
        let turn = drive(self.services.clone(), *started, self.family.clone(), Some(parent.clone()));
        tokio::spawn(turn).await.map_err(|_| Error::internal(PANICKED))
    }
}
