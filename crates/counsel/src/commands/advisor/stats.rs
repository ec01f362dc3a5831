//! `counsel advisor stats`

use std::ops::ControlFlow;

use counsel_advisor::stats::{Attempts, Decisions, Stats};
use counsel_api::dollars;
use counsel_api::format;
use counsel_session::record::record;
use counsel_session::{Spend, Tally};
use counsel_store::{Store, Totals};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::NONE;
use crate::context::{Context, project};
use crate::error::Result;
use crate::output::{self, percent};
use crate::table::Column::{Number, Text};
use crate::table::Table;

#[derive(Serialize)]
pub struct Figures {
    #[serde(flatten)]
    advice: Stats,
    #[serde(serialize_with = "in_camel_case")]
    verification: Tally,
}

fn in_camel_case<S: Serializer>(tally: &Tally, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    let Tally { at_once, after_rounds, by_takeover, never, fixed, withdrawn } = tally;
    let turns =
        json!({ "atOnce": at_once, "afterRounds": after_rounds, "byTakeover": by_takeover, "never": never });
    json!({ "turns": turns, "objections": { "fixed": fixed, "withdrawn": withdrawn } }).serialize(serializer)
}

/// Over one session with its subagents, or else the whole project.
pub fn gather(session: Option<&str>, context: &Context) -> Result<Figures> {
    let store = context.engine.store()?;
    match session {
        Some(id) => of_family(store, id),
        None => of_project(store, &project(None)?.root.to_string_lossy()),
    }
}

fn of_project(store: &Store, root: &str) -> Result<Figures> {
    let Totals { spend, verified } = store.totals(root)?;
    let mut advice = Stats::new(spend);
    store.consultations(root, |_, consultation| {
        advice.add(consultation);
        ControlFlow::Continue(())
    })?;
    Ok(Figures { advice, verification: verified })
}

fn of_family(store: &Store, id: &str) -> Result<Figures> {
    let family = [vec![store.session(id)?], store.descendants(id)?].concat();
    let mut spend = Spend::default();
    let mut verification = Tally::default();
    for session in &family {
        spend += session.summary.spend;
        verification += session.summary.verified;
    }
    let mut advice = Stats::new(spend);
    for session in &family {
        for consultation in record(&store.load(&session.header.id)?) {
            advice.add(&consultation);
        }
    }
    Ok(Figures { advice, verification })
}

pub fn readable(figures: &Figures) -> String {
    let Tally { at_once, after_rounds, by_takeover, never, fixed, withdrawn } = figures.verification;
    if figures.verification == Tally::default() {
        return advice(&figures.advice);
    }
    let turns = [
        ("At once", at_once),
        ("After rounds", after_rounds),
        ("By takeover", by_takeover),
        ("Never", never),
    ];
    let table = Table::new(
        [Text("Verified"), Number("Turns")],
        turns.map(|(how, count)| [how.into(), count.to_string()]),
    );
    format!(
        "{}\n\n{table}\nObjections: {fixed} fixed, {withdrawn} withdrawn.",
        advice(&figures.advice).trim_end()
    )
}

fn advice(stats: &Stats) -> String {
    if stats.all.attempted == 0 {
        return NONE.into();
    }
    let share = percent(dollars(stats.advisor_cost), dollars(stats.total_cost));
    let advice = format::dollars(dollars(stats.advisor_cost));
    let total = output::cost(dollars(stats.total_cost), stats.partial);
    let mut paragraphs =
        vec![format!("Advice cost {advice} of {total}: {share} of the spend.\n"), kinds(stats)];
    if stats.decisions.opinions > 0 {
        paragraphs.push(decisions(&stats.decisions));
    }
    if !stats.verdicts.is_empty() {
        let rows = stats.verdicts.iter().map(|(verdict, count)| [verdict.to_string(), count.to_string()]);
        paragraphs.push(Table::new([Text("Verdict"), Number("Reviews")], rows).to_string());
    }
    paragraphs.join("\n")
}

fn kinds(stats: &Stats) -> String {
    let row = |kind: &str, attempts: &Attempts| {
        [
            kind.to_owned(),
            attempts.attempted.to_string(),
            attempts.answered.to_string(),
            attempts.malformed.to_string(),
            attempts.failed.to_string(),
            attempts.abandoned.to_string(),
            format::dollars(dollars(attempts.cost)),
        ]
    };
    let mut rows: Vec<_> = stats.by_kind.iter().map(|(kind, attempts)| row(kind, attempts)).collect();
    if rows.len() > 1 {
        rows.push(row("all", &stats.all));
    }
    let columns = [
        Text("Kind"),
        Number("Attempts"),
        Number("Answered"),
        Number("Malformed"),
        Number("Failed"),
        Number("Abandoned"),
        Number("Cost"),
    ];
    Table::new(columns, rows).to_string()
}

fn decisions(decisions: &Decisions) -> String {
    let Decisions { opinions, disagreed, auto_executed, by_confidence } = decisions;
    let rows = by_confidence.iter().rev().map(|(confidence, at)| {
        let sided = format!("{} of {}", at.user_sided_with_advisor, at.user_chose);
        [confidence.to_string(), at.opinions.to_string(), sided]
    });
    let table = Table::new(["Confidence", "Opinions", "You sided with it"].map(Number), rows);
    format!(
        "Opinions: {opinions}. Against the executor: {disagreed}. Auto-executed: {auto_executed}.\n\n{table}"
    )
}
