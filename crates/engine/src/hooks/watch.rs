//! The hooks that only watch: `Notification` and `Consultation`. They follow the events that clients get.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use counsel_api::{ConsultationStatus, Event, PartKind};
use counsel_config::HookEvent;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::runner::Hooks;
use crate::runtime::lock;

const IDLE_AFTER: Duration = Duration::from_secs(60);

pub struct Watcher {
    /// Those of the latest prompt, whose config counts.
    latest: Arc<Mutex<Hooks>>,
    closing: CancellationToken,
    task: JoinHandle<()>,
}

impl Watcher {
    pub fn is_needed(hooks: &Hooks) -> bool {
        hooks
            .config
            .hooks
            .iter()
            .any(|hook| matches!(hook.event, HookEvent::Notification | HookEvent::Consultation))
    }

    pub fn start(hooks: &Hooks) -> Self {
        let mut events = hooks.clients.subscribe();
        let latest = Arc::new(Mutex::new(hooks.clone()));
        let closing = CancellationToken::new();
        let mut state = State {
            latest: latest.clone(),
            running: FuturesUnordered::new(),
            recorded: HashSet::new(),
            idle: None,
        };
        let closed = closing.clone();
        let task = tokio::spawn(async move {
            loop {
                let idle_at = state.idle.as_ref().map(|(_, at)| *at);
                tokio::select! {
                    biased;
                    Some(event) = events.recv() => state.see(&event),
                    Some(()) = state.running.next() => {}
                    () = closed.cancelled() => break,
                    () = sleep_until(idle_at.unwrap_or_else(Instant::now)), if idle_at.is_some() => state.announce_idle(),
                }
            }
            while state.running.next().await.is_some() {}
        });
        Self { latest, closing, task }
    }

    pub fn follow(&self, hooks: &Hooks) {
        *lock(&self.latest) = hooks.clone();
    }

    /// Returns once the hooks of all events so far have run.
    pub async fn close(self) {
        self.closing.cancel();
        self.task.await.ok();
    }
}

struct State {
    latest: Arc<Mutex<Hooks>>,
    running: FuturesUnordered<BoxFuture<'static, ()>>,
    /// The consultations whose hooks have been started.
    recorded: HashSet<String>,
    /// The session whose turn has ended, and when it will have waited long enough.
    idle: Option<(String, Instant)>,
}

impl State {
    fn see(&mut self, event: &Event) {
        match event {
            Event::PermissionAsked(request) => {
                let message = format!("counsel needs your permission to use {}", request.permission);
                self.notify(&request.session_id, "permission_prompt", &message);
            }
            Event::QuestionAsked(request) => {
                self.notify(&request.session_id, "elicitation_dialog", "counsel has a question")
            }
            Event::SessionIdle { session_id } if *session_id == lock(&self.latest).session => {
                self.idle = Some((session_id.clone(), Instant::now() + IDLE_AFTER));
            }
            Event::PartUpdated { part, .. } => {
                self.idle = None;
                if let PartKind::Tool(call) = &part.kind
                    && let Some(entry) = call.consultation()
                    && entry.status != ConsultationStatus::Running
                    && self.recorded.insert(entry.id.clone())
                {
                    self.start(
                        HookEvent::Consultation,
                        &part.session_id,
                        entry.kind.name(),
                        json!({ "consultation": entry }),
                    );
                }
            }
            _ => {}
        }
    }

    fn announce_idle(&mut self) {
        if let Some((session, _)) = self.idle.take() {
            self.notify(&session, "idle_prompt", "counsel is waiting for your input");
        }
    }

    fn notify(&mut self, session: &str, kind: &'static str, message: &str) {
        self.start(
            HookEvent::Notification,
            session,
            kind,
            json!({ "message": message, "notification_type": kind }),
        );
    }

    fn start(&mut self, event: HookEvent, session: &str, subject: &'static str, fields: Value) {
        let hooks = Hooks { session: session.to_owned(), ..lock(&self.latest).clone() };
        self.running.push(Box::pin(async move {
            hooks.run(event, &[subject], fields).await;
        }));
    }
}
