//! `counsel advisor log`

use std::ops::ControlFlow;

use counsel_api::format::dollars;
use counsel_api::{Consultation, ConsultationStatus, Each, printable};

use super::{NONE, Scope};
use crate::context::Context;
use crate::error::Result;
use crate::output::{self, PIECE_BYTES};
use crate::table::Column::{Number, Prose, Text};
use crate::table::Table;

pub fn run(scope: &Scope, full: bool, context: &Context) -> Result {
    let workspace = context.history()?;
    let record =
        |each: Each<'_, Consultation>| Ok(workspace.each_consultation(scope.session.as_deref(), each)?);
    if scope.format.is_json() {
        output::print_json_list(record)
    } else if full {
        print_whole(record)
    } else {
        print_table(record)
    }
}

fn print_table(record: impl FnOnce(Each<'_, Consultation>) -> Result) -> Result {
    let columns = [
        Text("Time"),
        Text("Kind"),
        Text("Trigger"),
        Text("Model"),
        Text("Result"),
        Number("Cost"),
        Prose("Advice"),
    ];
    let mut table = Table::new(columns, []);
    record(&mut |consultation| {
        table.push(row(&consultation));
        ControlFlow::Continue(())
    })?;
    table.print_or(NONE)
}

fn print_whole(record: impl FnOnce(Each<'_, Consultation>) -> Result) -> Result {
    let mut unprinted = String::new();
    let mut printed = Ok(());
    record(&mut |consultation| {
        if unprinted.len() > PIECE_BYTES {
            printed = output::write(printable(&unprinted).as_bytes());
            unprinted.clear();
        }
        let [facts @ .., advice] = row(&consultation);
        let advice = advice.trim().replace('\n', "\n    ");
        unprinted += &format!("{}  {}\n    {advice}\n\n", facts.join("  "), consultation.session_id);
        if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    printed?;
    output::print(if unprinted.is_empty() { NONE } else { &unprinted })
}

fn row(consultation: &Consultation) -> [String; 7] {
    let result = match (consultation.status, consultation.outcome.as_deref()) {
        (ConsultationStatus::Completed, Some(outcome)) => outcome,
        (status, _) => status.name(),
    };
    [
        output::moment(consultation.time),
        consultation.kind.name().into(),
        consultation.trigger.name().into(),
        consultation.model.clone(),
        result.into(),
        consultation.cost.map(dollars).unwrap_or("unknown".into()),
        consultation.text(),
    ]
}
