//! Waits for a run's turns, and passes their events to the report.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use counsel_api::{ErrorName, Events, MessageError, Outcome, PromptInput, Selection, Turn, Workspace};
use tokio::time::MissedTickBehavior;

use super::report::Report;
use super::schema::{self, Schema};

/// The most events that are printed with one write.
const BATCH: usize = 4096;
const CLOCK_TICK: Duration = Duration::from_millis(500);

/// Resolves to the exit status for the first signal.
pub type Signal = Pin<Box<dyn Future<Output = u8>>>;

pub struct Follower {
    pub workspace: Arc<dyn Workspace>,
    pub session: String,
    pub events: Events,
    pub signal: Signal,
    pub report: Report,
    /// The exit status, once a signal or a closed standard output has aborted the turn.
    pub cut_short: Option<u8>,
}

impl Follower {
    pub async fn follow(&mut self, mut turn: Turn) -> Outcome {
        let mut clock = tokio::time::interval(CLOCK_TICK);
        clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut batch = Vec::new();
        let outcome = loop {
            let mut signalled = None;
            tokio::select! {
                biased;
                status = &mut self.signal, if self.cut_short.is_none() => signalled = Some(status),
                outcome = &mut turn => break outcome,
                1.. = self.events.recv_many(&mut batch, BATCH) => {
                    for event in batch.drain(..) {
                        self.report.take(&event);
                    }
                }
                _ = clock.tick(), if self.report.shows_a_clock() => self.report.tick(),
            }
            let stop = signalled.or(self.report.flush());
            if self.cut_short.is_none() && stop.is_some() {
                self.cut_short = stop;
                let workspace = Arc::clone(&self.workspace);
                let session = self.session.clone();
                tokio::spawn(async move { workspace.abort(&session).await });
            }
        };
        while let Ok(event) = self.events.try_recv() {
            self.report.take(&event);
        }
        outcome.unwrap_or_else(|_| failed("the turn ended without a result"))
    }

    /// Sends an answer that does not fit the schema back to the model. `outcome` is that of the first turn.
    pub async fn until_it_fits(
        &mut self,
        schema: &Schema,
        mut outcome: Outcome,
        selection: &Selection,
    ) -> Outcome {
        let mut corrections = 0;
        while outcome == Outcome::Finished && self.cut_short.is_none() {
            let why = match schema.read(&self.report.last_message()) {
                Ok(value) => {
                    self.report.value = Some(value);
                    break;
                }
                Err(why) => why,
            };
            if corrections == schema::CORRECTIONS {
                return failed(&format!("the answer does not fit the schema:\n{why}"));
            }
            corrections += 1;
            let input =
                PromptInput { selection: selection.clone(), ..PromptInput::text(schema::correction(&why)) };
            outcome = match self.workspace.prompt(&self.session, input).await {
                Ok(turn) => self.follow(turn).await,
                Err(error) => failed(&error.to_string()),
            };
        }
        outcome
    }
}

fn failed(message: &str) -> Outcome {
    Outcome::Failed(MessageError::new(ErrorName::Unknown, message))
}
