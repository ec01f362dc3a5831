//! `counsel stats`

use std::collections::{BTreeMap, HashSet};

use counsel_api::format::{self, counted};
use counsel_api::{Millis, Tokens, dollars};
use counsel_store::OwnCharge;
use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};
use rust_decimal::Decimal;
use serde::Serialize;

use crate::context::{Context, project};
use crate::error::{Error, Result};
use crate::output::{self, Format, percent};
use crate::table::Column::{Number, Text};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// Count only the last days; 1 is today
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
    /// Count only one project: this one, or the one in FOLDER
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = "")]
    project: Option<String>,
    /// Accepted as OpenCode does; every model is always shown
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "0")]
    models: Option<u32>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Stats {
    /// Sessions that were charged, with subagents counted as their parent.
    sessions: usize,
    total: Line,
    days: Vec<Line>,
    models: Vec<Line>,
    advisors: Vec<Line>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    name: String,
    cost: f64,
    advisor_cost: f64,
    partial: bool,
    /// Model passes that were billed.
    passes: u64,
    tokens: Tokens,
}

#[derive(Default)]
struct Sum {
    cost: Decimal,
    advisor_cost: Decimal,
    partial: bool,
    passes: u64,
    tokens: counsel_session::Tokens,
}

#[derive(Default)]
struct Tally {
    sessions: HashSet<String>,
    total: Sum,
    days: BTreeMap<Date, Sum>,
    models: BTreeMap<String, Sum>,
    advisors: BTreeMap<String, Sum>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let project = args.project.as_deref().map(project_root).transpose()?;
    let since = match args.days {
        Some(days) => start_of_last(days).map_err(Error::plain)?,
        None => Millis::MIN,
    };
    let mut tally = Tally::default();
    context.engine.store()?.charges(project.as_deref(), since, |charge| tally.add(&charge))?;
    args.format.print(&tally.finish(), readable)
}

fn project_root(path: &str) -> Result<String> {
    let folder = if path.is_empty() { None } else { Some(path.as_ref()) };
    Ok(project(folder)?.root.to_string_lossy().into_owned())
}

/// The local midnight at which the last `days` days began.
fn start_of_last(days: u16) -> std::result::Result<Millis, jiff::Error> {
    let first = ZonedDateTime::now().checked_sub(Span::new().try_days(days - 1)?)?;
    Ok(first.start_of_day()?.timestamp().as_millisecond())
}

impl Sum {
    fn add(&mut self, charge: &OwnCharge<'_>) {
        self.cost = self.cost.saturating_add(charge.cost);
        if charge.is_advice {
            self.advisor_cost = self.advisor_cost.saturating_add(charge.cost);
        }
        self.partial |= charge.is_partial;
        self.passes += 1;
        self.tokens += charge.tokens;
    }

    fn line(self, name: String) -> Line {
        Line {
            name,
            cost: dollars(self.cost),
            advisor_cost: dollars(self.advisor_cost),
            partial: self.partial,
            passes: self.passes,
            tokens: self.tokens.into(),
        }
    }
}

impl Tally {
    fn add(&mut self, charge: &OwnCharge<'_>) {
        if !self.sessions.contains(charge.payer) {
            self.sessions.insert(charge.payer.to_owned());
        }
        self.total.add(charge);
        self.days.entry(output::local_time(charge.time).date()).or_default().add(charge);
        let by_model = if charge.is_advice { &mut self.advisors } else { &mut self.models };
        match by_model.get_mut(charge.model) {
            Some(sum) => sum.add(charge),
            None => by_model.entry(charge.model.to_owned()).or_default().add(charge),
        }
    }

    fn finish(self) -> Stats {
        let dearest_first = |sums: BTreeMap<String, Sum>| {
            let mut lines: Vec<_> = sums.into_iter().map(|(name, sum)| sum.line(name)).collect();
            lines.sort_by(|a, b| b.cost.total_cmp(&a.cost));
            lines
        };
        Stats {
            sessions: self.sessions.len(),
            total: self.total.line("total".into()),
            days: self.days.into_iter().map(|(day, sum)| sum.line(day.to_string())).collect(),
            models: dearest_first(self.models),
            advisors: dearest_first(self.advisors),
        }
    }
}

fn readable(stats: &Stats) -> String {
    let Line { cost, advisor_cost, partial, passes, .. } = stats.total;
    if passes == 0 {
        return "Nothing was spent.".into();
    }
    let sessions = counted(stats.sessions, "session");
    let share = percent(advisor_cost, cost);
    let cost = output::cost(cost, partial);
    let advice = format::dollars(advisor_cost);
    let mut report = format!("{cost} in {sessions}, of which advice was {advice} ({share}).\n");
    for (heading, lines) in [("Day", &stats.days), ("Model", &stats.models), ("Advisor", &stats.advisors)] {
        let columns = [
            Text(heading),
            Number("Passes"),
            Number("Input"),
            Number("Cached"),
            Number("Output"),
            Number("Cost"),
        ];
        if !lines.is_empty() {
            report += &format!("\n{}", Table::new(columns, lines.iter().map(row)));
        }
    }
    report
}

fn row(line: &Line) -> [String; 6] {
    let Tokens { input, output, reasoning, cache, .. } = line.tokens;
    let [input, cached, output] =
        [input.saturating_add(cache.write), cache.read, output.saturating_add(reasoning)].map(format::tokens);
    [line.name.clone(), line.passes.to_string(), input, cached, output, output::cost(line.cost, line.partial)]
}
