//! The cap on a turn's time. Reaching it stops the work as an interruption does.

use std::time::Duration;

use counsel_session::{Cap, Outcome};
use tokio_util::sync::CancellationToken;

pub struct Deadline {
    cap: Option<Duration>,
    reached: CancellationToken,
}

impl Deadline {
    /// Its timer ends with the turn, whose token is `cancel`.
    pub fn start(cap: Option<Duration>, cancel: &CancellationToken) -> Self {
        let reached = CancellationToken::new();
        if let Some(cap) = cap {
            let (cancel, reached) = (cancel.clone(), reached.clone());
            tokio::spawn(async move {
                if cancel.run_until_cancelled(tokio::time::sleep(cap)).await.is_some() {
                    reached.cancel();
                    cancel.cancel();
                }
            });
        }
        Self { cap, reached }
    }

    /// Names the cap, if that is what cancelled the turn.
    pub fn explain(&self, outcome: Outcome) -> Outcome {
        match self.cap {
            Some(cap) if outcome == Outcome::Cancelled && self.reached.is_cancelled() => {
                Outcome::Capped(Cap::Time(cap))
            }
            _ => outcome,
        }
    }
}
