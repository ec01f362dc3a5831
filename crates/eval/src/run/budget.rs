//! The money that the trials of one run share, and the decision to start another.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::turn::Spent;

/// Less than this is what a sum of floats leaves over.
const NOTHING: f64 = 1e-9;

pub struct Budget {
    cap: f64,
    state: Mutex<State>,
    ended: Condvar,
    /// Cancelled when the cap is reached.
    pub exhausted: CancellationToken,
}

#[derive(Default)]
struct State {
    spent: Spent,
    running: usize,
    /// The trials that have ended, and what they cost.
    ended: usize,
    ended_cost: f64,
}

/// One running trial's claim on the budget.
pub struct Allowance<'a> {
    budget: &'a Budget,
    /// What was left when it started.
    pub dollars: f64,
    spent: Spent,
    /// Cancelled when it has spent its `dollars`.
    used_up: CancellationToken,
}

impl Budget {
    pub fn new(cap: f64) -> Self {
        Self { cap, state: Mutex::default(), ended: Condvar::new(), exhausted: CancellationToken::new() }
    }

    /// `None` once the cap is reached. Near it, trials take turns, so that it cuts one short and not many.
    pub fn admit(&self) -> Option<Allowance<'_>> {
        let mut state = self.state();
        loop {
            let left = self.cap - state.spent.at_most;
            if left < NOTHING || self.exhausted.is_cancelled() {
                return None;
            }
            let usual = state.ended_cost / state.ended.max(1) as f64;
            if state.running == 0 || left >= usual * (state.running + 1) as f64 {
                state.running += 1;
                return Some(Allowance {
                    budget: self,
                    dollars: left,
                    spent: Spent::default(),
                    used_up: CancellationToken::new(),
                });
            }
            state = self.ended.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub fn spent(&self) -> f64 {
        self.state().spent.reported
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Allowance<'_> {
    /// Resolves when other trials have spent what this one was allowed. One that spends it alone is left to the
    /// engine's cap, which lets its last answer stand.
    pub fn taken_by_others(&self) -> impl Future<Output = ()> + use<> {
        let (exhausted, used_up) = (self.budget.exhausted.clone(), self.used_up.clone());
        async move {
            exhausted.cancelled().await;
            if used_up.is_cancelled() {
                std::future::pending().await
            }
        }
    }

    /// Takes the trial's whole cost so far.
    pub fn spend(&mut self, spent: Spent) {
        let mut state = self.budget.state();
        state.spent.reported += spent.reported - self.spent.reported;
        state.spent.at_most += spent.at_most - self.spent.at_most;
        self.spent = spent;
        if self.dollars - spent.at_most < NOTHING {
            self.used_up.cancel();
        }
        if self.budget.cap - state.spent.at_most < NOTHING {
            self.budget.exhausted.cancel();
        }
    }
}

impl Drop for Allowance<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        state.running -= 1;
        state.ended += 1;
        state.ended_cost += self.spent.at_most;
        self.budget.ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_trials_share_one_cap_which_counts_lost_usage() {
        let budget = Budget::new(0.3);
        let (mut first, mut second) = (budget.admit().unwrap(), budget.admit().unwrap());
        first.spend(Spent { reported: 0.05, at_most: 0.05 });
        first.spend(Spent { reported: 0.1, at_most: 0.1 });
        assert!((budget.admit().unwrap().dollars - 0.2).abs() < NOTHING);
        assert!(!budget.exhausted.is_cancelled());
        second.spend(Spent { reported: 0.0, at_most: 0.2 });
        assert!((budget.spent() - 0.1).abs() < NOTHING);
        assert!(budget.exhausted.is_cancelled());
        assert!(budget.admit().is_none());
    }
}
