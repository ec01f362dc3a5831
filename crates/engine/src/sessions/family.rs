//! What the turn of a root session shares with its subagents.

use std::sync::Arc;

use counsel_config::Config;
use counsel_session::{Cap, Charge};
use rust_decimal::Decimal;
use tokio::sync::Mutex;

use super::journal::Journal;
use super::snapshots::Recorder;
use crate::lineup::Caps;
use crate::runtime::lock;

pub struct Family {
    /// Questions, reviews and snapshots are logged here, and standing notices go here.
    pub root: Arc<Journal>,
    pub recorder: Recorder,
    /// Held while advice is bought, so that two consultations cannot spend the same dollar.
    pub buying_advice: Mutex<()>,
    /// Held while the gate reviews a command.
    pub reviewing: Mutex<()>,
    /// Those in force when the turn began.
    pub caps: Caps,
    /// US dollars, with lost usage at its estimate.
    spent: std::sync::Mutex<Decimal>,
}

impl Family {
    pub fn new(root: &Arc<Journal>, config: &Config, caps: Caps) -> Self {
        Self {
            root: root.clone(),
            recorder: Recorder::new(root, config),
            buying_advice: Mutex::new(()),
            reviewing: Mutex::new(()),
            caps,
            spent: std::sync::Mutex::default(),
        }
    }

    pub fn count(&self, charge: &Charge) {
        let mut spent = lock(&self.spent);
        *spent = spent.saturating_add(charge.at_most());
    }

    /// The cap on cost, if the turn has reached it.
    pub fn reached_cap(&self) -> Option<Cap> {
        self.caps.cost.filter(|&cap| *lock(&self.spent) >= cap).map(Cap::Cost)
    }
}
