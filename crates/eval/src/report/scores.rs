//! Compares set-ups on the tasks that all of them finished.

use counsel_api::Object;
use serde::Serialize;

use super::evidence::{Attempt, Evidence, shared_repeats};
use crate::statistics::{SIGNIFICANT, largest_loss, mcnemar, wilson};

/// A set-up that is not shown to be better counts as good enough only with this many tasks, and only if the data
/// rule out a loss of more than this share of them.
const ENOUGH_TASKS: usize = 50;
const TOLERABLE_LOSS: f64 = 0.1;

#[derive(Serialize)]
pub struct Report {
    pub tasks: usize,
    pub setups: Vec<Score>,
    pub comparisons: Vec<Comparison>,
    pub recommendation: Option<Recommendation>,
    /// For each compared task, how often each set-up solved it.
    #[serde(skip)]
    solved: Vec<Vec<usize>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    pub name: String,
    pub trials: usize,
    pub solved: usize,
    pub interval: [f64; 2],
    pub cost: f64,
    pub cost_per_solved: Option<f64>,
    /// The true cost may be higher.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The cost of a whole trial is unknown.
    #[serde(skip)]
    pub(super) is_unpriced: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub a: String,
    pub b: String,
    pub only_a: usize,
    pub only_b: usize,
    pub p: f64,
}

#[derive(Serialize)]
pub struct Recommendation {
    pub setup: String,
    pub config: Option<Object>,
    pub conclusive: bool,
    #[serde(skip)]
    pub(super) index: usize,
}

impl Report {
    pub fn new(evidence: &Evidence) -> Self {
        let names = evidence.setups.iter().map(|setup| setup.name.clone());
        let setups = names.map(|name| Score { name, ..Score::default() }).collect();
        let mut report =
            Self { tasks: 0, setups, comparisons: Vec::new(), recommendation: None, solved: Vec::new() };
        for row in evidence.grid() {
            report.add_task(&row);
        }
        for score in &mut report.setups {
            // A sum of floats is a little off, which must not break a tie.
            score.cost = (score.cost * 1e12).round() / 1e12;
            score.interval = wilson(score.share() * report.tasks as f64, report.tasks);
            if score.solved > 0 {
                score.cost_per_solved = Some(score.cost / score.solved as f64);
            }
        }
        for a in 0..report.setups.len() {
            for b in a + 1..report.setups.len() {
                report.comparisons.push(report.compare(a, b));
            }
        }
        report.recommendation = report.recommended().map(|index| Recommendation {
            setup: report.setups[index].name.clone(),
            config: evidence.setups[index].config.clone(),
            conclusive: report.is_conclusive(index),
            index,
        });
        report
    }

    /// Counts as many of each set-up's finished trials as every set-up has.
    fn add_task(&mut self, row: &[Vec<&Attempt>]) {
        let repeats = shared_repeats(row);
        if repeats == 0 {
            return;
        }
        let mut solved = Vec::new();
        for (score, trials) in self.setups.iter_mut().zip(row) {
            let before = score.solved;
            for trial in trials.iter().filter(|trial| trial.solved.is_some()).take(repeats) {
                score.trials += 1;
                score.solved += usize::from(trial.solved == Some(true));
                score.cost += trial.cost.unwrap_or_default();
                score.is_unpriced |= trial.cost.is_none();
                score.partial |= trial.partial || trial.cost.is_none();
            }
            solved.push(score.solved - before);
        }
        self.tasks += 1;
        self.solved.push(solved);
    }

    pub(super) fn compare(&self, a: usize, b: usize) -> Comparison {
        let only_a = self.solved.iter().filter(|task| task[a] > task[b]).count();
        let only_b = self.solved.iter().filter(|task| task[b] > task[a]).count();
        let (a, b) = (self.setups[a].name.clone(), self.setups[b].name.clone());
        Comparison { a, b, only_a, only_b, p: mcnemar(only_a, only_b) }
    }

    pub(super) fn is_shown_better(&self, a: usize, b: usize) -> bool {
        let comparison = self.compare(a, b);
        comparison.only_a > comparison.only_b && comparison.p < SIGNIFICANT
    }

    /// The largest share of tasks by which `rival` may be better than `own`.
    pub(super) fn loss(&self, own: usize, rival: usize) -> f64 {
        let comparison = self.compare(rival, own);
        largest_loss(comparison.only_a, comparison.only_b, self.tasks)
    }

    /// The set-ups that solved most.
    pub(super) fn best(&self) -> Vec<usize> {
        let most = self.setups.iter().map(|score| score.solved).max().unwrap_or(0);
        (0..self.setups.len()).filter(|&index| self.setups[index].solved == most).collect()
    }

    /// The set-ups that solved something, and are not shown to solve fewer than the best.
    pub(super) fn contenders(&self) -> Vec<usize> {
        let best = self.best();
        let is_beaten =
            |index| !best.contains(&index) && best.iter().any(|&it| self.is_shown_better(it, index));
        (0..self.setups.len()).filter(|&index| self.setups[index].solved > 0 && !is_beaten(index)).collect()
    }

    /// An unknown cost never counts as low. At equal prices the one that solved more wins, and then the first.
    fn recommended(&self) -> Option<usize> {
        self.contenders().into_iter().min_by(|&a, &b| {
            let (a, b) = (&self.setups[a], &self.setups[b]);
            a.is_unpriced
                .cmp(&b.is_unpriced)
                .then(a.price().total_cmp(&b.price()))
                .then(b.solved.cmp(&a.solved))
        })
    }

    pub(super) fn rivals(&self, own: usize) -> impl Iterator<Item = usize> {
        (0..self.setups.len()).filter(move |&index| index != own)
    }

    fn is_conclusive(&self, own: usize) -> bool {
        let is_settled = |rival: usize| {
            let is_priced = !self.setups[own].is_unpriced && !self.setups[rival].is_unpriced;
            let is_close = self.tasks >= ENOUGH_TASKS && self.loss(own, rival) <= TOLERABLE_LOSS;
            self.is_shown_better(own, rival) || (is_priced && is_close)
        };
        self.setups.len() > 1 && self.rivals(own).all(is_settled)
    }
}

impl Score {
    pub fn share(&self) -> f64 {
        self.solved as f64 / self.trials.max(1) as f64
    }

    /// The cost of a solved task, in whole billionths of a dollar so that equal prices compare as equal.
    pub(super) fn price(&self) -> f64 {
        (self.cost_per_solved.unwrap_or(f64::INFINITY) * 1e9).round()
    }
}
