//! A report in words, for both the terminal and the page. No sentence claims more than the figures show.

use counsel_api::format::{counted, dollars};

use super::evidence::{Evidence, shared_repeats};
use super::scores::{Comparison, Recommendation, Report, Score};
use crate::statistics::SIGNIFICANT;

/// The most tasks or trials that one sentence names.
const NAMED: usize = 5;

pub struct Findings {
    /// How far the results can be trusted.
    pub verdict: String,
    /// Which set-up is cheapest, and what solving more would cost.
    pub choice: Vec<String>,
    /// What the figures leave out.
    pub notes: Vec<String>,
}

impl Findings {
    pub fn new(report: &Report, evidence: &Evidence) -> Self {
        let choice = match &report.recommendation {
            Some(recommendation) => choice(report, recommendation.index),
            None => Vec::new(),
        };
        Self { verdict: verdict(report), choice, notes: notes(report, evidence) }
    }
}

fn verdict(report: &Report) -> String {
    let tasks = counted(report.tasks, "task");
    match &report.recommendation {
        _ if report.tasks == 0 => {
            "No task has been finished by every set-up, so there is nothing to compare.".into()
        }
        None => {
            format!("No set-up solved anything, in {tasks}. These results recommend none, and rank none.")
        }
        Some(only) if report.setups.len() == 1 => {
            format!("Not conclusive: only {} ran, so there is nothing to compare it with.", only.setup)
        }
        Some(recommendation) => compared(report, recommendation, &tasks),
    }
}

fn compared(report: &Report, recommendation: &Recommendation, tasks: &str) -> String {
    let (own, name) = (recommendation.index, &recommendation.setup);
    let open = report.rivals(own).filter(|&rival| !report.is_shown_better(own, rival));
    let Some(rival) = open.max_by(|&a, &b| report.loss(own, a).total_cmp(&report.loss(own, b))) else {
        return format!("Conclusive, over {tasks}: {name} is shown to solve more than every other set-up.");
    };
    let points = (100.0 * report.loss(own, rival)).ceil().max(0.0);
    let loss = format!(
        "The data allow {name} a loss of up to {} against {}, in the share of tasks solved.",
        counted(points as usize, "point"),
        report.setups[rival].name
    );
    if recommendation.conclusive {
        return format!("Conclusive, over {tasks}: no set-up solves much more than {name}. {loss}");
    }
    let verb = if report.tasks == 1 { "is" } else { "are" };
    format!("Not conclusive: {tasks} {verb} too few to tell these set-ups apart. {loss}")
}

fn choice(report: &Report, own: usize) -> Vec<String> {
    let score = &report.setups[own];
    let mut sentences = vec![cheapest(report, own)];
    let contenders = report.contenders();
    for (index, other) in report.setups.iter().enumerate() {
        if other.price() < score.price() && !other.is_unpriced && !contenders.contains(&index) {
            let (name, price) = (&other.name, other.cost_of_solved());
            sentences.push(format!(
                "A solved task costs less with {name} ({price}), but it is shown to solve fewer."
            ));
        }
    }
    let mut best = report.best();
    best.sort_by(|&a, &b| report.setups[a].cost.total_cmp(&report.setups[b].cost));
    let top = &report.setups[best[0]];
    if best.len() > 1 {
        sentences.push(format!(
            "{} tie for most solved, with {}.",
            names(report, &best),
            top.solved_of_all()
        ));
    } else if report.setups.len() > 1 {
        sentences.push(format!("{} solved most, with {}.", top.name, top.solved_of_all()));
    }
    if top.solved > score.solved && !top.is_unpriced {
        let further = top.solved - score.solved;
        let each = dollars((top.cost - score.cost) / further as f64);
        sentences.push(format!(
            "{} solved {further} more than {}, and each further one cost {each}.",
            top.name, score.name
        ));
    }
    sentences
}

fn cheapest(report: &Report, own: usize) -> String {
    let (score, mut tied) = (&report.setups[own], report.contenders());
    let (name, price) = (&score.name, score.cost_of_solved());
    if score.is_unpriced {
        return format!("The cost of some trials is unknown, so {name} is not shown to be the cheapest.");
    }
    if report.setups.len() == 1 {
        return format!("A solved task cost {price}.");
    }
    let is_cheapest_of_all = report.setups.iter().all(|other| other.price() >= score.price());
    let among = if is_cheapest_of_all { "" } else { " among those that may solve most" };
    tied.retain(|&index| report.setups[index].price() == score.price() && !report.setups[index].is_unpriced);
    if tied.len() > 1 {
        return format!("{} tie for the cheapest solved task{among}, at {price}.", names(report, &tied));
    }
    format!("{name} has the cheapest solved task{among}, at {price}.")
}

fn notes(report: &Report, evidence: &Evidence) -> Vec<String> {
    let mut notes = evidence.caveats.clone();
    let (mut incomplete, mut unsolved) = (0, Vec::new());
    for (task, row) in evidence.tasks.iter().zip(evidence.grid()) {
        if shared_repeats(&row) == 0 {
            incomplete += 1;
        } else if !row.iter().flatten().any(|trial| trial.solved == Some(true)) {
            unsolved.push(task.name.clone());
        }
    }
    if incomplete > 0 {
        notes.push(format!("Left out: {} that not every set-up has finished.", counted(incomplete, "task")));
    }
    let mut unfinished = Vec::new();
    for trial in evidence.trials.iter().filter(|trial| trial.solved.is_none()) {
        let (setup, task) = (&evidence.setups[trial.setup].name, &evidence.tasks[trial.task].name);
        let why: String = trial.ending.as_deref().unwrap_or("interrupted").chars().take(80).collect();
        unfinished.push(format!("{setup} on {task} ({why})"));
    }
    if !unfinished.is_empty() {
        notes.push(format!("Not finished, and counted neither way: {}.", some_of(&unfinished)));
    }
    let spent = evidence.replaced_cost + evidence.trials.iter().filter_map(|trial| trial.cost).sum::<f64>();
    let besides = spent - report.setups.iter().map(|score| score.cost).sum::<f64>();
    if besides > 1e-9 {
        notes.push(format!("Another {} went on trials that are not compared.", dollars(besides)));
    }
    if !unsolved.is_empty() {
        notes.push(format!(
            "No set-up solved {}. The models may be too weak, a statement too vague or a test too narrow. You can \
             edit a task's statement in its instruction.md.",
            some_of(&unsolved)
        ));
    }
    if report.setups.iter().any(|score| score.partial) {
        notes.push("A partial cost lacks a price or some usage, so the true one may be higher.".to_owned());
    }
    notes
}

fn names(report: &Report, setups: &[usize]) -> String {
    some_of(&setups.iter().map(|&index| report.setups[index].name.clone()).collect::<Vec<_>>())
}

/// `a, b and c`, or the first few and how many more there are.
fn some_of(items: &[String]) -> String {
    match items {
        _ if items.len() > NAMED => format!("{} and {} more", items[..NAMED].join(", "), items.len() - NAMED),
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

impl Score {
    pub const HEADINGS: [&str; 5] = ["Set-up", "Cost of a solved task", "Solved", "95% interval", "Cost"];

    /// A row under [`Score::HEADINGS`].
    pub fn cells(&self) -> [String; 5] {
        let [low, high] = self.interval.map(|share| 100.0 * share);
        let interval = format!("{low:.0}% to {high:.0}%");
        [self.name.clone(), self.cost_of_solved(), self.solved_of_all(), interval, self.amount(self.cost)]
    }

    fn cost_of_solved(&self) -> String {
        match self.cost_per_solved {
            Some(price) => self.amount(price),
            None => "none solved".to_owned(),
        }
    }

    pub(super) fn solved_of_all(&self) -> String {
        format!("{} of {}", self.solved, self.trials)
    }

    fn amount(&self, amount: f64) -> String {
        match (self.partial, amount) {
            (true, 0.0) => "unknown".to_owned(),
            (true, _) => format!("{} (partial)", dollars(amount)),
            (false, _) => dollars(amount),
        }
    }
}

impl Comparison {
    pub const HEADINGS: [&str; 5] = ["A", "B", "Won by A", "Won by B", "p"];

    /// A row under [`Comparison::HEADINGS`]. Only a difference that is shown has a mark.
    pub fn cells(&self) -> [String; 5] {
        let p = if self.p < 0.001 { "<0.001".to_owned() } else { format!("{:.3}", self.p) };
        let p = if self.p < SIGNIFICANT { format!("{p} (shown)") } else { p };
        [self.a.clone(), self.b.clone(), self.only_a.to_string(), self.only_b.to_string(), p]
    }
}
