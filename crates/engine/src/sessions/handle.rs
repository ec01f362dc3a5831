//! What this process knows of one session, between its turns too.

use std::sync::{Arc, Mutex};

use counsel_api::{Event, MessageError, SessionStatus, Turn};
use counsel_session::{Outcome, Setting, VerifyChoice};
use tokio::sync::{MutexGuard, oneshot};
use tokio_util::sync::CancellationToken;

use super::journal::Journal;
use crate::clients::Clients;
use crate::runtime::lock;

pub struct SessionHandle {
    pub id: String,
    clients: Arc<Clients>,
    shutdown: CancellationToken,
    door: tokio::sync::Mutex<()>,
    /// Never held across I/O.
    state: Mutex<State>,
}

struct State {
    running: Option<Running>,
    /// The parent of the tokens of all that the session does now. An abort cancels it, and makes a new one.
    cancel: CancellationToken,
    /// The user has chosen an advisor since this process started, which then beats `--advisor`.
    chose_advisor: bool,
    /// The same for the sandbox.
    chose_sandbox: bool,
    /// What `/verify` has set since this process started.
    verify: VerifyChoice,
}

struct Running {
    journal: Arc<Journal>,
    cancel: CancellationToken,
    watchers: Vec<oneshot::Sender<counsel_api::Outcome>>,
}

impl SessionHandle {
    pub(super) fn new(id: &str, clients: Arc<Clients>, shutdown: &CancellationToken) -> Self {
        let state = State {
            running: None,
            cancel: shutdown.child_token(),
            chose_advisor: false,
            chose_sandbox: false,
            verify: VerifyChoice::default(),
        };
        Self {
            id: id.to_owned(),
            clients,
            shutdown: shutdown.clone(),
            door: tokio::sync::Mutex::new(()),
            state: Mutex::new(state),
        }
    }

    /// Held while a prompt enters, a turn ends or files are restored, so that no prompt is left behind.
    pub async fn hold(&self) -> MutexGuard<'_, ()> {
        self.door.lock().await
    }

    pub fn try_hold(&self) -> Option<MutexGuard<'_, ()>> {
        self.door.try_lock().ok()
    }

    /// A token that the next abort cancels.
    pub fn token(&self) -> CancellationToken {
        lock(&self.state).cancel.child_token()
    }

    /// The journal of the turn under way.
    pub fn running(&self) -> Option<Arc<Journal>> {
        Some(lock(&self.state).running.as_ref()?.journal.clone())
    }

    pub fn status(&self) -> Option<SessionStatus> {
        Some(lock(&self.state).running.as_ref()?.journal.status())
    }

    /// Whether a turn is under way that will deliver no more prompts.
    pub fn is_ending(&self) -> bool {
        lock(&self.state).running.as_ref().is_some_and(|running| running.cancel.is_cancelled())
    }

    pub fn chose_advisor(&self) -> bool {
        lock(&self.state).chose_advisor
    }

    pub fn verify_choice(&self) -> VerifyChoice {
        lock(&self.state).verify.clone()
    }

    /// A setting that is made while this process runs beats its command line.
    pub fn note_setting(&self, setting: &Setting) {
        let mut state = lock(&self.state);
        match setting {
            Setting::AdvisorEffort(_) => {}
            Setting::Advisor(_) => state.chose_advisor = true,
            Setting::Sandbox(_) => state.chose_sandbox = true,
            Setting::Verify(choice) => state.verify = choice.clone().or(&state.verify),
        }
    }

    pub fn chose_sandbox(&self) -> bool {
        lock(&self.state).chose_sandbox
    }

    /// Whether a new handle would do as well.
    pub(super) fn is_blank(&self) -> bool {
        let state = lock(&self.state);
        state.running.is_none()
            && !state.chose_advisor
            && !state.chose_sandbox
            && state.verify == VerifyChoice::default()
    }

    pub(super) fn begin_turn(&self, journal: &Arc<Journal>, cancel: &CancellationToken) {
        journal.set_status(SessionStatus::Busy);
        let running = Running { journal: journal.clone(), cancel: cancel.clone(), watchers: Vec::new() };
        lock(&self.state).running = Some(running);
    }

    /// The caller has let go of the journal, so that the session's lock is free before anyone hears that it is
    /// idle.
    pub fn end_turn(&self, outcome: &Outcome) {
        let Some(Running { journal, watchers, .. }) = lock(&self.state).running.take() else { return };
        drop(journal);
        self.clients.send(Event::SessionStatus { session_id: self.id.clone(), status: SessionStatus::Idle });
        self.clients.send(Event::SessionIdle { session_id: self.id.clone() });
        for watcher in watchers {
            watcher.send(outcome.clone().into()).ok();
        }
    }

    /// Resolves when the turn under way is closed, or at once if there is none.
    pub fn watch(&self) -> Turn {
        let mut state = lock(&self.state);
        let Some(running) = &mut state.running else { return ended(Outcome::Finished) };
        let (sender, turn) = oneshot::channel();
        running.watchers.push(sender);
        turn
    }

    /// Ends the turn and drops all that waits for one. Returns once the turn is closed.
    pub async fn abort(&self) {
        {
            let mut state = lock(&self.state);
            std::mem::replace(&mut state.cancel, self.shutdown.child_token()).cancel();
            if let Some(running) = &state.running {
                running.cancel.cancel();
            }
        }
        let door = self.hold().await;
        if self.is_ending() {
            let closed = self.watch();
            drop(door);
            closed.await.ok();
        }
    }

    /// Follows a turn that can start only after `preparing`, which an abort cancels. That gives the turn, or else
    /// the reason why there is none.
    pub fn defer<F>(self: &Arc<Self>, preparing: impl FnOnce(CancellationToken) -> F) -> Turn
    where
        F: Future<Output = Result<Turn, Outcome>> + Send + 'static,
    {
        let (sender, turn) = oneshot::channel();
        let handle = self.clone();
        let preparing = preparing(self.token());
        tokio::spawn(async move {
            let outcome = match preparing.await {
                Ok(turn) => turn.await.unwrap_or(counsel_api::Outcome::Cancelled),
                Err(outcome) => handle.end_without_turn(outcome),
            };
            sender.send(outcome).ok();
        });
        turn
    }

    fn end_without_turn(&self, outcome: Outcome) -> counsel_api::Outcome {
        if let Outcome::Failed(failure) = &outcome {
            let error = MessageError::of(failure, "");
            self.clients.send(Event::SessionError { session_id: self.id.clone(), error });
        }
        if self.status().is_none() {
            self.clients.send(Event::SessionIdle { session_id: self.id.clone() });
        }
        outcome.into()
    }
}

/// A turn that is over already.
pub fn ended(outcome: Outcome) -> Turn {
    let (sender, turn) = oneshot::channel();
    sender.send(outcome.into()).ok();
    turn
}
