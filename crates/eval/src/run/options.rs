//! What the user asks of a run.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::setup::Pair;

#[derive(Clone)]
pub struct RunOptions {
    pub pair: Pair,
    /// Names and files. With none, it is all the built-in set-ups that the pair allows.
    pub setups: Vec<String>,
    /// US dollars for all the trials of this run.
    pub max_cost: f64,
    pub trial_cost: f64,
    pub trial_time: Duration,
    pub repeat: NonZeroUsize,
    pub jobs: NonZeroUsize,
}

impl RunOptions {
    pub const USUAL_TRIAL_COST: f64 = 5.0;
    const USUAL_TRIAL_TIME: Duration = Duration::from_secs(30 * 60);
    const MOST_USUAL_JOBS: NonZeroUsize = NonZeroUsize::new(4).expect("it is not zero");

    pub fn new(pair: Pair, max_cost: f64) -> Self {
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self {
            pair,
            setups: Vec::new(),
            max_cost,
            trial_cost: Self::USUAL_TRIAL_COST,
            trial_time: Self::USUAL_TRIAL_TIME,
            repeat: NonZeroUsize::MIN,
            jobs: cores.min(Self::MOST_USUAL_JOBS),
        }
    }
}
