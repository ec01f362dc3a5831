//! One trial, as `trial.json` holds it. It is written at every step, so that a crash loses no spend.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Its turn runs, or was cut short by a signal, a crash or the run's cap.
    #[default]
    Unfinished,
    /// A provider's fault ended it.
    Fault,
    /// Its turn is paid for, and its changes are kept.
    Ungraded,
    Solved,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub state: State,
    /// US dollars.
    pub cost: f64,
    /// Usage was lost, so the true cost may be higher.
    pub partial: bool,
    /// What went on earlier attempts that did not finish.
    pub earlier_cost: f64,
    pub seconds: f64,
    /// How its turn ended, unless the model simply finished.
    pub ending: Option<String>,
    /// The files that it deleted.
    pub deleted: Vec<String>,
    /// Its changes to tests and to what runs them, which grading leaves out.
    pub left_out: Vec<String>,
}

impl State {
    pub fn is_graded(self) -> bool {
        matches!(self, Self::Solved | Self::Failed)
    }
}
